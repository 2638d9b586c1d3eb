{# Sets source `rows` beside the journal's latest for the same slot. Each comes with what it replaces
   (`_known_*`), whether it `_differs`, and in which columns (`_changes_*`). If the rows are the whole
   source, a slot that they lack comes too, as `_is_missing`.

   Rows that agree are dropped, unless they can have rivals: then those of a slot in which another differs stay. #}
{% macro compared_rows(journal, rows, is_whole, can_have_rivals, on=none) -%}
{%- set feed = journal.feed -%}
{%- set slot = dbt_anchor.slot_columns(feed) -%}
{%- set retired = journal.state.types | reject('in', feed.types) | list -%}
{%- set engine = dbt_anchor.engine() -%}
{%- set is_end = 'coalesce(arrived._is_end, ' ~ (feed.rule == 'A') | lower ~ ')' -%}
{%- set reshapes = 'known._is_end <> ' ~ is_end ~ (' or arrived._is_missing is null or known._valid_to is '
    ~ ('distinct from arrived._valid_to' if '_valid_to' in feed.types else 'not null') if feed.rule == 'B' else '') -%}
{%- set if_differs = 'case when _differs then {} end' if can_have_rivals else '{}' -%}
{%- set passed = (feed.types | list + ['_valid_from']) | unique | reject('in', slot + feed.value_columns + ['_is_end']) | list -%}
with pairs as (
    select
        {%- for name in slot %}
        coalesce(arrived.{{ name }}, known.{{ name }}) as {{ name }},
        {%- endfor %}
        {%- for name in passed %}
        arrived.{{ name }},
        {%- endfor %}
        {%- for name in feed.value_columns %}
        arrived.{{ dbt_anchor.quoted(name) }}, known.{{ dbt_anchor.quoted(name) }} as _was_{{ loop.index }},
        {%- endfor %}
        {%- for name in retired %}
        known.{{ dbt_anchor.quoted(name) }},
        {%- endfor %}
        known._id as _known_id, known._batch as _known_batch, known._valid_from as _known_from, known._address as _known_address,
        {{ is_end }} as _is_end,
        arrived._is_missing is null as _is_missing,
        coalesce({{ reshapes }}, {{ (feed.rule == 'B') | lower }}) as _changes_all,
        (known._batch is null or {{ reshapes }}
        or {{ dbt_anchor.any_differs(dbt_anchor.subset(feed.types, feed.value_columns), 'arrived', 'known') }})
        {{- ' and not (arrived._is_missing is null and known._is_end)' if feed.rule == 'A' and is_whole }} as _differs
    from {{ rows }} as arrived
    {{ 'full' if is_whole else 'left' }} join (
        select *, {{ engine.row_address or '_batch' }} as _address from {{ journal.relation }}
        where _is_latest and not _is_withdrawn
    ) as known on {{ on or dbt_anchor.same_columns(slot, 'known', 'arrived') }}
    {{ engine.fence if can_have_rivals }}
),

compared as (
    select {{ (slot + passed) | join(', ') }}, _is_end, _is_missing, _differs, _changes_all, _known_id is null as _changes_0
        {%- for name in feed.value_columns %},
        {{ if_differs.format(dbt_anchor.differs(dbt_anchor.quoted(name), '_was_' ~ loop.index, feed.types[name])) }} as _changes_{{ loop.index }}
        {%- endfor %}
        {%- for name in feed.value_columns + retired + ['_known_id', '_known_batch', '_known_from', '_known_address'] %},
        {{ if_differs.format(dbt_anchor.quoted(name)) }} as {{ dbt_anchor.quoted(name) }}
        {%- endfor %}
    from pairs
)

{% if can_have_rivals -%}
select compared.*
from compared
left join (select distinct {{ slot | join(', ') }} from compared where _differs) as touched
    on {{ dbt_anchor.same_columns(slot, 'compared', 'touched') }}
where compared._differs or touched._key_1 is not null
{%- else -%}
select * from compared where _differs
{%- endif %}
{%- endmacro %}


{# Compares rows that are only some of the source. Hashing them all to use the journal's index is cheaper
   than scanning it only when they are few. `since` bounds the journal rows that they can meet. #}
{% macro compared_part(journal, rows, count, since) %}
    {% set feed = journal.feed %}
    {% set tests = [dbt_anchor.same_columns(dbt_anchor.slot_columns(feed), 'known', 'arrived')] %}
    {% if dbt_anchor.engine().has_indexes and count * 10 < journal.state.rows %}
        {% set tests = ['known._id = ' ~ dbt_anchor.arrived_id(feed)] + (['known._valid_from = arrived._valid_from'] if feed.rule == 'B' else []) %}
    {% endif %}
    {{ return(dbt_anchor.seam('scratch_table')('_compared', dbt_anchor.compared_rows(journal, rows, false, false, tests | join(' and ') ~ since))) }}
{% endmacro %}


{% macro arrived_id(feed) %}
    {% set keys = [] %}
    {% for name in feed.key_columns %}
        {% do keys.append('arrived.' ~ name) %}
    {% endfor %}
    {{ return(dbt_anchor.id_of(keys, dbt_anchor.subset(feed.types, feed.key_columns).values() | list)) }}
{% endmacro %}
