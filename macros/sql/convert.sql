{# `value`, a column of the type `given`, as the sheet's `type`. Nothing is cut or rounded on the quiet,
   but for decimals to their scale and the time of an attribute that is a date. `label` names it in errors. #}
{% macro converted(value, given, type, zone, label, is_key=false) %}
    {% set family = dbt_anchor.type_family(given) %}
    {% if type == 'text' %}
        {{ return(dbt_anchor.fragment({'date': 'date_text', 'json': 'json_text'}.get(family, 'text'), value)) }}
    {% elif type == 'json' and (family != 'json' or dbt_anchor.engine().json_is_text or given == 'json') %}
        {{ return(dbt_anchor.fragment('json', value)) }}
    {% elif family == type or (family, type) == ('integer', 'bigint') %}
        {{ return(value if type == 'json' else dbt_anchor.cast_to(value, type)) }}
    {% elif type == 'uuid' %}
        {{ return(dbt_anchor.fragment('uuid', dbt_anchor.cast_to(value, 'text'))) }}
    {% elif type in ('date', 'timestamp', 'timestamptz') %}
        {{ return(dbt_anchor.converted_time(value, family, type, dbt_anchor.text_literal(zone), label, is_key)) }}
    {% elif type == 'boolean' and family in ('integer', 'bigint', 'numeric', 'float') %}
        {{ return(dbt_anchor.checked(value ~ ' = 1', value ~ ' not in (0, 1)', value, label, type)) }}
    {% elif type in ('boolean', 'float') %}
        {{ return(dbt_anchor.cast_to(value, type)) }}
    {% endif %}
    {{ return(dbt_anchor.converted_number(value, given, family, type, label)) }}
{% endmacro %}


{% macro converted_number(value, given, family, type, label) %}
    {% if family == 'boolean' %}
        {{ return(dbt_anchor.cast_to(dbt_anchor.cast_to(value, 'integer'), type)) }}
    {% endif %}
    {% set number = value if family in ('integer', 'bigint', 'numeric') else dbt_anchor.fragment('exact', value) %}
    {% set digits = dbt_anchor.numeric_digits(type) %}
    {% if digits %}
        {% if dbt_anchor.numeric_digits(given) == digits %}
            {{ return(value) }}
        {% endif %}
        {% set rounded = dbt_anchor.cast_to(value, type) %}
        {{ return('round(' ~ rounded ~ ', ' ~ digits.scale ~ ')' if dbt_anchor.engine().casts_drop_scale else rounded) }}
    {% endif %}
    {% set misfits = [] if family in ('integer', 'bigint') else [number ~ ' <> round(' ~ number ~ ')'] %}
    {% if type == 'integer' %}
        {% do misfits.append(number ~ ' not between -2147483648 and 2147483647') %}
    {% endif %}
    {{ return(dbt_anchor.checked(dbt_anchor.cast_to(number, type), misfits | join(' or '), value, label, type)) }}
{% endmacro %}


{% macro converted_time(value, family, type, zone, label, is_key) %}
    {% if family not in ('text', 'date', 'timestamp', 'timestamptz') %}
        {# A bare null has a number's type on some engines. #}
        {{ return(dbt_anchor.checked(dbt_anchor.cast_to('null', type), value ~ ' is not null', value, label, type)) }}
    {% endif %}
    {% set instant = dbt_anchor.cast_to(value, 'timestamptz') %}
    {% if type == 'timestamptz' %}
        {% set with_zone, zoneless = instant, dbt_anchor.fragment('instant', value, zone) %}
    {% else %}
        {% set with_zone, zoneless = dbt_anchor.fragment('local_time', instant, zone), dbt_anchor.cast_to(value, 'timestamp') %}
    {% endif %}
    {% set time = with_zone if family == 'timestamptz' else zoneless %}
    {% if family == 'text' %}
        {% set has_zone = dbt_anchor.fragment('matches', value, "':[0-9.]+ ?([-+Z]|[A-Z][A-Za-z][A-Za-z])'") %}
        {% set time = 'case when ' ~ has_zone ~ ' then ' ~ with_zone ~ ' else ' ~ zoneless ~ ' end' %}
    {% endif %}
    {% if type != 'date' %}
        {{ return(time) }}
    {% endif %}
    {% set day = dbt_anchor.cast_to(time, 'date') %}
    {{ return(dbt_anchor.checked(day, dbt_anchor.cast_to(day, 'timestamp') ~ ' <> ' ~ time, value, label, type) if is_key else day) }}
{% endmacro %}


{% macro checked(result, misfit, value, label, type) %}
    {% set message = dbt_anchor.text_literal(label ~ ' has the value ') ~ ' || ' ~ dbt_anchor.cast_to(value, 'text')
        ~ ' || ' ~ dbt_anchor.text_literal(', which does not fit the type ' ~ type ~ '. Widen the type, or convert the value in the sheet') %}
    {{ return('case when ' ~ misfit ~ '\n        then '
        ~ dbt_anchor.fragment('fail', message, dbt_anchor.seam('stored_type')(type)) ~ '\n        else ' ~ result ~ ' end') }}
{% endmacro %}
