{# Operations that make one timeline for each `_key` from intervals that overlap. Each returns steps, the last of
   them called `name`, and none pairs an interval with every instant that it covers. #}

{# The sum of each of `measures` (names to SQL) over the intervals that hold, and their `_count`, for each of `keys`.
   An interval is added at its start and taken away at its end, so the measures must be exact numbers. #}
{% macro running_totals(name, intervals, measures, keys='_key') %}
    {% set columns = [keys] %}
    {% for measure, sql in measures.items() %}
        {% do columns.append(sql ~ ' as ' ~ measure) %}
    {% endfor %}
    {% set running %}
    select {{ keys }}, _time as valid_from, lead(_time) over timeline as valid_to,
        {%- for measure in measures %}
        sum(sum(case when _is_start then {{ measure }} else 0 end)) over timeline
            - sum(sum(case when _is_start then 0 else {{ measure }} end)) over timeline as {{ measure }},
        {%- endfor %}
        sum(sum(case when _is_start then 1 else -1 end)) over timeline as _count
    from (
    {{ dbt_anchor.boundaries(intervals, columns | join(', ')) }}
    ) as events
    group by {{ keys }}, _time
    window timeline as (partition by {{ keys }} order by _time)
    {% endset %}
    {{ return([(name ~ '_running', running), (name, 'select * from ' ~ name ~ '_running where _count > 0')]) }}
{% endmacro %}


{# The `_value` of the interval that is first by `order` among those that hold. The order must have no
   draws, as an engine may compute the ranks more than once. Its `carried` columns come with it.

   A minimum can't be taken away again as a sum can, so this is a segment tree. A key's instants are numbered and
   grouped in blocks of 1, 2, 4 and so on. An interval offers its rank to the first and the last block of each width
   that it covers whole, which together cover it. An instant takes the best offer of the blocks that it is in. #}
{% macro running_first(name, intervals, order, carried=[]) %}
    {% set ranked %}
    select {{ (['_key', '_value'] + carried) | join(', ') }}, valid_from, valid_to,
        row_number() over (partition by _key order by {{ order }}) as _rank
    from {{ intervals }}
    {% endset %}
    {% set ends %}
    select _key, _rank, _is_start, _time, dense_rank() over (partition by _key order by _time) - 1 as _place
    from (
    {{ dbt_anchor.boundaries(name ~ '_ranked', '_key, _rank') }}
    ) as events
    {% endset %}
    {% set instants %}
    select _key, _place, _time as valid_from, lead(_time) over (partition by _key order by _time) as valid_to
    from {{ name }}_ends
    group by _key, _place, _time
    {% endset %}
    {% set places %}
    select _key, _rank, min(_place) as _from,
        coalesce(max(case when not _is_start then _place end), max(max(_place)) over (partition by _key) + 1) as _to
    from {{ name }}_ends
    group by _key, _rank
    {% endset %}
    {% set powers = [] %}
    {% for exponent in range(31) %}
        {% do powers.append(2 ** exponent) %}
    {% endfor %}
    {% set widths %}
    select _width
    from {{ dbt_anchor.fragment('numbers', powers | join(', '), '_width') }}
    where _width <= (select max(_place) + 1 from {{ name }}_ends)
    {% endset %}
    {% set offers %}
    select _key, _width,
        case when _is_first then _from + mod(_width - mod(_from, _width), _width)
            else _to - mod(_to, _width) - _width end as _block,
        min(_rank) as _rank
    from {{ name }}_places
    cross join {{ name }}_widths
    cross join (select true as _is_first union all select false) as _sides
    where _to - mod(_to, _width) - _width >= _from
    group by 1, 2, 3
    {% endset %}
    {% set best %}
    select instants._key, instants.valid_from, instants.valid_to, min(offers._rank) as _rank
    from (
        select *, _place - mod(_place, _width) as _block from {{ name }}_instants cross join {{ name }}_widths
        {{ dbt_anchor.engine().fence }}
    ) as instants
    join {{ name }}_offers as offers
        on offers._key = instants._key and offers._width = instants._width and offers._block = instants._block
    group by instants._key, instants.valid_from, instants.valid_to
    {% endset %}
    {% set values %}
    select best._key, ranked.{{ (['_value'] + carried) | join(', ranked.') }}, best.valid_from, best.valid_to
    from {{ name }}_best as best
    join {{ name }}_ranked as ranked on ranked._key = best._key and ranked._rank = best._rank
    {% endset %}
    {{ return([
        (name ~ '_ranked', ranked), (name ~ '_ends', ends), (name ~ '_instants', instants), (name ~ '_places', places),
        (name ~ '_widths', widths), (name ~ '_offers', offers), (name ~ '_best', best), (name, values)]) }}
{% endmacro %}
