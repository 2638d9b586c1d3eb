{# A path is a list of core tables: the many-to-one ties to follow from the anchor, then the table that has
   the value. An empty one is the key's own id. Wherever paths are read, `keys` is a query that limits
   them to some of the anchor's keys. #}

{# Each distinct beginning of a path, parents first: its `table`, the `ties` before it, the `parent` hop, and the
   `alias` that it has in SQL. Returns those `hops`, and the `ends`: each path's last hop. #}
{% macro path_hops(paths, prefix='') %}
    {% set hops, ends = {}, {} %}
    {% set taken = dict.fromkeys(['anchor_keys', 'mapped_slices', 'wanted_neighbours', 'period_ranges', 'ended_life']) %}
    {% for name, tables in paths.items() %}
        {% set walk = namespace(route='', hop={}) %}
        {% for table in tables %}
            {% set walk.route = walk.route ~ '/' ~ table.relation ~ table.id_column ~ '/' ~ table.value_column %}
            {% if walk.route not in hops %}
                {% set label = dbt_anchor.hop_label(tables[:loop.index]) %}
                {% set label = label ~ '__' ~ hops | length if label in taken else label %}
                {% do taken.update({label: none}) %}
                {% do hops.update({walk.route: {
                    'table': table, 'ties': tables[:loop.index0], 'parent': walk.hop, 'step': (prefix ~ label)[:36] ~ '_' ~ local_md5(prefix ~ label)[:4],
                    'alias': dbt_anchor.hop_alias(prefix, label, hops | length),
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


{# BigQuery limits the length of a view's text, so a very wide one numbers its later steps. #}
{% macro hop_alias(prefix, label, number) %}
    {% if number >= 50 %}
        {{ return(dbt_anchor.short_name(prefix ~ 'p' ~ number)) }}
    {% endif %}
    {{ return(dbt_anchor.quoted(dbt_anchor.short_name(prefix ~ label))) }}
{% endmacro %}


{# A query of the keys that `keys` lead to through `ties`, at any time. #}
{% macro reached_keys(ties, keys) %}
    {% if not ties or not keys %}
        {{ return(keys) }}
    {% endif %}
    {% set id, value = dbt_anchor.quoted_all([ties[0].id_column, ties[0].value_column]) %}
    {% set reached = 'select {} from {} as _tie where {} in ({})'.format(value, ties[0].relation, id, keys) %}
    {{ return(dbt_anchor.reached_keys(ties[1:], reached)) }}
{% endmacro %}


{# A query of a table's rows as `_key`, `_value` and, if it is historized, the interval. #}
{% macro table_rows(table, keys=none) %}
    {% set id = dbt_anchor.quoted(table.id_column) %}
    {% set columns = [id ~ ' as _key'] %}
    {% do columns.extend([dbt_anchor.quoted(table.value_column) ~ ' as _value'] if table.value_column else []) %}
    {% do columns.extend(['valid_from', 'valid_to'] if table.historized else []) %}
    {% set rows = 'select ' ~ columns | join(', ') ~ ' from ' ~ table.relation %}
    {% set rows = rows ~ ' where ' ~ id ~ ' in (' ~ keys ~ ')' if keys else rows %}
    {{ return(dbt_anchor.backdated(rows, table, keys) if table.is_backdated else rows) }}
{% endmacro %}


{# Goes after the join with this `number`. A planner may take the cube of the joins between two fences to order them. #}
{% macro join_fence(number) %}
    {{ return(dbt_anchor.engine().join_fence if number is divisibleby 16 else '') }}
{% endmacro %}


{# A row for each key living at `time`, with each path's value then. A key whose first statement is still to
   come counts only with `includes_future`. So does any key of the query `owners`.
   With `is_lazy`, a column that the reader leaves out is not read. #}
{% macro values_at(anchor, life, paths, time, includes_future=false, is_lazy=false, keys=none, owners=none) -%}
{%- set route = dbt_anchor.path_hops(paths) -%}
{%- set id = 'anchor_keys.' ~ dbt_anchor.quoted(anchor.id_column) -%}
{%- set looks_up = is_lazy and dbt_anchor.engine().prunes_only_lookups -%}
{%- set life_id = dbt_anchor.quoted(life.id_column) -%}
{%- set some_keys = '(select * from {} as anchor_keys where {} in ({}))'.format(anchor.relation, id, keys) -%}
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
{#- PostgreSQL orders only eight joins at a time, and would apply a filter that came after them last. #}
from {{ some_keys if keys else anchor.relation }} as anchor_keys
{%- for hop in route.hops
    if not (looks_up and hop.is_timed) and (hop.parent or hop.table.relation != anchor.relation) %}
left join {{ hop.table.relation }} as {{ hop.alias }}
    on {{ hop.alias }}.{{ hop.id }} = {{ hop.parent.alias ~ '.' ~ hop.parent.value if hop.parent else id }}
    {{- ' and ' ~ dbt_anchor.covers(hop.alias, time) if hop.table.historized }}
    {{- dbt_anchor.join_fence(loop.index) }}
{%- endfor %}
{{ 'left join' if includes_future else 'join' }} {{ life.relation }} as life
    on life.{{ life_id }} = {{ id }} and {{ dbt_anchor.covers('life', time) }}
{%- if includes_future %}
left join {{ life.relation }} as ended_life
    on ended_life.{{ life_id }} = {{ id }} and ended_life.valid_to <= {{ time }} and life.{{ life_id }} is null
{%- if owners %}
left join ({{ owners }}) as _owners on _owners._key = {{ id }}
{%- endif %}
where (ended_life.{{ life_id }} is null
    and not anchor_keys.is_inferred and (anchor_keys.deleted_ts is null or anchor_keys.deleted_ts > {{ time }}))
    {{- ' or _owners._key is not null' if owners }}
{%- endif %}
{%- endmacro %}
