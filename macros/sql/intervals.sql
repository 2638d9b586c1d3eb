{# Operations on timelines. Each returns steps for `with_clause`, the last of them called `name`.
   An interval is [valid_from, valid_to), with a null valid_to while it is open. #}

{# Statements into intervals: each holds until the next one, or its own valid_to if that is sooner.
   A statement whose `holds` is false is a gap, and an empty interval is dropped. #}
{% macro spans(name, statements, keys, columns) %}
    {% set listed = dbt_anchor.column_list(keys + columns) %}
    {% set bounded %}
    select {{ listed }}, _holds, valid_from, valid_to,
        lead(valid_from) over (partition by {{ dbt_anchor.column_list(keys) }} order by valid_from) as _next_from
    from {{ statements }}
    {% endset %}
    {% set spans %}
    select {{ listed }}, valid_from,
        case when _next_from is null or valid_to < _next_from then valid_to else _next_from end as valid_to
    from {{ name }}_bounded
    where _holds and coalesce(valid_to > valid_from, true) and coalesce(_next_from > valid_from, true)
    {% endset %}
    {{ return([(name ~ '_bounded', bounded), (name, spans)]) }}
{% endmacro %}


{# Joins touching intervals whose `values` (names to types) are equal. The first one's `carried` columns stay. #}
{% macro folded(name, intervals, keys, values, carried=[]) %}
    {% set listed = dbt_anchor.column_list(keys + values | list + carried) %}
    {% set timeline = 'partition by ' ~ dbt_anchor.column_list(keys) ~ ' order by valid_from' %}
    {% set neighbours %}
    select {{ listed }}, valid_from,
        lag(valid_to) over timeline as _previous_to,
        last_value(valid_to) over (timeline rows between unbounded preceding and unbounded following) as _final_to,
        (lag(valid_to) over timeline is distinct from valid_from
        {%- for value, type in values.items() %}
        {%- set column = dbt_anchor.quoted(value) %}
        or {{ dbt_anchor.differs('lag(' ~ column ~ ') over timeline', column, type) }}
        {%- endfor %}) as _is_change
    from {{ intervals }} as _intervals
    window timeline as ({{ timeline }})
    {% endset %}
    {% set changes %}
    select {{ listed }}, valid_from,
        case when lead(valid_from) over timeline is null then _final_to else lead(_previous_to) over timeline end as valid_to
    from {{ name }}_neighbours as _neighbours
    where _is_change
    window timeline as ({{ timeline }})
    {% endset %}
    {{ return([(name ~ '_neighbours', neighbours), (name, changes)]) }}
{% endmacro %}


{% macro covers(table, time) %}
    {{ return('{0}.valid_from <= {1} and ({0}.valid_to is null or {0}.valid_to > {1})'.format(table, time)) }}
{% endmacro %}


{# The time that two tables' intervals share: the test that there is any, and its bounds. #}
{% macro overlap(left, right) %}
    {{ return({
        'test': '({0}.valid_to is null or {0}.valid_to > {1}.valid_from) and ({1}.valid_to is null or {1}.valid_to > {0}.valid_from)'.format(left, right),
        'bounds': ('greatest({0}.valid_from, {1}.valid_from) as valid_from,\n        '
            ~ 'least(coalesce({0}.valid_to, {1}.valid_to), coalesce({1}.valid_to, {0}.valid_to)) as valid_to').format(left, right),
    }) }}
{% endmacro %}
