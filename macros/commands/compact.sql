{# For the command `compact`. An engine's files keep a row's old versions until its table is written anew. #}

{# How that is done here: by a statement for each table, by copying the warehouse's one `file`, or not at all. #}
{% macro compaction() %}
    {{ return({'by_table': dbt_anchor.engine().compaction, 'file': dbt_anchor.dispatch('warehouse_file')()}) }}
{% endmacro %}


{% macro compact(is_confirmed=false) %}
    {% do dbt_anchor.open_built_warehouse() %}
    {% set compaction, names = dbt_anchor.compaction(), [] %}
    {% set relations = dbt_anchor.own_tables() if compaction.by_table else [] %}
    {% do dbt_anchor.dispatch('commit_session')() %}
    {% for relation in relations %}
        {% do names.append(dbt_anchor.state_name(relation)) %}
        {% if is_confirmed %}
            {% do dbt_anchor.dispatch('compact_table')(relation) %}
        {% endif %}
    {% endfor %}
    {% if is_confirmed and compaction.by_table == 'with erasure' %}
        {% do dbt_anchor.dispatch('forget_values')([]) %}
    {% endif %}
    {% do dbt_anchor.give_answer(dict(compaction, tables=names)) %}
{% endmacro %}


{# All beside the log, every model's, the copies of other databases' tables, and those left behind. #}
{% macro own_tables() %}
    {% set relations = dbt_anchor.tables_beside_log() %}
    {% for node in graph.nodes.values() if node.resource_type in ('model', 'snapshot') and node.relation_name %}
        {% do relations.append(dbt_anchor.own_relation_of(node)) %}
    {% endfor %}
    {% for name in dbt_anchor.relations_in_schema(dbt_anchor.landing_relation('any')) %}
        {% do relations.append(dbt_anchor.landing_relation(name)) %}
    {% endfor %}
    {% for item in dbt_anchor.left_behind() %}
        {% do relations.append(dbt_anchor.relation_named(item.table)) %}
    {% endfor %}
    {% set tables = {} %}
    {% for relation in relations if dbt_anchor.existing(relation) == 'table' %}
        {% do tables.update({dbt_anchor.state_name(relation): relation}) %}
    {% endfor %}
    {{ return(tables.values() | list) }}
{% endmacro %}
