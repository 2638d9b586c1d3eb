{# Reads the source, once, into a scratch table, and checks it. Returns the `rows` that may say something,
   one for each slot, with their `count`, the rows `skipped`, the new increment `mark`, `since`: a
   constant bound on the journal rows that they can meet, and whether a first load `is_simple`: one open row a key. #}
{% macro arrivals(journal, staging, mark) %}
    {% set feed = journal.feed %}
    {% set slot = dbt_anchor.slot_columns(feed) %}
    {% set rows = '(\n    ' ~ dbt_anchor.source_rows(feed, staging, mark) ~ '\n    )' %}
    {% set is_compared = feed.identity.kind != 'changes' and journal.state.batch %}
    {% set scratch_table = dbt_anchor.seam('scratch_table') %}
    {% if is_compared %}
        {# Whole numbers sort faster than their rows hash, and a unique key comes with an index. #}
        {% set table = scratch_table('_arrived', dbt_anchor.compared_rows(journal, rows, true, not feed.is_unique),
            'join in order' if feed.is_unique and feed.types._key_1 in ('integer', 'bigint') else none) %}
    {% elif journal.state.batch %}
        {% set table = scratch_table('_arrived', 'select * from ' ~ rows ~ ' as arrived') %}
    {% else %}
        {% set table = scratch_table('_arrived', 'select *, ' ~ dbt_anchor.arrived_id(feed) ~ ' as _id from ' ~ rows ~ ' as arrived', 'in parallel') %}
    {% endif %}

    {% set has_key = feed.key_columns | join(' is not null and ') ~ ' is not null' %}
    {% set survey %}
select
    count(*) as arrived,
    count(case when not ({{ has_key }}) then 1 end) as skipped,
    count(case when {{ has_key }} and _valid_from is null then 1 end) as untimed,
    count(case when _is_missing then 1 end) as missing,
    {%- if feed.is_unique %}
    0 as rivals,
    {%- else %}
    (select count(*) from (
        select 1 as one from {{ table }} where {{ has_key }} group by {{ slot | join(', ') }} having count(*) > 1
    ) as contested) as rivals,
    {%- endif %}
    {{ 'count(distinct _id)' if feed.rule == 'B' and not journal.state.batch and '_valid_to' not in feed.types else 'null' }} as ids,
    {{ 'min(_valid_from)' if feed.rule == 'B' and dbt_anchor.engine().bills_by_bytes else 'null' }} as earliest,
    {{ dbt_anchor.next_mark(journal, mark) if feed.increment_type else 'null' }} as mark
from {{ table }}
    {% endset %}
    {% set found = dbt_anchor.fetch_rows(survey)[0] %}
    {% if feed.rule == 'B' and found['untimed'] %}
        {% do dbt_anchor.refuse(found['untimed'] ~ ' rows of the feed ' ~ feed.name ~ ' have no valid_from, such as those of '
            ~ dbt_anchor.some_keys(feed, table, has_key ~ ' and _valid_from is null')
            ~ '. Mend the source, or give them a time or a filter in the sheet.') %}
    {% endif %}
    {% if found['missing'] and not dbt_anchor.is_named_in('allow_shrink', feed.name) %}
        {% do dbt_anchor.refuse_if_shrunk(journal, found['missing']) %}
    {% endif %}

    {% set count = found['arrived'] - found['skipped'] %}
    {% set since = ' and known._valid_from >= ' ~ dbt_anchor.time_literal(found['earliest']) if found['earliest'] else '' %}
    {% set winners = dbt_anchor.settled(feed, table, has_key, is_compared) ~ ' where _place = 1' if found['rivals'] else table ~ ' where ' ~ has_key %}
    {% set winners = '(select * from ' ~ winners ~ (' and _differs)' if is_compared else ')') %}
    {{ return({
        'rows': dbt_anchor.compared_part(journal, winners, count, since) if count and journal.state.batch and not is_compared else winners,
        'count': count,
        'skipped': found['skipped'],
        'since': since,
        'is_simple': feed.rule == 'A' or found['ids'] == count,
        'mark': found['mark'] | string if found['mark'] is not none else none,
    }) }}
{% endmacro %}


{# The columns on which two statements compete. #}
{% macro slot_columns(feed) %}
    {{ return(feed.key_columns + (['_valid_from'] if feed.rule == 'B' else [])) }}
{% endmacro %}


{# An end says only that the key has ended, so its other values are dropped. #}
{% macro source_rows(feed, staging, mark) -%}
    {%- set unless_ended = 'case when _is_end then null else {0} end as {0}' if '_is_end' in feed.types else '{0}' -%}
    select {{ feed.key_columns | join(', ') }},
        {{ '' if '_valid_from' in feed.types else dbt_anchor.cast_to('null', 'timestamptz') ~ ' as ' }}_valid_from,
        {%- for name in feed.types | select('eq', '_valid_to') | list + feed.value_columns %}
        {{ unless_ended.format(dbt_anchor.quoted(name)) }},
        {%- endfor %}
        {%- for name in feed.types if name.startswith('_choose_') or name == '_increment' %}
        {{ name }},
        {%- endfor %}
        {{ 'coalesce(_is_end, false)' if '_is_end' in feed.types else 'false' }} as _is_end,
        false as _is_missing
    from {{ staging }} as staged
    {%- if dbt_anchor.is_trial() %}
    where false
    {%- elif mark is not none %}
    where (_increment >= {{ dbt_anchor.increment_bound(feed, mark) }} or _increment is null)
        {%- if feed.choose %}
        {#- A row with no increment must not come back alone once its rivals are behind the mark. #}
        and (_increment is not null or not exists (
            select 1 from {{ staging }} as rival
            where {{ dbt_anchor.same_columns(dbt_anchor.slot_columns(feed), 'rival', 'staged') }} and rival._increment is not null
        ))
        {%- endif %}
    {%- endif %}
{%- endmacro %}


{# A table in which each slot's first row by `choose` has `_place` 1. Different rows that draw fail the load. #}
{% macro settled(feed, table, has_key, is_compared) %}
    {% set slot = dbt_anchor.slot_columns(feed) | join(', ') %}
    {% set stated = dbt_anchor.subset(feed.types, feed.value_columns + feed.types | select('eq', '_valid_to') | list) %}
    {% do stated.update({'_is_end': 'boolean', '_valid_from': 'timestamptz'}, **({'_differs': 'boolean'} if is_compared else {})) %}
    {% set orders = [] %}
    {% for order in feed.choose %}
        {% do orders.append('_choose_' ~ loop.index ~ ' ' ~ order) %}
    {% endfor %}
    {% set query -%}
select *,
    row_number() over rivals as _place,
    row_number() over rivals > 1 and (
        {%- for name, type in stated.items() %}
        {{ 'or ' if not loop.first }}{{ dbt_anchor.differs('lag(' ~ dbt_anchor.quoted(name) ~ ') over rivals', dbt_anchor.quoted(name), type) }}
        {%- endfor %}
    ) as _is_draw
from (
    select *, {{ 'rank() over (partition by ' ~ slot ~ ' order by ' ~ orders | join(', ') ~ ')' if orders else 1 }} as _rank
    from {{ table }}
    where {{ has_key }}
) as ranked
where _rank = 1
window rivals as (partition by {{ slot }} order by _rank)
    {%- endset %}
    {% set ranked = dbt_anchor.seam('scratch_table')('_settled', query) %}
    {% set draws = dbt_anchor.some_keys(feed, ranked, '_is_draw') %}
    {% if draws %}
        {% do dbt_anchor.refuse('The feed ' ~ feed.name ~ ' has different rows for one key' ~ (' and time' if feed.rule == 'B' else '')
            ~ ', such as those of ' ~ draws ~ '. Mend the source, or ' ~ ('add to its `choose`, on which they draw.'
            if orders else 'say in its `choose` which row wins.')) %}
    {% endif %}
    {{ return(ranked) }}
{% endmacro %}


{% macro some_keys(feed, table, condition) %}
    {% set types = dbt_anchor.subset(feed.types, feed.key_columns).values() | list %}
    {% set text = dbt_anchor.key_text(dbt_anchor.business_key(feed.key_columns, types), dbt_anchor.business_key_type(types)) %}
    {% set rows = dbt_anchor.fetch_rows('select distinct ' ~ text ~ ' as bk from ' ~ table ~ ' where ' ~ condition ~ ' order by bk limit 5') %}
    {{ return('"' ~ rows | map('first') | join('", "') ~ '"' if rows else '') }}
{% endmacro %}


{# Counting stops at twice the loss, beyond which it is less than half. #}
{% macro refuse_if_shrunk(journal, lost) %}
    {% set feed = journal.feed %}
    {% set had = dbt_anchor.fetch_rows('select count(*) from (select 1 as one from ' ~ journal.relation
        ~ ' where _is_latest and not ' ~ ('_is_end' if feed.rule == 'A' else '_is_withdrawn') ~ ' limit ' ~ 2 * lost ~ ') as known')[0][0] %}
    {% if had == lost or (had < 2 * lost and lost > 100) %}
        {% do dbt_anchor.refuse('The feed ' ~ feed.name ~ ' has lost ' ~ lost ~ ' of its ' ~ had ~ (' keys' if feed.rule == 'A' else ' versions')
            ~ ", which looks like a broken extract. If they have really gone, build with --vars '{allow_shrink: [" ~ feed.name ~ "]}'.") %}
    {% endif %}
{% endmacro %}
