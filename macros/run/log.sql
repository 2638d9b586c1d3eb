{# The model `_log`: a row for each table in each run. #}
{% macro load_log() %}
    {% do config(materialized='anchor_table', schema='intermediate', meta={'is_prod': target.name == 'prod'}) %}
    {% if execute %}
        {% do dbt_anchor.planned('stay_idle', {}) %}
        {{ return(dbt_anchor.empty_query(dbt_anchor.log_columns())) }}
    {% endif %}
{% endmacro %}


{% macro log_columns() %}
    {{ return({
        'name': 'text', 'source': 'text', 'rows': 'bigint', 'is_success': 'boolean', 'exception': 'text',
        'rows_skipped': 'bigint', 'invocation_id': 'text', 'started_at': 'timestamptz', 'finished_at': 'timestamptz'}) }}
{% endmacro %}


{# Any model may write to the log, so it is made and described before them all, and its own model is idle. #}
{% macro prepare_log(relation, node) %}
    {% set state = {'docs': dbt_anchor.docs_fingerprint(node)} %}
    {% if not dbt_anchor.existing(relation) or dbt_anchor.state_of(relation).docs != state.docs %}
        {% do dbt_anchor.create_table(relation, dbt_anchor.log_columns(), {'clusters': ['started_at']}) %}
        {% do dbt_anchor.store_descriptions(relation, dbt_anchor.log_columns(), node) %}
        {% do dbt_anchor.commit_load(relation, state) %}
    {% endif %}
{% endmacro %}


{% macro log_row(node, load, started_at, finished_at, exception=none) %}
    {{ return({
        'name': node.alias,
        'source': load.get('feed'),
        'rows': 0 if exception else load.rows,
        'is_success': not exception,
        'exception': exception,
        'rows_skipped': 0 if exception else load.rows_skipped,
        'invocation_id': invocation_id,
        'started_at': started_at.strftime('%Y-%m-%d %H:%M:%S.%f+00:00'),
        'finished_at': finished_at.strftime('%Y-%m-%d %H:%M:%S.%f+00:00'),
    }) }}
{% endmacro %}


{# Idle tables, failures, and every table on an engine that can't log in the load's own transaction.
   A staging view that fails is its feed's failure, and so its journal's. #}
{% macro unlogged_rows(results) %}
    {% set loads = dbt_anchor.run_memory().loads %}
    {% set rows = [] %}
    {% for result in results if result.node.resource_type == 'model' and result.status in ('success', 'error') %}
        {% set load = loads.get(result.node.unique_id, {}) %}
        {% set error = result.message[:4000] if result.status == 'error' else none %}
        {% set tables = [result.node] if result.node.config.materialized == 'anchor_table' else [] %}
        {% if error and load.feed and not tables %}
            {% for node in graph.nodes.values() if node.config.meta.table_type == 'journal' and result.node.unique_id in node.depends_on.nodes %}
                {% do tables.append(node) %}
            {% endfor %}
        {% endif %}
        {% for node in tables if not load.is_logged %}
            {% set times = (result.timing[0].started_at, result.timing[-1].completed_at) if result.timing else [dbt_anchor.clock()] * 2 %}
            {% do rows.append(dbt_anchor.log_row(node, load, times[0], times[1], error)) %}
        {% endfor %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{% macro write_log(rows) %}
    {% for chunk in rows | batch(2000) %}
        {% do dbt_anchor.run_sql(dbt_anchor.values_statement(dbt_anchor.home(), dbt_anchor.log_columns(), chunk)) %}
    {% endfor %}
{% endmacro %}
