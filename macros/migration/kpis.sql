{# Before format 3, `kpi_<id>` was a table of the present values. Format 2 kept their history beside it, with no
   `dimensions`. A KPI's first load joins the two, and a removed KPI's tables are read as they are. #}

{# The alteration that a KPI's tables need, if any. It can be repeated after a crash. #}
{% macro kpi_migration(spec, has_history) %}
    {% set view = spec.own_relation %}
    {% if dbt_anchor.existing(view) == 'view' or not (has_history or dbt_anchor.existing(view)) %}
        {{ return(none) }}
    {% endif %}
    {{ return(dbt_anchor.alteration('kpi_tables', 'make ' ~ view.identifier ~ ' a view of this table', view=view)) }}
{% endmacro %}


{# One KPI at a time, as each remakes the views that read them all. The table of present values has the last word, as
   it may have been restored alone. An empty one has none: a trial makes those. #}
{% macro alter_kpi_tables(history, alteration, layout) %}
    {% set present = alteration.view %}
    {% do dbt_anchor.dispatch('lock')('the migration of KPIs') %}
    {% if 'dimensions' not in dbt_anchor.table_columns(history) %}
        {% do dbt_anchor.alter_add(history, {'columns': {'dimensions': 'json'}}, layout) %}
    {% endif %}
    {% set type = dbt_anchor.dispatch('relation_types')(present.without_identifier()).get(present.identifier) %}
    {% if type == 'table' and dbt_anchor.fetch_rows('select 1 from ' ~ present ~ ' limit 1') %}
        {% set always = {'first': '0001-01-01', 'last': '9999-12-31'} %}
        {% set has_rows = dbt_anchor.fetch_rows('select 1 from ' ~ history ~ ' limit 1') %}
        {% set time = dbt_anchor.kpi_load_time(history, always) if has_rows else none %}
        {% set values = dbt_anchor.with_missing_kpi_columns(present, ['date', 'value', 'kpi_id', 'version']) %}
        {% do dbt_anchor.run_sql(dbt_anchor.kpi_merge(history, values, always, time)) %}
    {% endif %}
{% endmacro %}


{# What to read a KPI's history from, by its id. Nothing if the columns show that its tables are someone else's. #}
{% macro unmigrated_history(id, tables) %}
    {% for name in ('kpi_' ~ id ~ '_history', 'kpi_' ~ id) if tables.get(name) == 'table' %}
        {% set table = dbt_anchor.beside_kpis(name) %}
        {% set columns = dbt_anchor.table_columns(table) | list %}
        {% if columns[:4] == ['date', 'value', 'kpi_id', 'version'] %}
            {{ return({id: dbt_anchor.with_missing_kpi_columns(table, columns)}) }}
        {% endif %}
    {% endfor %}
    {{ return({}) }}
{% endmacro %}


{% macro with_missing_kpi_columns(table, columns) %}
    {% set selected = [] %}
    {% for name, type in dbt_anchor.kpi_layout().columns.items() %}
        {% set column = dbt_anchor.quoted(name) %}
        {% do selected.append(column if name in columns else dbt_anchor.cast_to('null', type) ~ ' as ' ~ column) %}
    {% endfor %}
    {{ return('(select ' ~ selected | join(', ') ~ ' from ' ~ table ~ ')') }}
{% endmacro %}
