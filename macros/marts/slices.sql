{# Named paths as one row for each key and slice of time. #}

{# Steps that cut each key's life wherever a path's value starts or stops, ending in `name`: the key, each path's
   value and the slice's interval. Each cut notes when every path last started or stopped. The path's value is then
   the one that starts at that very time, so no join is by range and the cost is in step with the versions.
   `prefix` keeps the steps apart from those of another call in the same query. #}
{% macro slice_steps(name, life, paths, keys=none, prefix='') %}
    {% set route = dbt_anchor.path_hops(paths, prefix) %}
    {% set ends = route.ends.values() | select | unique(attribute='alias') | list %}
    {% set timed = [name ~ '__life'] + ends | selectattr('is_timed') | map(attribute='alias') | list %}
    {% set intervals %}
    select _key, valid_from, valid_to, 0 as _path from {{ name }}__life
    {%- for alias in timed[1:] %}
    union all select _key, valid_from, valid_to, {{ loop.index }} from {{ alias }}
    {%- endfor %}
    {% endset %}
    {% set cuts %}
    select _key as _id, _time, lead(_time) over line as _next_time
    {%- for alias in timed %},
    max(max(case _path when {{ loop.index0 }} then _time end)) over line as _{{ loop.index0 }}
    {%- endfor %}
    from (
    {{ dbt_anchor.boundaries(name ~ '__intervals', '_key, _path') }}
    ) as events
    group by _key, _time
    window line as (partition by _key order by _time)
    {% endset %}
    {% set slices %}
    select _id as {{ dbt_anchor.quoted(life.id_column) }},
    {%- for path, hop in route.ends.items() %}
    {{ hop.alias ~ '._value' if hop else '_id' }} as {{ dbt_anchor.quoted(path) }},
    {%- endfor %}
    _time as valid_from, _next_time as valid_to
    from {{ name }}__cuts
    {%- for alias in timed %}
    left join {{ alias }} on {{ alias }}._key = _id and {{ alias }}.valid_from = _{{ loop.index0 }}
        {{- dbt_anchor.join_fence(loop.index) }}
    {%- endfor %}
    {%- for hop in ends | rejectattr('is_timed') %}
    left join {{ hop.alias }} on {{ hop.alias }}._key = _id
        {{- dbt_anchor.join_fence(loop.index) }}
    {%- endfor %}
    where coalesce({{ name }}__life._key = _id, false)
    {% endset %}
    {% set steps = [(name ~ '__life', dbt_anchor.table_rows(life, keys), not life.is_computed)] %}
    {% for hop in route.hops %}
        {% do steps.extend(dbt_anchor.hop_steps(hop, keys)) %}
    {% endfor %}
    {{ return(steps + [(name ~ '__intervals', intervals), (name ~ '__cuts', cuts), (name, slices)]) }}
{% endmacro %}


{# Steps that end in a hop's rows, for the keys at which its path starts. They hold while its ties and its table do. #}
{% macro hop_steps(hop, keys) %}
    {% if not hop.parent %}
        {{ return([(hop.alias, dbt_anchor.table_rows(hop.table, keys), not hop.table.is_computed)]) }}
    {% elif hop.joins_timelines %}
        {% set name, reached = hop.step ~ '__by_tie', dbt_anchor.reached_keys(hop.ties, keys) %}
        {% set targets = '(' ~ dbt_anchor.table_rows(hop.table, reached) ~ ')' %}
        {% set steps = dbt_anchor.overlaps(name, hop.parent.alias, '_value', targets, 'tie._key, target._value') %}
        {{ return(steps + [(hop.alias, 'select * from ' ~ name)]) }}
    {% endif %}
    {% set is_limited = hop.table.is_backdated or dbt_anchor.view_of(hop.table) %}
    {% set reached = is_limited and dbt_anchor.reached_keys(hop.ties, keys) %}
    {% set joined %}
    select tie._key, target._value{{ ', valid_from, valid_to' if hop.is_timed }}
    from {{ hop.parent.alias }} as tie
    join ({{ dbt_anchor.table_rows(hop.table, reached) }}) as target on target._key = tie._value
    {% endset %}
    {{ return([(hop.alias, joined, not hop.table.is_computed)]) }}
{% endmacro %}
