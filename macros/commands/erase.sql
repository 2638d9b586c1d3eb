{# For the command `erase`. `keys` maps business keys, as text, to their ids. The keys are listed first, so that no
   load brings them back. Each table is then blanked in a transaction of its own, and a second run finishes a first
   that was killed. The answer names the `marts` and `views` that the command must build again. #}
{% macro erase(anchor, keys, is_confirmed=false) %}
    {% do dbt_anchor.open_built_warehouse(is_confirmed) %}
    {% set journals = dbt_anchor.journals_with_values(anchor) %}
    {% do dbt_anchor.refuse_unknown_keys(anchor, keys, journals) %}
    {% set anchors = [anchor] + dbt_anchor.former_anchors(anchor) %}
    {% set found = {'amendments': [], 'rebuilt': [], 'out_of_reach': []} %}
    {% for name in anchors %}
        {% set tables = dbt_anchor.attribute_tables(name) %}
        {% set marts = dbt_anchor.marts_with_values(name, tables) %}
        {% set own_journals = journals if loop.first else dbt_anchor.journals_with_values(name) %}
        {% for amendment in own_journals + tables + marts.left_behind + dbt_anchor.landing_amendments(name) %}
            {% do found.amendments.append(dict(amendment, anchor=name)) %}
        {% endfor %}
        {% do found.rebuilt.extend(marts.rebuilt) %}
        {% do found.out_of_reach.extend(marts.out_of_reach) %}
    {% endfor %}
    {% set amendments = found.amendments %}
    {% if is_confirmed %}
        {% for name in anchors %}
            {% do dbt_anchor.list_erased(name, keys) %}
        {% endfor %}
        {% for amendment in amendments + [dbt_anchor.log_amendment()] %}
            {% do dbt_anchor.amend(amendment, dbt_anchor.attempt_erasure) %}
        {% endfor %}
        {% do dbt_anchor.dispatch('forget_values')(amendments | map(attribute='relation') | list
            + [dbt_anchor.log_relation()]) %}
    {% endif %}
    {% set names = [] %}
    {% for amendment in amendments %}
        {% do names.append(dbt_anchor.state_name(amendment.relation)) %}
    {% endfor %}
    {% do dbt_anchor.give_answer({
        'tables': names | unique | list,
        'marts': found.rebuilt | unique | list,
        'out_of_reach': found.out_of_reach | unique | list,
        'views': dbt_anchor.views_settled_on(journals | map(attribute='relation') | list) | list}) %}
{% endmacro %}


{# Anchors that have left the sheet, and whose values are beside this one's in a journal: its names before a rename. #}
{% macro former_anchors(anchor) %}
    {% set names = [] %}
    {% for state in dbt_anchor.run_memory().journals.values() if state.attributes %}
        {% set is_shared = dbt_anchor.attribute_columns_of(anchor, state.types, state.attributes) %}
        {% for column in state.types if is_shared and column in state.attributes %}
            {% set name = column.partition('__')[0] %}
            {% do names.extend([name]
                if dbt_anchor.anchor_table_name(name) not in dbt_anchor.models_by_alias() else []) %}
        {% endfor %}
    {% endfor %}
    {{ return(names | reject('eq', anchor) | unique | list) }}
{% endmacro %}


{# After the marts are built again. #}
{% macro finish_erasure(marts) %}
    {% do dbt_anchor.open_warehouse() %}
    {% set relations = [] %}
    {% for node in graph.nodes.values() if node.resource_type == 'model' and node.name in marts %}
        {% do relations.append(dbt_anchor.own_relation_of(node)) %}
    {% endfor %}
    {% do dbt_anchor.dispatch('forget_values')(relations) %}
    {% do dbt_anchor.give_answer({}) %}
{% endmacro %}


{# A mistyped key would leave the person as they were. #}
{% macro refuse_unknown_keys(anchor, keys, journals) %}
    {% set table = dbt_anchor.beside_log(dbt_anchor.anchor_table_name(anchor)) %}
    {% if not dbt_anchor.existing(table) %}
        {% set anchors = dbt_anchor.models_by_alias().values() | selectattr('config.meta.table_type', 'eq', 'anchor') %}
        {% do dbt_anchor.refuse('"' ~ anchor ~ '" is no anchor of this warehouse. Choose from: '
            ~ dbt_anchor.some_of(anchors | map(attribute='config.meta.name') | sort, 12) ~ '.') %}
    {% endif %}
    {% set ids, places, found = [], [(table, dbt_anchor.quoted(dbt_anchor.id_column(anchor)))], [] %}
    {% for id in keys.values() %}
        {% do ids.append(dbt_anchor.typed_literal(id, 'uuid')) %}
    {% endfor %}
    {% for relation, id in places + zip(journals | map(attribute='relation'), ['_id'] * journals | length) | list %}
        {% set query = 'select distinct {} from {} as _stored where {} in ({})'.format(
            dbt_anchor.cast_to(id, 'text'), relation, id, ids | join(', ')) %}
        {% do found.extend(dbt_anchor.fetch_rows(query) | map('first')
            if found | unique | list | length < ids | length else []) %}
    {% endfor %}
    {% set unknown = keys.items() | rejectattr(1, 'in', found) | map('first') | list %}
    {% if unknown %}
        {% do dbt_anchor.refuse(anchor ~ ' has no key ' ~ dbt_anchor.some_of(unknown)
            ~ ', so nothing was erased. Write each as '
            ~ dbt_anchor.business_key_column(anchor) ~ ' has it.') %}
    {% endif %}
{% endmacro %}


{% macro list_erased(anchor, keys) %}
    {% set relation, layout = dbt_anchor.erased_relation(), dbt_anchor.erased_layout() %}
    {% set rows, now = [], dbt_anchor.run_memory().now %}
    {% do dbt_anchor.claim(dbt_anchor.new_load({'relation': relation})) %}
    {% do dbt_anchor.create_table(relation, layout) %}
    {% do dbt_anchor.dispatch('ensure_keys')(relation, layout) %}
    {% do dbt_anchor.note_existing(relation) %}
    {% set listed = dbt_anchor.fetch_rows('select ' ~ dbt_anchor.cast_to('id', 'text') ~ ' from ' ~ relation
        ~ ' where anchor = ' ~ dbt_anchor.text_literal(anchor)) | map('first') | list %}
    {% for key, id in keys.items() if id not in listed %}
        {% do rows.append({'anchor': anchor, 'id': id, 'business_key': key, 'erased_at': now}) %}
    {% endfor %}
    {% do dbt_anchor.run_sql(dbt_anchor.values_statement(relation, layout.columns, rows)) if rows %}
    {% do dbt_anchor.dispatch('commit_session')() %}
{% endmacro %}


{# An amendment has a `relation` and its `statements`. A table that was altered keeps its old signature, so that its
   next load still notices. #}
{% macro attempt_erasure(load) %}
    {% set spec, state = load.spec, dbt_anchor.state_of(load.spec.relation) %}
    {% set is_signed = state.signature and not dbt_anchor.is_altered(spec.relation, {'exists': true, 'state': state}) %}
    {% set changes = {'generation': dbt_anchor.new_token()} if state.kind in ('core', 'journal') else {} %}
    {% if state.kind == 'journal' %}
        {% do changes.update({'erased': dict(state.erased,
            **{spec.anchor: dbt_anchor.erased_counts()[spec.anchor]})}) %}
    {% endif %}
    {% set statements = spec.statements or dbt_anchor.landing_erasures(spec.feed) %}
    {% if state.kind == 'journal' and not is_signed %}
        {% do changes.update({'historized': none}) %}
    {% elif state.kind == 'journal' and dbt_anchor.engine().has_wide_rows %}
        {% set ids = dbt_anchor.erased_keys(spec.anchor) %}
        {% set statements = statements + [dbt_anchor.succession_statement(spec.relation, state, ids)] %}
    {% endif %}
    {% if not state.signature %}
        {{ return(dbt_anchor.run_all(statements) is not none) }}
    {% endif %}
    {{ return(dbt_anchor.commit_signed(spec.relation, dict(state, **changes), statements, is_signed) is not none) }}
{% endmacro %}


{# Before format 2, the log kept an engine's own words. #}
{% macro log_amendment() %}
    {% set relation, column = dbt_anchor.log_relation(), dbt_anchor.quoted('exception') %}
    {% set statement = "update {0} set {1} = 'Erased, as it may have quoted a value.' where {2}".format(
        relation, column, dbt_anchor.matches(column, '^[A-Za-z ]+ Error')) %}
    {{ return({'relation': relation, 'statements': [statement]}) }}
{% endmacro %}
