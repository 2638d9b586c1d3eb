{# Trino's DDL: partitions, descriptions and changes of columns. #}

{# A journal's latest statements are apart, as a load compares only with them. A load adds files, and rewrites none. #}
{% macro trino__table_options(layout) %}
    {% set partitions = {'_batch': '_is_latest', 'date': 'year(date)'} %}
    {{ return(" with (partitioning = array['" ~ partitions[layout.partition] ~ "'])" if layout.partition else '') }}
{% endmacro %}


{# Iceberg has no keys or indexes. #}
{% macro trino__ensure_keys(relation, layout) %}
{% endmacro %}


{% macro trino__rename_table(relation, name) %}
    {% set renamed = relation.incorporate(path={'identifier': name}) %}
    {% do dbt_anchor.run_sql('alter table ' ~ relation ~ ' rename to ' ~ renamed) %}
{% endmacro %}


{% macro trino__set_descriptions(relation, description, columns, labels) %}
    {% set literal, kind = dbt_anchor.text_literal, 'table' if relation.is_table else 'view' %}
    {% if description and relation.type != 'materialized_view' %}
        {% do dbt_anchor.run_sql('comment on ' ~ kind ~ ' ' ~ relation ~ ' is ' ~ literal(description)) %}
    {% endif %}
    {# Each takes a commit, so for many it pays to look first. #}
    {% set stored = dict(dbt_anchor.trino_comments(relation)) if columns | length > 20 else {} %}
    {% for name, text in columns.items() if stored.get(name | lower) != text %}
        {% set column = relation ~ '.' ~ dbt_anchor.quoted(name | lower) %}
        {% do dbt_anchor.run_sql('comment on column ' ~ column ~ ' is ' ~ literal(text)) %}
    {% endfor %}
{% endmacro %}


{# Pairs of each column's name and its comment. #}
{% macro trino_comments(relation) %}
    {% set query %}
        select column_name, comment from {{ dbt_anchor.quoted(relation.database) }}.information_schema.columns
        where table_schema = {{ dbt_anchor.text_literal(relation.schema | lower) }}
            and table_name = {{ dbt_anchor.text_literal(relation.identifier | lower) }}
        order by ordinal_position
    {% endset %}
    {{ return(dbt_anchor.fetch_rows(query) | map('list') | list) }}
{% endmacro %}


{% macro trino__change_type(relation, name, type, conversion, layout) %}
    {% set old = dbt_anchor.table_columns(relation)[name | lower] %}
    {% set new = dbt_anchor.trino__stored_type(type) %}
    {% set had, has = dbt_anchor.numeric_digits(old), dbt_anchor.numeric_digits(new) %}
    {% if (old, new) == ('integer', 'bigint') or (had and has and had.scale == has.scale and had.whole <= has.whole) %}
        {% do dbt_anchor.run_sql('alter table ' ~ relation ~ ' alter column ' ~ dbt_anchor.quoted(name)
            ~ ' set data type ' ~ new) %}
    {% elif old != new %}
        {% do dbt_anchor.trino_rewrite(relation, {name | lower: dbt_anchor.cast_to(conversion, type)}) %}
    {% endif %}
{% endmacro %}


{# Writes a claimed table anew in one statement, with its properties and descriptions. `conversions` has SQL for some
   columns. Iceberg lets this replace what another run commits meanwhile, so that is then put back. #}
{% macro trino_rewrite(relation, conversions={}) %}
    {% set claim = dbt_anchor.trino_claims()[relation | string] %}
    {% set ddl = dbt_anchor.fetch_value('show create table ' ~ relation) %}
    {% set properties = modules.re.match('(?s)(?:\'[^\']*\'|"[^"]*"|[^\'"])*?\n\\)\n(.*)', ddl)[1] %}
    {% set comments, selected = dbt_anchor.trino_comments(relation), [] %}
    {% for name, _ in comments %}
        {% do selected.append(conversions.get(name, dbt_anchor.quoted(name)) ~ ' as ' ~ dbt_anchor.quoted(name)) %}
    {% endfor %}
    {% set rewrite = 'create or replace table {}\n{}\nas select {} from {}'.format(
        relation, properties, selected | join(', '), relation) %}
    {% do dbt_anchor.run_sql(rewrite) %}

    {% set history = dbt_anchor.trino_histories([relation])[0] %}
    {% set rivals = dbt_anchor.trino_rivals(claim, history) %}
    {% set lost = rivals | reject('in', history.line) | list %}
    {% for snapshot in lost | rejectattr('id', 'in', lost | map(attribute='parent') | list) %}
        {% do dbt_anchor.run_sql(rewrite ~ ' for version as of ' ~ snapshot.id) %}
    {% endfor %}
    {% do dbt_anchor.trino__set_descriptions(relation, none, dict(comments | selectattr(1)), {}) %}
    {% if rivals %}
        {% do dbt_anchor.refuse(dbt_anchor.trino_overtaken()) %}
    {% endif %}
{% endmacro %}
