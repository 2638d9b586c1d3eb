{# The kind `kpi_view`: views of every KPI that has ever run, removed ones too, and of each KPI with dimensions. #}

{# The view `fct_dm_kpi`. `kpis` are the models to wait for. #}
{% macro kpi_facts(kpis=[]) %}
    {{ return(dbt_anchor.kpi_view(kpis, kpi_view='values')) }}
{% endmacro %}


{# The view `fct_dm_kpi_defined`: each value beside the version of the definition that made it. #}
{% macro defined_kpi_facts(facts=none) %}
    {{ return(dbt_anchor.kpi_view([facts or 'fct_dm_kpi', 'dim_kpi'], kpi_view='definitions')) }}
{% endmacro %}


{# The view `fct_dm_kpi_history`: each value that `fct_dm_kpi` has shown, and when. #}
{% macro kpi_history(facts=none) %}
    {{ return(dbt_anchor.kpi_view([facts or 'fct_dm_kpi'], kpi_view='history')) }}
{% endmacro %}


{# The view `fct_kpi_<name>`: the values of the model `kpi`, with a column for each of its `dimensions`. #}
{% macro kpi_by_dimensions(kpi, kpi_id, dimensions) %}
    {{ return(dbt_anchor.kpi_view([kpi], kpi_view='one KPI', kpi_id=kpi_id | string, by=dimensions | join(', '))) }}
{% endmacro %}


{# Its arguments are kept in `meta`, as `publish_kpis` may define it when its model has not run. #}
{% macro kpi_view(parents) %}
    {% do dbt_anchor.after(parents) %}
    {% do config(materialized='anchor_view', schema='marts', meta=kwargs) %}
    {% if execute %}
        {% set note = '-- As the sheet defines it. '
            ~ 'A build also takes in removed KPIs, and leaves out those that have never run.\n' %}
        {% set histories = dbt_anchor.histories_in_sheet(kwargs.kpi_id) %}
        {% set query = dbt_anchor.kpi_view_query(kwargs, histories, dbt_anchor.kpi_registry_columns()) %}
        {{ return(dbt_anchor.declare({'kind': 'kpi_view'}, note ~ query)) }}
    {% endif %}
{% endmacro %}


{% macro observe_kpi_view(spec, known) %}
    {% set meta, registry = spec.node.config.meta, dbt_anchor.kpi_registry_state() %}
    {% set histories = dbt_anchor.built_histories(meta.kpi_id, registry.versions or {}) %}
    {% if dbt_anchor.is_planning() %}
        {% do histories.update(dbt_anchor.histories_in_sheet(meta.kpi_id)) %}
    {% endif %}
    {{ return({'query': dbt_anchor.kpi_view_query(meta, histories, registry.types or {})}) }}
{% endmacro %}


{% macro decide_kpi_view(spec, known) %}
    {% set view = {'query': known.facts.query, 'columns': spec.node.columns | list} %}
    {{ return(dbt_anchor.view_decision(known, {'definition': dbt_anchor.fingerprint(view.query)}, view)) }}
{% endmacro %}


{% macro load_kpi_view(spec, decision, known) %}
    {{ return({}) }}
{% endmacro %}


{% macro kpi_registry_state() %}
    {{ return(dbt_anchor.state_of(dbt_anchor.relation_of(dbt_anchor.models_by_alias().dim_kpi))) }}
{% endmacro %}


{% macro beside_kpis(identifier) %}
    {% set neighbour = dbt_anchor.own_relation_of(dbt_anchor.models_by_alias()._log) %}
    {{ return(neighbour.incorporate(path={'identifier': identifier})) }}
{% endmacro %}


{% macro kpi_ids_among(names) %}
    {{ return(modules.re.findall('(?m)^kpi_(\\d+)(?:_history)?$', names | join('\n')) | unique | list) }}
{% endmacro %}


{# What to read the history of each KPI from, or of `only` one, by its id. #}
{% macro histories_in_sheet(only) %}
    {% set histories = {} %}
    {% for id in dbt_anchor.kpi_ids_among(dbt_anchor.models_by_alias()) if not only or id == only %}
        {% do histories.update({id: dbt_anchor.beside_kpis('kpi_' ~ id ~ '_history')}) %}
    {% endfor %}
    {{ return(histories) }}
{% endmacro %}


{# The same for the KPIs that have a table. These are listed again, as other runs may have added some. #}
{% macro built_histories(only, registered) %}
    {% set tables = dbt_anchor.dispatch('relation_types')(dbt_anchor.log_relation().without_identifier()) %}
    {% set histories = {} %}
    {% for id in dbt_anchor.kpi_ids_among(tables) if not only or id == only %}
        {% set name = 'kpi_' ~ id %}
        {% if id in registered and tables.get(name) == 'view' and name ~ '_history' in tables %}
            {% do histories.update({id: dbt_anchor.beside_kpis(name ~ '_history')}) %}
        {% else %}
            {% do histories.update(dbt_anchor.unmigrated_history(id, tables)) %}
        {% endif %}
    {% endfor %}
    {{ return(histories) }}
{% endmacro %}


{% macro kpi_view_query(meta, histories, registry_columns) %}
    {% set columns, condition = dbt_anchor.kpi_columns(), ' where replaced_at is null' %}
    {% if meta.kpi_view == 'definitions' %}
        {{ return(dbt_anchor.defined_kpis_query(registry_columns)) }}
    {% elif meta.kpi_view == 'one KPI' %}
        {{ return(dbt_anchor.kpi_dimensions_query(histories.get(meta.kpi_id), meta.by.split(', '))) }}
    {% elif meta.kpi_view == 'history' %}
        {% set columns, condition = dbt_anchor.kpi_layout().columns, '' %}
    {% endif %}
    {% set select, queries = 'select ' ~ dbt_anchor.column_list(columns) ~ ' from ', [] %}
    {% for id, history in histories | dictsort %}
        {% do queries.append(select ~ history ~ ' as _kept' ~ condition) %}
    {% endfor %}
    {{ return(queries | join('\nunion all\n') or dbt_anchor.empty_query(columns)) }}
{% endmacro %}


{# The values' own `dimensions` stand in place of the cell that names them. #}
{% macro defined_kpis_query(registry_columns) -%}
{%- set models = dbt_anchor.models_by_alias() -%}
{%- set cells = dbt_anchor.kpi_registry_columns() | select('in', registry_columns) | reject('eq', 'dimensions') -%}
{%- set columns = dbt_anchor.quoted_all(['date', 'value'], 'facts') + dbt_anchor.quoted_all(cells, 'definitions') -%}
select {{ columns | join(', ') }}, facts.dimensions
from {{ dbt_anchor.relation_of(models.fct_dm_kpi) }} as facts
join {{ dbt_anchor.relation_of(models.dim_kpi) }} as definitions
    on definitions.kpi_id = facts.kpi_id and definitions.version = facts.version
{%- endmacro %}


{% macro kpi_dimensions_query(history, dimensions) -%}
select
    _kept.{{ dbt_anchor.quoted('date') }},
{%- for name in dimensions %}
    {{ dbt_anchor.dispatch('json_field')('_kept.dimensions', name) }} as {{ dbt_anchor.quoted(name) }},
{%- endfor %}
    {{ dbt_anchor.column_list(['value', 'version'], '_kept') }}
from {{ history or '(' ~ dbt_anchor.empty_query(dbt_anchor.kpi_layout().columns) ~ ')' }} as _kept
where _kept.replaced_at is null
{%- endmacro %}


{# dbt skips the views when a KPI fails, and a run of one KPI doesn't select them, so the end of the run sees to
   them. #}
{% macro publish_kpis() %}
    {% if not dbt_anchor.kpi_registry_state().types %}
        {{ return(none) }}
    {% endif %}
    {% set models, loads = dbt_anchor.models_by_alias(), dbt_anchor.run_memory().loads %}
    {% for name, node in models | dictsort if node.config.meta.kpi_view and node.unique_id not in loads %}
        {% set id = node.config.meta.kpi_id %}
        {% if not id or models['kpi_' ~ id].unique_id in loads %}
            {% do dbt_anchor.publish_view(node, {'kind': 'kpi_view'}) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# Defines a view whose model has not run. #}
{% macro publish_view(node, spec) %}
    {% set load = dbt_anchor.new_load(dict(spec, relation=dbt_anchor.own_relation_of(node), node=node)) %}
    {% do dbt_anchor.apply(load) %}
    {% if load.is_open and dbt_anchor.engine().has_transactions %}
        {% do dbt_anchor.dispatch('commit_session')() %}
    {% endif %}
{% endmacro %}
