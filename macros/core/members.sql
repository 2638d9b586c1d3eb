{# Attributes and ties. `journal` is that of their feed, or a list of several: see `own_inputs`. `anchors` are the
   refs of their anchors' tables, by default those with the usual names. #}

{% macro attribute(anchor, name, type, journal, historized=false, anchors=none) %}
    {% set owner = {'anchor': anchor, 'name': dbt_anchor.id_column(anchor), 'ids': ['_id']} %}
    {% set value = {'name': dbt_anchor.short_name(name), 'type': type,
        'column': dbt_anchor.attribute_column(anchor, name)} %}
    {% set meta = {'table_type': 'attr', 'name': name, 'data_type': type, 'anchor': anchor} %}
    {{ return(dbt_anchor.timeline_model(journal, historized, [owner], value, anchors, meta)) }}
{% endmacro %}


{% macro tie(anchor1, anchor2, cardinality, journal, role1=none, role2=none, historized=false, anchors=none) %}
    {% set first = {'anchor': anchor1, 'name': dbt_anchor.id_column(role1 or anchor1), 'ids': ['_id']} %}
    {% set second = {'anchor': anchor2, 'name': dbt_anchor.id_column(role2 or anchor2)} %}
    {% set meta = {
        'table_type': 'tie', 'name': anchor1 ~ '_' ~ anchor2 ~ ('_' ~ role2 if role2 else ''),
        'anchor': anchor1, 'anchor2': anchor2, 'role': role2 or anchor2, 'cardinality': cardinality} %}
    {% if cardinality != 'many-to-many' %}
        {% set column = dbt_anchor.tie_column(anchor1, role2 or anchor2) %}
        {% set value = dict(second, type='uuid', column=column, ids=[column]) %}
        {{ return(dbt_anchor.timeline_model(journal, historized, [first], value, anchors, meta)) }}
    {% endif %}
    {% if execute %}
        {% set width = dbt_anchor.key_types(anchor1) | length %}
        {% set columns = dbt_anchor.key_columns(width + dbt_anchor.key_types(anchor2) | length) %}
        {% do first.update({'ids': columns[:width]}) %}
        {% do second.update({'ids': columns[width:]}) %}
    {% endif %}
    {{ return(dbt_anchor.timeline_model(journal, historized, [first, second], none, anchors, meta)) }}
{% endmacro %}


{# Each is a timeline of a `value` for its `owners`. A many-to-many tie has two owners and no value. #}
{% macro timeline_model(journal, historized, owners, value, anchors, meta) %}
    {% set ends = (owners + [value]) | select | selectattr('anchor') | list %}
    {% set tables = [] %}
    {% for end in ends %}
        {% set table = anchors[loop.index0] if anchors else ref(dbt_anchor.anchor_table_name(end.anchor)) %}
        {% do tables.append(dict(end, relation=dbt_anchor.unsampled(table), id=dbt_anchor.id_column(end.anchor))) %}
    {% endfor %}
    {% set id_column, value_column = (owners | first).name, (value or owners | last).name %}
    {% do meta.update({'id_column': id_column, 'value_column': value_column, 'historized': historized}) %}
    {% if not execute %}
        {{ return(dbt_anchor.core_model({}, meta)) }}
    {% endif %}

    {% set layout = dbt_anchor.timeline_layout(owners, value, historized, tables) %}
    {% set is_attribute = meta.table_type == 'attr' %}
    {% set input = {
        'ids': (owners | first).ids, 'aspect': value.column if value else '_keys', 'anchors': tables,
        'types': {value.column: value.type} if is_attribute else {}} %}
    {{ return(dbt_anchor.core_model({
        'steps': 'timeline_steps', 'definition': layout.columns | list, 'inputs': dbt_anchor.own_inputs(journal, input),
        'layout': dict(layout, indexes=[] if is_attribute else [[value_column]]),
        'owners': owners, 'value': value, 'historized': historized, 'holds_values_of': [id_column] if is_attribute,
        'materialized': dbt_anchor.anchor_table(meta.anchor).get('materialized'),
        'linked': dbt_anchor.linked_among(ends | map(attribute='anchor')),
    }, meta)) }}
{% endmacro %}


{% macro timeline_layout(owners, value, historized, anchors) %}
    {% set keys = owners | map(attribute='name') | list %}
    {% set columns = dict.fromkeys(keys, 'uuid') %}
    {% if value %}
        {% do columns.update({value.name: value.type}) %}
    {% endif %}
    {% do columns.update(
        dict.fromkeys(['insert_ts'] + (['valid_from', 'valid_to'] if historized else []), 'timestamptz')) %}
    {{ return({
        'columns': columns, 'key': keys + (['valid_from'] if historized else []),
        'required': columns | reject('eq', 'valid_to') | list,
        'parents': dict(zip(anchors | map(attribute='name'), anchors)),
        'is_signed': true, 'stamp': 'insert_ts', 'restamped_by': [value.name] if value else []}) }}
{% endmacro %}
