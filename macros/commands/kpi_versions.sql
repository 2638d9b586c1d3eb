{# For the command `kpi-history`: every row of dim_kpi, as text. #}
{% macro give_kpi_versions() %}
    {% set node = dbt_anchor.models_by_alias().get('dim_kpi') %}
    {% set relation = node and dbt_anchor.relation_of(node) %}
    {% if not (relation and dbt_anchor.existing(relation)) %}
        {% do dbt_anchor.refuse('This target has no dim_kpi yet. '
            ~ 'Add a KPI to the sheet, generate, and run dbt build.') %}
    {% endif %}
    {% set versions = [] %}
    {% for row in dbt_anchor.fetch_rows('select * from ' ~ relation ~ ' order by kpi_id, version') %}
        {% set cells = dict.fromkeys(row.keys()) %}
        {% for name, value in row.items() if value is not none %}
            {% set text = value | string %}
            {% do cells.update({name: dbt_anchor.shown_time(text) if name.endswith('_at') else text}) %}
        {% endfor %}
        {% do versions.append(cells) %}
    {% endfor %}
    {% do dbt_anchor.give_answer(versions) %}
{% endmacro %}
