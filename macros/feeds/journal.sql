{# A feed's journal: every statement that the feed has ever made, in numbered batches. Rows are only added.
   `_is_latest` alone changes: it marks what a new row is compared with, which is the key's last statement
   under rule A, and the last one for the key and time under rule B. #}
{% macro journal(staging) %}
    {% do config(materialized='anchor_table', schema='intermediate', meta={'table_type': 'journal'}) %}
    {% if execute %}
        {% do dbt_anchor.planned('load_journal', {'staging': dbt_anchor.whole(staging)}) %}
        {{ return('select * from ' ~ dbt_anchor.whole(staging)) }}
    {% endif %}
{% endmacro %}


{% macro load_journal(relation, plan) %}
    {% set load = dbt_anchor.this_load() %}
    {% set staged = dbt_anchor.state_of(plan.staging).feed %}
    {% if not staged or (staged.is_trial and not dbt_anchor.is_trial()) %}
        {% do dbt_anchor.refuse('Build ' ~ plan.staging.identifier ~ ' first: this journal reads it.') %}
    {% endif %}
    {% do load.update({'feed': staged.name}) %}
    {% if dbt_anchor.is_trial() and (dbt_anchor.existing(relation) or dbt_anchor.state_of(relation)) %}
        {{ return(none) }}
    {% endif %}

    {% do dbt_anchor.claim(relation, [plan.staging], staged.identity.timezone) %}
    {% set feed = dict(dbt_anchor.state_of(plan.staging).feed, is_unique=dbt_anchor.is_still_unique(plan.staging)) %}
    {% set exists = dbt_anchor.seam('table_exists')(relation) %}
    {% set is_reset = dbt_anchor.is_named_in('reset', feed.name) and not dbt_anchor.is_trial() %}
    {% set before = {} if is_reset else dbt_anchor.journal_state(relation, feed, exists) %}
    {% set change = dbt_anchor.journal_change(relation, feed, before, is_reset) %}
    {% set time = dbt_anchor.load_time([before.loaded_at]) %}
    {% if before.loaded_at and time < modules.datetime.datetime.fromisoformat(before.loaded_at) %}
        {% do dbt_anchor.refuse('The var load_time, ' ~ time ~ ', is before the last load that wrote to ' ~ feed.name
            ~ ', at ' ~ before.loaded_at ~ '. Replay extracts in order, or leave the var out.') %}
    {% endif %}
    {% if change.renamed or change.filled or change.widened or change.added %}
        {% do dbt_anchor.alter_journal(relation, feed, change) %}
        {# Where that can't be rolled back, the state must say so even if the load then fails. #}
        {{ return(none) if dbt_anchor.commit_load(relation, change.state) is none }}
    {% endif %}

    {% set state = change.state %}
    {% set journal = {'relation': relation, 'feed': feed, 'state': state, 'time': time} %}
    {% set is_reread = flags.FULL_REFRESH or state.reading != feed.reading %}
    {% set arrivals = dbt_anchor.arrivals(journal, plan.staging, none if is_reread else state.mark) %}
    {% set news = dbt_anchor.news(journal, arrivals) %}
    {% if not dbt_anchor.is_trial() %}
        {% do state.update({'reading': feed.reading, 'mark': arrivals.mark or (none if is_reread else state.mark)}) %}
    {% endif %}
    {% if news.count %}
        {% do state.update({} if state.batch else {'began_simple': arrivals.is_simple}) %}
        {% do dbt_anchor.record_batch(state, news, time) %}
    {% endif %}

    {% if is_reset and exists %}
        {% do dbt_anchor.set_aside(relation) %}
    {% endif %}
    {% set layout = dbt_anchor.journal_layout(feed, state.types) %}
    {% set is_new = is_reset or not exists %}
    {% if is_new and not load.lost_race %}
        {% do dbt_anchor.create_table(relation, layout.columns, layout) %}
    {% endif %}
    {% if not load.lost_race and (is_new or not dbt_anchor.is_current(relation, state)) %}
        {% do dbt_anchor.write_table(relation, layout, state, news.statements, is_new) %}
    {% endif %}
    {% do load.update({'rows_skipped': arrivals.skipped}) %}
{% endmacro %}


{% macro journal_layout(feed, types) %}
    {% set columns = {'_id': 'uuid', '_valid_from': 'timestamptz', '_valid_to': 'timestamptz', '_loaded_at': 'timestamptz',
        '_batch': 'integer', '_is_end': 'boolean', '_is_withdrawn': 'boolean', '_is_latest': 'boolean'} %}
    {{ return({
        'columns': dict(columns, **types),
        'indexes': [['_id'] if feed.rule == 'A' else ['_id', '_valid_from'], ['_batch']],
        'partition': '_batch',
        'clusters': ['_batch', '_is_latest', '_valid_from'],
        'is_always_analyzed': true,
    }) }}
{% endmacro %}


{# For each column, and for the keys, the last two batches that changed it: a table that has read the
   earlier one can skip straight to the later. `late` is the last batch that touched any key's past. #}
{% macro record_batch(state, news, time) %}
    {% set batch = state.batch + 1 %}
    {% for aspect in news.changed %}
        {% do state.changed.update({aspect: [state.changed.get(aspect, [0, 0])[1], batch]}) %}
    {% endfor %}
    {% do state.update({
        'batch': batch, 'loaded_at': time.isoformat(), 'rows': state.rows + news.count, 'late': batch if news.is_late else state.late}) %}
{% endmacro %}


{# Whether a var that lists feeds has this one, as `feed` or as `source.feed`. #}
{% macro is_named_in(variable, feed) %}
    {% set given = var(variable, []) %}
    {% if given is not iterable %}
        {% do dbt_anchor.refuse('The var ' ~ variable ~ " takes a list of feeds, as in --vars '{" ~ variable ~ ': [' ~ feed ~ "]}'.") %}
    {% endif %}
    {% set names = (given.split(',') if given is string else given) | map('string') | map('trim') | map('lower') | list %}
    {{ return(feed in names or feed.split('.', 1)[-1] in names) }}
{% endmacro %}
