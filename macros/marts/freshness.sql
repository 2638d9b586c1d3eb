{# The view `_freshness`: when each feed, mart and KPI of the project was last loaded, under the name that analysts
   know it by. Restricted tables are left out, as the time that a load took tells whether it changed anything. #}
{% macro freshness(log=none) %}
    {% do dbt_anchor.after([log or '_log']) %}
    {% do config(materialized='anchor_view', schema='marts') %}
    {% if execute %}
        {% set spec = dbt_anchor.freshness_spec() %}
        {{ return(dbt_anchor.declare(spec, spec.rendered.query)) }}
    {% endif %}
{% endmacro %}


{% macro freshness_spec() %}
    {% set columns = {'name': 'text', 'kind': 'text', 'refreshed_at': 'timestamptz', 'failed_at': 'timestamptz'} %}
    {% set log_node = dbt_anchor.models_by_alias()._log %}
    {% set log, tables = dbt_anchor.own_relation_of(log_node), dbt_anchor.analysts_tables(log_node.package_name) %}
    {% set query = dbt_anchor.freshness_query(tables, log) if tables else dbt_anchor.empty_query(columns) %}
    {{ return({'kind': 'view', 'can_idle': true, 'columns': columns, 'rendered': {'query': query},
        'definition': dbt_anchor.fingerprint(query)}) }}
{% endmacro %}


{# Each one's `name`, `kind`, and the `alias` that it has in the log. #}
{% macro analysts_tables(project) %}
    {% set tables = [] %}
    {% for node in graph.nodes.values() if node['resource_type'] == 'model' and node['package_name'] == project
        and node['config']['meta'].get('access', 'public') == 'public' %}
        {% set meta = node['config']['meta'] %}
        {% set is_logged = node['config']['materialized'] not in ('anchor_view', 'ephemeral') %}
        {% set is_internal = node['config']['schema'] in ('staging', 'intermediate') or node['name'] == 'dim_kpi' %}
        {% if meta.get('table_type') == 'journal' %}
            {% set staging = graph.nodes[node.depends_on.nodes[0]] %}
            {% do tables.append({'name': staging.config.meta.feed, 'kind': 'feed', 'alias': node.alias}) %}
        {% elif meta.get('holds_kpi') %}
            {% do tables.append({'name': node.name, 'kind': 'kpi', 'alias': node.alias}) %}
        {% elif node['name'].startswith('_wide_') %}
            {% do tables.append({'name': node.name[6:], 'kind': 'entity', 'alias': node.alias}) %}
        {% elif is_logged and not is_internal %}
            {% do tables.append({'name': node.name, 'kind': 'mart', 'alias': node.alias}) %}
        {% endif %}
    {% endfor %}
    {{ return(tables | sort(attribute='kind,name')) }}
{% endmacro %}


{# Not a union, as engines limit how deep one may go. #}
{% macro freshness_query(tables, log) -%}
select tables.name, tables.kind, loads.refreshed_at,
    case when loads.refreshed_at is null or loads.failed_at > loads.refreshed_at then loads.failed_at end as failed_at
from (
    select
    {%- for field in ('name', 'kind', 'alias') %}
        case _number
        {%- for table in tables %}
            when {{ loop.index }} then {{ dbt_anchor.text_literal(table[field]) }}
        {%- endfor %}
        end as {{ field }}{{ ',' if not loop.last }}
    {%- endfor %}
    from {{ dbt_anchor.fragment('numbers', range(1, tables | length + 1) | join(', '), '_number') }}
) as tables
left join (
    select name,
        max(case when is_success then finished_at end) as refreshed_at,
        max(case when not is_success then finished_at end) as failed_at
    from {{ log }}
    group by name
) as loads on loads.name = tables.alias
{%- endmacro %}


{# A scheduled run doesn't select the view, and sync may have added a mart or a KPI since it was made. #}
{% macro publish_freshness() %}
    {% set node = dbt_anchor.models_by_alias().get('_freshness') %}
    {% if node and node.unique_id not in selected_resources and dbt_anchor.state_of(dbt_anchor.own_relation_of(node)) %}
        {% do dbt_anchor.publish_view(node, dbt_anchor.freshness_spec()) %}
    {% endif %}
{% endmacro %}
