{# The view of a many-to-many tie: both ids, both business keys and, if it is historized, the interval. `anchors` are
   the refs of its two anchors' tables, and `roles` what their columns are named after. #}
{% macro pairs_view(tie, anchors, roles) %}
    {% do config(materialized='anchor_view', schema='marts') %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% set table, ids, keys, joins = dbt_anchor.core_table(tie.identifier), {}, {}, [] %}
    {% for relation, role in zip(anchors, roles) %}
        {% set anchor, alias = dbt_anchor.core_table(relation.identifier), '_end_' ~ loop.index %}
        {% set id = '_pairs.' ~ dbt_anchor.quoted(dbt_anchor.id_column(role)) %}
        {% do ids.update({dbt_anchor.id_column(role): (id, 'uuid')}) %}
        {% do keys.update({dbt_anchor.business_key_column(role): (
            alias ~ '.' ~ dbt_anchor.quoted(anchor.value_column), anchor.data_type)}) %}
        {% do joins.append('left join {} as {} on {}.{} = {}'.format(
            anchor.relation, alias, alias, dbt_anchor.quoted(anchor.id_column), id)) %}
    {% endfor %}
    {% set columns = dict(ids, **keys) %}
    {% for name in ('valid_from', 'valid_to') if table.historized %}
        {% do columns.update({name: ('_pairs.' ~ name, 'timestamptz')}) %}
    {% endfor %}
    {% set query -%}
select
    {%- for name, (value, type) in columns.items() %}
    {{ value }} as {{ dbt_anchor.quoted(name) }}{{ ',' if not loop.last }}
    {%- endfor %}
from {{ table.relation }} as _pairs
{{ joins | join('\n') }}
    {%- endset %}
    {% set types = dict(zip(columns, columns.values() | map('last'))) %}
    {{ return(dbt_anchor.declare({
        'kind': 'view', 'can_idle': true, 'columns': types, 'definition': dbt_anchor.fingerprint([query, types]),
        'rendered': {'query': query}}, query)) }}
{% endmacro %}
