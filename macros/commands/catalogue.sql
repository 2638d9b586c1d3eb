{# For the command `add`: a schema's columns, and its primary and foreign keys. #}
{% macro give_catalogue(schema, database=none) %}
    {% set catalogue = dbt_anchor.dispatch('catalogue')(schema, database or target.database) %}
    {% do dbt_anchor.give_answer(dict(catalogue, quote=adapter.quote('')[0])) %}
{% endmacro %}


{# A query's result, as text. #}
{% macro give_rows(query) %}
    {% set rows = [] %}
    {% for row in dbt_anchor.fetch_rows(query) %}
        {% set texts = [] %}
        {% for value in row %}
            {% do texts.append(none if value is none else value | string) %}
        {% endfor %}
        {% do rows.append(texts) %}
    {% endfor %}
    {% do dbt_anchor.give_answer(rows) %}
{% endmacro %}


{# `columns` gives (table, its comment, is a view, column, type, comment, is not null, its enum's name, whether it
   compares loosely). `keys` gives (table, columns, parent's schema, parent, its columns), with lists as JSON and no
   parent for a primary key. `checks` gives (table, a check's SQL), and `heirs` (table, the one it inherits from). #}
{% macro catalogue_from(columns, keys, checks, heirs=none) %}
    {% set found = [] %}
    {% for row in dbt_anchor.fetch_rows(keys) %}
        {% do found.append([row[0], fromjson(row[1]), row[2], row[3], fromjson(row[4] or '[]')]) %}
    {% endfor %}
    {{ return({
        'columns': dbt_anchor.fetch_rows(columns) | map('list') | list,
        'keys': found,
        'checks': dbt_anchor.fetch_rows(checks) | map('list') | list,
        'heirs': dbt_anchor.fetch_rows(heirs) | map('list') | list if heirs else [],
    }) }}
{% endmacro %}


{# The most digits that each column's values have before the point and after it. `tables` maps names to columns. #}
{% macro give_digits(schema, tables, database=none) %}
    {% set found = {} %}
    {% for table, columns in tables.items() %}
        {% set measures = [] %}
        {% for column in columns %}
            {% set size = 'abs(' ~ dbt_anchor.quoted(column) ~ ')' %}
            {% set whole = dbt_anchor.cast_to('floor(' ~ size ~ ')', 'text') %}
            {% set fraction = dbt_anchor.cast_to(size ~ ' - floor(' ~ size ~ ')', 'text') %}
            {% do measures.append('max(length(' ~ whole ~ ')) as whole_' ~ loop.index) %}
            {% do measures.append('max(length(rtrim(' ~ fraction ~ ", '0'))) - 2 as scale_" ~ loop.index) %}
        {% endfor %}
        {% set relation = dbt_anchor.quoted(database or target.database) ~ '.' ~ dbt_anchor.quoted(schema)
            ~ '.' ~ dbt_anchor.quoted(table) %}
        {% set row = dbt_anchor.fetch_rows('select ' ~ measures | join(', ') ~ ' from '
            ~ relation ~ ' as _source')[0] %}
        {% do found.update({table: dict(zip(columns, row | map('int') | batch(2)))}) %}
    {% endfor %}
    {% do dbt_anchor.give_answer(found) %}
{% endmacro %}
