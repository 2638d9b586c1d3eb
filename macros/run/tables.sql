{# Making and writing tables. A layout describes one: its `columns` (names to types), `key`, `required` columns,
   `indexes`, `parents` (foreign keys), whether it `is_signed`, and a `partition` and `clusters` for engines that
   have those. #}

{% macro column_definitions(columns, required=[]) %}
    {% set definitions, stored_type = [], dbt_anchor.dispatch('stored_type') %}
    {% for name, type in columns.items() %}
        {% set constraint = ' not null' if name in required else '' %}
        {% do definitions.append(dbt_anchor.quoted(name) ~ ' ' ~ stored_type(type) ~ constraint) %}
    {% endfor %}
    {{ return(definitions) }}
{% endmacro %}


{% macro table_ddl(relation, layout, verb='create table if not exists') %}
    {% set columns = dbt_anchor.column_definitions(layout.columns, layout.required or []) %}
    {% set definitions = (columns + dbt_anchor.dispatch('inline_keys')(layout)) | join(',\n    ') %}
    {% set options = dbt_anchor.dispatch('table_options')(layout) %}
    {{ return(verb ~ ' ' ~ relation ~ ' (\n    ' ~ definitions ~ '\n)' ~ options) }}
{% endmacro %}


{% macro create_table(relation, layout) %}
    {% do dbt_anchor.run_sql(dbt_anchor.table_ddl(relation, layout)) %}
{% endmacro %}


{# Writes a load's rows and state, with the table's keys, descriptions, statistics and signature. Keys are far
   quicker to build after the rows, but where DDL is outside the transaction it must come before them. #}
{% macro write_table(spec, decision, state, statements) %}
    {% set relation, layout, engine = spec.relation, decision.layout, dbt_anchor.engine() %}
    {% set needs_keys = decision.alterations or decision.is_altered or not dbt_anchor.state_of(relation).docs %}
    {% if needs_keys %}
        {% do dbt_anchor.dispatch('allow_updates')(relation, layout) %}
    {% endif %}
    {% if not engine.has_transactional_ddl %}
        {% do dbt_anchor.furnish_table(spec, layout, state, needs_keys) %}
        {{ return(dbt_anchor.commit_signed(relation, state, statements, layout.is_signed)) }}
    {% endif %}
    {% set counts = dbt_anchor.run_all(statements) %}
    {% do dbt_anchor.furnish_table(spec, layout, state, needs_keys) %}
    {# The statistics of a mart whose mapping has changed must not keep the values that it had. #}
    {% set is_remapped = spec.kind == 'mart' and state.definition != dbt_anchor.state_of(relation).definition %}
    {% set is_due = needs_keys or is_remapped or layout.is_always_analyzed %}
    {% if engine.analyze and counts and (is_due or counts | last > 50000) %}
        {% do dbt_anchor.run_sql(engine.analyze.format(relation)) %}
    {% endif %}
    {% do dbt_anchor.commit_signed(relation, state, [], layout.is_signed) %}
    {{ return(counts) }}
{% endmacro %}


{% macro furnish_table(spec, layout, state, needs_keys) %}
    {% if needs_keys %}
        {% do dbt_anchor.dispatch('ensure_keys')(spec.relation, layout) %}
    {% endif %}
    {% if needs_keys or dbt_anchor.state_of(spec.relation).docs != state.docs %}
        {% do dbt_anchor.store_descriptions(spec.relation, layout.columns, spec.node) %}
    {% endif %}
{% endmacro %}


{# As `commit_state`, and the state then has the table's new signature. An engine with no transactions can
   tell that only afterwards. If the run is killed in between, the next one checks the table. #}
{% macro commit_signed(relation, state, statements, is_signed) %}
    {% set sign = dbt_anchor.dispatch('sign') %}
    {% if not is_signed %}
        {{ return(dbt_anchor.commit_state(relation, state, statements)) }}
    {% endif %}
    {% if dbt_anchor.engine().has_transactions %}
        {% set counts = dbt_anchor.run_all(statements) %}
    {% else %}
        {% set counts = dbt_anchor.commit_state(relation, dict(state, signature=none), statements)
            if statements else [] %}
    {% endif %}
    {% if counts is none or dbt_anchor.commit_state(relation, dict(state, signature=sign(relation))) is none %}
        {{ return(counts or none) }}
    {% endif %}
    {{ return(counts) }}
{% endmacro %}


{# Returns the rows that each statement wrote. #}
{% macro run_all(statements) %}
    {% set counts = [] %}
    {% for statement in statements %}
        {% set response, table = dbt_anchor.run_sql(statement, fetch=true) %}
        {% do counts.append(table.rows[0][0] | int if table.rows else response.rows_affected) %}
    {% endfor %}
    {{ return(counts) }}
{% endmacro %}


{# The work of giving a table the rows of `query` in place of its own. One that was just made has none to delete. #}
{% macro replaced_rows(relation, decision, query) %}
    {% set columns = decision.layout.columns %}
    {% set insert = dbt_anchor.insert_statement(relation, columns, query) %}
    {% if dbt_anchor.is_emptied(decision) %}
        {{ return({'statements': [insert]}) }}
    {% elif dbt_anchor.engine().replace_rows and dbt_anchor.fits_one_merge(columns, 2) %}
        {{ return({'statements': [dbt_anchor.fragment('replace_rows',
            relation, dbt_anchor.column_list(columns), query, dbt_anchor.column_list(columns, '_new'))]}) }}
    {% endif %}
    {{ return({'statements': ['delete from ' ~ relation ~ ' where true', insert], 'uncounted': 1}) }}
{% endmacro %}
