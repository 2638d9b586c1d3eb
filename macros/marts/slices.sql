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
    {% set steps = [(name ~ '__life', dbt_anchor.table_rows(life, keys), true)] %}
    {% for hop in route.hops %}
        {% set rows = dbt_anchor.jump_rows(hop, keys) if hop.parent else dbt_anchor.table_rows(hop.table, keys) %}
        {% do steps.append((hop.alias, rows, not hop.table.is_computed)) %}
    {% endfor %}
    {{ return(steps + [(name ~ '__intervals', intervals), (name ~ '__cuts', cuts), (name, slices)]) }}
{% endmacro %}


{# A hop's rows for the keys at which its path starts. A jump holds only while the tie and its target both do. #}
{% macro jump_rows(hop, keys) -%}
    {%- set shared = dbt_anchor.overlap('tie', 'target') if hop.parent.is_timed and hop.table.historized -%}
    {%- set targets = dbt_anchor.reached_keys(hop.ties, keys) if hop.table.is_backdated -%}
    select tie._key, target._value
        {%- if shared %},
        {{ shared.bounds }}
        {%- elif hop.is_timed %}, valid_from, valid_to
        {%- endif %}
    from {{ hop.parent.alias }} as tie
    join ({{ dbt_anchor.table_rows(hop.table, targets) }}) as target
        on target._key = tie._value{{ '\n        and ' ~ shared.test if shared }}
{%- endmacro %}
