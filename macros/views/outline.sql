{# An outline is an anchor as plain data: all that its wide table, views and functions are rendered from.

   `life` has the inputs that say which keys live, and each of the `members`, an attribute or a many-to-one tie, its
   own in order of priority. They are those that the core tables last read. `journals` has each one's address. #}
{% macro outline_of(anchor, table_names) %}
    {% set keys, life = dbt_anchor.anchor_table(anchor), dbt_anchor.life_table(anchor) %}
    {% set outline = {
        'id': keys.id_column, 'bk': keys.value_column, 'key_type': keys.key_type, 'has_own_feed': life.has_own_feed,
        'members': [], 'journals': {}, 'waits_for': none} %}
    {% do outline.update({'life': dbt_anchor.outlined_inputs(life, outline)}) %}
    {% if keys.has_links %}
        {% do dbt_anchor.outline_links(outline, outline, life, anchor) %}
    {% endif %}
    {% for name in table_names %}
        {% set table = dbt_anchor.core_table(name) %}
        {% set member = {
            'name': table.value_column, 'historized': table.historized,
            'inputs': dbt_anchor.outlined_inputs(table, outline)} %}
        {% if table.table_type == 'tie' %}
            {% set target = dbt_anchor.key_types(table.anchor2) %}
            {% do member.update(column=dbt_anchor.tie_column(anchor, table.role), target=target,
                type=dbt_anchor.business_key_type(target)) %}
            {% do dbt_anchor.outline_links(outline, member, table, table.anchor2) %}
        {% else %}
            {% do member.update(column=dbt_anchor.attribute_column(anchor, table.name), type=table.data_type) %}
        {% endif %}
        {% do outline.members.append(member) %}
    {% endfor %}
    {{ return(outline) }}
{% endmacro %}


{# An input's `age` is how many feeds have taken over since it. #}
{% macro outlined_inputs(table, outline) %}
    {% set state, inputs = dbt_anchor.state_of(table.relation), [] %}
    {% if not state.definition %}
        {% do outline.update({'waits_for': table.relation.identifier}) %}
        {{ return([]) }}
    {% endif %}
    {% set has_takeovers = state.inputs | selectattr('takeover_at') | list %}
    {% set ages = dbt_anchor.takeovers_since(state.inputs) if has_takeovers else [0] * state.inputs | length %}
    {% for input, age in zip(state.inputs, ages) %}
        {% do outline.journals.update({input.journal.identifier: input.journal}) %}
        {% do inputs.append({
            'journal': input.journal.identifier, 'ids': input.ids, 'is_own': input.is_own,
            'takeover_at': input.takeover_at, 'age': age}) %}
    {% endfor %}
    {{ return(inputs) }}
{% endmacro %}


{# The columns of `_now`, or `with_interval` those of `_history`. #}
{% macro outline_columns(outline, with_interval=false) %}
    {% set columns = {outline.id: 'uuid', outline.bk: dbt_anchor.business_key_type(outline.key_type)} %}
    {% for member in outline.members %}
        {% do columns.update({member.name: 'uuid' if member.target else member.type}) %}
    {% endfor %}
    {% if with_interval %}
        {% do columns.update({'valid_from': 'timestamptz', 'valid_to': 'timestamptz'}) %}
    {% endif %}
    {{ return(columns) }}
{% endmacro %}


{% macro outlined_journal(outline, name) %}
    {{ return(dbt_anchor.relation_at(outline.journals[name])) }}
{% endmacro %}


{% macro outlined_states(outline) %}
    {% set states = {} %}
    {% for name in outline.journals %}
        {% do states.update({name: dbt_anchor.state_of(dbt_anchor.outlined_journal(outline, name))}) %}
    {% endfor %}
    {{ return(states) }}
{% endmacro %}


{# Only a feed that is timed by the source has statements that stop by themselves, or that are still to come. #}
{% macro is_timed(journal_states) %}
    {{ return(journal_states.values() | selectattr('is_timed_by_source') | list | length > 0) }}
{% endmacro %}


{# What a table now calls a column, which may have been renamed. None if it lacks it. #}
{% macro stored_column(state, name) %}
    {% if name in state.types %}
        {{ return(name) }}
    {% endif %}
    {% for later, earlier in (state.former_names or {}).items() if name in earlier and later in state.types %}
        {{ return(later) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{# SQL for a member's value in a view: a tie's business key becomes an id. #}
{% macro shown_value(member, value) %}
    {{ return(dbt_anchor.id_of([value], member.target) if member.target else value) }}
{% endmacro %}


{# The outline with the types that its journals now have. #}
{% macro retyped_outline(outline, journal_states) %}
    {% set retyped = dict(outline, members=[]) %}
    {% for input in (outline.life | selectattr('ids', 'eq', ['_id']) | list)[:1] %}
        {% set types = journal_states[input.journal].types %}
        {% set key = dbt_anchor.subset(types, dbt_anchor.key_columns(32) | select('in', types)) %}
        {% do retyped.update({'key_type': key.values() | list}) %}
    {% endfor %}
    {% for member in outline.members %}
        {% set state = journal_states[(member.inputs | first).journal] %}
        {% set type = state.types.get(dbt_anchor.stored_column(state, member.column), member.type) %}
        {% do retyped.members.append(dict(member, type=type, target=[type] if member.target else none)) %}
    {% endfor %}
    {{ return(retyped) }}
{% endmacro %}


{# A view's stored outline may name a journal that has since been pruned, or reset without a tie. #}
{% macro has_lost_input(outline, journal_states) %}
    {% for input in outline.life %}
        {% set types = journal_states[input.journal].types %}
        {% if not types or input.ids | reject('in', ['_id'] + types | list) | list %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(journal_states.values() | rejectattr('types') | list | length > 0) }}
{% endmacro %}
