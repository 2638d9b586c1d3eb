{# The model `_log`: a row for each table in each run. #}
{% macro load_log() %}
    {% do config(materialized='anchor_table', schema='intermediate', meta={'is_prod': target.name == 'prod'}) %}
    {% if execute %}
        {% set note = '-- No query defines this table: each load adds its own row. These are its columns.\n' %}
        {% set query = note ~ dbt_anchor.empty_query(dbt_anchor.log_columns()) %}
        {{ return(dbt_anchor.declare({'kind': 'log', 'is_idle': true}, query)) }}
    {% endif %}
{% endmacro %}


{% macro log_columns() %}
    {{ return({
        'name': 'text', 'source': 'text', 'rows': 'bigint', 'is_success': 'boolean', 'exception': 'text',
        'rows_skipped': 'bigint', 'invocation_id': 'text', 'started_at': 'timestamptz',
        'finished_at': 'timestamptz'}) }}
{% endmacro %}


{# Any model may write to the log, so it is made and described before them all, and its own model is idle. #}
{% macro prepare_log(relation, node) %}
    {% set state = {'kind': 'log', 'docs': dbt_anchor.docs_fingerprint(node)} %}
    {% set layout = {'columns': dbt_anchor.log_columns(), 'clusters': ['started_at']} %}
    {% if not dbt_anchor.existing(relation) or dbt_anchor.state_of(relation).docs != state.docs %}
        {% do dbt_anchor.create_table(relation, layout) %}
        {% do dbt_anchor.dispatch('ensure_keys')(relation, layout) %}
        {% do dbt_anchor.store_descriptions(relation, layout.columns, node) %}
        {% do dbt_anchor.commit_state(relation, state) %}
        {% do dbt_anchor.note_existing(relation) %}
    {% endif %}
{% endmacro %}


{% macro log_row(node, load, started_at, finished_at, exception=none) %}
    {{ return({
        'name': node.alias,
        'source': load.get('feed'),
        'rows': 0 if exception else load.get('rows'),
        'is_success': not exception,
        'exception': exception,
        'rows_skipped': 0 if exception else load.get('rows_skipped', 0),
        'invocation_id': invocation_id,
        'started_at': started_at.strftime('%Y-%m-%d %H:%M:%S.%f+00:00'),
        'finished_at': finished_at.strftime('%Y-%m-%d %H:%M:%S.%f+00:00'),
    }) }}
{% endmacro %}


{# Idle tables, failures, hand-written models, and every table on an engine that can't log in the load's own
   transaction. #}
{% macro unlogged_rows(results) %}
    {% set loads, rows = dbt_anchor.run_memory().loads, [] %}
    {% for result in results if result.node.resource_type == 'model' and result.status in ('success', 'error') %}
        {% set load = loads.get(result.node.unique_id, {}) %}
        {% set exception = dbt_anchor.logged_exception(result, load) if result.status == 'error' else none %}
        {% if exception and dbt_anchor.advice_on(result) %}
            {% do log('Failure in ' ~ result.node.name ~ ': ' ~ dbt_anchor.advice_on(result), info=true) %}
        {% endif %}
        {% set started_at = result.timing[0].started_at if result.timing else dbt_anchor.clock() %}
        {% set finished_at = result.timing[-1].completed_at if result.timing else started_at %}
        {% for node in dbt_anchor.logged_tables(result, load) if not load.is_logged %}
            {% do rows.append(dbt_anchor.log_row(node, load, started_at, finished_at, exception)) %}
        {% endfor %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# A staging view that fails is its feed's failure, and so its journal's. #}
{% macro logged_tables(result, load) %}
    {% if result.node.config.materialized == 'ephemeral' %}
        {{ return([]) }}
    {% elif result.node.config.materialized != 'anchor_view' %}
        {{ return([result.node]) }}
    {% endif %}
    {% set journals = [] %}
    {% for node in dbt_anchor.models_by_alias().values() if result.status == 'error' and load.feed %}
        {% if node.config.meta.table_type == 'journal' and result.node.unique_id in node.depends_on.nodes %}
            {% do journals.append(node) %}
        {% endif %}
    {% endfor %}
    {{ return(journals) }}
{% endmacro %}


{# Why a load failed, with no value of a source. An engine quotes values in too many ways to take them out, so its
   message is kept only from a view, which reads no rows. #}
{% macro logged_exception(result, load) %}
    {% set misfit = modules.re.search(dbt_anchor.misfit_pattern(), result.message) %}
    {% if load.refusal %}
        {{ return(load.refusal[:4000]) }}
    {% elif dbt_anchor.advice_on(result) %}
        {{ return(dbt_anchor.advice_on(result)) }}
    {% elif misfit %}
        {{ return(misfit[1] ~ ' has a value that ' ~ misfit[2]) }}
    {% elif not dbt_anchor.is_generated(result.node) %}
        {{ return("The model failed. The message may quote a source's value, so only dbt's output has it.") }}
    {% elif result.node.config.materialized == 'anchor_view' or not load.is_open %}
        {{ return('The SQL is faulty. ' ~ result.message[:4000]) }}
    {% endif %}
    {{ return("The database refused a statement. Its message may quote a source's value, "
        ~ "so only dbt's output has it.") }}
{% endmacro %}


{# What to do about an error that the engine words poorly, or none. A macro can't catch one, so the run's end tells. #}
{% macro advice_on(result) %}
    {% for pattern, advice in dbt_anchor.engine().get('advice', {}).items() %}
        {% if modules.re.search(pattern, result.message) %}
            {{ return(advice) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{% macro write_log(rows) %}
    {% for chunk in rows | batch(2000) %}
        {% do dbt_anchor.run_sql(dbt_anchor.values_statement(dbt_anchor.log_relation(),
            dbt_anchor.log_columns(), chunk)) %}
    {% endfor %}
{% endmacro %}
