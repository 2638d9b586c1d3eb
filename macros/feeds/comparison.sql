{# Sets source rows beside the journal's latest statements for the same slots. Each row comes with what it replaces
   (`_known_*`), whether it `_differs`, and how: `_changes_0` for a new key, `_changes_<n>` for each value, and
   `_changes_all` for an end, a return or a new interval. #}

{# The rows are the whole source, so a slot that they lack comes too, as `_is_missing`. Rows that agree are dropped,
   unless the source can have conflicts: then those of a slot in which another differs stay. #}
{% macro compared_whole(journal, rows, only='true') -%}
{%- set slot = dbt_anchor.slot_columns(journal.feed) -%}
{%- set same_slot = dbt_anchor.same_columns(slot, 'known', 'arrived') -%}
{%- set pairs = dbt_anchor.paired_rows(journal, rows, 'full', same_slot, only) -%}
{%- if journal.is_unique -%}
with pairs as (
    {{ pairs }}
)
{{ dbt_anchor.differences(journal) }}
where _differs
{%- else -%}
with pairs as (
    {{ pairs }}
    {{ dbt_anchor.engine().fence }}
),

compared as (
    {{ dbt_anchor.differences(journal, 'case when _differs then {} end') | indent }}
)

{{ dbt_anchor.of_differing_slots(slot, rows) }}
{%- endif %}
{%- endmacro %}


{# The rows of the step `compared` whose slot has one that differs. An engine that would compare twice to read the
   step twice looks for repeated slots among the source's `rows` instead, which takes only their keys. #}
{% macro of_differing_slots(slot, rows) -%}
{%- set listed = slot | join(', ') -%}
{%- if dbt_anchor.engine().recomputes_steps -%}
select *
from (
    select compared.*, count(case when _differs then 1 end) over same_slot as _differing_rows
    from compared
    left join (select {{ listed }} from {{ rows }} as arrived group by {{ listed }} having count(*) > 1) as contested
        on {{ dbt_anchor.same_columns(slot, 'compared', 'contested') }}
    where compared._differs or contested._key_1 is not null
    window same_slot as (partition by {{ dbt_anchor.column_list(slot, 'compared') }})
) as candidates
where _differing_rows > 0
{%- else -%}
select compared.*
from compared
left join (select distinct {{ listed }} from compared where _differs) as touched
    on {{ dbt_anchor.same_columns(slot, 'compared', 'touched') }}
where compared._differs or touched._key_1 is not null
{%- endif %}
{%- endmacro %}


{# The same, in three ranges of a key that is a whole number. A full join has one core, and each range gets its own. #}
{% macro compared_in_ranges(journal, rows) %}
    {% set keys = dbt_anchor.fetch_row('select min(_key_1) as low, max(_key_1) as high from ' ~ journal.relation) %}
    {% set third = (keys.high | int - keys.low | int) // 3 %}
    {% set first, second = keys.low | int + third, keys.high | int - third %}
    {% set queries = [] %}
    {% for range in ['< ' ~ first, 'between ' ~ first ~ ' and ' ~ second, '> ' ~ second, 'is null'] %}
        {% set only = '_key_1 ' ~ range %}
        {% set some_rows = '(select * from ' ~ rows ~ ' as arrived where ' ~ only ~ ')' %}
        {% do queries.append('(' ~ dbt_anchor.compared_whole(journal, some_rows, only) ~ ')') %}
    {% endfor %}
    {{ return(dbt_anchor.union_all(queries)) }}
{% endmacro %}


{# One column, with no cast. A range of a cast key would miss the source's index, and may cast a filtered row. #}
{% macro has_plain_key(journal) %}
    {% set types, given = journal.feed.types, dbt_anchor.state_of(journal.staging).given %}
    {{ return('_key_2' not in types and dbt_anchor.type_family(given._key_1) == types._key_1) }}
{% endmacro %}


{# The rows are only some of the source. Hashing them all to use the journal's index is cheaper than scanning it
   only when they are few. `since` bounds the journal rows that they can meet. #}
{% macro compared_part(journal, rows, count, since) %}
    {% set feed = journal.feed %}
    {% set tests = [dbt_anchor.same_columns(dbt_anchor.slot_columns(feed), 'known', 'arrived')] %}
    {% if dbt_anchor.engine().has_indexes and count * 10 < journal.state.rows %}
        {% set tests = ['known._id = ' ~ dbt_anchor.key_id(feed, 'arrived')] %}
        {% if feed.is_timed_by_source %}
            {% do tests.append('known._valid_from = arrived._valid_from') %}
        {% endif %}
    {% endif %}
    {% set query -%}
with pairs as (
    {{ dbt_anchor.paired_rows(journal, rows, 'left', tests | join(' and ') ~ since) }}
)
{{ dbt_anchor.differences(journal) }}
where _wins and (_differs or _outranks)
    {%- endset %}
    {{ return(dbt_anchor.dispatch('scratch_table')('_compared', query)) }}
{% endmacro %}


{# The columns that a row brings which are neither its slot nor its values. #}
{% macro passed_columns(feed) %}
    {% set others = dbt_anchor.slot_columns(feed) + feed.value_columns + ['_is_end'] %}
    {{ return((feed.types | list + ['_valid_from']) | unique | reject('in', others) | list) }}
{% endmacro %}


{# The journal's columns that the sheet no longer maps. #}
{% macro unmapped_columns(journal) %}
    {{ return(journal.state.types | reject('in', journal.feed.types) | list) }}
{% endmacro %}


{% macro paired_rows(journal, rows, join, condition, only='true') -%}
    {%- set feed, is_timed = journal.feed, journal.feed.is_timed_by_source -%}
    {%- set is_missing = 'arrived._is_missing is null' -%}
    {%- set is_end = 'coalesce(arrived._is_end, ' ~ (not is_timed) | lower ~ ')' -%}
    {%- set moves_end = 'distinct from arrived._valid_to' if '_valid_to' in feed.types else 'not null' -%}
    {%- set reshapes = 'known._is_end <> ' ~ is_end
        ~ (' or ' ~ is_missing ~ ' or known._valid_to is ' ~ moves_end if is_timed else '') -%}
    {%- set ranks = dbt_anchor.stored_ranks(journal) -%}
    {#- A retired column corrects no version of the past. -#}
    {%- set kept = feed.get('retired_columns', []) if is_timed else [] -%}
    {%- set compared = feed.value_columns | reject('in', kept) | list -%}
    select
        {%- for name in dbt_anchor.slot_columns(feed) %}
        coalesce(arrived.{{ name }}, known.{{ name }}) as {{ name }},
        {%- endfor %}
        {%- for name in dbt_anchor.passed_columns(feed) %}
        arrived.{{ name }},
        {%- endfor %}
        {%- for column in dbt_anchor.quoted_all(feed.value_columns) %}
        {{ 'known' if feed.value_columns[loop.index0] in kept else 'arrived' }}.{{ column }},
        known.{{ column }} as _was_{{ loop.index }},
        {%- endfor %}
        {%- for column in dbt_anchor.quoted_all(dbt_anchor.unmapped_columns(journal)) %}
        known.{{ column }},
        {%- endfor %}
        known._id as _known_id, known._batch as _known_batch, known._valid_from as _known_from,
        known._slice_from as _known_slice_from, known._is_overwriting as _known_overwriting,
        known._address as _known_address,
        {{ is_end }} as _is_end,
        {{ is_missing }} as _is_missing,
        {{ 'not ' ~ dbt_anchor.loses_to_known(journal) if ranks else 'true' }} as _wins,
        {{ dbt_anchor.outranks(ranks) }} as _outranks,
        coalesce({{ reshapes }}, {{ is_timed | lower }}) as _changes_all,
        (known._batch is null or {{ reshapes }}
        or {{ dbt_anchor.any_differs(dbt_anchor.subset(feed.types, compared), 'arrived', 'known') }})
        {{- ' and not (' ~ is_missing ~ ' and known._is_end)' if join == 'full' and not is_timed }} as _differs
    from {{ rows }} as arrived
    {{ join }} join (
        select *, {{ dbt_anchor.row_address() }} as _address
        from {{ journal.relation }}
        where _is_latest and {{ only }}
    ) as known on {{ condition }}
{%- endmacro %}


{# A winning row that repeats its statement still raises its rank, or a row between the two would win later. #}
{% macro outranks(ranks) %}
    {% set tests = ['known._ranked_at is null'] if ranks else ['false'] %}
    {% for name, value in ranks.items() if name != '_ranked_at' %}
        {% do tests.append('known.' ~ name ~ ' is distinct from ' ~ value) %}
    {% endfor %}
    {{ return('(' ~ tests | join(' or ') ~ ')') }}
{% endmacro %}


{# `pattern` wraps each column that only a differing row needs. #}
{% macro differences(journal, pattern='{}') -%}
{%- set feed = journal.feed -%}
{%- set known = [
    '_known_id', '_known_batch', '_known_from', '_known_slice_from', '_known_overwriting', '_known_address'] -%}
select {{ (dbt_anchor.slot_columns(feed) + dbt_anchor.passed_columns(feed)) | join(', ') }},
    _is_end, _is_missing, _differs, _changes_all, _known_id is null as _changes_0
    {%- for name in feed.value_columns %},
    {%- set differs = dbt_anchor.differs(dbt_anchor.quoted(name), '_was_' ~ loop.index, feed.types[name]) %}
    {{ pattern.format(differs) }} as _changes_{{ loop.index }}
    {%- endfor %}
    {%- for column in dbt_anchor.quoted_all(feed.value_columns + dbt_anchor.unmapped_columns(journal) + known) %},
    {{ pattern.format(column) }} as {{ column }}
    {%- endfor %}
from pairs
{%- endmacro %}
