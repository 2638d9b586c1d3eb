{# What is known of the copies that `extract` makes, and what a journal asks of its own. #}

{# The table `_copies`, beside the landing tables, has each one's last copy and last failure. A copy `started_at` the
   warehouse's time just before its source was read. extraction/records.py has its `details`. #}
{% macro copies_relation(landing) %}
    {{ return(landing.incorporate(path={'identifier': '_copies'}, type='table')) }}
{% endmacro %}


{% macro copies_columns() %}
    {{ return({
        'feed': 'text', 'landing_table': 'text', 'started_at': 'timestamptz', 'finished_at': 'timestamptz',
        'rows_copied': 'bigint', 'failure': 'text', 'details': 'text'}) }}
{% endmacro %}


{# By landing table: the copy that has `landed` last, and the last that `failed`. With `is_all`, of the whole schema. #}
{% macro copy_records(landing, is_all=false) %}
    {% set relation, records = dbt_anchor.copies_relation(landing), {} %}
    {% if not dbt_anchor.dispatch('relation_exists')(relation) %}
        {{ return({}) }}
    {% endif %}
    {% set query %}
select landing_table, feed, started_at, rows_copied, failure, details, started_at < newest as is_outdated
from (
    select *, row_number() over (partition by landing_table, failure is null order by finished_at desc) as age,
        max(case when failure is null then started_at end) over (partition by landing_table) as newest
    from {{ relation }}
    {%- if not is_all %}
    where landing_table = {{ dbt_anchor.text_literal(landing.identifier) }}
    {%- endif %}
) as copies
where age = 1
    {% endset %}
    {% for table, feed, started_at, rows, failure, details, is_outdated in dbt_anchor.fetch_rows(query) %}
        {% do records.setdefault(table, {}).update({'failed' if failure else 'landed': {
            'feed': feed, 'started_at': dbt_anchor.time_text(started_at), 'rows': rows | int, 'failure': failure,
            'details': fromjson(details), 'is_outdated': true if is_outdated else false}}) %}
    {% endfor %}
    {{ return(records) }}
{% endmacro %}


{# The record of the copy that a journal would read: empty if it has none, and none if the feed is not copied. #}
{% macro landed_copy(feed) %}
    {% if not feed.landing or feed.is_retired %}
        {{ return(none) }}
    {% endif %}
    {% set record = dbt_anchor.copy_records(dbt_anchor.relation_at(feed.landing)).get(feed.landing.identifier, {}) %}
    {{ return(record.landed or {}) }}
{% endmacro %}


{# How far back the last copy of another database's table goes: 'the start', a bound, or 'unknown' if it has no rows. #}
{% macro copied_since(feed) %}
    {% if not feed.landing or feed.is_retired or not dbt_anchor.source_exists(dbt_anchor.relation_at(feed.landing)) %}
        {{ return('the start') }}
    {% endif %}
    {% set rows = dbt_anchor.fetch_rows('select _copied_since from '
        ~ dbt_anchor.relation_at(feed.landing) ~ ' limit 1') %}
    {{ return((rows[0][0] or 'the start') if rows else 'unknown') }}
{% endmacro %}


{# A copy from before an undo holds what was undone, and would bring it back as today's. #}
{% macro is_copy_undone(state, known) %}
    {% set copy, undone_at = known.facts.landed_copy, state.undone_at or known.state.undone_at %}
    {% if copy is not mapping or not undone_at %}
        {{ return(false) }}
    {% endif %}
    {{ return(not copy or dbt_anchor.stored_time(copy.started_at) < dbt_anchor.stored_time(undone_at)) }}
{% endmacro %}


{% macro undone_copy_message(feed) %}
    {{ return('The copy of ' ~ feed.name ~ ' is from before its last undo or redo, so it is not loaded. '
        ~ dbt_anchor.extract_advice(feed.name)) }}
{% endmacro %}


{% macro extract_advice(name, is_whole=false) %}
    {{ return('Run `dbt-anchor extract ' ~ ('--full-refresh ' if is_whole else '') ~ name ~ '`, and build again.') }}
{% endmacro %}


{# A copy from another database must be the newest, and reach back as far as this load reads. #}
{% macro copy_refusals(feed, state, bound, known) %}
    {% if dbt_anchor.is_copy_undone(state, known) %}
        {{ return([dbt_anchor.undone_copy_message(feed)]) }}
    {% elif known.facts.landed_copy and known.facts.landed_copy.is_outdated %}
        {{ return(['Two copies of ' ~ feed.name ~ ' changed its columns at once, and the older may be in place. '
            ~ dbt_anchor.extract_advice(feed.name)]) }}
    {% endif %}
    {% set since = known.facts.copied_since or 'the start' %}
    {% if since in ('the start', 'unknown') or (bound is not none and not dbt_anchor.is_above(since, bound, feed)) %}
        {{ return([]) }}
    {% endif %}
    {% set is_whole = known.request.is_full_refresh or feed.name in known.request.reset %}
    {{ return(['The copy of ' ~ feed.name ~ ' has only the rows from ' ~ since ~ ' on, and this load must read '
        ~ ('them all' if bound is none else 'from ' ~ bound) ~ '. '
        ~ dbt_anchor.extract_advice(feed.name, is_whole)]) }}
{% endmacro %}
