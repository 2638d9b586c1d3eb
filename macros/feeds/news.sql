{# Rules A and B: which arrivals say something, and from when. Returns their `count`, the columns that they
   have `changed` (with `_keys` for the keys themselves), whether any `is_late`, and the `statements` that store them. #}
{% macro news(journal, arrivals) %}
    {% set feed = journal.feed %}
    {% set aspects = ['_keys'] + feed.value_columns %}
    {% set columns = dbt_anchor.journal_layout(feed, journal.state.types).columns %}
    {% if not arrivals['count'] %}
        {{ return({'count': 0, 'statements': []}) }}
    {% elif not journal.state.batch %}
        {{ return({'count': arrivals['count'], 'changed': aspects, 'is_late': false,
            'statements': [dbt_anchor.insert_statement(journal.relation, columns, dbt_anchor.news_query(journal, arrivals, columns))]}) }}
    {% endif %}

    {% set table = dbt_anchor.seam('scratch_table')('_news', dbt_anchor.news_query(journal, arrivals, columns)) %}
    {% set same_slot = dbt_anchor.same_columns(['_id'] + (['_valid_from'] if feed.rule == 'B' else []), 'known', 'news') %}
    {% set survey %}
select
    count(*) as arrived,
    min(_replaced_batch) as first_replaced,
    {%- if feed.rule == 'A' %}
    count(case when _replaced_from = _valid_from then 1 end) as late
    {%- else %}
    (select count(*) from {{ table }} as news where exists (
        select 1 from {{ journal.relation }} as known
        where known._id = news._id and known._valid_from >= news._valid_from{{ arrivals.since }}
    )) as late
    {%- endif %}
    {%- for aspect in aspects %},
    count(case when _changes_all or _changes_{{ loop.index0 }} then 1 end) as changes_{{ loop.index0 }}
    {%- endfor %}
from {{ table }}
    {% endset %}
    {% set found = dbt_anchor.fetch_rows(survey)[0] %}
    {% set changed = [] %}
    {% for aspect in aspects %}
        {% do changed.extend([aspect] if found['changes_' ~ loop.index0] else []) %}
    {% endfor %}
    {% set statements = [] %}
    {% if found['first_replaced'] %}
        {% do statements.append('update ' ~ journal.relation ~ ' as known set _is_latest = false\nfrom ' ~ table ~ ' as news\nwhere '
            ~ same_slot ~ ' and known._is_latest and known._batch >= ' ~ found['first_replaced'] ~ arrivals.since) %}
    {% endif %}
    {% if found['arrived'] %}
        {% do statements.append(dbt_anchor.insert_statement(
            journal.relation, columns, 'select ' ~ dbt_anchor.column_list(columns) ~ ' from ' ~ table)) %}
    {% endif %}
    {{ return({'count': found['arrived'], 'changed': changed, 'is_late': found['late'] > 0, 'statements': statements}) }}
{% endmacro %}


{# The new journal rows. Only keys that the journal lacks are hashed, unless the arrivals are so few
   that hashing them all to use the journal's index is cheaper than scanning it. #}
{% macro news_query(journal, arrivals, columns) -%}
{%- set feed = journal.feed -%}
{%- set has_past = journal.state.batch > 0 -%}
{%- set now = dbt_anchor.time_literal(journal.time) -%}
{%- set keys = [] -%}
{%- for name in feed.key_columns %}{% do keys.append('arrived.' ~ name) %}{% endfor -%}
{%- set id = dbt_anchor.id_of(keys, dbt_anchor.subset(feed.types, feed.key_columns).values() | list) -%}
{%- set is_end = 'coalesce(arrived._is_end, ' ~ ('true' if feed.rule == 'A' else 'false') ~ ')' -%}
{%- set is_withdrawn = 'arrived._is_missing' if feed.rule == 'B' else 'false' -%}
{%- set made = {
    '_id': 'coalesce(known._id, ' ~ id ~ ')' if has_past else id,
    '_valid_from': 'arrived._valid_from' if feed.rule == 'B' else 'case when arrived._valid_from <= ' ~ now
        ~ (' and coalesce(arrived._valid_from > known._valid_from, true)' if has_past else '')
        ~ '\n        then arrived._valid_from else ' ~ now ~ ' end',
    '_loaded_at': now, '_batch': journal.state.batch + 1, '_is_end': is_end, '_is_withdrawn': is_withdrawn, '_is_latest': 'true'} -%}
select
    {%- for name, type in columns.items() %}
    {%- set column = dbt_anchor.quoted(name) %}
    {% if name in made -%}
        {{ made[name] }}
    {%- elif name in feed.types -%}
        arrived.{{ column }}
    {%- elif has_past and name != '_valid_to' -%}
        {#- A column that the sheet no longer maps keeps its last value, in case it comes back. -#}
        case when not {{ is_end }} then known.{{ column }} end
    {%- else -%}
        {{ dbt_anchor.cast_to('null', type) }}
    {%- endif %} as {{ column }}{{ ',' if has_past or not loop.last }}
    {%- endfor %}
    {%- if has_past %}
    known._batch as _replaced_batch,
    known._valid_from as _replaced_from,
    {%- set reshapes = '(known._is_end <> ' ~ is_end ~ ' or known._is_withdrawn <> ' ~ is_withdrawn
        ~ (' or known._valid_to is distinct from arrived._valid_to' if '_valid_to' in feed.types else '') ~ ')' %}
    coalesce({{ reshapes }}, false){{ ' or known._id is null' if feed.rule == 'B' }} as _changes_all,
    known._id is null as _changes_0
    {%- for name in feed.value_columns %},
    {{ dbt_anchor.any_differs({name: feed.types[name]}, 'arrived', 'known') }} as _changes_{{ loop.index }}
    {%- endfor %}
    {%- endif %}
from {{ arrivals.rows }} as arrived
{%- if has_past %}
left join {{ journal.relation }} as known
    on {{ 'known._id = ' ~ id if dbt_anchor.engine().has_indexes and arrivals['count'] * 10 < journal.state.rows
        else dbt_anchor.same_columns(feed.key_columns, 'known', 'arrived') }}
    and known._is_latest
    {%- if feed.rule == 'B' %}
    and known._valid_from = arrived._valid_from{{ arrivals.since }}
    {%- endif %}
where known._id is null or {{ reshapes }}
    or {{ dbt_anchor.any_differs(dbt_anchor.subset(feed.types, feed.value_columns), 'arrived', 'known') }}
{%- endif %}
{%- endmacro %}
