{# What the project's models say about themselves, from dbt's graph, and which of them exist. #}

{% macro models_by_alias() %}
    {% set memory = dbt_anchor.run_memory() %}
    {% if 'models' not in memory %}
        {% set models = {} %}
        {% for node in graph.nodes.values() if node['config']['materialized'] in ('anchor_table', 'anchor_view') %}
            {% if node['name'] == node['alias'] or node['alias'] not in models %}
                {% do models.update({node['alias']: node}) %}
            {% endif %}
        {% endfor %}
        {% do memory.update({'models': models}) %}
    {% endif %}
    {{ return(memory.models) }}
{% endmacro %}


{# Every source and node that has a table or a view, by the name that a state would have. #}
{% macro nodes_by_table() %}
    {% set nodes = {} %}
    {% for node in graph.sources.values() | list + graph.nodes.values() | list if node.relation_name %}
        {% set database = node.database ~ '.' if node.database != target.database else '' %}
        {% do nodes.update({database ~ node.schema ~ '.' ~ (node.alias or node.identifier): node}) %}
    {% endfor %}
    {{ return(nodes) }}
{% endmacro %}


{# 'table', 'view' or none: what the relation is in the database, as of this run's first look and its own models
   since. dbt's `load_cached_relation` searches the whole schema at each call. #}
{% macro existing(relation) %}
    {{ return(dbt_anchor.relations_in_schema(relation).get(relation.identifier)) }}
{% endmacro %}


{% macro note_existing(relation) %}
    {% do dbt_anchor.relations_in_schema(relation).update({relation.identifier: relation.type | string}) %}
{% endmacro %}


{% macro relations_in_schema(relation) %}
    {% set schemas = dbt_anchor.run_memory().schemas %}
    {% set place = (relation.database, relation.schema) %}
    {% if place not in schemas %}
        {% do schemas.setdefault(place, dbt_anchor.dispatch('relation_types')(relation.without_identifier())) %}
    {% endif %}
    {{ return(schemas[place]) }}
{% endmacro %}


{# Where this target keeps a model. #}
{% macro own_relation_of(node) %}
    {% set type = 'view' if node.config.materialized == 'anchor_view' else 'table' %}
    {{ return(api.Relation.create(node.database, node.schema, node.alias, type=type)) }}
{% endmacro %}


{# Where to read a model. Under --defer that is production, by the rule that dbt has for `ref`. #}
{% macro relation_of(node) %}
    {% set own = dbt_anchor.own_relation_of(node) %}
    {% if not node.defer_relation or node.unique_id in selected_resources %}
        {{ return(own) }}
    {% elif dbt_anchor.existing(own) and not invocation_args_dict.get('favor_state') %}
        {{ return(own) }}
    {% endif %}
    {% set deferred = node.defer_relation %}
    {{ return(api.Relation.create(deferred.database, deferred.schema, deferred.alias, type=own.type)) }}
{% endmacro %}


{# A core table's `meta`, with its `relation`. Its `id_column` is its anchor's id, and its `value_column` what it
   says of that id: a business key, an attribute or a tie's other end. #}
{% macro core_table(name) %}
    {% set tables = dbt_anchor.run_memory().tables %}
    {% if name not in tables %}
        {% set node = dbt_anchor.models_by_alias().get(name) %}
        {% if not node or not node.config.meta.id_column %}
            {% do dbt_anchor.refuse(name ~ ' is not an anchor, attribute or tie of this project.') %}
        {% endif %}
        {% do tables.setdefault(name, dict(node.config.meta, relation=dbt_anchor.relation_of(node))) %}
    {% endif %}
    {{ return(tables[name]) }}
{% endmacro %}


{% macro anchor_table(anchor) %}
    {{ return(dbt_anchor.core_table(dbt_anchor.anchor_table_name(anchor))) }}
{% endmacro %}


{# An anchor with a feed of only restricted attributes has a life table without it, and each model names the one that
   it follows. Any other model follows that of the open views. #}
{% macro life_table(anchor) %}
    {% set open_view = dbt_anchor.models_by_alias().get(dbt_anchor.perspective_name(anchor, 'now')) %}
    {% set lives = open_view and open_view.config.meta.lives %}
    {% if lives %}
        {{ return(dbt_anchor.core_table(model.config.meta.get('lives', {}).get(anchor, lives[anchor]))) }}
    {% endif %}
    {{ return(dbt_anchor.core_table(dbt_anchor.life_table_name(anchor))) }}
{% endmacro %}


{% macro key_types(anchor) %}
    {{ return(dbt_anchor.anchor_table(anchor).key_type) }}
{% endmacro %}


{# The core tables that a node refs, in the order that it does. #}
{% macro core_parents(node) %}
    {% set tables = [] %}
    {% for id in node.depends_on.nodes if id in graph.nodes and graph.nodes[id].config.meta.id_column %}
        {% do tables.append(dbt_anchor.core_table(graph.nodes[id].alias)) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{% macro is_generated(node) %}
    {{ return(node.config.materialized in ('anchor_view', 'anchor_table')) }}
{% endmacro %}


{% macro table_columns(relation) %}
    {{ return(dbt_anchor.dispatch('columns_of')('select * from ' ~ relation)) }}
{% endmacro %}


{% macro has_just_columns(relation, names) %}
    {{ return(dbt_anchor.table_columns(relation) | sort == names | sort) }}
{% endmacro %}
