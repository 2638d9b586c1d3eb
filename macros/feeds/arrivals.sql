{# Reads the source, once, into a scratch table, and checks it. Returns the `rows` that may say something, one for
   each slot, with their `count`; the rows `skipped`; the new `watermark`; `since`, a constant bound on the journal
   rows that they can meet; and whether a first load `is_flat`: one open row for each key. #}
{% macro arrivals(journal) %}
    {% set feed = journal.feed %}
    {% set is_compared = feed.identity.kind != 'changes' and journal.state.batch > 0 %}
    {% set table = dbt_anchor.arrived_table(journal, is_compared) %}
    {% set found = dbt_anchor.fetch_row(dbt_anchor.arrival_survey(journal, table)) %}
    {% if feed.is_timed_by_source and found.untimed %}
        {% do dbt_anchor.refuse_untimed(feed, table, found.untimed) %}
    {% endif %}
    {% if found.missing and not journal.may_shrink %}
        {% do dbt_anchor.refuse_if_shrunk(journal, table, found.missing | int) %}
    {% endif %}

    {% set since = ' and known._valid_from >= ' ~ dbt_anchor.time_literal(found.earliest) if found.earliest else '' %}
    {% set winners = dbt_anchor.ranked_arrivals(feed, table, is_compared) ~ ' where _place = 1' if found.conflicts
        else table ~ ' where ' ~ dbt_anchor.has_key(feed) %}
    {% set rows = '(select * from ' ~ winners ~ (' and _differs)' if is_compared else ')') %}
    {% set count = dbt_anchor.fetch_value('select count(*) from ' ~ rows ~ ' as winners') | int if found.conflicts
        else (found.arrived - found.skipped) | int %}
    {% set is_partial = count and journal.state.batch and not is_compared %}
    {{ return({
        'rows': dbt_anchor.compared_part(journal, rows, count, since) if is_partial else rows,
        'count': count,
        'skipped': found.skipped | int,
        'since': since,
        'is_flat': not feed.is_timed_by_source or found.ids == count,
        'watermark': found.watermark | string if found.watermark is not none else none,
    }) }}
{% endmacro %}


{% macro has_key(feed) %}
    {{ return(feed.key_columns | join(' is not null and ') ~ ' is not null') }}
{% endmacro %}


{# A whole source is compared as it is read, so that only what differs is stored. #}
{% macro arrived_table(journal, is_compared) %}
    {% set feed, scratch_table = journal.feed, dbt_anchor.dispatch('scratch_table') %}
    {% set rows = '(\n    ' ~ dbt_anchor.source_rows(journal) ~ '\n    )' %}
    {% if is_compared %}
        {# Whole numbers sort faster than their rows hash, and a unique key comes with an index. #}
        {% set is_sorted = journal.is_unique and feed.types._key_1 in ('integer', 'bigint') %}
        {% set is_split = is_sorted and dbt_anchor.is_large(journal.state) and dbt_anchor.has_plain_key(journal) %}
        {% set query = (dbt_anchor.compared_in_ranges if is_split else dbt_anchor.compared_whole)(journal, rows) %}
        {{ return(scratch_table('_arrived', query, 'join in order' if is_sorted else none)) }}
    {% elif journal.state.batch %}
        {{ return(scratch_table('_arrived', 'select * from ' ~ rows ~ ' as arrived')) }}
    {% endif %}
    {% set query = 'select *, ' ~ dbt_anchor.key_id(feed, 'arrived') ~ ' as _id from ' ~ rows ~ ' as arrived' %}
    {{ return(scratch_table('_arrived', query, 'in parallel')) }}
{% endmacro %}


{# An end says only that the key has ended, so its other values are dropped. So are erased and expired ones, but
   not the ranks: the row that won before must still win. #}
{% macro source_rows(journal) -%}
    {%- set feed = journal.feed -%}
    {%- set stated = feed.types | select('eq', '_valid_to') | list + feed.value_columns -%}
    {%- set blank_if, removals = {}, dbt_anchor.removals_in_source(journal) -%}
    {%- for name in stated if '_is_end' in feed.types -%}
        {%- do blank_if.update({name: ['staged._is_end']}) -%}
    {%- endfor -%}
    {%- for removal in removals -%}
        {%- for name in removal.columns -%}
            {%- do blank_if.setdefault(name, []).append(removal.test) -%}
        {%- endfor -%}
    {%- endfor -%}
    select {{ dbt_anchor.column_list(feed.key_columns, 'staged') }},
        {{ '' if '_valid_from' in feed.types else dbt_anchor.cast_to('null', 'timestamptz') ~ ' as ' }}_valid_from,
        {%- for name in stated + feed.ranking.orders | map('first') | list %}
        {%- set column = dbt_anchor.quoted(name) %}
        {% if name in blank_if -%}
        case when {{ blank_if[name] | join(' or ') }} then null else staged.{{ column }} end as {% endif %}
        {{- column }},
        {%- endfor %}
        {%- if '_is_erased' in feed.types %}
        coalesce({{ removals | map(attribute='test') | join(' or ') }}, false) as _is_erased,
        {%- endif %}
        {{ 'coalesce(_is_end, false)' if '_is_end' in feed.types else 'false' }} as _is_end,
        false as _is_missing
    from {{ journal.staging }} as staged
    {%- for removal in removals %}
    left join ({{ removal.query }}) as {{ removal.alias }}
        on {{ removal.alias }}._bk = {{ dbt_anchor.feed_key_text(feed, 'staged') }}
    {%- endfor %}
    {%- if journal.bound is not none %}
    where _increment >= {{ dbt_anchor.increment_literal(feed, journal.bound) }} or _increment is null
    {%- endif %}
{%- endmacro %}


{# Each has a `query` of keys, to be joined as its `alias`, and the `columns` to blank where its `test` is true. #}
{% macro removals_in_source(journal) %}
    {% set state, removals = journal.state, [] %}
    {% for scope in state.erased %}
        {% do removals.append({
            'alias': '_erased_' ~ loop.index, 'test': '_erased_' ~ loop.index ~ '._bk is not null',
            'query': dbt_anchor.erased_keys(scope, 'business_key as _bk'),
            'columns': dbt_anchor.erased_attributes(scope, state)}) %}
    {% endfor %}
    {% for listed in state.expired %}
        {% set alias = '_expired_' ~ loop.index %}
        {% do removals.append({
            'alias': alias, 'columns': dbt_anchor.expired_attributes(state, listed),
            'test': alias ~ ('._through >= staged._valid_from' if state.is_timed_by_source else '._bk is not null'),
            'query': dbt_anchor.expired_in_source(journal.relation, listed, state.is_timed_by_source)}) %}
    {% endfor %}
    {{ return(removals) }}
{% endmacro %}


{% macro arrival_survey(journal, table) -%}
{%- set feed, has_key = journal.feed, dbt_anchor.has_key(journal.feed) -%}
{%- set may_be_flat = feed.is_timed_by_source and not journal.state.batch and '_valid_to' not in feed.types -%}
select
    count(*) as arrived,
    count(case when not ({{ has_key }}) then 1 end) as skipped,
    count(case when {{ has_key }} and _valid_from is null then 1 end) as untimed,
    count(case when _is_missing then 1 end) as missing,
    {{ 0 if journal.is_unique else dbt_anchor.conflict_count(feed, table) }} as conflicts,
    {{ 'count(distinct _id)' if may_be_flat else 'null' }} as ids,
    {{ 'min(_valid_from)' if feed.is_timed_by_source and dbt_anchor.engine().bills_by_bytes else 'null' }} as earliest,
    {{ dbt_anchor.next_watermark(feed, journal.watermark, journal.time)
        if feed.increment_type else 'null' }} as watermark
from {{ table }}
{%- endmacro %}


{% macro feed_key_text(feed, table) %}
    {% set types = dbt_anchor.subset(feed.types, feed.key_columns).values() | list %}
    {% set key = dbt_anchor.business_key(dbt_anchor.quoted_all(feed.key_columns, table), types) %}
    {{ return(dbt_anchor.key_text(key, dbt_anchor.business_key_type(types))) }}
{% endmacro %}


{% macro key_id(feed, table) %}
    {{ return(dbt_anchor.fragment('id', dbt_anchor.feed_key_text(feed, table))) }}
{% endmacro %}
