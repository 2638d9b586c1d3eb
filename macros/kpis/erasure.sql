{# For `erase`. Nothing tells which of a KPI's dimensions came from whose values, so each table with any is named. #}
{% macro kpi_erasures(removal) %}
    {% set places = [] %}
    {% for id, history in dbt_anchor.built_histories(none, {}) | dictsort %}
        {% if dbt_anchor.fetch_rows('select 1 from ' ~ history ~ ' as _kept where dimensions is not null limit 1') %}
            {% set table = dbt_anchor.state_name(dbt_anchor.beside_kpis('kpi_' ~ id ~ '_history')) %}
            {% do places.append({'out_of_reach': table ~ ", if that KPI's dimensions name them"}) %}
        {% endif %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}
