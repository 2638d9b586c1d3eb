{# A layout describes a table: `columns` (names to types), `key`, `required` columns, `indexes`, `parents`
   (foreign keys), and `partition` and `clusters` for engines that have those. #}

{% macro column_definitions(columns, required=[]) %}
    {% set definitions = [] %}
    {% for name, type in columns.items() %}
        {% do definitions.append(dbt_anchor.quoted(name) ~ ' ' ~ dbt_anchor.seam('stored_type')(type) ~ (' not null' if name in required else '')) %}
    {% endfor %}
    {{ return(definitions) }}
{% endmacro %}


{% macro table_ddl(relation, columns, layout, verb='create table if not exists') %}
    {% set definitions = dbt_anchor.column_definitions(columns, layout.get('required', [])) + dbt_anchor.seam('inline_keys')(layout) %}
    {{ return(verb ~ ' ' ~ relation ~ ' (\n    ' ~ definitions | join(',\n    ') ~ '\n)' ~ dbt_anchor.seam('table_options')(layout)) }}
{% endmacro %}


{% macro create_table(relation, columns, layout) %}
    {% do dbt_anchor.run_sql(dbt_anchor.table_ddl(relation, columns, layout)) %}
{% endmacro %}


{# Makes a missing table, and says whether it did. The state of a dropped one goes first, as on an engine
   whose DDL can't be rolled back a crash would leave an empty table that claims to be loaded. #}
{% macro create_if_missing(relation, layout) %}
    {% if dbt_anchor.seam('table_exists')(relation) %}
        {{ return(false) }}
    {% endif %}
    {% if dbt_anchor.state_of(relation) %}
        {% do dbt_anchor.commit_load(relation, {}) %}
    {% endif %}
    {% do dbt_anchor.create_table(relation, layout.columns, layout) %}
    {{ return(true) }}
{% endmacro %}


{# Writes a load's rows and state, with the table's keys, statistics and descriptions. Keys are far quicker
   to build after the rows, but where DDL is outside the transaction it must come before the state. #}
{% macro write_table(relation, layout, state, statements, is_new) %}
    {% set engine = dbt_anchor.engine() %}
    {% set before = dbt_anchor.state_of(relation) %}
    {% set after = dict(state, docs=dbt_anchor.docs_fingerprint(), key=layout.get('key'), born=state.born or before.born or dbt_anchor.new_token()) %}
    {% set counts = dbt_anchor.commit_load(relation, after, statements) if engine.has_transactions %}
    {% if is_new or before.parents != after.parents %}
        {% do dbt_anchor.seam('add_keys')(relation, layout, is_new) %}
    {% endif %}
    {% if is_new or before.docs != after.docs or before.types != after.types %}
        {% do dbt_anchor.store_descriptions(relation, layout.columns) %}
    {% endif %}
    {% if engine.analyze and counts and (is_new or layout.is_always_analyzed or counts[-1] > 50000) %}
        {% do dbt_anchor.run_sql(engine.analyze.format(relation)) %}
    {% endif %}
    {{ return(counts if engine.has_transactions else dbt_anchor.commit_load(relation, after, statements)) }}
{% endmacro %}


{# Gives a table whose columns follow from a query those of `layout`. Says whether it is new or has changed. #}
{% macro fit_table(relation, layout) %}
    {% if dbt_anchor.create_if_missing(relation, layout) %}
        {{ return('new') }}
    {% endif %}
    {% set before = dbt_anchor.state_of(relation) %}
    {% if before.types != layout.columns or before.get('key') != layout.get('key') %}
        {% do dbt_anchor.commit_load(relation, {}) %}
        {% do dbt_anchor.seam('reshape_table')(relation, layout.columns, layout) %}
        {{ return('reshaped') }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{% macro replace_rows(relation, columns, query) %}
    {{ return(['delete from ' ~ relation ~ ' where true', dbt_anchor.insert_statement(relation, columns, query)]) }}
{% endmacro %}


{# Whether the table is there, as described, and has the state that this run would give it. #}
{% macro is_current(relation, expected) %}
    {% set state = dbt_anchor.state_of(relation) %}
    {% if not dbt_anchor.existing(relation) %}
        {{ return(false) }}
    {% elif dbt_anchor.is_trial() %}
        {{ return(true) }}
    {% endif %}
    {{ return(not flags.FULL_REFRESH and state.docs == dbt_anchor.docs_fingerprint() and dict(state, **expected) == state) }}
{% endmacro %}


{# Replaces a view in place, so that what reads it and who may read it stay. #}
{% macro write_view(relation, query, columns, state, node=none) %}
    {% do dbt_anchor.seam('redefine')(relation, 'create or replace view ' ~ relation ~ ' as\n' ~ query, 'view') %}
    {% do dbt_anchor.store_descriptions(relation, columns, node) %}
    {% do dbt_anchor.commit_load(relation, dict(state, docs=dbt_anchor.docs_fingerprint(node))) %}
{% endmacro %}
