{% macro duckdb__engine() %}
    {# json_normalize reads a long number as a double, so each passes through it as a marked string. #}
    {% set tokens = '("(?:[^"\\\\]|\\\\.)*")|(-?\\d[\\d.]{{15,}}(?:[eE][-+]?\\d+)?)' %}
    {% set fenced = "regexp_replace({0}, '" ~ tokens ~ "', '\\1' || chr(1) || '\\2' || chr(2), 'g')" %}
    {% set marked = 'replace(replace(replace(' ~ fenced
        ~ ", chr(1) || chr(2), ''), chr(1), '\"\\u0001#'), chr(2), '\"')" %}
    {% set unmarked = 'regexp_replace(json_normalize(' ~ marked ~ "), '\"\\\\u0001#([-+.\\deE]+)\"', '\\1', 'g')" %}
    {# A merge's source sees the merge's own writes, even half of a row's, and a materialized step is no fence. #}
    {% set store_source = 'create or replace temporary table _merged as\n{2};\n\n' %}
    {{ return(dbt_anchor.standard_engine({
        'merge': store_source ~ 'merge into {0} as {1}\nusing _merged as {3}',
        'clauses_per_alter': 1,
        'join_fence': '\nleft join (select 1) on true',
        'inlined': 'not materialized ',
        'id': "cast(list_transform([sha1(unhex(repeat('00', 16)) || encode({0}))], lambda digest:"
            ~ " left(digest, 12) || '5' || substr(digest, 14, 3)"
            ~ " || translate(substr(digest, 17, 1), '0123456789abcdef', '89ab89ab89ab89ab')"
            ~ " || substr(digest, 18, 15))[1] as uuid)",
        'text': 'cast({0} as text) collate "binary"',
        'texts': {'json': 'cast({0} as text)', 'BLOB': "('\\x' || lower(hex({0})))"},
        'json': 'cast(' ~ unmarked ~ ' as json)',
        'is_json': 'json_valid({0})',
        'to_json': 'to_json({0})',
        'can_cast': 'try_cast({0} as {1}) is not null',
        'has_digits': 'try_cast({3} as {4}) is not null',
        'exact': 'try_cast({0} as numeric(38, 18))',
        'matches': 'regexp_matches({0}, {1})',
        'fail': 'error({0})',
        'function': 'create or replace macro {0}({1}) as table\n{3}',
        'function_parameter': '{0}',
        'function_argument': 'cast({0} as timestamptz)',
        'drop_function': 'drop macro table if exists {0}',
    })) }}
{% endmacro %}


{# One process at a time has the file, so there is no other run to wait for. #}
{% macro duckdb__open_session(zone) %}
    {% do dbt_anchor.run_sql("set session calendar = 'gregorian'; set session timezone = "
        ~ dbt_anchor.text_literal(zone)) %}
{% endmacro %}


{# DuckDB names a database after its file, and can't always tell that from a schema of the same name. #}
{% macro duckdb__prepare_state(log_relation) %}
    {% set nodes = graph.nodes.values() | list + graph.sources.values() | list %}
    {% if target.database in nodes | map(attribute='schema') %}
        {% do exceptions.warn('The DuckDB file has the name of the schema ' ~ target.database
            ~ ', which can make DuckDB fail with "Ambiguous reference". Give the file another name.') %}
    {% endif %}
    {% do dbt_anchor.default__prepare_state(log_relation) %}
{% endmacro %}


{% macro duckdb__columns_of(query) %}
    {% set columns = {} %}
    {% for row in dbt_anchor.fetch_rows('describe\n' ~ query) %}
        {% do columns.update({row[0]: row[1] | lower if row[1].startswith('DECIMAL') else row[1]}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# Nothing tells of an edit here, but a checksum is quick. #}
{% macro duckdb__signature(relation) %}
    {{ return(dbt_anchor.fetch_value(
        "select concat('rows ', count(*), ', sum ', sum(hash(*columns(*)))) from " ~ relation)) }}
{% endmacro %}


{# A foreign key would block changes to its parent, and an index would block `alter table`. #}
{% macro duckdb__ensure_keys(relation, layout) %}
    {% set literal = dbt_anchor.text_literal %}
    {% set find = 'select 1 from duckdb_tables() where has_primary_key and (database_name, schema_name, table_name) = '
        ~ '({}, {}, {})'.format(literal(relation.database), literal(relation.schema), literal(relation.identifier)) %}
    {% if layout.key and not dbt_anchor.fetch_rows(find) %}
        {% do dbt_anchor.run_sql('alter table ' ~ relation ~ ' add primary key ('
            ~ dbt_anchor.column_list(layout.key) ~ ')') %}
    {% endif %}
{% endmacro %}


{# A key can't be added in a transaction that has deleted a row and inserted it again. #}
{% macro duckdb__allow_updates(relation, layout={}) %}
    {% if layout.key and dbt_anchor.fetch_rows('select 1 from ' ~ relation ~ ' limit 1') %}
        {% do dbt_anchor.duckdb__ensure_keys(relation, layout) %}
    {% endif %}
{% endmacro %}


{% macro duckdb__forget_values(relations) %}
    {% for relation in relations %}
        {% do dbt_anchor.run_sql('analyze ' ~ relation) %}
    {% endfor %}
    {% do dbt_anchor.run_sql('select 1') %}
    {% do adapter.commit() %}
    {% do adapter.execute('checkpoint') %}
{% endmacro %}


{% macro duckdb__warehouse_file() %}
    {% set query = "select max(path) from duckdb_databases() where type = 'duckdb' and database_name = " %}
    {{ return(dbt_anchor.fetch_value(query ~ dbt_anchor.text_literal(target.database))) }}
{% endmacro %}
