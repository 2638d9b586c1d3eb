{# The view `fct_dm_kpi`: the values of every KPI that has ever run, removed ones too. `kpis` are the models to wait for. #}
{% macro kpi_facts(kpis=[]) %}
    {% do config(materialized='anchor_view', schema='marts') %}
    {% do dbt_anchor.after(kpis) %}
    {% if execute %}
        {% do dbt_anchor.planned('load_kpi_view', {}) %}
        {{ return(dbt_anchor.kpi_views().fct_dm_kpi) }}
    {% endif %}
{% endmacro %}


{# The view `fct_dm_kpi_defined`: each value beside the version of the definition that made it. #}
{% macro defined_kpi_facts() %}
    {% do config(materialized='anchor_view', schema='marts') %}
    {% do ref('fct_dm_kpi') and ref('dim_kpi') %}
    {% if execute %}
        {% do dbt_anchor.planned('load_kpi_view', {}) %}
        {{ return(dbt_anchor.kpi_views().fct_dm_kpi_defined) }}
    {% endif %}
{% endmacro %}


{% macro kpi_views(existing=none) %}
    {% set models = dbt_anchor.models_by_alias() %}
    {% set columns = dbt_anchor.kpi_layout().columns %}
    {% set selects = [] %}
    {% for name, state in dbt_anchor.run_memory().states.copy() | dictsort if state.kpi_table and (existing is none or state.kpi_table in existing) %}
        {% do selects.append('select ' ~ dbt_anchor.column_list(columns) ~ ' from ' ~ api.Relation.create(target.database, state.schema, state.kpi_table)) %}
    {% endfor %}
    {% set defined -%}
select {{ dbt_anchor.column_list(['date', 'value'], 'facts') }}, definitions.*
from {{ dbt_anchor.relation_of(models.fct_dm_kpi) }} as facts
join {{ dbt_anchor.relation_of(models.dim_kpi) }} as definitions
    on definitions.kpi_id = facts.kpi_id and definitions.version = facts.version
    {%- endset %}
    {{ return({'fct_dm_kpi': selects | join('\nunion all\n') or dbt_anchor.empty_query(columns), 'fct_dm_kpi_defined': defined}) }}
{% endmacro %}


{% macro load_kpi_view(relation, plan) %}
    {% do dbt_anchor.publish_kpi_view(model) %}
{% endmacro %}


{# dbt skips the views when a KPI fails, and a run of one KPI doesn't select them, so the end of the run sees to them. #}
{% macro publish_kpis() %}
    {% set models = dbt_anchor.models_by_alias() %}
    {% for name in ('fct_dm_kpi', 'fct_dm_kpi_defined') if name in models and dbt_anchor.state_of(dbt_anchor.relation_of(models.dim_kpi)) %}
        {% if dbt_anchor.publish_kpi_view(models[name]) %}
            {% do adapter.commit() %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# Says whether it wrote. The states are read again first, as other runs may have added KPIs. #}
{% macro publish_kpi_view(node) %}
    {% set relation = dbt_anchor.relation_of(node) %}
    {% set docs = dbt_anchor.docs_fingerprint(node) %}
    {% set state = dbt_anchor.state_of(relation) %}
    {% if dbt_anchor.existing(relation) and state.docs == docs and state.view == dbt_anchor.fingerprint(dbt_anchor.kpi_views()[node.alias]) %}
        {{ return(false) }}
    {% endif %}
    {% do dbt_anchor.claim(relation) %}
    {% do dbt_anchor.read_states() %}
    {% set existing = [] %}
    {% for state in dbt_anchor.run_memory().states.copy().values() if state.kpi_table %}
        {% set table = api.Relation.create(target.database, state.schema, state.kpi_table) %}
        {% do existing.extend([state.kpi_table] if dbt_anchor.existing(table) or dbt_anchor.seam('table_exists')(table) else []) %}
    {% endfor %}
    {% set query = dbt_anchor.kpi_views(existing)[node.alias] %}
    {% do dbt_anchor.write_view(relation, query, node.columns | list, {'view': dbt_anchor.fingerprint(query)}, node) %}
    {{ return(true) }}
{% endmacro %}
