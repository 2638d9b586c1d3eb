{# How a staging view reads a copy from which keys have been erased, and what it tells commands/erase_landing.sql.

   A `filter`, `deleted` or `choose` may read such a value. The copy then has the column `_erased_as`, in which an
   erasure first notes what became of the row: it is 'read', 'deleted' or 'skipped'. The staging view goes by that. #}

{# The query that a staging view reads its table by, given that table's `columns`. #}
{% macro query_after_erasure(spec, columns) %}
    {% if '_erased_as' not in columns %}
        {{ return(spec.source_query) }}
    {% endif %}
    {% set outputs = dict(spec.outputs) %}
    {% set deleted = dbt_anchor.deleted_test(spec, dbt_anchor.dispatch('columns_of')(spec.source_query)) %}
    {% if deleted %}
        {% set sql = "case when _erased_as is null then (" ~ deleted ~ ") else _erased_as = 'deleted' end" %}
        {% do outputs.update({'_is_end': dict(outputs._is_end, parts=[dict(outputs._is_end.parts[0], sql=sql)])}) %}
    {% endif %}
    {{ return(dbt_anchor.source_query(spec.table, outputs, dbt_anchor.is_row_read(spec.filter))) }}
{% endmacro %}


{% macro is_row_read(filter) %}
    {{ return('case when _erased_as is null then (' ~ (filter or 'true') ~ ") else _erased_as <> 'skipped' end") }}
{% endmacro %}


{% macro deleted_test(spec, given) %}
    {% if '_is_end' in spec.outputs and dbt_anchor.type_family(given._is_end) == 'boolean' %}
        {{ return(spec.outputs._is_end.parts[0].sql) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{# For a staging view's state, all as SQL over the landing table: the parts of its `slot`, each anchor's `values`,
   each of its `attributes`, what a load still `needs` of an erased key, and what it `decides` by, for which
   `_erased_as` can stand in. #}
{% macro landing_key(spec, given, columns=[]) %}
    {% if not spec.feed.landing and '_erased_as' not in columns %}
        {{ return(none) }}
    {% endif %}
    {% set needs, values, attributes = [], {}, {} %}
    {% for name in spec.feed.attributes %}
        {% set anchor, sql = name.partition('__')[0], spec.outputs[name].parts[0].sql %}
        {% do values.update({anchor: values.get(anchor, '') ~ '\n' ~ sql}) %}
        {% do attributes.update({name: sql}) %}
    {% endfor %}
    {% set slot = dbt_anchor.slot_columns(spec.feed) if spec.outputs else [] %}
    {% set decides = {'filter': spec.filter, 'deleted': dbt_anchor.deleted_test(spec, given), 'choose': []} %}
    {% for name, output in spec.outputs.items() if name not in spec.feed.attributes %}
        {% set sql = output.parts | map(attribute='sql') | join('\n') %}
        {% if name.startswith('_choose_') %}
            {% do decides.choose.append([sql, spec.feed.choose[decides.choose | length]]) %}
            {# The rows of a `changes` feed compete with earlier loads too, by what their journal keeps. #}
            {% set is_forgotten = dbt_anchor.personal_ranks(spec, dbt_anchor.text_columns({name: given[name]})) %}
            {% if spec.feed.identity.kind == 'changes' and not is_forgotten %}
                {% do needs.append(sql) %}
            {% endif %}
        {% elif name != '_is_end' or not decides.deleted %}
            {% do needs.append(sql) %}
        {% endif %}
    {% endfor %}
    {{ return({
        'table': dbt_anchor.address_of(spec.table), 'slot': dbt_anchor.parts_of(dbt_anchor.subset(spec.outputs, slot)),
        'values': values, 'attributes': attributes, 'needs': needs | join('\n'), 'decides': decides,
        'heeds_erasure': '_erased_as' in columns}) }}
{% endmacro %}
