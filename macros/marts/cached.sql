{# A table refreshed from a view. Readers see the old rows or the new ones, never neither. #}
{% macro cached(view) %}
    {% do config(materialized='anchor_table', meta={'is_cached': true}) %}
    {% if execute %}
        {{ return(dbt_anchor.declare({'kind': 'cached'}, 'select * from ' ~ view)) }}
    {% endif %}
{% endmacro %}


{% macro observe_cached(spec, known) %}
    {{ return({
        'columns': dbt_anchor.dispatch('columns_of')(spec.query),
        'types': dbt_anchor.table_columns(spec.relation) if known.exists}) }}
{% endmacro %}


{% macro decide_cached(spec, known) %}
    {% set layout = {'columns': known.facts.columns or known.state.types or {}, 'is_always_analyzed': true} %}
    {% set state = {'types': layout.columns, 'key': none} %}
    {{ return(dbt_anchor.decision('load' if known.exists else 'create',
        'it copies its view' if known.exists else 'it is new',
        state, dbt_anchor.shape_alterations(known, layout), layout=layout)) }}
{% endmacro %}


{% macro load_cached(spec, decision, known) %}
    {{ return(dbt_anchor.replaced_rows(spec.relation, decision, spec.query)) }}
{% endmacro %}


{# Makes a model wait for others without reading them. Each is a name, or a ref already. #}
{% macro after(models) %}
    {% for name in models if not execute and name is string %}
        {% do ref(name) %}
    {% endfor %}
    {% do dbt_anchor.hide_from_lineage()
        if execute and flags.WHICH == 'generate' and model.name.startswith('_after_') %}
    {{ return('') }}
{% endmacro %}
