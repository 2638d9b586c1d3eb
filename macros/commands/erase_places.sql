{# Where the values of a removal are, for each kind that names an `erasure` in spec/kinds.sql.

   A removal is of the attributes of an `anchor`, but for those that are `kept`, from the `ids` of a query. An erasure's
   has its `scope`. An expiry's is of `only` one attribute, under each of its names, and has its journals, the
   `holders`.

   A place is a `relation` with the `statements` that take the values away, a model to be `rebuilt`, or a table that is
   `out_of_reach`. Tables are told by their columns, as the state of one may be lost. #}
{% macro places_of(removal) %}
    {% set places = [] %}
    {% for finder in dbt_anchor.kinds().values() | map(attribute='erasure') | select | list + ['hand_written_places'] %}
        {% do places.extend(dbt_anchor[finder](removal)) %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{% macro is_removed(removal, name) %}
    {{ return(name in removal.only if removal.only else name not in removal.kept) }}
{% endmacro %}


{# Those set aside too. They load no more, so they need none of their ranks. #}
{% macro journal_erasures(removal) %}
    {% set memory, places = dbt_anchor.run_memory(), [] %}
    {% for holder in removal.holders or [] %}
        {% if holder.has_marks %}
            {% do places.append({
                'relation': holder.relation, 'column': holder.column, 'type': holder.state.types[holder.column],
                'ranks': dbt_anchor.text_columns(dbt_anchor.rank_columns_among(holder.state.types))}) %}
        {% else %}
            {% do places.append({'out_of_reach': dbt_anchor.state_name(holder.relation) ~ ', which `prune` drops'}) %}
        {% endif %}
    {% endfor %}
    {% set attributes = memory.journals.values() | map(attribute='attributes') | select | sum(start=[]) %}
    {% for relation in dbt_anchor.tables_beside_log() if removal.scope %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% if relation.identifier.startswith(('jrn_', 'reset_')) or state.kind == 'journal' %}
            {% set types = dbt_anchor.table_columns(relation) %}
            {% set columns = dbt_anchor.erasable_columns(dbt_anchor.scope_of(removal.anchor, removal.kept), {
                'types': types, 'attributes': attributes, 'rank_columns': dbt_anchor.rank_columns_among(types),
                'personal_ranks': state.get('personal_ranks')}) %}
            {% if columns and '_batch' in types %}
                {% set statement = dbt_anchor.blanking_statement(relation, columns, removal.scope) %}
                {% do places.append({'relation': relation, 'statements': [statement], 'scope': removal.scope}) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{% macro tables_beside_log(types=['table']) %}
    {% set relations = [] %}
    {% for name, type in dbt_anchor.relations_in_schema(dbt_anchor.log_relation()) | dictsort if type in types %}
        {% do relations.append(dbt_anchor.beside_log(name)) %}
    {% endfor %}
    {{ return(relations) }}
{% endmacro %}


{# An erasure takes its keys' values at once, and a wide table's slices are joined when it is built again. What has
   expired is only some of a key's past, so those tables are computed again from the journals. #}
{% macro core_erasures(removal) %}
    {% set places, models = [], dbt_anchor.models_by_alias() %}
    {% for relation in dbt_anchor.attribute_tables(removal) %}
        {% if removal.only and relation.identifier in models %}
            {% do places.append({'rebuilt': models[relation.identifier].name}) %}
        {% elif dbt_anchor.existing(relation) == 'view' %}
            {# It holds nothing, but its next generation tells its marts. #}
            {% do places.append({'relation': relation, 'statements': []}) %}
        {% else %}
            {% do places.append(dbt_anchor.deletion_of_keys(relation, removal)) %}
        {% endif %}
    {% endfor %}
    {% set id, prefix = dbt_anchor.id_column(removal.anchor), '_wide_' ~ removal.anchor[:40] %}
    {% for relation in dbt_anchor.tables_beside_log() if relation.identifier.startswith(prefix) %}
        {% set columns, node = dbt_anchor.column_names_of(relation), models.get(relation.identifier) %}
        {% if columns[0] == id %}
            {% do places.extend(dbt_anchor.wide_erasures(relation, columns, node, removal)) %}
        {% endif %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{% macro wide_erasures(relation, columns, node, removal) %}
    {% set keys, removed = columns[:2] + ['valid_from', 'valid_to'], [] %}
    {% if node %}
        {% set ties = dbt_anchor.core_parents(node) | selectattr('table_type', 'eq', 'tie') %}
        {% do keys.extend(ties | map(attribute='value_column')) %}
    {% endif %}
    {% for name in columns if name not in keys and dbt_anchor.is_removed(removal, name) %}
        {% do removed.append(name) %}
    {% endfor %}
    {% if not removed %}
        {{ return([]) }}
    {% elif not node %}
        {{ return([dbt_anchor.deletion_of_keys(relation, removal)]) }}
    {% elif removal.only %}
        {{ return([{'rebuilt': node.name}]) }}
    {% endif %}
    {% set statement = dbt_anchor.blanking_statement(relation, removed, removal.scope, dbt_anchor.quoted(columns[0])) %}
    {{ return([{'relation': relation, 'statements': [statement]}, {'rebuilt': node.name}]) }}
{% endmacro %}


{# Those left behind too. #}
{% macro attribute_tables(removal) %}
    {% set id, tables = dbt_anchor.id_column(removal.anchor), [] %}
    {% for relation in dbt_anchor.tables_beside_log(['table', 'view']) %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% if id in (state.holds_values_of or [])
            or (not (state.signature or state.view) and dbt_anchor.looks_like_attribute(relation, removal.anchor)) %}
            {% set columns = state.types or dbt_anchor.column_names_of(relation) %}
            {% if dbt_anchor.is_removed(removal, columns | reject('in', dbt_anchor.columns_beside_value(id)) | first) %}
                {% do tables.append(relation) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{% macro columns_beside_value(id) %}
    {{ return([id, 'insert_ts', 'valid_from', 'valid_to']) }}
{% endmacro %}


{% macro looks_like_attribute(relation, anchor) %}
    {% if not modules.re.match(anchor[:2] ~ '_[a-z0-9]{1,3}_' ~ anchor[:40], relation.identifier) %}
        {{ return(false) }}
    {% endif %}
    {% set types, id = dbt_anchor.table_columns(relation), dbt_anchor.id_column(anchor) %}
    {% set others = types | reject('in', dbt_anchor.columns_beside_value(id)) | list %}
    {% set letters = (others | join).replace('_', '')[:3] %}
    {{ return(id in types and 'insert_ts' in types and others | length == 1
        and relation.identifier.split('_')[1] == letters) }}
{% endmacro %}


{% macro deletion_of_keys(relation, removal) %}
    {% set statement = 'delete from {} where {} in ({})'.format(dbt_anchor.written_table(relation).target,
        dbt_anchor.quoted(dbt_anchor.id_column(removal.anchor)), removal.ids) %}
    {{ return({'relation': relation, 'statements': [statement]}) }}
{% endmacro %}


{# One that is left behind can't be computed again. Where its rows don't tell whose values they have, it loses all. #}
{% macro mart_erasures(removal) %}
    {% set places, tables = [], dbt_anchor.attribute_tables(removal) | map(attribute='identifier') | list %}
    {% for node in dbt_anchor.readers_of(tables) if node.config.meta.is_mapped %}
        {% if dbt_anchor.existing(dbt_anchor.own_relation_of(node)) %}
            {% do places.append({'rebuilt': node.name}) %}
        {% endif %}
    {% endfor %}
    {% for item in dbt_anchor.left_behind() if item.kind == 'mart' %}
        {% set relation = dbt_anchor.relation_named(item.table) %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% set has_values = tables | select('in', ((state.batches_read or {}) | join(' ')).split()) | list %}
        {% if has_values and dbt_anchor.id_column(removal.anchor) in state.types %}
            {% do places.append(dbt_anchor.deletion_of_keys(relation, removal)) %}
        {% elif has_values %}
            {% do places.append({'relation': relation, 'statements': ['delete from ' ~ relation ~ ' where true']}) %}
        {% endif %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{# A cached mart of a view that is no ref may read anything. #}
{% macro cached_erasures(removal) %}
    {% set places, tables = [], dbt_anchor.attribute_tables(removal) | map(attribute='identifier') | list %}
    {% set readers = dbt_anchor.readers_of(tables) | map(attribute='unique_id') | list %}
    {% for node in dbt_anchor.models_by_alias().values() if node.config.meta.is_cached %}
        {% set may_have_values = node.unique_id in readers or 'ref(' not in node.raw_code %}
        {% if may_have_values and dbt_anchor.existing(dbt_anchor.own_relation_of(node)) %}
            {% do places.append({'rebuilt': node.name}) %}
        {% endif %}
    {% endfor %}
    {% for item in dbt_anchor.left_behind() if item.kind == 'cached' %}
        {% set relation = dbt_anchor.relation_named(item.table) %}
        {% if dbt_anchor.id_column(removal.anchor) in dbt_anchor.state_of(relation).types %}
            {% do places.append(dbt_anchor.deletion_of_keys(relation, removal)) %}
        {% else %}
            {% do places.append({'out_of_reach': item.table ~ ', which `prune` drops'}) %}
        {% endif %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{# The user's own tables that read the anchor's attributes. #}
{% macro hand_written_places(removal) %}
    {% set places, tables = [], dbt_anchor.attribute_tables(removal) | map(attribute='identifier') | list %}
    {% for node in dbt_anchor.readers_of(tables) if node.resource_type in ('model', 'snapshot') %}
        {% if node.config.materialized not in ('view', 'ephemeral', 'anchor_view', 'anchor_table') %}
            {% do places.append({'out_of_reach': dbt_anchor.state_name(dbt_anchor.own_relation_of(node))}) %}
        {% endif %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{# Every node that reads these tables, or reads one that does. #}
{% macro readers_of(table_names) %}
    {% set children, found = {}, {} %}
    {% for id, node in graph.nodes.items() if not node.name.startswith('_after_') %}
        {% for parent in node.depends_on.nodes or [] %}
            {% do children.setdefault(parent, []).append(id) %}
        {% endfor %}
    {% endfor %}
    {% set queue = graph.nodes.values() | selectattr('alias', 'in', table_names) | map(attribute='unique_id') | list %}
    {% for step in range(graph.nodes | length) if step < queue | length %}
        {% for child in children.get(queue[step], []) if child not in found %}
            {% do found.update({child: graph.nodes[child]}) %}
            {% do queue.append(child) %}
        {% endfor %}
    {% endfor %}
    {{ return(found.values() | list) }}
{% endmacro %}
