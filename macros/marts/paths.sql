{# A path is a list of core tables: the many-to-one ties to follow from the anchor, then the table that has
   the value. An empty one is the key's own id. These operations turn named paths into one row per key at
   an instant, or one row per key and slice of time. #}

{% macro resolved_paths(paths) %}
    {% set resolved = {} %}
    {% for name, relations in paths.items() %}
        {% set tables = [] %}
        {% for relation in relations %}
            {% do tables.append(dbt_anchor.core_table(relation.identifier)) %}
        {% endfor %}
        {% do resolved.update({name: tables}) %}
    {% endfor %}
    {{ return(resolved) }}
{% endmacro %}


{# Each distinct beginning of a path, parents first: its `table`, the `parent` hop, and the `alias` that it
   has in SQL. Returns those `hops`, and the `ends`: each path's last hop. #}
{% macro path_hops(paths) %}
    {% set hops = {} %}
    {% set ends = {} %}
    {% for name, tables in paths.items() %}
        {% set walk = namespace(route='', hop=none) %}
        {% for table in tables %}
            {% set walk.route = walk.route ~ '/' ~ table.relation.identifier %}
            {% if walk.route not in hops %}
                {% do hops.update({walk.route: {
                    'table': table, 'parent': walk.hop, 'depth': loop.index0, 'alias': table.columns[1][:40] ~ '_' ~ (hops | length + 1),
                    'id': dbt_anchor.quoted(table.columns[0]), 'value': dbt_anchor.quoted(table.columns[1]),
                    'is_timed': table.historized or (walk.hop is not none and walk.hop.is_timed)}}) %}
            {% endif %}
            {% set walk.hop = hops[walk.route] %}
        {% endfor %}
        {% do ends.update({name: walk.hop}) %}
    {% endfor %}
    {{ return({'hops': hops.values() | list, 'ends': ends}) }}
{% endmacro %}


{# A row for each key living at `time`, with each path's value then. A key whose first statement is still to
   come counts only with `includes_future`. With `is_lazy`, a column that the reader leaves out is not read. #}
{% macro values_at(anchor, life, paths, time, includes_future=false, is_lazy=false) -%}
{%- set route = dbt_anchor.path_hops(paths) -%}
{%- set id = 'anchor_keys.' ~ dbt_anchor.quoted(anchor.columns[0]) -%}
{%- set looks_up = is_lazy and dbt_anchor.engine().prunes_only_lookups -%}
{%- set same_key = 'life.' ~ dbt_anchor.quoted(life.columns[0]) ~ ' = ' ~ id -%}
select
    {{ id }}
    {%- for name, hop in route.ends.items() %},
    {% if not hop -%}
        {{ id }}
    {%- elif looks_up and hop.is_timed -%}
        (select history.{{ hop.value }} from {{ hop.table.relation }} as history
        where history.{{ hop.id }} = {{ id }} and {{ dbt_anchor.covers('history', time) }})
    {%- else -%}
        {{ 'anchor_keys' if hop.table.relation == anchor.relation and not hop.parent else hop.alias }}.{{ hop.value }}
    {%- endif %} as {{ dbt_anchor.quoted(name) }}
    {%- endfor %}
from {{ anchor.relation }} as anchor_keys
{%- for hop in route.hops if not (looks_up and hop.is_timed) and (hop.parent or hop.table.relation != anchor.relation) %}
left join {{ hop.table.relation }} as {{ hop.alias }}
    on {{ hop.alias }}.{{ hop.id }} = {{ hop.parent.alias ~ '.' ~ hop.parent.value if hop.parent else id }}
    {{- ' and ' ~ dbt_anchor.covers(hop.alias, time) if hop.table.historized }}
{%- endfor %}
{%- if includes_future %}
where not anchor_keys.is_inferred and (anchor_keys.deleted_ts is null or anchor_keys.deleted_ts > {{ time }})
    and not exists (
        select 1 from {{ life.relation }} as life
        where {{ same_key }} and life.valid_to <= {{ time }} and not exists (
            select 1 from {{ life.relation }} as later_life
            where later_life.{{ dbt_anchor.quoted(life.columns[0]) }} = life.{{ dbt_anchor.quoted(life.columns[0]) }}
                and {{ dbt_anchor.covers('later_life', time) }}
        )
    )
{%- else %}
join {{ life.relation }} as life on {{ same_key }} and {{ dbt_anchor.covers('life', time) }}
{%- endif %}
{%- endmacro %}


{# Steps that give each hop as (_key, _value), with its interval if any table on the way is historized:
   a jump holds only while the tie and what it points to both do. `keys` limits them to some of the anchor's. #}
{% macro hop_steps(hops, keys) %}
    {% set steps = [] %}
    {% for hop in hops %}
        {% set query -%}
    {%- if not hop.parent -%}
    select {{ hop.id }} as _key, {{ hop.value }} as _value{{ ', valid_from, valid_to' if hop.is_timed }}
    from {{ hop.table.relation }}{{ ' where ' ~ hop.id ~ ' in (' ~ keys ~ ')' if keys }}
    {%- else -%}
    {%- set shared = dbt_anchor.overlap('tie', 'target') if hop.parent.is_timed and hop.table.historized -%}
    select tie._key, target.{{ hop.value }} as _value
        {%- if shared %},
        {{ shared.bounds }}
        {%- elif hop.is_timed %}, {{ '{0}.valid_from, {0}.valid_to'.format('target' if hop.table.historized else 'tie') }}{% endif %}
    from {{ hop.parent.alias }} as tie
    join {{ hop.table.relation }} as target on target.{{ hop.id }} = tie._value{{ '\n        and ' ~ shared.test if shared }}
    {%- endif -%}
        {%- endset %}
        {% do steps.append((hop.alias, query, true)) %}
    {% endfor %}
    {{ return(steps) }}
{% endmacro %}


{# Steps that cut each key's life wherever a path's value starts or stops, ending in `name`: the key, each path's
   value and the slice's interval. Every slice carries each path's latest boundary, so that its values come from
   equal joins and the cost is in step with the number of versions. #}
{% macro slice_steps(name, life, paths, keys=none) %}
    {% set route = dbt_anchor.path_hops(paths) %}
    {% set id = dbt_anchor.quoted(life.columns[0]) %}
    {% set ends = route.ends.values() | select | unique(attribute='alias') | list %}
    {% set timed = ['life_spans'] + ends | selectattr('is_timed') | map(attribute='alias') | list %}
    {% set life_spans = 'select ' ~ id ~ ' as _key, valid_from, valid_to from ' ~ life.relation ~ (' where ' ~ id ~ ' in (' ~ keys ~ ')' if keys else '') %}
    {% set boundaries %}
    {%- for alias in timed %}
    {%- if not loop.first %}
    union all
    {% endif -%}
    select _key, valid_from as _time, {{ loop.index }} as _path from {{ alias }}
    union all
    select _key, valid_to, {{ loop.index }} from {{ alias }} where valid_to is not null
    {%- endfor %}
    {% endset %}
    {% set cuts %}
    select _key, _time, lead(_time) over timeline as _next_time
        {%- for alias in timed %},
        max({{ alias }}_from) over timeline as {{ alias }}_from
        {%- endfor %}
    from (
        select _key, _time
            {%- for alias in timed %},
            max(case when _path = {{ loop.index }} then _time end) as {{ alias }}_from
            {%- endfor %}
        from path_boundaries
        group by _key, _time
    ) as instants
    window timeline as (partition by _key order by _time)
    {% endset %}
    {% set slices %}
    select cuts._key as {{ id }},
        {%- for path, hop in route.ends.items() %}
        {{ hop.alias ~ '._value' if hop else 'cuts._key' }} as {{ dbt_anchor.quoted(path) }},
        {%- endfor %}
        cuts._time as valid_from, cuts._next_time as valid_to
    from path_cuts as cuts
    {%- for alias in ['life_spans'] + ends | map(attribute='alias') | list %}
    left join {{ alias }} on {{ alias }}._key = cuts._key
        {{- ' and {0}.valid_from = cuts.{0}_from'.format(alias) if alias in timed }}
    {%- endfor %}
    where coalesce(life_spans._key = cuts._key, false)
    {% endset %}
    {{ return([('life_spans', life_spans, true)] + dbt_anchor.hop_steps(route.hops, keys)
        + [('path_boundaries', boundaries), ('path_cuts', cuts), (name, slices)]) }}
{% endmacro %}
