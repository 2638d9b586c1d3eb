{# A core table as a view of its journals. It keeps its cursors as a table does, so marts know which keys have changed.

   Its state's `view` has the defining `query`, with a place for each input, the `columns` that it reads of those, and
   a `hash` of what the query was rendered from. #}

{# `materialized` is the anchor's own choice, if it has made one. #}
{% macro wants_views(materialized) %}
    {% set choice = materialized or var('anchor_materialized', 'table') %}
    {% if execute and choice not in ('table', 'view') %}
        {% do dbt_anchor.refuse(('materialized' if materialized else 'The var anchor_materialized')
            ~ ' is "' ~ choice ~ '". Write table or view.') %}
    {% endif %}
    {{ return(choice == 'view') }}
{% endmacro %}


{# Only where a key's rows come from that key's own statements, which the journals' indexes find. #}
{% macro may_be_view(spec) %}
    {{ return(dbt_anchor.wants_views(spec.materialized) and 'materialized' in spec and not spec.linked
        and spec.inputs | map(attribute='ids') | map('join') | unique | list == ['_id']) }}
{% endmacro %}


{# The `view` of a state, but for its query, which is slow to render. #}
{% macro core_view(spec, cursors) %}
    {% set names = [spec.value.column] if spec.value else cursors[0].parts %}
    {% set columns = dbt_anchor.subset(dict(cursors[0].journal_state.types, _bk='text'), names) %}
    {% set sources = [dbt_anchor.macros_hash(), dbt_anchor.engine().id, target.database, columns] %}
    {{ return({'columns': columns, 'hash': dbt_anchor.fingerprint(sources)}) }}
{% endmacro %}


{% macro load_core_view(spec, decision, known) %}
    {% if not decision.defines_view %}
        {{ return({'state': dict(decision.state, view=known.state.view)}) }}
    {% endif %}
    {% set cursors = [] %}
    {% for cursor in decision.cursors %}
        {% do cursors.append(
            dict(dbt_anchor.subset(cursor, cursor | reject('eq', 'upto')), rows='<input ' ~ loop.index ~ '>')) %}
    {% endfor %}
    {% set query = dbt_anchor.view_branches(spec, cursors) ~ dbt_anchor.size_hint(decision.state) %}
    {% set state = dict(decision.state, view=dict(decision.state.view, query=query)) %}
    {% do decision.update(view={'query': dbt_anchor.core_view_query(state), 'columns': spec.layout.columns}) %}
    {{ return({'state': state}) }}
{% endmacro %}


{# With one feed, a key whose only statement is still open needs no sorting, as in a first load. That pays where the
   further reads of the journal are by index. The `coalesce` keeps a planner that takes the other keys for none from
   looping over them for each row. They are sought in the whole journal: under a second filter of the keys, it would
   loop over a key's versions for each of them. #}
{% macro view_branches(spec, cursors) %}
    {% set modes, queries = {'all': cursors}, [] %}
    {% if cursors | length == 1 and cursors[0].is_own and not cursors[0].takeover_at
        and dbt_anchor.engine().has_indexes %}
        {% set has_ended = '_superseded_at is not null or _valid_to is not null' %}
        {% set rows = '(select * from <input 1> where {} (select 1 from (select _id from <journal 1>\n'
            ~ '    where {}) as _ended\n'
            ~ '    where _ended._id = _journal._id)) as _journal' %}
        {% set modes = {
            'first': [dict(cursors[0], rows=rows.format('not exists', 'coalesce(' ~ has_ended ~ ', false)'))],
            'all': [dict(cursors[0], rows=rows.format('exists', has_ended))]} %}
    {% endif %}
    {% for mode, cursors in modes.items() %}
        {% set steps = [] %}
        {# A filter on the key doesn't reach into a step that is computed once for several readers. #}
        {% for step in dbt_anchor[spec.steps](spec, {'cursors': cursors, 'links': {}, 'mode': mode}) %}
            {% do steps.append((step[0], step[1], true)) %}
        {% endfor %}
        {% do queries.append(dbt_anchor.wanted_query(steps, spec.layout.columns)) %}
    {% endfor %}
    {{ return(queries[0] if queries | length == 1 else '(' ~ queries | join(')\nunion all\n(') ~ ')') }}
{% endmacro %}


{# PostgreSQL has no statistics for what a window computes. It takes a join of three views for one row, and then loops
   over the next, which takes hours. So it is shown the first journal's rows too, in a branch that never runs. #}
{% macro size_hint(state) %}
    {% if not dbt_anchor.engine().unforeseen_false %}
        {{ return('') }}
    {% endif %}
    {% set alike = {'valid_from': '_valid_from', 'valid_to': '_superseded_at', 'insert_ts': '_loaded_at'} %}
    {% if not state.holds_values_of %}
        {% do alike.update(deleted_ts='_valid_to', is_inferred='_is_end') %}
    {% endif %}
    {% set columns = [] %}
    {% for name, type in state.types.items() %}
        {% do columns.append('_id' if type == 'uuid'
            else alike.get(name) or dbt_anchor.quoted(state.view.columns | first)) %}
    {% endfor %}
    {{ return('\nunion all\nselect {} from <input 1> where {}'.format(
        columns | join(', '), dbt_anchor.engine().unforeseen_false)) }}
{% endmacro %}


{# A view's query by its `state`, for all keys or the `ids` of a query. `next_states` stand in for journals' stored
   ones. It keeps its names and types though a journal's have changed. #}
{% macro core_view_query(state, ids=none, next_states={}) %}
    {% set view = namespace(query=state.view.query) %}
    {% for input in state.inputs %}
        {% set relation = dbt_anchor.relation_at(input.journal) %}
        {% set journal = next_states.get(relation.identifier) or dbt_anchor.state_of(relation) %}
        {% set journal = dict(journal, types=dict(journal.types or {}, **dbt_anchor.bookkeeping_columns(journal))) %}
        {% set columns = ['_id, _valid_from, _valid_to, _superseded_at, _loaded_at, _is_end, _void_reason'] %}
        {% for name, type in state.view.columns.items() %}
            {% set stored = dbt_anchor.stored_column(journal, name) %}
            {% set value = dbt_anchor.quoted(stored or name) %}
            {% if not stored or journal.types[stored] != type %}
                {% set is_widened = stored and dbt_anchor.is_wider(journal.types[stored], type) %}
                {% set value = dbt_anchor.cast_to(value if is_widened else 'null', type) %}
            {% endif %}
            {% do columns.append(value ~ ' as ' ~ dbt_anchor.quoted(name)) %}
        {% endfor %}
        {% set rows = '(\n        select {}\n        from {} as _journal{}\n    ) as _journal'.format(
            columns | join(',\n            '), relation, ' where _id in (' ~ ids ~ ')' if ids else '') %}
        {% set view.query = view.query.replace('<input ' ~ loop.index ~ '>', rows) %}
        {% set view.query = view.query.replace('<journal ' ~ loop.index ~ '>', relation | string) %}
    {% endfor %}
    {{ return(view.query) }}
{% endmacro %}


{# The views that a journal's alterations would break, each locked against other writers. With no locks, two journals
   would race for a view that reads both, so it waits for its own model. #}
{% macro claim_core_views(journal, next_state) %}
    {% set address, before, views = dbt_anchor.address_of(journal), dbt_anchor.state_of(journal), [] %}
    {% for name, state in dbt_anchor.run_memory().states.copy() | dictsort
        if state.view and address in state.inputs | map(attribute='journal') %}
        {% set view = dbt_anchor.relation_named(name).incorporate(type='view') %}
        {% set is_moved = before.table_token != next_state.table_token or dbt_anchor.core_view_query(state)
            != dbt_anchor.core_view_query(state, none, {journal.identifier: next_state}) %}
        {% if is_moved and dbt_anchor.existing(view) == 'view' and view.schema == journal.schema
            and (dbt_anchor.engine().has_locks or state.inputs | length == 1) %}
            {% do dbt_anchor.dispatch('lock')(name) %}
            {% do views.append(view) %}
        {% endif %}
    {% endfor %}
    {{ return(views) }}
{% endmacro %}


{# Whether an anchor has a key, or a key's first mention, that came from a feed which it no longer reads. #}
{% macro has_kept_keys(spec) %}
    {% set tests = ['true'] %}
    {% for input in spec.inputs if input.ids == ['_id'] and dbt_anchor.existing(input.journal) %}
        {% do tests.append('not exists (select 1 from {} where _id = _stored.{} and _loaded_at <= _stored.insert_ts)'
            .format(input.journal, dbt_anchor.quoted(spec.id_column))) %}
    {% endfor %}
    {{ return(dbt_anchor.fetch_value(
        'select count(*) from ' ~ spec.relation ~ ' as _stored where ' ~ tests | join(' and ')) > 0) }}
{% endmacro %}


{# Makes a view into a table with the same rows. #}
{% macro alter_store(relation, alteration, layout) %}
    {% set rows = dbt_anchor.dispatch('scratch_table')('_stored_rows', 'select * from ' ~ relation) %}
    {% do dbt_anchor.alter_reshape(relation, alteration, layout) %}
    {% do dbt_anchor.run_sql(dbt_anchor.insert_statement(relation, layout.columns, 'select * from ' ~ rows)) %}
{% endmacro %}
