{% macro duckdb__engine() %}
    {{ return(dbt_anchor.standard_engine({
        'json_is_text': true,
        'clauses_per_alter': 1,
        'inlined': 'not materialized ',
        'id': "cast(list_transform([sha1(unhex(repeat('00', 16)) || encode({0}))], lambda digest:"
            ~ " left(digest, 12) || '5' || substr(digest, 14, 3)"
            ~ " || translate(substr(digest, 17, 1), '0123456789abcdef', '89ab89ab89ab89ab')"
            ~ " || substr(digest, 18, 15))[1] as uuid)",
        'text': 'cast({0} as text) collate "binary"',
        'json': 'cast(json_normalize(cast({0} as json)) as json)',
        'json_text': 'cast({0} as text)',
        'matches': 'regexp_matches({0}, {1})',
        'fail': 'error({0})',
        'day_series': 'cross join lateral (select cast(unnest(range({1} - {0} + 1)) as integer) as step) as days',
        'function': 'create or replace macro {0}(at_time) as table\n{2}',
        'function_argument': 'cast(at_time as timestamptz)',
    })) }}
{% endmacro %}


{# One process at a time has the file, so there is no other run to wait for. #}
{% macro duckdb__open_session(zone, name) %}
    {% do dbt_anchor.run_sql('set session timezone = ' ~ dbt_anchor.text_literal(zone)) %}
{% endmacro %}


{% macro duckdb__columns_of(query) %}
    {% set columns = {} %}
    {% for row in dbt_anchor.fetch_rows('describe\n' ~ query) %}
        {% do columns.update({row[0]: row[1] | lower if row[1].startswith('DECIMAL') else row[1]}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# A foreign key would block changes to its parent, and an index would block `alter table`. #}
{% macro duckdb__add_keys(relation, layout, is_new) %}
    {% if is_new and layout.key %}
        {% do dbt_anchor.run_sql(
            'alter table ' ~ relation ~ ' add primary key (' ~ dbt_anchor.column_list(layout.key) ~ ')') %}
    {% endif %}
{% endmacro %}
