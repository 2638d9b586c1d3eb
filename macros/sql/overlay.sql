{# Lays several timelines over each other. `intervals` has them all, numbered from 1 to `count` in `_input`, and at each
   instant the lowest number that has an interval gives the `columns`. Returns steps, the last of them called `name`. #}
{% macro overlaid(name, intervals, keys, columns, count) %}
    {% set listed = dbt_anchor.column_list(keys) %}
    {% set edges %}
    select {{ listed }}, _input, valid_from as _time, true as _is_start from {{ intervals }} as _intervals
    union all
    select {{ listed }}, _input, valid_to, false from {{ intervals }} as _intervals where valid_to is not null
    {% endset %}
    {% set cuts %}
    select {{ listed }}, _time, lead(_time) over timeline as _next_time
        {%- for number in range(1, count + 1) %},
        max(_start_{{ number }}) over timeline as _start_{{ number }},
        max(_edge_{{ number }}) over timeline as _edge_{{ number }}
        {%- endfor %}
    from (
        select {{ listed }}, _time
            {%- for number in range(1, count + 1) %},
            max(case when _input = {{ number }} and _is_start then _time end) as _start_{{ number }},
            max(case when _input = {{ number }} then _time end) as _edge_{{ number }}
            {%- endfor %}
        from {{ name }}_edges as _edges
        group by {{ listed }}, _time
    ) as _instants
    window timeline as (partition by {{ listed }} order by _time)
    {% endset %}
    {# A timeline has an interval at a cut if its latest edge is a start. #}
    {% set winners %}
    select {{ listed }}, _time, _next_time,
        case {% for number in range(1,
            count + 1) %}when _start_{{ number }} = _edge_{{ number }} then {{ number }} {% endfor -%}
        end as _input,
        case {% for number in range(1,
            count + 1) %}when _start_{{ number }} = _edge_{{ number }} then _start_{{ number }} {% endfor -%}
        end as _start
    from {{ name }}_cuts as _cuts
    {% endset %}
    {% set slices %}
    select {{ dbt_anchor.column_list(keys + columns, '_intervals') }},
        _winners._time as valid_from, _winners._next_time as valid_to
    from {{ name }}_winners as _winners
    join {{ intervals }} as _intervals
        on {{ dbt_anchor.same_columns(keys + ['_input'], '_intervals', '_winners') }}
        and _intervals.valid_from = _winners._start
    {% endset %}
    {{ return([(name ~ '_edges', edges), (name ~ '_cuts', cuts), (name ~ '_winners', winners), (name, slices)]) }}
{% endmacro %}


{# A query of the time that any of `intervals` covers, for each of `keys`, with the least of each `carried` column. #}
{% macro united(intervals, keys, carried=[]) -%}
    {%- set listed = dbt_anchor.column_list(keys) -%}
    {%- set timeline = 'partition by ' ~ listed ~ ' order by valid_from' -%}
    select {{ listed }},{% for column in carried %} min({{ column }}) as {{ column }},{% endfor %}
        min(valid_from) as valid_from, case when count(valid_to) = count(*) then max(valid_to) end as valid_to
    from (
        select *, count(case when _open = 0 and coalesce(_reach < valid_from, true) then 1 end)
            over ({{ timeline }}) as _run
        from (
            select *, max(valid_to) over earlier as _reach,
                count(case when valid_to is null then 1 end) over earlier as _open
            from {{ intervals }} as _intervals
            window earlier as ({{ timeline }} rows between unbounded preceding and 1 preceding)
        ) as _reaches
    ) as _runs
    group by {{ listed }}, _run
{%- endmacro %}


{# The earlier of two ends, either of which is null while it is open. #}
{% macro earlier_end(one, other) %}
    {{ return('least(coalesce({0}, {1}), coalesce({1}, {0}))'.format(one, other)) }}
{% endmacro %}
