{# A feed's journal: every statement that the feed has ever made, in numbered batches. No row is ever deleted.
   docs/architecture.md has its columns. #}
{% macro journal(staging) %}
    {% do config(materialized='anchor_table', schema='intermediate', meta={'table_type': 'journal'}) %}
    {% if execute %}
        {% set staging = dbt_anchor.unsampled(staging) %}
        {% set feed = dbt_anchor.state_of(staging).feed or {} %}
        {% set spec = {
            'kind': 'journal', 'staging': staging, 'reads': [staging], 'feed_name': feed.name,
            'zone': feed and feed.identity.timezone} %}
        {% set query -%}
-- No query defines a journal, as it keeps what its source has forgotten. Each load adds the rows of this view
-- that say something new. target/run has the statements of the last load.
select * from {{ staging }}
        {%- endset %}
        {{ return(dbt_anchor.declare(spec, query)) }}
    {% endif %}
{% endmacro %}


{# A key of several parts also has its text, so that an index finds it. #}
{% macro bookkeeping_columns(state) %}
    {% set columns = {
        '_id': 'uuid', '_valid_from': 'timestamptz', '_valid_to': 'timestamptz', '_loaded_at': 'timestamptz',
        '_batch': 'integer', '_is_end': 'boolean', '_is_withdrawn': 'boolean', '_is_latest': 'boolean',
        '_superseded_at': 'timestamptz', '_slice_from': 'timestamptz', '_is_outdated': 'boolean',
        '_is_overwriting': 'boolean', '_changed': 'text', '_void_reason': 'text'} %}
    {{ return(dict(columns, _bk='text') if '_key_2' in state.types else columns) }}
{% endmacro %}


{% macro journal_layout(state) %}
    {% set indexes, partial_indexes = [['_id'], ['_batch']], {'_batch': '_is_outdated'} %}
    {% if state.is_timed_by_source %}
        {% do indexes[0].append('_valid_from') %}
        {% do partial_indexes.update({'_valid_from': dbt_anchor.was_future()}) %}
    {% endif %}
    {% if '_key_2' not in state.types %}
        {% do indexes.append(['_key_1']) %}
    {% elif state.mapped %}
        {% do indexes.append(['_bk']) %}
    {% endif %}
    {{ return({
        'columns': dict(dict(dbt_anchor.bookkeeping_columns(state), **state.types), **state.rank_columns),
        'indexes': indexes, 'partial_indexes': partial_indexes,
        'partition': '_batch', 'clusters': ['_batch', '_is_latest', '_valid_from'],
        'is_always_analyzed': true, 'is_signed': true}) }}
{% endmacro %}


{# True of the statements that were in the future when they were loaded, which are few. #}
{% macro was_future(table=none) %}
    {{ return('{0}_valid_from > {0}_loaded_at'.format(table ~ '.' if table else '')) }}
{% endmacro %}


{% macro blank_journal_state(feed, token) %}
    {{ return(dict(dbt_anchor.blank_state('journal'),
        feed=feed.name, identity=feed.identity, is_timed_by_source=feed.is_timed_by_source,
        table_token=token, content_token=token)) }}
{% endmacro %}


{# Below this, tuning a load costs more than it saves. #}
{% macro is_large(journal_state) %}
    {{ return(journal_state.rows >= 100000) }}
{% endmacro %}


{# The columns on which two statements compete. #}
{% macro slot_columns(feed) %}
    {{ return(feed.key_columns + (['_valid_from'] if feed.is_timed_by_source else [])) }}
{% endmacro %}


{% macro observe_journal(spec, known) %}
    {% set feed = known.states.get(dbt_anchor.state_name(spec.staging), {}).feed or {} %}
    {{ return({
        'contents': dbt_anchor.journal_contents(spec.relation) if dbt_anchor.is_altered(spec.relation, known) else none,
        'erased': dbt_anchor.erased_counts(known.state),
        'expired': dbt_anchor.expired_counts(spec.relation, known.state),
        'copied_since': dbt_anchor.copied_since(feed),
        'landed_copy': dbt_anchor.landed_copy(feed),
    }) }}
{% endmacro %}
