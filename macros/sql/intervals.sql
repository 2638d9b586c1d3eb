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
        case when lead(valid_from) over timeline is null then _final_to
            else lead(_previous_to) over timeline end as valid_to
    from {{ name }}_neighbours as _neighbours
    where _is_change
    window timeline as ({{ timeline }})
    {% endset %}
    {{ return([(name ~ '_neighbours', neighbours), (name, changes)]) }}
{% endmacro %}


{% macro covers(table, time) %}
    {{ return('{0}.valid_from <= {1} and ({0}.valid_to is null or {0}.valid_to > {1})'.format(table, time)) }}
{% endmacro %}


{# Pairs each interval of the step `ties` with those of the step `targets` whose `_key` is its `link` and that overlap
   it, as the `columns` of `tie` and `target` and the time that they share. A key's targets must not overlap.

   A join by key alone would try all of a key's ties against all of its versions. So the versions are numbered, and one
   sort finds the numbers that each tie reaches. The first 16 share the number 0, which spares most keys that sort. #}
{% macro overlaps(name, ties, link, targets, columns) %}
    {% set numbered %}
    select *, greatest(row_number() over (partition by _key order by valid_from) - 16, 0) as _version
    from {{ targets }} as _targets
    {% endset %}
    {% set reach %}
    select _key, valid_from, _until, min(_version) as _first,
        max(case when _until = valid_from then _final else _version end) as _last
    from (
        select _key, valid_from, _until, max(_version) over (partition by _key order by _time) as _version,
            max(_version) over (partition by _key) as _final
        from (
            select _key, valid_from, coalesce(valid_to, valid_from) as _until, _time, 0 as _version
            from (
    {{ dbt_anchor.boundaries(ties, link ~ ' as _key, valid_from, valid_to') }}
            ) as ends
            where _key in (select _key from {{ name }}_numbered where _version = 1)
            union all
            select _key, null, null, valid_from, _version from {{ name }}_numbered where _version > 0
        ) as events
    ) as places
    where valid_from is not null
    group by _key, valid_from, _until
    {% endset %}
    {% set pairs %}
    select {{ columns }}, greatest(tie.valid_from, target.valid_from) as valid_from,
        least(coalesce(tie.valid_to, target.valid_to), coalesce(target.valid_to, tie.valid_to)) as valid_to
    from (
        select ties.*, coalesce(reach._number, 0) as _version
        from {{ ties }} as ties
        left join ({{ dbt_anchor.dispatch('series')(name ~ '_reach') }}) as reach on reach._key = ties.{{ link }}
            and reach.valid_from = ties.valid_from and reach._until = coalesce(ties.valid_to, ties.valid_from)
        {{ dbt_anchor.engine().fence }}
    ) as tie
    join {{ name }}_numbered as target on target._key = tie.{{ link }} and target._version = tie._version
        and (tie.valid_to is null or tie.valid_to > target.valid_from)
        and (target.valid_to is null or target.valid_to > tie.valid_from)
    {% endset %}
    {{ return([(name ~ '_numbered', numbered), (name ~ '_reach', reach), (name, pairs)]) }}
{% endmacro %}


{# Stands for "since always" where a null would need a case of its own. #}
{% macro earliest_time() %}
    {{ return(dbt_anchor.time_literal('0001-01-01 00:00:00+00:00')) }}
{% endmacro %}


{# A query with a row for each start and each end of `intervals`: its `columns`, `_time` and `_is_start`. #}
{% macro boundaries(intervals, columns) -%}
    select {{ columns }}, _is_start, case when _is_start then valid_from else valid_to end as _time
    from {{ intervals }}
    cross join (select true as _is_start union all select false) as _sides
    where _is_start or valid_to is not null
{%- endmacro %}


{# Each of `probes` (_key, _time, _value) with the value that `intervals` (_key, _value) give its `_value` at its
   time. One sort finds each probe's latest start, where a range join would pair it with all of a key's versions. #}
{% macro looked_up(name, probes, intervals) %}
    {% set starts %}
    select _key, _time, _target,
        max(_start) over (partition by _target order by _time) as _start
    from (
        select _key, _time, _value as _target, {{ dbt_anchor.cast_to('null', 'timestamptz') }} as _start
        from {{ probes }}
        where _time is not null and _value is not null
        union all
        select {{ dbt_anchor.cast_to('null', 'uuid') }}, valid_from, _key, valid_from from {{ intervals }}
    ) as events
    {% endset %}
    {% set found %}
    select probes._key, probes._time, versions._value
    from (
    {{ starts | trim }}
    ) as probes
    join {{ intervals }} as versions on versions._key = probes._target and versions.valid_from = probes._start
    where probes._key is not null and (versions.valid_to is null or versions.valid_to > probes._time)
    {% endset %}
    {{ return([(name, found)]) }}
{% endmacro %}
