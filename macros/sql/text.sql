{# Names and values as SQL text. All quoting and escaping happens here. #}

{# A column, with its case kept. #}
{% macro quoted(name) %}
    {% set quote = adapter.quote('')[0] %}
    {{ return(quote ~ name.replace(quote, '\\`' if quote == '`' else quote ~ quote) ~ quote) }}
{% endmacro %}


{% macro quoted_all(names, table=none) %}
    {% set quote, columns = adapter.quote('')[0], [] %}
    {% set prefix = table ~ '.' if table else '' %}
    {% for name in names %}
        {% do columns.append(prefix ~ (dbt_anchor.quoted(name) if quote in name else quote ~ name ~ quote)) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{% macro column_list(names, table=none) %}
    {{ return(dbt_anchor.quoted_all(names, table) | join(', ')) }}
{% endmacro %}


{% macro same_columns(names, left, right) %}
    {% set tests = [] %}
    {% for name in names %}
        {% set column = dbt_anchor.quoted(name) %}
        {% do tests.append(left ~ '.' ~ column ~ ' = ' ~ right ~ '.' ~ column) %}
    {% endfor %}
    {{ return(tests | join(' and ')) }}
{% endmacro %}


{% macro text_literal(value) %}
    {% set escaped = namespace(text=value | string | replace('\x00', '')) %}
    {% for plain, safe in dbt_anchor.engine().escapes %}
        {% set escaped.text = escaped.text.replace(plain, safe) %}
    {% endfor %}
    {% set literal = "'" ~ escaped.text ~ "'" %}
    {# dbt-trino splits SQL into statements, and takes a backslash before a quote for an escape. #}
    {% if "\\'" in literal and dbt_anchor.engine().has_unicode_literals %}
        {{ return('U&' ~ literal.replace('\\', '\\005C')) }}
    {% endif %}
    {{ return(literal) }}
{% endmacro %}


{% macro typed_literal(value, type) %}
    {% if value is none %}
        {{ return(dbt_anchor.cast_to('null', type)) }}
    {% elif type in ('integer', 'bigint', 'boolean') %}
        {{ return(value | string | lower) }}
    {% endif %}
    {% set text = dbt_anchor.text_literal(value | replace('T', ' ') if type.startswith('timestamp') else value) %}
    {{ return(text if type == 'text' else dbt_anchor.cast_to(text, type)) }}
{% endmacro %}


{# `steps` are pairs of a name and a query, or triples whose last item asks for it to be inlined. #}
{% macro with_clause(steps) -%}
with {% for step in steps %}{{ step[0] }} as {{ dbt_anchor.engine().inlined if step[2] }}(
    {{ step[1] | trim }}
){{ ',\n\n' if not loop.last }}{% endfor %}
{% endmacro %}


{% macro matches(value, pattern) %}
    {{ return(dbt_anchor.fragment('matches', value, dbt_anchor.text_literal(pattern))) }}
{% endmacro %}


{# A hash of plain data. #}
{% macro fingerprint(value) %}
    {{ return(local_md5(tojson(value, sort_keys=true))[:16]) }}
{% endmacro %}
