{# Where the values of an anchor's attributes are, for each kind that names an `erasure` in spec/kinds.sql. A place is
   a `relation` with the `statements` that take the values of erased keys away, a model to be `rebuilt`, or a table that
   is `out_of_reach`. Tables are told by their columns, as the state of one may be lost. #}

{# Those set aside too. They load no more, so they need none of their ranks. #}
{% macro journal_erasures(anchor) %}
    {% set memory, places = dbt_anchor.run_memory(), [] %}
    {% set attributes = memory.journals.values() | map(attribute='attributes') | select | sum(start=[]) %}
    {% for relation in dbt_anchor.tables_beside_log() %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% if relation.identifier.startswith(('jrn_', 'reset_')) or state.kind == 'journal' %}
            {% set types = dbt_anchor.dispatch('columns_of')('select * from ' ~ relation) %}
            {% set columns = dbt_anchor.erasable_columns(anchor, {
                'types': types, 'attributes': attributes, 'rank_columns': dbt_anchor.rank_columns_among(types),
                'personal_ranks': state.get('personal_ranks')}) %}
            {% if columns and '_batch' in types %}
                {% set statement = dbt_anchor.blanking_statement(relation, columns, anchor) %}
                {% do places.append({'relation': relation, 'statements': [statement]}) %}
            {% endif %}
        {% endif %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{% macro tables_beside_log() %}
    {% set relations = [] %}
    {% for name, type in dbt_anchor.relations_in_schema(dbt_anchor.log_relation()) | dictsort if type == 'table' %}
        {% do relations.append(dbt_anchor.beside_log(name)) %}
    {% endfor %}
    {{ return(relations) }}
{% endmacro %}


{# The wide table is blanked at once, and its slices are joined when it is built again. #}
{% macro core_erasures(anchor) %}
    {% set places = [] %}
    {% for relation in dbt_anchor.attribute_tables(anchor) %}
        {% do places.append(dbt_anchor.deletion_of_erased(relation, anchor)) %}
    {% endfor %}
    {% set wide = dbt_anchor.beside_log(dbt_anchor.wide_table_name(anchor)) %}
    {% set node = dbt_anchor.models_by_alias().get(wide.identifier) %}
    {% if dbt_anchor.existing(wide) != 'table' %}
        {{ return(places) }}
    {% elif not node %}
        {{ return(places + [dbt_anchor.deletion_of_erased(wide, anchor)]) }}
    {% endif %}
    {% set keys = dbt_anchor.core_parents(node) | selectattr('table_type', 'in', ['anchor', 'tie']) %}
    {% set kept = [dbt_anchor.id_column(anchor), 'valid_from', 'valid_to']
        + keys | map(attribute='value_column') | list %}
    {% set columns = dbt_anchor.dispatch('columns_of')('select * from ' ~ wide) | reject('in', kept) | list %}
    {% if columns %}
        {% set statement = dbt_anchor.blanking_statement(wide, columns, anchor, dbt_anchor.quoted(kept | first)) %}
        {% do places.extend([{'relation': wide, 'statements': [statement]}, {'rebuilt': node.name}]) %}
    {% endif %}
    {{ return(places) }}
{% endmacro %}


{# Those left behind too. #}
{% macro attribute_tables(anchor) %}
    {% set tables = [] %}
    {% for relation in dbt_anchor.tables_beside_log() %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% if dbt_anchor.id_column(anchor) in (state.holds_values_of or [])
            or (not state.signature and dbt_anchor.looks_like_attribute(relation, anchor)) %}
            {% do tables.append(relation) %}
        {% endif %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{% macro looks_like_attribute(relation, anchor) %}
    {% if not modules.re.match(anchor[:2] ~ '_[a-z0-9]{1,3}_' ~ anchor[:40], relation.identifier) %}
        {{ return(false) }}
    {% endif %}
    {% set types, id = dbt_anchor.dispatch('columns_of')('select * from ' ~ relation), dbt_anchor.id_column(anchor) %}
    {% set others = types | reject('in', [id, 'insert_ts', 'valid_from', 'valid_to']) | list %}
    {% set letters = (others | join).replace('_', '')[:3] %}
    {{ return(id in types and 'insert_ts' in types and others | length == 1
        and relation.identifier.split('_')[1] == letters) }}
{% endmacro %}


{% macro deletion_of_erased(relation, anchor) %}
    {% set id = '_stored.' ~ dbt_anchor.quoted(dbt_anchor.id_column(anchor)) %}
    {{ return({'relation': relation,
        'statements': ['delete from ' ~ relation ~ ' as _stored where ' ~ dbt_anchor.is_erased(id, anchor)]}) }}
{% endmacro %}


{# One that is left behind can't be computed again. Where its rows don't tell whose values they have, it loses all. #}
{% macro mart_erasures(anchor) %}
    {% set places, tables = [], dbt_anchor.attribute_tables(anchor) | map(attribute='identifier') | list %}
    {% for node in dbt_anchor.readers_of(tables) if node.config.meta.is_mapped %}
        {% if dbt_anchor.existing(dbt_anchor.own_relation_of(node)) %}
            {% do places.append({'rebuilt': node.name}) %}
        {% endif %}
    {% endfor %}
    {% for item in dbt_anchor.left_behind() if item.kind == 'mart' %}
        {% set relation = dbt_anchor.relation_named(item.table) %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% set has_values = tables | select('in', ((state.batches_read or {}) | join(' ')).split()) | list %}
        {% if has_values and dbt_anchor.id_column(anchor) in state.types %}
            {% do places.append(dbt_anchor.deletion_of_erased(relation, anchor)) %}
        {% elif has_values %}
            {% do places.append({'relation': relation, 'statements': ['delete from ' ~ relation ~ ' where true']}) %}
        {% endif %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{# A cached mart of a view that is no ref may read anything. #}
{% macro cached_erasures(anchor) %}
    {% set places, tables = [], dbt_anchor.attribute_tables(anchor) | map(attribute='identifier') | list %}
    {% set readers = dbt_anchor.readers_of(tables) | map(attribute='unique_id') | list %}
    {% for node in dbt_anchor.models_by_alias().values() if node.config.meta.is_cached %}
        {% set may_have_values = node.unique_id in readers or 'ref(' not in node.raw_code %}
        {% if may_have_values and dbt_anchor.existing(dbt_anchor.own_relation_of(node)) %}
            {% do places.append({'rebuilt': node.name}) %}
        {% endif %}
    {% endfor %}
    {% for item in dbt_anchor.left_behind() if item.kind == 'cached' %}
        {% set relation = dbt_anchor.relation_named(item.table) %}
        {% if dbt_anchor.id_column(anchor) in dbt_anchor.state_of(relation).types %}
            {% do places.append(dbt_anchor.deletion_of_erased(relation, anchor)) %}
        {% else %}
            {% do places.append({'out_of_reach': item.table ~ ', which `prune` drops'}) %}
        {% endif %}
    {% endfor %}
    {{ return(places) }}
{% endmacro %}


{# The user's own tables that read the anchor's attributes. #}
{% macro hand_written_places(anchor) %}
    {% set places, tables = [], dbt_anchor.attribute_tables(anchor) | map(attribute='identifier') | list %}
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
