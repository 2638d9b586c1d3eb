{# Conversions to a date or a time, for convert.sql. A value with no zone is in the feed's. #}
{% macro as_time(value, family, zone, check, is_key) %}
    {% set type, zone = check.type, dbt_anchor.text_literal(zone) %}
    {% if family != 'text' and not dbt_anchor.is_time(family) %}
        {# A bare null has a number's type on some engines. #}
        {{ return(dbt_anchor.checked(dbt_anchor.cast_to('null', type), 'false', check)) }}
    {% endif %}
    {% set source = dbt_anchor.respelled(dbt_anchor.extended_iso(value), 'timestamptz')
        if family == 'text' else value %}
    {% set instant = dbt_anchor.cast_to(source, 'timestamptz') %}
    {% set with_zone = instant if type == 'timestamptz' else dbt_anchor.fragment('local_time', instant, zone) %}
    {% set zoneless = dbt_anchor.fragment('instant', source, zone) if type == 'timestamptz'
        else dbt_anchor.cast_to(source, 'timestamp') %}
    {% set has_zone = dbt_anchor.matches(value, '[0-9][T ][0-9][0-9:.,]* ?[-+Z]') %}
    {% set time = 'case when {} then {} else {} end'.format(has_zone, with_zone, zoneless) if family == 'text'
        else with_zone if family == 'timestamptz' else zoneless %}

    {% set result = dbt_anchor.cast_to(time, 'date') if type == 'date' else time %}
    {% if type == 'date' and is_key %}
        {% set result = dbt_anchor.checked(result, dbt_anchor.cast_to(result, 'timestamp') ~ ' = ' ~ time, check) %}
    {% endif %}
    {% if family == 'text' %}
        {% set advice = 'Only ISO 8601 is read, such as 2026-03-01 10:00:00+03:00. Mend the source' %}
        {{ return(dbt_anchor.checked(result, dbt_anchor.can_cast(source, 'timestamptz'), dict(check, advice=advice))) }}
    {% endif %}
    {{ return(result) }}
{% endmacro %}


{# ISO 8601 text, basic or extended, in the one form that every engine reads alike. Null for other text. #}
{% macro extended_iso(value) %}
    {% set text, replaced = 'trim(' ~ value ~ ')', dbt_anchor.regexp_replaced %}
    {% set usual = '^\\d{4}-\\d\\d-\\d\\d([T ]\\d\\d:\\d\\d:\\d\\d([.]\\d+)?(Z|[-+]\\d\\d(:\\d\\d)?)?)?$' %}
    {% set any_form = '^(\\d{4})-?(\\d\\d)-?(\\d\\d)(?:[T ](\\d\\d)(?::?(\\d\\d)(?::?(\\d\\d)([.,]\\d+)?)?)?'
        ~ '(?: ?(Z|[-+]\\d\\d)(?::?(\\d\\d))?)?)?$' %}
    {% set digits = 'rpad(' ~ replaced(text, any_form, '\\1\\2\\3\\4\\5\\6') ~ ", 14, '0')" %}
    {% set seconds = replaced(digits, '(....)(..)(..)(..)(..)(..)', '\\1-\\2-\\3 \\4:\\5:\\6') %}
    {% set rest = replaced(replaced(text, any_form, '\\7\\8:\\9'), ':$', '') %}
    {{ return('case when {} then {}\n            when {} then {} || replace({}, {}) end'.format(
        dbt_anchor.matches(text, usual), text, dbt_anchor.matches(text, any_form), seconds, rest, "',', '.'")) }}
{% endmacro %}


{% macro regexp_replaced(value, pattern, replacement) %}
    {% set replacement = replacement.replace('\\', dbt_anchor.engine().group_mark) %}
    {{ return('regexp_replace({}, {}, {})'.format(
        value, dbt_anchor.text_literal(pattern), dbt_anchor.text_literal(replacement))) }}
{% endmacro %}
