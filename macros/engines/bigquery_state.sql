{# Transactions that change one table cancel each other, so every model has a one-row state table of its own. #}

{% macro bigquery__state_table(log_relation, name) %}
    {{ return(dbt_anchor.bigquery_own_table(log_relation, 'state_' ~ local_md5(name))) }}
{% endmacro %}


{% macro bigquery_own_table(log_relation, identifier) %}
    {% set path = {'schema': log_relation.schema ~ '_state', 'identifier': identifier} %}
    {{ return(log_relation.incorporate(path=path, type='table')) }}
{% endmacro %}


{% macro bigquery_state_ddl(log_relation, name) %}
    {{ return('create table if not exists ' ~ dbt_anchor.bigquery__state_table(log_relation, name)
        ~ ' as select ' ~ dbt_anchor.text_literal(name) ~ " as name, 0 as revision, '{}' as state") }}
{% endmacro %}


{# The first table shows that the warehouse has a state, even to a role that can't list the dataset. #}
{% macro bigquery__prepare_state(log_relation) %}
    {% if not dbt_anchor.bigquery__has_state(log_relation) %}
        {% do adapter.create_schema(dbt_anchor.bigquery__state_table(log_relation, 'the warehouse')) %}
        {% do dbt_anchor.bigquery__run_ddl(dbt_anchor.bigquery_state_ddl(log_relation, 'the warehouse')) %}
    {% endif %}
{% endmacro %}


{% macro bigquery__has_state(log_relation) %}
    {{ return(dbt_anchor.bigquery__relation_exists(dbt_anchor.bigquery__state_table(log_relation, 'the warehouse'))) }}
{% endmacro %}


{# The tables are named one by one, as a wildcard can't read those with customer-managed keys. A query may name
   1,000, and is slow to plan long before that. #}
{% macro bigquery__state_rows(log_relation, names) %}
    {% set rows, select = [], 'select name, revision, state from ' %}
    {% for tables in dbt_anchor.bigquery_state_tables(log_relation, names) | batch(200) %}
        {% do rows.extend(dbt_anchor.fetch_rows(select ~ tables | join('\nunion all ' ~ select))) %}
    {% endfor %}
    {{ return(rows) }}
{% endmacro %}


{# Those that exist, of the models with these `names` or of all. #}
{% macro bigquery_state_tables(log_relation, names) %}
    {% set dataset = dbt_anchor.bigquery_own_table(log_relation, 'state').without_identifier() %}
    {% set found = adapter.list_relations_without_caching(dataset) %}
    {% if not found %}
        {% do dbt_anchor.refuse(dataset ~ " can't be listed. Grant roles/bigquery.dataViewer on it.") %}
    {% endif %}
    {% set wanted, tables = [], [] %}
    {% for name in names %}
        {% do wanted.append(dbt_anchor.bigquery__state_table(log_relation, name).identifier) %}
    {% endfor %}
    {% for table in found if modules.re.fullmatch('state_[0-9a-f]{32}', table.identifier) %}
        {% if table.identifier in wanted or not names %}
            {% do tables.append(table) %}
        {% endif %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{# A temporary table would last for one job only. These expire, should the run be killed. #}
{% macro bigquery__scratch_table(name, query, hint=none) %}
    {% set identifier = 'scratch' ~ name ~ '_' ~ local_md5(invocation_id ~ model.unique_id) %}
    {% set relation = dbt_anchor.bigquery_own_table(dbt_anchor.log_relation(), identifier) %}
    {% do dbt_anchor.bigquery__run_ddl('create or replace table ' ~ relation
        ~ ' options (expiration_timestamp = timestamp_add(current_timestamp(), interval 12 hour)) as\n' ~ query) %}
    {% do dbt_anchor.this_load().scratch.append(relation) %}
    {{ return(relation) }}
{% endmacro %}


{# There are no locks. The state's revision moves on in the same transaction, so of two runs that planned from one
   state only the first commits, and the other plans again. While neither has, the same statements are sent again. #}
{% macro bigquery__write_atomically(statements, log_relation, name, revision, state) %}
    {% set states = dbt_anchor.bigquery__state_table(log_relation, name) %}
    {% set script %}
    {%- if not revision %}
    {{ dbt_anchor.bigquery_state_ddl(log_relation, name) }};
    {%- endif %}
    begin transaction;
    update {{ states }}
    set revision = {{ revision + 1 }}, state = {{ state }} where revision = {{ revision }};
    if @@row_count = 1 then
        set _script_answer = 'written';
    {%- for statement in statements %}
{{ statement }};
        set _script_answer = concat(_script_answer, ' ', cast(@@row_count as string));
    {%- endfor %}
    end if;
    commit transaction;
    {%- endset %}
    {% set recovery %}
    {{ dbt_anchor.bigquery_rollback() }}
    {#- Statements that were planned from a state that is gone may fail in any way. #}
    begin
        set _script_failure = (select case when revision = {{ revision }} then _script_failure end from {{ states }});
    exception when error then
        set _script_answer = null;
    end;
    {%- endset %}
    {% set answer = dbt_anchor.bigquery_script(script, recovery) %}
    {{ return(answer.split()[1:] | map('int') | list if answer else none) }}
{% endmacro %}
