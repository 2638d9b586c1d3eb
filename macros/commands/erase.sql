{# For the command `erase`. `keys` maps business keys, as text, to their ids. The keys are listed first, so that no
   load brings them back. Each table is then blanked in a transaction of its own, and a second run finishes a first
   that was killed. The attributes that are `kept` are spared. #}
{% macro erase(anchor, keys, kept=[], is_confirmed=false) %}
    {% do dbt_anchor.open_built_warehouse(is_confirmed) %}
    {% set journals = dbt_anchor.journal_erasures(dbt_anchor.erasure_removal(anchor, [])) %}
    {% do dbt_anchor.refuse_unknown_keys(anchor, keys, journals) %}
    {% do dbt_anchor.refuse_unknown_attributes(anchor, kept) %}
    {% set given, keys = keys, dbt_anchor.with_linked_keys(anchor, keys) %}
    {% set removals, places = [], [] %}
    {% for name in [anchor] + dbt_anchor.former_anchors(anchor) %}
        {% do removals.append(dbt_anchor.erasure_removal(name, kept)) %}
        {% do places.extend(dbt_anchor.places_of(removals | last)) %}
    {% endfor %}
    {% for removal in removals if is_confirmed %}
        {% do dbt_anchor.list_erased(removal.scope, keys) %}
    {% endfor %}
    {% do places.append(dbt_anchor.log_amendment()) %}
    {% set linked = keys | reject('in', given) | list %}
    {% do dbt_anchor.give_answer(dict(dbt_anchor.remove_from(places, is_confirmed), linked=linked)) %}
{% endmacro %}


{# What is kept is kept under its former names too. #}
{% macro erasure_removal(anchor, kept) %}
    {% set scope, names = dbt_anchor.scope_of(anchor, kept), kept | list %}
    {% for state in dbt_anchor.run_memory().journals.values() if state %}
        {% for name in kept %}
            {% for column in state.former_names.get(dbt_anchor.attribute_column(anchor, name), []) %}
                {% do names.append(column.partition('__')[2]) %}
            {% endfor %}
        {% endfor %}
    {% endfor %}
    {{ return({'anchor': anchor, 'scope': scope, 'kept': names, 'ids': dbt_anchor.erased_keys(scope)}) }}
{% endmacro %}


{# Amends each of the places that is a table, if `is_confirmed`. Returns what the command must show, and build again. #}
{% macro remove_from(places, is_confirmed) %}
    {% set amendments, names = places | selectattr('relation') | list, [] %}
    {% for amendment in amendments %}
        {% do names.append(dbt_anchor.state_name(amendment.relation)) %}
        {% if is_confirmed %}
            {% do dbt_anchor.amend(amendment, dbt_anchor.attempt_erasure) %}
        {% endif %}
    {% endfor %}
    {% if is_confirmed %}
        {% do dbt_anchor.forget_values_in(amendments | map(attribute='relation')) %}
    {% endif %}
    {{ return({
        'tables': names | unique | list,
        'rebuilt': places | map(attribute='rebuilt') | select | unique | list,
        'out_of_reach': places | map(attribute='out_of_reach') | select | unique | list,
        'compaction': dbt_anchor.compaction()}) }}
{% endmacro %}


{# A mistyped name would lose what it was to spare. #}
{% macro refuse_unknown_attributes(anchor, names) %}
    {% set metas = dbt_anchor.models_by_alias().values() | map(attribute='config.meta') %}
    {% set known = metas | selectattr('table_type', 'eq', 'attr') | selectattr('anchor', 'eq', anchor)
        | map(attribute='name') | sort %}
    {% for name in names if name not in known %}
        {% do dbt_anchor.refuse('--keep names "' ~ name ~ '", which is no attribute of ' ~ anchor
            ~ ', so nothing was erased. Choose from: ' ~ dbt_anchor.some_of(known, 12) ~ '.') %}
    {% endfor %}
    {% set loaded = dbt_anchor.run_memory().journals.values() | map(attribute='mapped') | select | sum(start=[]) %}
    {% for name in names if dbt_anchor.attribute_column(anchor, name) not in loaded %}
        {% do dbt_anchor.refuse('No load has had ' ~ anchor ~ '.' ~ name
            ~ ' under that name. Build, and erase again.') %}
    {% endfor %}
{% endmacro %}


{# Anchors that have left the sheet, and whose values are beside this one's in a journal: its names before a rename. #}
{% macro former_anchors(anchor) %}
    {% set names = [] %}
    {% for state in dbt_anchor.run_memory().journals.values() if state.attributes %}
        {% set is_shared = dbt_anchor.attribute_columns_of(anchor, state.types, state.attributes) %}
        {% for column in state.types if is_shared and column in state.attributes %}
            {% set name = column.partition('__')[0] %}
            {% if dbt_anchor.anchor_table_name(name) not in dbt_anchor.models_by_alias() %}
                {% do names.append(name) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(names | reject('eq', anchor) | unique | list) }}
{% endmacro %}


{# After the models are built again. #}
{% macro finish_erasure(models) %}
    {% do dbt_anchor.open_warehouse() %}
    {% set relations = [] %}
    {% for node in graph.nodes.values() if node.resource_type == 'model' and node.name in models %}
        {% do relations.append(dbt_anchor.own_relation_of(node)) %}
    {% endfor %}
    {% do dbt_anchor.forget_values_in(relations) %}
    {% do dbt_anchor.give_answer({}) %}
{% endmacro %}


{% macro forget_values_in(relations) %}
    {% set tables = [] %}
    {% for relation in relations if dbt_anchor.existing(relation) != 'view' %}
        {% do tables.append(relation) %}
    {% endfor %}
    {% do dbt_anchor.dispatch('forget_values')(tables) %}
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
        {% if found | unique | list | length < ids | length %}
            {% do found.extend(dbt_anchor.fetch_rows(query) | map('first')) %}
        {% endif %}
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
    {% if rows %}
        {% do dbt_anchor.run_sql(dbt_anchor.values_statement(relation, layout.columns, rows)) %}
    {% endif %}
    {% do dbt_anchor.dispatch('commit_session')() %}
{% endmacro %}


{# An amendment has a `relation` and its `statements`, or the `feed` whose copy it is, or the `column` that expires.
   A table that was altered keeps its old signature, so that its
   next load still notices. #}
{% macro attempt_erasure(load) %}
    {% set spec, state = load.spec, dbt_anchor.copy_of(dbt_anchor.state_of(load.spec.relation)) %}
    {% set statements = dbt_anchor.landing_erasures(spec.feed) if spec.feed else spec.statements %}
    {% set is_signed = state.signature and not dbt_anchor.is_altered(spec.relation, {'exists': true, 'state': state}) %}
    {% if spec.column %}
        {% set statements = dbt_anchor.journal_expiries(spec, state) %}
    {% elif state.kind == 'journal' %}
        {% set ids = dbt_anchor.erased_keys(spec.scope) %}
        {% do state.erased.update({spec.scope: dbt_anchor.erased_counts()[spec.scope]}) %}
        {% set statements = statements + dbt_anchor.marks_after_blanking(spec.relation, state, ids) %}
    {% elif state.kind == 'core' %}
        {% do state.update({'generation': dbt_anchor.new_token()}) %}
    {% endif %}
    {% if not (state.signature or state.view) %}
        {{ return(dbt_anchor.run_all(statements) is not none) }}
    {% endif %}
    {{ return(dbt_anchor.commit_signed(spec.relation, state, statements, is_signed) is not none) }}
{% endmacro %}


{# Slices that only the removed values kept apart become one. A journal of an older format has no marks yet. #}
{% macro marks_after_blanking(journal, state, ids) %}
    {% set columns = dbt_anchor.column_names_of(journal) %}
    {% if state.historized is none or (dbt_anchor.succession_marks() + state.mapped) | reject('in', columns) | list %}
        {{ return([]) }}
    {% endif %}
    {{ return([dbt_anchor.succession_statement(journal, state, ids)]) }}
{% endmacro %}


{# Before format 2, the log kept an engine's own words. #}
{% macro log_amendment() %}
    {% set relation, column = dbt_anchor.log_relation(), dbt_anchor.quoted('exception') %}
    {% set statement = "update {0} set {1} = 'Erased, as it may have quoted a value.' where {2}".format(
        relation, column, dbt_anchor.matches(column, '^[A-Za-z ]+ Error')) %}
    {{ return({'relation': relation, 'statements': [statement]}) }}
{% endmacro %}
