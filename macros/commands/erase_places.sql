{# Where the values of an anchor's attributes are, and the statements that take those of erased keys away. Tables are
   told by their columns, as the state of one may be lost. #}

{% macro journals_with_values(anchor) %}
    {% set memory, amendments = dbt_anchor.run_memory(), [] %}
    {% set attributes = memory.journals.values() | map(attribute='attributes') | select | sum(start=[]) %}
    {% for name, type in dbt_anchor.relations_in_schema(memory.log_relation) | dictsort if type == 'table' %}
        {% set relation = dbt_anchor.beside_log(name) %}
        {% set is_journal = name.startswith(('jrn_', 'reset_')) or dbt_anchor.state_of(relation).kind == 'journal' %}
        {% set types = dbt_anchor.dispatch('columns_of')('select * from ' ~ relation) if is_journal else {} %}
        {% set ranks = dbt_anchor.subset(types,
            modules.re.findall('(?m)^_choose_\\d+$|^_increment$', types | join('\n'))) %}
        {% set columns = dbt_anchor.erasable_columns(anchor,
            {'types': types, 'attributes': attributes, 'rank_columns': ranks}) %}
        {% if columns and '_batch' in types %}
            {% do amendments.append({'relation': relation,
                'statements': [dbt_anchor.blanking_statement(relation, columns, anchor)]}) %}
        {% endif %}
    {% endfor %}
    {{ return(amendments) }}
{% endmacro %}


{# Those left behind too. #}
{% macro attribute_tables(anchor) %}
    {% set id, amendments = dbt_anchor.id_column(anchor), [] %}
    {% for name, type in dbt_anchor.relations_in_schema(dbt_anchor.log_relation()) | dictsort if type == 'table' %}
        {% set relation = dbt_anchor.beside_log(name) %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% if id in (state.holds_values_of or [])
            or (not state.signature and dbt_anchor.looks_like_attribute(relation, anchor)) %}
            {% do amendments.append(dbt_anchor.deletion_of_erased(relation, anchor)) %}
        {% endif %}
    {% endfor %}
    {{ return(amendments) }}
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


{# The generated marts to be `rebuilt`, the amendments for those `left_behind`, and the models `out_of_reach`. #}
{% macro marts_with_values(anchor, tables) %}
    {% set names = tables | map(attribute='relation.identifier') | list %}
    {% set found = {'rebuilt': [], 'left_behind': [], 'out_of_reach': []} %}
    {% set readers = dbt_anchor.readers_of(names) %}
    {% for id, node in graph.nodes.items() if node.resource_type in ('model', 'snapshot') %}
        {% set relation = dbt_anchor.own_relation_of(node) %}
        {% set is_ours = node.config.materialized == 'anchor_table' %}
        {# A cached mart of a view that is no ref may read anything. #}
        {% if is_ours and (node.config.meta.is_cached or (id in readers and node.config.meta.is_mapped)) %}
            {% set reads_ref = node.config.meta.is_cached and 'ref(' in node.raw_code %}
            {% do found.rebuilt.extend([node.name]
                if dbt_anchor.existing(relation) and (id in readers or not reads_ref) else []) %}
        {% elif id in readers and not is_ours
            and node.config.materialized not in ('view', 'ephemeral', 'anchor_view') %}
            {% do found.out_of_reach.append(dbt_anchor.state_name(relation)) %}
        {% endif %}
    {% endfor %}
    {% for item in dbt_anchor.left_behind() if item.kind in ('mart', 'cached') %}
        {% set relation = dbt_anchor.relation_named(item.table) %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% set read = (state.batches_read or {}) | join(' ') %}
        {% if names | select('in', read.split()) | list or item.kind == 'cached' %}
            {% do dbt_anchor.erase_left_behind_mart(found, relation, state, anchor) %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# It can't be computed again. Where its rows don't tell whose values they have, a mapped mart loses them all. #}
{% macro erase_left_behind_mart(found, relation, state, anchor) %}
    {% if dbt_anchor.id_column(anchor) in state.types %}
        {% do found.left_behind.append(dbt_anchor.deletion_of_erased(relation, anchor)) %}
    {% elif state.kind == 'mart' %}
        {% do found.left_behind.append({'relation': relation,
            'statements': ['delete from ' ~ relation ~ ' where true']}) %}
    {% else %}
        {% do found.out_of_reach.append(dbt_anchor.state_name(relation) ~ ', which `prune` drops') %}
    {% endif %}
{% endmacro %}


{# The ids of every node that reads these tables, or reads one that does. #}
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
            {% do found.update({child: true}) %}
            {% do queue.append(child) %}
        {% endfor %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}
