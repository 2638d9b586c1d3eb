{# The model `dim_kpi`: every version of every KPI. `kpis` are mappings of the sheet's cells as text, with
   `kpi_id` and a `digest` that changes when any cell does. #}
{% macro kpi_registry(kpis=[]) %}
    {% do config(materialized='anchor_table', schema='marts') %}
    {% if execute %}
        {% set columns = {'kpi_id': 'integer', 'version': 'integer', 'is_actual': 'boolean', 'created_at': 'timestamptz',
            'changed_at': 'timestamptz', 'metric_name_en': 'text', 'owner': 'text', 'start_date': 'date'} %}
        {% do columns.update(dict.fromkeys([
            'cron', 'sql_query', 'grain', 'dag_id', 'sensors', 'tags', 'pg_environment', 'airflow_environment', 'short_description_md',
            'long_description_md', 'metric_line', 'source', 'bi_logic', 'comment_pa', 'comment_de', 'digest'], 'text')) %}
        {% do dbt_anchor.planned('load_kpi_registry', {
            'kpis': kpis, 'layout': {'columns': columns, 'key': ['kpi_id', 'version'], 'indexes': []}}) %}
        {{ return(dbt_anchor.empty_query(columns)) }}
    {% endif %}
{% endmacro %}


{% macro load_kpi_registry(relation, plan) %}
    {% set memory = dbt_anchor.run_memory() %}
    {% do memory.update({'has_run_kpis': true}) %}
    {% set wanted = dict(zip(plan.kpis | map(attribute='kpi_id') | map('string'), plan.kpis | map(attribute='digest'))) %}
    {% if dbt_anchor.is_current(relation, {'digests': wanted}) %}
        {{ return(none) }}
    {% endif %}
    {% do dbt_anchor.claim(relation) %}
    {% set is_new = dbt_anchor.create_if_missing(relation, plan.layout) %}
    {% if dbt_anchor.is_trial() %}
        {{ return(dbt_anchor.write_table(relation, plan.layout, {}, [], is_new)) }}
    {% endif %}

    {% set versions, actual, times = {}, {}, [] %}
    {% for row in dbt_anchor.fetch_rows('select kpi_id, version, is_actual, digest, created_at from ' ~ relation ~ ' order by version') %}
        {% do versions.update({row[0] | string: row[1]}) %}
        {% do actual.update({row[0] | string: row[3]} if row[2] else {}) %}
        {% do times.append(row[4].isoformat()) %}
    {% endfor %}
    {% set time = dbt_anchor.load_time(times) %}
    {% set superseded, added = [], [] %}
    {% for id, digest in actual.items() if wanted.get(id) != digest %}
        {% do superseded.append(id) %}
    {% endfor %}
    {% for kpi in plan.kpis if actual.get(kpi.kpi_id | string) != kpi.digest %}
        {% set version = versions.get(kpi.kpi_id | string, 0) + 1 %}
        {% do versions.update({kpi.kpi_id | string: version}) %}
        {% do added.append(dict(dict.fromkeys(plan.layout.columns), version=version, is_actual=true, created_at=time, **kpi)) %}
    {% endfor %}

    {% set statements = [] %}
    {% if superseded %}
        {% do statements.append('update ' ~ relation ~ ' set is_actual = false, changed_at = ' ~ dbt_anchor.time_literal(time)
            ~ ' where is_actual and kpi_id in (' ~ superseded | join(', ') ~ ')') %}
    {% endif %}
    {% do statements.extend([dbt_anchor.values_statement(relation, plan.layout.columns, added)] if added else []) %}
    {% do dbt_anchor.write_table(relation, plan.layout, {'digests': wanted, 'versions': versions}, statements, is_new) %}
{% endmacro %}
