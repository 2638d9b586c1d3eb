{# Journals of older formats. They are told by their columns, as one may be restored beside a newer state. #}

{# Format 1 had fewer columns, and took a valid_to in the year 9999 for a time. Format 2 lacked `_bk`. #}
{% macro upgrade_alterations(state, contents) %}
    {% set columns = dbt_anchor.bookkeeping_columns(state) %}
    {% set missing = dbt_anchor.subset(columns, columns | reject('in', contents.columns)) %}
    {% set alterations = [] %}
    {% if missing %}
        {% do alterations.append(dbt_anchor.alteration('add', 'add the columns of this format', columns=missing)) %}
    {% endif %}
    {% if missing or not state.format %}
        {% set text = 'take a valid_to in the year 9999 for an open end' %}
        {% do alterations.append(dbt_anchor.alteration('upgrade', text)) %}
    {% endif %}
    {% if '_bk' in columns %}
        {% do alterations.append(dbt_anchor.alteration('name_keys', "keep each key's text", types=state.types)) %}
    {% endif %}
    {{ return(alterations) }}
{% endmacro %}


{% macro alter_upgrade(relation, alteration, layout) %}
    {# The year 9999 in any zone. #}
    {% set endless = dbt_anchor.time_literal('9998-12-31 00:00:00+00:00') %}
    {% do dbt_anchor.run_sql('update ' ~ relation ~ ' set _valid_to = null where _valid_to >= ' ~ endless) %}
{% endmacro %}


{% macro alter_name_keys(relation, alteration, layout) %}
    {% set types = dbt_anchor.subset(alteration.types, dbt_anchor.key_columns(32) | select('in', alteration.types)) %}
    {% set text = dbt_anchor.business_key(types | list, types.values() | list) %}
    {% do dbt_anchor.run_sql('update ' ~ relation ~ ' set _bk = ' ~ text ~ ' where _bk is null') %}
{% endmacro %}
