{# How Trino replaces a landing table. The table and its record are two writes, so a newer copy may land between the
   look for one and the write. This one is then recorded after it, and no build loads it until it is copied again. #}

{% macro trino__prepare_landing(copies, layout) %}
    {% do adapter.create_schema(copies) %}
    {% do adapter.create_schema(dbt_anchor.trino_landing_scratch()) %}
    {% do dbt_anchor.create_table(copies, layout) %}
    {% do dbt_anchor.note_existing(copies) %}
{% endmacro %}


{# It is with a build's scratch tables, so that what a killed copy leaves is dropped as theirs are. #}
{% macro trino_landing_scratch() %}
    {% set log_relation = dbt_anchor.log_relation() or dbt_anchor.landing_relation('_copies').incorporate(
        path={'schema': dbt_anchor.generate_schema_name('intermediate', none) | trim}) %}
    {{ return(dbt_anchor.trino_scratch_relation(log_relation, '_copy', dbt_anchor.new_token())) }}
{% endmacro %}


{# Trino has no infinite times, so the first and the last of four digits stand for them. #}
{% macro trino__write_copy(relation, old, types, rows, since, started_at) %}
    {% set casts = {'bytes': 'from_hex({0})', 'json': dbt_anchor.engine().json} %}
    {% do casts.update(float=dbt_anchor.cast_to(dbt_anchor.engine().spellings.float, 'float')) %}
    {% set finite = "case {0} when 'infinity' then '9999-12-31TIME' when '-infinity' then '0001-01-01' else "
        ~ dbt_anchor.engine().spellings.timestamptz ~ ' end' %}
    {% for type, last_time in {'date': '', 'timestamp': ' 23:59:59', 'timestamptz': ' 23:59:59'}.items() %}
        {% do casts.update({type: dbt_anchor.cast_to(finite.replace('TIME', last_time), type)}) %}
    {% endfor %}
    {% do dbt_anchor.trino__open_session('UTC') %}
    {% do dbt_anchor.run_sql('create or replace table ' ~ relation ~ ' as\n'
        ~ dbt_anchor.landed_rows(types, rows, since, casts)) %}
    {% do dbt_anchor.note_existing(relation) %}
{% endmacro %}


{# `statements` blank what is erased, which must then leave the files too. #}
{% macro trino__commit_copy(relation, statements, record) %}
    {% do dbt_anchor.run_all(statements + [dbt_anchor.record_statement(relation, record)]) %}
    {% if statements %}
        {% do dbt_anchor.trino__compact_table(relation) %}
    {% endif %}
    {% do dbt_anchor.trino_expire_snapshots([relation]) %}
    {{ return(true) }}
{% endmacro %}


{# Records are only added, as two writers that delete from one table would cancel each other. #}
{% macro trino__note_failed_copy(relation, record) %}
    {% do dbt_anchor.run_sql(dbt_anchor.record_statement(relation, record)) %}
{% endmacro %}
