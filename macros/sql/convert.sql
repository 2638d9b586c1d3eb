{# `value`, a column of the type `given`, as the sheet's `type`. Nothing is cut or rounded on the quiet, but for
   decimals to their scale and the time of an attribute that is a date. An error names the `place`: its `label`,
   and the columns of the row `renamed` that are its `key`, with their types. #}
{% macro converted(value, given, type, zone, place, is_key=false) %}
    {% set family = dbt_anchor.type_family(given) %}
    {% if given == 'real' and dbt_anchor.engine().spellings.real %}
        {{ return(dbt_anchor.converted(dbt_anchor.respelled(value, 'real'), 'double', type, zone, place, is_key)) }}
    {% endif %}
    {% set check = dict(place, value=value, type=type) %}
    {% if type == 'text' %}
        {{ return(dbt_anchor.as_text(value, given)) }}
    {% elif type == 'json' %}
        {{ return(dbt_anchor.as_json(value, given, check)) }}
    {% elif type == 'float' and family == 'float' %}
        {{ return(dbt_anchor.as_double(value, given)) }}
    {% elif family == type or (family, type) == ('integer', 'bigint') %}
        {{ return(dbt_anchor.cast_to(value, type)) }}
    {% elif dbt_anchor.is_time(type) %}
        {{ return(dbt_anchor.as_time(value, family, zone, check, is_key)) }}
    {% elif type == 'uuid' %}
        {% set text = dbt_anchor.cast_to(value, 'text') %}
        {% set is_uuid = dbt_anchor.matches(text, '^[{]?([0-9a-fA-F]{4}-?){8}[}]?$') %}
        {{ return(dbt_anchor.checked(dbt_anchor.fragment('uuid', text), is_uuid, check)) }}
    {% elif type in ('boolean', 'float') %}
        {{ return(dbt_anchor.as_boolean_or_float(value, family, check)) }}
    {% endif %}
    {{ return(dbt_anchor.as_exact_number(value, given, check)) }}
{% endmacro %}


{# A stored column as a wider type, which every value fits. #}
{% macro widened(column, old, new, zone) %}
    {% if new == 'text' or dbt_anchor.is_time(new) %}
        {{ return(dbt_anchor.converted(column, old, new, zone, {'label': column})) }}
    {% endif %}
    {{ return(dbt_anchor.cast_to(column, new)) }}
{% endmacro %}


{# A whole float is written in digits, as engines differ on when to use an exponent or a point. #}
{% macro as_text(value, given) %}
    {% set family = dbt_anchor.type_family(given) %}
    {% set special = dbt_anchor.engine().texts.get(given) or dbt_anchor.engine().texts.get(family) %}
    {% set text = special.format(value) if special else dbt_anchor.fragment('text', value) %}
    {% if family != 'float' %}
        {{ return(text) }}
    {% endif %}
    {% set digits = dbt_anchor.cast_to(dbt_anchor.cast_to(dbt_anchor.cast_to(value, 'text'), 'numeric(38,0)'),
        'text') %}
    {{ return('case when abs({0}) < 1e37 and {0} = floor({0}) then {1} else {2} end'.format(value, digits, text)) }}
{% endmacro %}


{# A real goes through its shortest text, so that 10.2 stays 10.2. #}
{% macro as_double(value, given) %}
    {{ return(dbt_anchor.cast_to(
        dbt_anchor.cast_to(value, 'text') if given in ('real', 'FLOAT') else value, 'float')) }}
{% endmacro %}


{% macro as_json(value, given, check) %}
    {% set family = dbt_anchor.type_family(given) %}
    {% if family not in ('text', 'json') %}
        {{ return(dbt_anchor.fragment('to_json', value)) }}
    {% elif given == dbt_anchor.engine().normal_json %}
        {{ return(value) }}
    {% endif %}
    {% set text = dbt_anchor.as_text(value, given) %}
    {{ return(dbt_anchor.checked(dbt_anchor.fragment('json', text), dbt_anchor.fragment('is_json', text), check)) }}
{% endmacro %}


{% macro as_boolean_or_float(value, family, check) %}
    {% set is_number = family in ('integer', 'bigint', 'numeric', 'float') %}
    {% if is_number and check.type == 'boolean' %}
        {{ return(dbt_anchor.checked(value ~ ' = 1', value ~ ' in (0, 1)', check)) }}
    {% endif %}
    {% if family != 'text' %}
        {{ return(dbt_anchor.cast_to(value, check.type)) }}
    {% endif %}
    {% set text = dbt_anchor.respelled(value, check.type) %}
    {{ return(dbt_anchor.checked(dbt_anchor.cast_to(text, check.type), dbt_anchor.can_cast(text, check.type), check)) }}
{% endmacro %}


{# A float, like text, is read from its decimal text: an engine's own cast drops digits. #}
{% macro as_exact_number(value, given, check) %}
    {% set family, type = dbt_anchor.type_family(given), check.type %}
    {% set digits = dbt_anchor.numeric_digits(type) %}
    {% if family == 'boolean' %}
        {{ return(dbt_anchor.cast_to(dbt_anchor.cast_to(value, 'integer'), type)) }}
    {% elif digits and dbt_anchor.numeric_digits(given) == digits %}
        {{ return(value) }}
    {% endif %}
    {% set is_written = family in ('text', 'float') %}
    {% set source = dbt_anchor.respelled(dbt_anchor.cast_to(value, 'text'), 'numeric') if is_written else value %}
    {% set number = source if family in ('integer', 'bigint', 'numeric') else dbt_anchor.fragment('exact', source) %}
    {% if digits %}
        {% set result = dbt_anchor.cast_to(source if is_written else number, type) %}
        {% set result = 'round({}, {})'.format(result, digits.scale)
            if dbt_anchor.engine().casts_drop_scale else result %}
        {% set fits = dbt_anchor.fragment('has_digits',
            number, digits.whole, digits.scale, source, dbt_anchor.dispatch('stored_type')(type)) %}
    {% else %}
        {% set result = dbt_anchor.cast_to(number, type) %}
        {% set highest = 2 ** (31 if type == 'integer' else 63) - 1 %}
        {% set fits = '{0} between {1} and {2}'.format(number, -highest - 1, highest)
            ~ ('' if family in ('integer', 'bigint') else ' and {0} = round({0})'.format(number)) %}
    {% endif %}
    {% set is_number = dbt_anchor.matches(source, '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{1,3})? *$') %}
    {{ return(dbt_anchor.checked(
        result, 'case when ' ~ is_number ~ ' then ' ~ fits ~ ' end' if is_written else fits, check)) }}
{% endmacro %}


{# Text as the engine's cast to the `type` needs it. #}
{% macro respelled(text, type) %}
    {{ return(dbt_anchor.engine().spellings.get(type, '{0}').format(text)) }}
{% endmacro %}


{% macro can_cast(text, type) %}
    {{ return(dbt_anchor.fragment('can_cast', text, dbt_anchor.dispatch('stored_type')(type))) }}
{% endmacro %}


{# `result` where the value `fits`, and else an error that names it. #}
{% macro checked(result, fits, check) %}
    {% set literal, pieces = dbt_anchor.text_literal, [] %}
    {% for name, given in (check.key or {}).items() %}
        {% do pieces.append(literal(check.label ~ ' of the key "' if loop.first else '|')) %}
        {% do pieces.append('coalesce(' ~ dbt_anchor.as_text('renamed.' ~ name, given) ~ ", '')") %}
    {% endfor %}
    {% do pieces.append(literal(('"' if pieces else check.label) ~ ' has the value ')) %}
    {% do pieces.append(dbt_anchor.cast_to(check.value, 'text')) %}
    {% do pieces.append(literal(', which does not fit the type ' ~ check.type ~ '. '
        ~ (check.advice or 'Widen the type') ~ ', or convert the value in the sheet')) %}
    {% set error = dbt_anchor.fragment('fail', pieces | join(' || '), dbt_anchor.dispatch('stored_type')(check.type)) %}
    {{ return('case\n        when ' ~ fits ~ '\n        then ' ~ result
        ~ '\n        when ' ~ check.value ~ ' is not null\n        then ' ~ error ~ '\n    end') }}
{% endmacro %}


{# Finds that error in an engine's message. The value lies between its two groups. #}
{% macro misfit_pattern() %}
    {{ return('(?s)(In the feed .*?) has the value .*, which (does not fit the type [^\\n]*? in the sheet)') }}
{% endmacro %}
