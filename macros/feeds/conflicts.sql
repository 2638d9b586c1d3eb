{# Rows conflict when they are for one slot. `choose`, and then the higher increment, says which of them wins. #}

{% macro conflict_count(feed, table) -%}
    (select count(*) from (
        select 1 as one from {{ table }} where {{ dbt_anchor.has_key(feed) }}
        group by {{ dbt_anchor.slot_columns(feed) | join(', ') }} having count(*) > 1
    ) as contested)
{%- endmacro %}


{# A table in which each slot's winner has `_place` 1. Different rows that draw fail the load. #}
{% macro ranked_arrivals(feed, table, is_compared) %}
    {% set slot = dbt_anchor.slot_columns(feed) | join(', ') %}
    {% set stated = dbt_anchor.subset(feed.types, feed.value_columns + feed.types | select('eq', '_valid_to') | list) %}
    {% do stated.update({'_is_end': 'boolean', '_valid_from': 'timestamptz'}) %}
    {% if is_compared %}
        {% do stated.update({'_differs': 'boolean'}) %}
    {% endif %}
    {% set orders = feed.ranking.orders | map('join', ' ') | join(', ') %}
    {% set query -%}
select *,
    row_number() over conflicting_rows as _place,
    row_number() over conflicting_rows > 1 and (
        {%- for name, type in stated.items() %}
        {%- set column = dbt_anchor.quoted(name) %}
        {{ 'or ' if not loop.first }}{{ dbt_anchor.differs('lag(' ~ column ~ ') over conflicting_rows', column, type) }}
        {%- endfor %}
    ) as _is_draw
from (
    select *, {{ 'rank() over (partition by ' ~ slot ~ ' order by ' ~ orders ~ ')' if orders else 1 }} as _rank
    from {{ table }}
    where {{ dbt_anchor.has_key(feed) }}
) as ranked
where _rank = 1
window conflicting_rows as (partition by {{ slot }} order by _rank)
    {%- endset %}
    {% set ranked = dbt_anchor.dispatch('scratch_table')('_ranked', query) %}
    {% do dbt_anchor.refuse_draws(feed, ranked) %}
    {{ return(ranked) }}
{% endmacro %}


{% macro refuse_draws(feed, ranked) %}
    {% set keys = dbt_anchor.some_keys(feed, ranked, '_is_draw') %}
    {% if keys %}
        {% set advice = 'add to its `choose`, on which they draw.'
            if feed.choose else 'say in its `choose` which row wins.' %}
        {% do dbt_anchor.refuse('The feed ' ~ feed.name ~ ' has different rows for one key'
            ~ (' and time' if feed.is_timed_by_source else '') ~ ', such as those of ' ~ keys
            ~ '. Mend the source, or ' ~ advice) %}
    {% endif %}
{% endmacro %}


{# SQL that is true where the row `arrived` loses to the statement `known` of an earlier load. In a draw it wins.
   An erased key's personal ranks are not stored, so the others decide. #}
{% macro loses_to_known(journal) -%}
    {%- set unstored = journal.state.personal_ranks if '_is_erased' in journal.feed.types else [] -%}
    (known._ranked_at is not null and case
        {%- for name, order in journal.feed.ranking.orders %}
        when known.{{ name }} is distinct from arrived.{{ name }}{{ ' and not arrived._is_erased' if name in unstored }}
        then coalesce(
            known.{{ name }} {{ '>' if 'desc' in order else '<' }} arrived.{{ name }},
            {{ 'known' if 'nulls first' in order else 'arrived' }}.{{ name }} is null)
        {%- endfor %}
        else false end)
{%- endmacro %}


{# The ranks of the row `arrived` as the journal keeps them. #}
{% macro stored_ranks(journal) %}
    {% set ranks = {} %}
    {% for name in journal.state.rank_columns %}
        {% do ranks.update({name: 'arrived.' ~ name}) %}
    {% endfor %}
    {% if '_increment' in ranks %}
        {% set has_come = dbt_anchor.has_come('arrived._increment', journal.feed, journal.time) %}
        {% do ranks.update({'_increment': 'case when ' ~ has_come ~ ' then arrived._increment end'}) %}
    {% endif %}
    {% for name in journal.state.personal_ranks if '_is_erased' in journal.feed.types %}
        {% do ranks.update({name: 'case when not arrived._is_erased then ' ~ ranks[name] ~ ' end'}) %}
    {% endfor %}
    {{ return(dict(ranks, _ranked_at=dbt_anchor.time_literal(journal.time)) if ranks else {}) }}
{% endmacro %}
