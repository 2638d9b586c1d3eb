{# How BigQuery replaces a landing table. It has no locks, so a copy looks for a newer one in the transaction that
   writes it: of two that change the table at once, one is cancelled, and looks again. #}

{% macro bigquery__prepare_landing(copies, layout) %}
    {% if not adapter.check_schema_exists(copies.database, copies.schema) %}
        {% do adapter.create_schema(copies) %}
    {% endif %}
    {% if not dbt_anchor.bigquery__relation_exists(copies) %}
        {% do dbt_anchor.bigquery__run_ddl(dbt_anchor.table_ddl(copies, layout)) %}
    {% endif %}
{% endmacro %}


{# A merge keeps the table's grants and policy tags, which replacing it would not. #}
{% macro bigquery__write_copy(relation, old, types, rows, since, started_at) %}
    {% set casts = {
        'bytes': 'from_hex({0})',
        'json': dbt_anchor.engine().json,
        'boolean': "{0} in ('true', '1')",
        'date': dbt_anchor.bigquery_finite('date', ''),
        'timestamp': dbt_anchor.bigquery_finite('datetime', ' 23:59:59.999999'),
        'timestamptz': dbt_anchor.bigquery_finite('timestamp', ' 23:59:59.999999'),
    } %}
    {% set query = dbt_anchor.landed_rows(types, rows, since, casts) %}
    {% if old != dbt_anchor.bigquery__columns_of(query) %}
        {% do dbt_anchor.bigquery_reshape_landing(relation, query, started_at) %}
    {% endif %}
    {% set statement -%}
merge into {{ relation }} as _landed using (
{{ query }}
) as _copied on false
when not matched by source then delete
when not matched then insert ({{ dbt_anchor.column_list(types) }})
values ({{ dbt_anchor.column_list(types, '_copied') }})
    {%- endset %}
    {{ return(statement) }}
{% endmacro %}


{# No transaction can hold this, so a newer copy may land between the look and the write. `commit_copy` then records
   this one after it, and no build loads the table until it is copied again. #}
{% macro bigquery_reshape_landing(relation, query, started_at) %}
    {% set script %}
    if not exists ({{ dbt_anchor.newer_copies(relation, started_at) }}) then
        create or replace table {{ relation }} as
{{ query }};
        set _script_answer = 'reshaped';
    end if;
    {%- endset %}
    {% if dbt_anchor.bigquery_script(script) %}
        {% do dbt_anchor.run_memory().setdefault('reshaped', []).append([relation.identifier, started_at]) %}
    {% endif %}
{% endmacro %}


{# Records are only added, as transactions that delete from one table would cancel each other. #}
{% macro bigquery__commit_copy(relation, statements, record) %}
    {% set recording = dbt_anchor.record_statement(relation, record) %}
    {% set script %}
    begin transaction;
    if not exists ({{ dbt_anchor.newer_copies(relation, record.started_at) }}) then
    {%- for statement in statements + [recording] %}
{{ statement }};
    {%- endfor %}
        set _script_answer = 'landed';
    end if;
    commit transaction;
    {%- endset %}
    {% if dbt_anchor.bigquery_script(script, '\n    ' ~ dbt_anchor.bigquery_rollback()) %}
        {{ return(true) }}
    {% elif [relation.identifier, record.started_at] in dbt_anchor.run_memory().get('reshaped', []) %}
        {% do dbt_anchor.bigquery_script(recording ~ ';') %}
    {% endif %}
    {{ return(false) }}
{% endmacro %}


{% macro bigquery__note_failed_copy(relation, record) %}
    {% do dbt_anchor.bigquery_script(dbt_anchor.record_statement(relation, record) ~ ';') %}
{% endmacro %}


{# BigQuery has no infinite times, so its first and last stand for them. #}
{% macro bigquery_finite(type, last_time) -%}
    cast(case {0} when 'infinity' then '9999-12-31{{ last_time }}' when '-infinity' then '0001-01-01'
        else {0} end as {{ type }})
{%- endmacro %}
