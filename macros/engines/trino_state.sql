{# Writers of one Iceberg table cancel each other, and a table for each model would take a query to read. So a model's
   state is the text of a view: one statement replaces it, and one query reads them all. The last writer wins, which is
   safe because a state names the snapshot that it describes. #}

{% macro trino_own_relation(log_relation, identifier, type) %}
    {% set path = {'schema': log_relation.schema ~ '_state', 'identifier': identifier} %}
    {{ return(log_relation.incorporate(path=path, type=type)) }}
{% endmacro %}


{% macro trino__state_table(log_relation, name='the warehouse') %}
    {{ return(dbt_anchor.trino_own_relation(log_relation, 'state_' ~ local_md5(name), 'view')) }}
{% endmacro %}


{% macro trino__prepare_state(log_relation) %}
    {% set first = dbt_anchor.trino__state_table(log_relation) %}
    {% if dbt_anchor.existing(first) %}
        {{ return(none) }}
    {% endif %}
    {% set find = 'select max(connector_name) from system.metadata.catalogs where catalog_name = ' %}
    {% if dbt_anchor.fetch_value(find ~ dbt_anchor.text_literal(log_relation.database | lower)) != 'iceberg' %}
        {% do dbt_anchor.refuse('The catalog ' ~ log_relation.database ~ " is not Iceberg's. Sources may be in any, "
            ~ "but the profile's `database` must be an Iceberg catalog.") %}
    {% endif %}
    {% do adapter.create_schema(first) %}
    {% do dbt_anchor.trino__write_atomically([], log_relation, 'the warehouse', -1, "'{}'") %}
    {% do dbt_anchor.note_existing(first) %}
{% endmacro %}


{# The state's text is JSON in plain ASCII, so Trino gives its literal back as it was written. #}
{% macro trino__write_atomically(statements, log_relation, name, revision, state) %}
    {% set counts = dbt_anchor.run_all(statements) %}
    {% do dbt_anchor.run_sql('create or replace view {} as select {} as name, {} as state'.format(
        dbt_anchor.trino__state_table(log_relation, name), dbt_anchor.text_literal(tojson([name, revision + 1])),
        state.replace('\x7f', '\\u007f'))) %}
    {{ return(counts) }}
{% endmacro %}


{% macro trino__state_rows(log_relation, names) %}
    {% set literal, first = dbt_anchor.text_literal, dbt_anchor.trino__state_table(log_relation) %}
    {% set views, rows = [], [] %}
    {% for name in names %}
        {% do views.append(literal(dbt_anchor.trino__state_table(log_relation, name).identifier)) %}
    {% endfor %}
    {% set query %}
        select view_definition from {{ dbt_anchor.quoted(first.database) }}.information_schema.views
        where table_schema = {{ literal(first.schema | lower) }}
            and table_name {{ 'in (' ~ views | join(', ') ~ ')' if names else "like 'state%'" }}
    {% endset %}
    {% for row in dbt_anchor.fetch_rows(query) %}
        {% set heading, state = modules.re.findall("'([^']*(?:''[^']*)*)'", row[0]) | map('replace', "''", "'") %}
        {% do rows.append(fromjson(heading) + [state]) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# Its name has the day, so that a later run can drop what a killed one left. #}
{% macro trino_scratch_relation(log_relation, name, owner) %}
    {% set identifier = 'scratch_' ~ run_started_at.strftime('%Y%m%d') ~ name | lower ~ '_' ~ local_md5(owner) %}
    {{ return(dbt_anchor.trino_own_relation(log_relation, identifier, 'table')) }}
{% endmacro %}


{% macro trino__scratch_table(name, query, hint=none) %}
    {% set relation = dbt_anchor.trino_scratch_relation(
        dbt_anchor.log_relation(), name, invocation_id ~ model.unique_id) %}
    {% do dbt_anchor.run_sql('create or replace table ' ~ relation ~ ' as\n' ~ query) %}
    {% do dbt_anchor.this_load().scratch.append(relation) %}
    {{ return(relation) }}
{% endmacro %}


{# Those that runs have left, of days before `day`, or all. #}
{% macro trino_drop_scratch(day=none) %}
    {% set first = dbt_anchor.trino__state_table(dbt_anchor.log_relation()) %}
    {% set names = dbt_anchor.relations_in_schema(first) if day
        else dbt_anchor.dispatch('relation_types')(first.without_identifier()) %}
    {% for name in names if name.startswith('scratch_') and (not day or name[8:16] < day.strftime('%Y%m%d')) %}
        {% do dbt_anchor.run_sql('drop table if exists ' ~ first.incorporate(path={'identifier': name})) %}
    {% endfor %}
{% endmacro %}
