{# A table or view that was built while an attribute was open still shows it, if its model has left the project, has
   failed or was not selected. So every build ends by taking such values away. #}

{% macro withdraw_restricted() %}
    {% for item in dbt_anchor.withdrawals() %}
        {% if item.is_unsure %}
            {% do exceptions.warn(item.table ~ ' has the name of a mart that held what is now restricted, and may be '
                ~ 'its old table. Drop it, or give it another name.') %}
        {% else %}
            {% do dbt_anchor.withdraw(item) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# Each `table`, with the restricted `columns` that it holds, as journals name them, and whether it `is_left_behind`. #}
{% macro withdrawals() %}
    {% set meta = dbt_anchor.models_by_alias()._log.config.meta %}
    {% if not (meta.restricted or meta.restricted_marts) %}
        {{ return([]) }}
    {% endif %}
    {% set nodes, columns, found = dbt_anchor.nodes_by_table(), dbt_anchor.restricted_columns(meta), [] %}
    {% set moved = nodes.values() | selectattr('name', 'in', meta.restricted_marts or []) | list %}
    {% for name, state in dbt_anchor.own_or_guessed_states(nodes) | dictsort %}
        {% set relation, node = dbt_anchor.relation_named(name), nodes.get(name) %}
        {% if state.kind in ('mart', 'cached', 'view') and dbt_anchor.existing(relation) %}
            {% set stale = [] %}
            {% for column in dbt_anchor.columns_held(state, columns) %}
                {% if not dbt_anchor.may_hold(relation, node, state, column, columns[column]) %}
                    {% do stale.append(column) %}
                {% endif %}
            {% endfor %}
            {% set has_moved = not node and relation.identifier in moved | map(attribute='alias') %}
            {% if stale or has_moved %}
                {% do found.append({'table': name, 'columns': stale, 'is_left_behind': not node,
                    'is_unsure': not node and dbt_anchor.has_other_columns(relation, state)}) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {{ return(found + dbt_anchor.stateless_withdrawals(moved, nodes)) }}
{% endmacro %}


{# This target's own states have a revision. A generated mart or view whose state was lost is told by its columns'
   names, as a cached mart is. #}
{% macro own_or_guessed_states(nodes) %}
    {% set memory = dbt_anchor.run_memory() %}
    {% set states = dbt_anchor.subset(memory.states, memory.states | select('in', memory.revisions)) %}
    {% for name, node in nodes.items() if not states.get(name) and dbt_anchor.is_generated(node) %}
        {% set relation = dbt_anchor.relation_named(name) %}
        {% if (node.config.schema or '').startswith(dbt_anchor.marts_schema()) and dbt_anchor.existing(relation) %}
            {% set types = dbt_anchor.table_columns(relation) %}
            {% do states.update({name: {'kind': 'cached', 'types': types}}) %}
        {% endif %}
    {% endfor %}
    {{ return(states) }}
{% endmacro %}


{% macro is_public(node) %}
    {{ return(node['config']['meta'].get('access') == 'public') }}
{% endmacro %}


{# Then someone has put a table of their own in the place of ours. #}
{% macro has_other_columns(relation, state) %}
    {{ return(state.types and dbt_anchor.existing(relation) == 'table'
        and not dbt_anchor.has_just_columns(relation, state.types)) }}
{% endmacro %}


{# The restricted attributes by their journal columns, under their former names too. #}
{% macro restricted_columns(meta) %}
    {% set columns = {} %}
    {% for attribute in meta.restricted or [] %}
        {% do columns.update(dict.fromkeys(attribute.columns, attribute)) %}
    {% endfor %}
    {% for state in dbt_anchor.run_memory().journals.values() %}
        {% for later, earlier in (state.former_names or {}).items() if later in columns %}
            {% do columns.update(dict.fromkeys(earlier | reject('in', state.mapped), columns[later])) %}
        {% endfor %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{# Those of `columns` that a mart or a view was built from. A cached mart can be told only by its columns' names. #}
{% macro columns_held(state, columns) %}
    {% set held = [] %}
    {% if state.perspective %}
        {% do held.extend(state.perspective.outline.members | map(attribute='column')) %}
        {% if state.perspective.table %}
            {# A journal's rows tell when any of its columns changed. #}
            {% do held.extend(dbt_anchor.state_of(dbt_anchor.relation_at(state.perspective.table)).mapped or []) %}
        {% endif %}
    {% elif state.kind == 'cached' %}
        {% for column, attribute in columns.items() if column.rpartition('__')[2] in state.types %}
            {% set keys = [dbt_anchor.id_column(attribute.anchor), dbt_anchor.business_key_column(attribute.anchor)] %}
            {% if keys | select('in', state.types) | list %}
                {% do held.append(column) %}
            {% endif %}
        {% endfor %}
    {% else %}
        {% for name in state.shows or state.batches_read or [] %}
            {% set table = dbt_anchor.state_of(dbt_anchor.beside_log(name.split() | first)) %}
            {% do held.extend((table.inputs or []) | map(attribute='aspect')) %}
        {% endfor %}
    {% endif %}
    {{ return(held | select('in', columns) | unique | list) }}
{% endmacro %}


{# A model that still reads the attribute is meant to: the generator has checked it, or `plan` names it. But what is
   now public may have been built from other SQL, before anyone said so. #}
{% macro may_hold(relation, node, state, column, attribute) %}
    {% if not node %}
        {{ return(state.is_public or relation.schema.endswith(dbt_anchor.marts_schema(attribute.access))) }}
    {% elif not dbt_anchor.is_generated(node) or node.config.meta.access == attribute.access %}
        {{ return(true) }}
    {% elif dbt_anchor.is_public(node) and not state.is_public %}
        {{ return(false) }}
    {% elif node.config.meta.is_cached %}
        {% set view = dbt_anchor.cached_node(node) %}
        {% set is_known = view and dbt_anchor.is_generated(view) and view.columns %}
        {{ return(not is_known or column.rpartition('__')[2] in view.columns) }}
    {% endif %}
    {% set tables = dbt_anchor.core_parents(node) | selectattr('anchor', 'eq', attribute.anchor) %}
    {{ return(attribute.name in tables | map(attribute='value_column')) }}
{% endmacro %}


{# The model that a cached mart copies, by `ref` or by its table's name. #}
{% macro cached_node(node) %}
    {% if node.config.meta.copies %}
        {% set table = dbt_anchor.relation_named(node.config.meta.copies) %}
        {{ return(dbt_anchor.nodes_by_table().get(dbt_anchor.state_name(table))) }}
    {% endif %}
    {% set parents = node.depends_on.nodes | select('in', graph.nodes) | list %}
    {{ return(graph.nodes[parents | last] if parents else none) }}
{% endmacro %}


{# What a restricted mart left in the open schema, if it is hand-written or the state was lost. It is taken for the
   mart's old table only if it has the same columns, and dbt would make it anew in any case. #}
{% macro stateless_withdrawals(moved, nodes) %}
    {% set open_view, found = dbt_anchor.models_by_alias().get('_freshness'), [] %}
    {% for node in moved if open_view %}
        {% set old = api.Relation.create(node.database, open_view.schema, node.alias) %}
        {% set name = dbt_anchor.state_name(old) %}
        {% if name not in nodes and not dbt_anchor.state_of(old) and dbt_anchor.existing(old) %}
            {% set new = adapter.get_relation(node.database, node.schema, node.alias) %}
            {% set columns = dbt_anchor.table_columns(new) if new else node.columns %}
            {% set is_ours = node.config.materialized in ('anchor_table', 'table', 'view')
                and dbt_anchor.has_just_columns(old, columns) %}
            {% do found.append({'table': name, 'columns': [], 'is_left_behind': true, 'is_unsure': not is_ours}) %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# A perspective of the project stays, and reads the journals until its model runs. Anything else is dropped: emptied,
   it would give wrong answers, and its statistics would keep the values. #}
{% macro withdraw(item) %}
    {% set named = dbt_anchor.relation_named(item.table) %}
    {% set relation = named.incorporate(type=dbt_anchor.existing(named)) %}
    {% do dbt_anchor.claim(dbt_anchor.new_load({'relation': relation})) %}
    {% set state = dbt_anchor.state_of(relation) %}
    {% if state.perspective and not item.is_left_behind %}
        {% set outline = state.perspective.outline %}
        {% set members = outline.members | rejectattr('column', 'in', item.columns) | list %}
        {% set view = dict(state.perspective, table=none, outline=dict(outline, members=members)) %}
        {% do dbt_anchor.define_view(relation, dbt_anchor.rendered_perspective(view, relation)) %}
        {% do dbt_anchor.commit_state(relation, dict(state, perspective=view, definition=none)) %}
        {% do log(item.table ~ ' no longer shows what is restricted. It is slow until it is built.', info=true) %}
    {% else %}
        {% do dbt_anchor.drop_functions(relation) %}
        {% do adapter.drop_relation(relation) %}
        {% do dbt_anchor.relations_in_schema(relation).pop(relation.identifier) %}
        {% if state %}
            {% do dbt_anchor.commit_state(relation, {}) %}
        {% endif %}
        {% do log(item.table ~ ' was dropped, as it held what is now restricted.', info=true) %}
    {% endif %}
    {% do dbt_anchor.dispatch('commit_session')() %}
{% endmacro %}
