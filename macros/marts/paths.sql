{# A path is a list of core tables: the many-to-one ties to follow from the anchor, then the table that has
   the value. An empty one is the key's own id. Wherever paths are read, `keys` is a query that limits
   them to some of the anchor's keys. #}

{# Each distinct beginning of a path, parents first: its `table`, the `ties` before it, the `parent` hop, its `alias`
   in SQL, and a short `step` to name others after. Returns those `hops`, and the `ends`: each path's last hop. #}
{% macro path_hops(paths, prefix='') %}
    {% set hops, ends = {}, {} %}
    {% set taken = ['anchor_keys', 'mapped_slices', 'wanted_neighbours', 'period_ranges', 'ended_life'] %}
    {% for name, tables in paths.items() %}
        {% set walk = namespace(route='', hop={}) %}
        {% for table in tables %}
            {% set walk.route = walk.route ~ '/' ~ table.relation ~ table.id_column ~ '/' ~ table.value_column %}
            {% if walk.route not in hops %}
                {% set label = dbt_anchor.hop_label(tables[:loop.index]) %}
                {% set label = label ~ '__' ~ hops | length if label in taken else label %}
                {% do taken.append(label) %}
                {% do hops.update({walk.route: {
                    'table': table, 'ties': tables[:loop.index0], 'parent': walk.hop,
                    'step': (prefix ~ label)[:36] ~ '_' ~ local_md5(prefix ~ label)[:4],
                    'alias': dbt_anchor.quoted(dbt_anchor.short_name(prefix ~ label)),
                    'id': dbt_anchor.quoted(table.id_column), 'value': dbt_anchor.quoted(table.value_column or ''),
                    'is_timed': table.historized or walk.hop.is_timed,
                    'joins_timelines': table.historized and walk.hop.is_timed}}) %}
            {% endif %}
            {% set walk.hop = hops[walk.route] %}
        {% endfor %}
        {% do ends.update({name: walk.hop}) %}
    {% endfor %}
    {{ return({'hops': hops.values() | list, 'ends': ends}) }}
{% endmacro %}


{# Such as issue_status, or team_name for a path that leaves the anchor. Two underscores are left to other steps. #}
{% macro hop_label(tables) %}
    {% set words = [tables[0].anchor] if tables | length == 1 else [] %}
    {% for table in tables %}
        {% do words.append('bk' if table.table_type == 'anchor' else table.role or table.name) %}
    {% endfor %}
    {{ return(modules.re.sub('_+', '_', words | join('_'))) }}
{% endmacro %}


{# A query of the keys that `keys` lead to through `ties`, at any time. #}
{% macro reached_keys(ties, keys) %}
    {% if not ties or not keys %}
        {{ return(keys) }}
    {% endif %}
    {% set id, value = dbt_anchor.quoted_all([ties[0].id_column, ties[0].value_column]) %}
    {% set rows = dbt_anchor.rows_for(ties[0], keys) %}
    {% set reached = 'select {} from {} as _tie where {} in ({})'.format(value, rows, id, keys) %}
    {{ return(dbt_anchor.reached_keys(ties[1:], reached)) }}
{% endmacro %}


{# A query of a table's rows as `_key`, `_value` and, if it is historized, the interval. #}
{% macro table_rows(table, keys=none) %}
    {% set id = dbt_anchor.quoted(table.id_column) %}
    {% set rows -%}
    select {{ id }} as _key
    {%- if table.value_column %}, {{ dbt_anchor.quoted(table.value_column) }} as _value{% endif %}
    {%- if table.historized %}, valid_from, valid_to{% endif %} from {{ dbt_anchor.rows_for(table, keys) }} as _rows
    {%- if keys %} where {{ id }} in ({{ keys }}){% endif %}
    {%- endset %}
    {{ return(dbt_anchor.backdated(rows, table, keys) if table.is_backdated else rows) }}
{% endmacro %}


{# Goes after the join with this `number`. A planner may take the cube of the joins between two fences to order them. #}
{% macro join_fence(number) %}
    {{ return(dbt_anchor.engine().join_fence if number is divisibleby 16 else '') }}
{% endmacro %}


{# A row for each of a mart's keys that is living at `time`, has yet to begin, or is in the query `owners`. It has the
   value of each of `paths` then. #}
{% macro values_at(plan, paths, time, keys=none, owners=none) -%}
{%- set route, anchor = dbt_anchor.path_hops(paths), plan.anchor.relation -%}
{%- set rows = dbt_anchor.rows_for(plan.anchor, keys) -%}
{%- set time, id = dbt_anchor.time_literal(time), dbt_anchor.quoted(plan.anchor.id_column) -%}
select anchor_keys.{{ id }}
    {%- for name, hop in route.ends.items() %},
    {%- set is_joined = hop and (hop.table.relation != anchor or hop.parent) %}
    {{ hop.alias if is_joined else 'anchor_keys' }}.{{ hop.value or id }} as {{ dbt_anchor.quoted(name) }}
    {%- endfor %}
{#- PostgreSQL orders only eight joins at a time, and would apply a filter that came after them last. #}
from {{ '(select * from {} as _anchor where {} in ({}))'.format(rows, id, keys) if keys else rows }} as anchor_keys
{%- for hop in route.hops if hop.table.relation != anchor or hop.parent %}
{%- set reached = dbt_anchor.view_of(hop.table) and dbt_anchor.reached_keys(hop.ties, keys) %}
left join {{ dbt_anchor.rows_for(hop.table, reached) }} as {{ hop.alias }}
    on {{ hop.alias }}.{{ hop.id }} = {{ hop.parent.alias or 'anchor_keys' }}.{{ hop.parent.value or id }}
    {{- ' and ' ~ dbt_anchor.covers(hop.alias, time) if hop.table.historized }}
    {{- dbt_anchor.join_fence(loop.index) }}
{%- endfor %}
left join {{ dbt_anchor.rows_for(plan.life, keys) }} as life
    on life.{{ id }} = anchor_keys.{{ id }} and {{ dbt_anchor.covers('life', time) }}
left join {{ dbt_anchor.rows_for(plan.life, keys) }} as ended_life
    on ended_life.{{ id }} = anchor_keys.{{ id }} and ended_life.valid_to <= {{ time }} and life.{{ id }} is null
{%- if owners %}
left join ({{ owners }}) as _owners on _owners._key = anchor_keys.{{ id }}
{%- endif %}
where (ended_life.{{ id }} is null
    and not anchor_keys.is_inferred and (anchor_keys.deleted_ts is null or anchor_keys.deleted_ts > {{ time }}))
    {{- ' or _owners._key is not null' if owners }}
{%- endmacro %}
