{# BigQuery's fragments, and what it says of its tables. The files beside this have its state, scripts and DDL. #}

{% macro bigquery__engine() %}
    {% set digest = "to_hex(sha1(concat(safe_convert_bytes_to_string(from_hex(repeat('00', 16))), {0})))" %}
    {% set version_5 = "concat(substr(DIGEST, 1, 12), '5', substr(DIGEST, 14, 3), "
        ~ "translate(substr(DIGEST, 17, 1), '0123456789abcdef', '89ab89ab89ab89ab'), substr(DIGEST, 18, 15))" %}
    {% set uuid_pattern = "r'^(.{{8}})(.{{4}})(.{{4}})(.{{4}})(.{{12}})$'" %}
    {% set hyphenated = 'regexp_replace(HEX, ' ~ uuid_pattern ~ ", r'\\1-\\2-\\3-\\4-\\5')" %}
    {% set digits = "lower(regexp_replace({0}, '[-{{}}]', ''))" %}
    {% set first_pass = 'timestamp(cast({0} as datetime), {1})' %}
    {% set hour_later = 'timestamp_add(' ~ first_pass ~ ', interval 1 hour)' %}
    {{ return(dbt_anchor.standard_engine({
        'has_transactions': false,
        'has_transactional_ddl': false,
        'has_atomic_scripts': true,
        'has_temporary_tables': false,
        'has_roles': true,
        'bills_by_bytes': true,
        'most_attempts': 5,
        'normal_json': 'JSON',
        'casts_drop_scale': true,
        'tables_hide_columns': true,
        'reported_types': {'TIMESTAMP': 'timestamptz', 'INTEGER': 'bigint'},
        'type_names': {
            'text': 'string', 'integer': 'int64', 'bigint': 'int64', 'float': 'float64', 'boolean': 'bool',
            'timestamp': 'datetime', 'timestamptz': 'timestamp', 'uuid': 'string'},
        'escapes': [('\\', '\\\\'), ("'", "\\'"), ('\n', '\\n'), ('\r', '\\r')],
        'id': hyphenated.replace('HEX', version_5.replace('DIGEST', digest)),
        'text': "cast({0} as string)",
        'date_text': 'cast({0} as string)',
        'uuid': hyphenated.replace('HEX', digits),
        'exact': 'cast({0} as bignumeric)',
        'json': "parse_json({0}, wide_number_mode => 'round')",
        'is_json': "safe.parse_json({0}, wide_number_mode => 'round') is not null",
        'to_json': 'case when {0} is not null then to_json({0}) end',
        'texts': {
            'json': 'case when {0} is not null then to_json_string({0}) end',
            'BYTES': "concat('\\\\x', to_hex({0}))", 'GEOGRAPHY': 'st_astext({0})'},
        'can_cast': 'safe_cast({0} as {1}) is not null',
        'has_digits': 'abs(round({0}, {2})) < cast(\'1e{1}\' as bignumeric)',
        'json_differs': '(({0} is null) != ({1} is null) or to_json_string({0}) != to_json_string({1}))',
        'instant': 'case when datetime(' ~ hour_later ~ ', {1}) = cast({0} as datetime) then ' ~ hour_later
            ~ ' else ' ~ first_pass ~ ' end',
        'local_time': 'datetime({0}, {1})',
        'matches': 'regexp_contains({0}, {1})',
        'fail': 'error({0})',
        'numbers': 'unnest([{0}]) as {1}',
        'function': 'create or replace table function {0}({1}) as (\n{3}\n)',
        'function_parameter': '{0} timestamp',
        'function_argument': '{0}',
        'drop_function': 'drop table function if exists {0}',
        'replace_rows': 'merge into {0} as _stored using (\n{2}\n) as _new on false\n'
            ~ 'when not matched by source then delete\nwhen not matched then insert ({1}) values ({3})',
        'copy_table': 'create table {0} clone {1}',
    })) }}
{% endmacro %}


{% macro bigquery__stored_type(type) %}
    {% set digits = dbt_anchor.numeric_digits(type) %}
    {% if digits and (digits.scale > 9 or digits.whole > 29) %}
        {{ return('big' ~ type) }}
    {% endif %}
    {{ return(dbt_anchor.default__stored_type(type)) }}
{% endmacro %}


{# From the table's metadata, which costs no query. #}
{% macro bigquery__sign(relation) %}
    {% set table = dbt_anchor.bigquery_table(relation) %}
    {{ return(table and dbt_anchor.bigquery_shape(table) ~ ' at ' ~ table.modified) }}
{% endmacro %}


{% macro bigquery_shape(table) %}
    {% set columns = zip(table.schema | map(attribute='name'), table.schema | map(attribute='field_type')) | list %}
    {{ return(table.num_rows ~ ' rows of ' ~ dbt_anchor.fingerprint([columns, table.created | string])[:8]) }}
{% endmacro %}


{# A label or a policy tag moves the time of last change too. If nothing else has, the stored signature stands. #}
{% macro bigquery__signature(relation) %}
    {% set signature, stored = dbt_anchor.bigquery__sign(relation), dbt_anchor.state_of(relation).signature %}
    {% if signature and stored and signature != stored %}
        {% set shape, _, signed_at = stored.partition(' at ') %}
        {% if signature.startswith(shape ~ ' at ') and dbt_anchor.bigquery_is_unwritten_since(relation, signed_at) %}
            {{ return(stored) }}
        {% endif %}
    {% endif %}
    {{ return(signature) }}
{% endmacro %}


{# TABLE_STORAGE is some minutes behind, and not every role may read it. In doubt the table counts as written. #}
{% macro bigquery_is_unwritten_since(relation, time) %}
    {% set table, literal = dbt_anchor.bigquery_table(relation), dbt_anchor.text_literal %}
    {% set region = dbt_anchor.quoted('region-' ~ table.location | lower) %}
    {% set script -%}
declare _script_answer bool;
begin
    set _script_answer = (
        select logical_and(storage_last_modified_time <= {{ dbt_anchor.time_literal(time) }})
            and {{ dbt_anchor.time_literal(table.modified) }} < timestamp_sub(current_timestamp(), interval 30 minute)
        from {{ dbt_anchor.quoted(relation.database) }}.{{ region }}.INFORMATION_SCHEMA.TABLE_STORAGE
        where table_schema = {{ literal(relation.schema) }} and table_name = {{ literal(relation.identifier) }}
            and not deleted);
exception when error then
    set _script_answer = false;
end;
select _script_answer
    {%- endset %}
    {{ return(dbt_anchor.fetch_value(script) is true) }}
{% endmacro %}


{% macro bigquery__relation_types(schema) %}
    {% set found = adapter.list_relations_without_caching(schema) %}
    {{ return(dict(zip(found | map(attribute='identifier'), found | map(attribute='type') | map('string')))) }}
{% endmacro %}


{% macro bigquery__relation_exists(relation) %}
    {{ return(dbt_anchor.bigquery_table(relation) is not none) }}
{% endmacro %}


{% macro bigquery__columns_of(query) %}
    {% set columns = {} %}
    {% for field in adapter.get_columns_in_select_sql('select * from (\n' ~ query ~ '\n) where false limit 0') %}
        {% do columns.update({field.name: field.data_type}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}
