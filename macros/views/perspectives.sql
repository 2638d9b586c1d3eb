{# Every anchor's wide views. `tables` are its attributes and many-to-one ties. `keys` are the refs of its anchor and
   life tables, by default those with the usual names, and `wide` that of its `wide_table`, if it has one. With an
   `access`, the view is in that name's schema, under the open view's name. #}

{# The view `<anchor>_now`, and the table function `<anchor>_as_known`. `history` is the ref of the other view. #}
{% macro now_view(anchor, tables=[], keys=none, wide=none, history=none, access=none) %}
    {{ return(dbt_anchor.perspective('now', anchor, tables, keys, wide, access)) }}
{% endmacro %}


{# The view `<anchor>_history`, and the table function `<anchor>_as_of`, which filters it. #}
{% macro history_view(anchor, tables=[], keys=none, wide=none, access=none) %}
    {{ return(dbt_anchor.perspective('history', anchor, tables, keys, wide, access)) }}
{% endmacro %}


{% macro perspective(kind, anchor, tables, keys, wide, access) %}
    {% do config(materialized='anchor_view', schema=dbt_anchor.marts_schema(access)) %}
    {% if access %}
        {% do config(alias=dbt_anchor.perspective_name(anchor, kind)) %}
    {% endif %}
    {% do keys or dbt_anchor.anchor_and_life(anchor) %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% do dbt_anchor.open_for_compiling() %}
    {% set outline = dbt_anchor.outline_of(anchor, tables | map(attribute='identifier') | list) %}
    {% set states = dbt_anchor.outlined_states(outline) %}
    {% set table = dbt_anchor.serving_wide_table(outline, wide) if wide
        else dbt_anchor.serving_journal(outline, states) %}
    {% set view = {
        'kind': kind, 'outline': outline, 'table': dbt_anchor.address_of(table) if table else none,
        'is_timed': dbt_anchor.is_timed(states),
        'function': dbt_anchor.perspective_name(anchor, 'as_known' if kind == 'now' else 'as_of')} %}
    {% set spec = {
        'kind': 'view', 'can_idle': true, 'perspective': view,
        'columns': dbt_anchor.outline_columns(outline, kind != 'now'),
        'definition': dbt_anchor.perspective_definition(view, table, states),
        'waits_for': dbt_anchor.awaited_by_view(outline, table, states)} %}
    {% if spec.waits_for %}
        {% set query = '-- ' ~ spec.waits_for ~ ' is not built yet. These are the columns.\n'
            ~ dbt_anchor.empty_query(spec.columns) %}
        {{ return(dbt_anchor.declare(dict(spec, rendered={'query': query}), query)) }}
    {% endif %}
    {% set unrendered = dbt_anchor.state_of(this).definition == spec.definition and dbt_anchor.unrendered_query() %}
    {% set rendered = none if unrendered else dbt_anchor.rendered_perspective(view, dbt_anchor.unsampled(this)) %}
    {{ return(dbt_anchor.declare(dict(spec, rendered=rendered), unrendered or rendered.query)) }}
{% endmacro %}


{% macro anchor_and_life(anchor) %}
    {{ return([ref(dbt_anchor.anchor_table_name(anchor)), ref(dbt_anchor.life_table_name(anchor))]) }}
{% endmacro %}


{# None while it has a column that the view lacks: its rows would tell when that changed, and it may be restricted. #}
{% macro serving_wide_table(outline, wide) %}
    {% set table, columns = dbt_anchor.unsampled(wide), dbt_anchor.outline_columns(outline, true) %}
    {{ return(none if (dbt_anchor.state_of(table).types or {}) | reject('in', columns) | list else table) }}
{% endmacro %}


{# The one journal that gives all of the anchor, if its slices are the anchor's. #}
{% macro serving_journal(outline, states) %}
    {% if states | length != 1 or not outline.has_own_feed or outline.life | selectattr('takeover_at') | list %}
        {{ return(none) }}
    {% elif outline.links %}
        {{ return(none) }}
    {% endif %}
    {% set name, state = states.items() | first %}
    {% set historized = outline.members | selectattr('historized') | map(attribute='column') | sort %}
    {% if historized != state.historized or outline.members | rejectattr('column', 'in', state.mapped or []) | list %}
        {{ return(none) }}
    {% endif %}
    {{ return(dbt_anchor.outlined_journal(outline, name)) }}
{% endmacro %}


{% macro awaited_by_view(outline, table, states) %}
    {% for name, state in states.items() if not state or state.historized is none %}
        {{ return(name) }}
    {% endfor %}
    {% if table and not dbt_anchor.state_of(table).types %}
        {{ return(table.identifier) }}
    {% endif %}
    {{ return(outline.waits_for) }}
{% endmacro %}


{# All that the view and its function are rendered from. #}
{% macro perspective_definition(view, table, states) %}
    {% set tables = [] %}
    {% for state in states.values() | list + [dbt_anchor.state_of(table) if table else {}] %}
        {% do tables.append([state.get('table_token'), state.get('types'), state.get('is_timed_by_source')]) %}
    {% endfor %}
    {{ return(dbt_anchor.fingerprint(
        [dbt_anchor.macros_hash(), dbt_anchor.engine().id, target.database, view, tables])) }}
{% endmacro %}


{# The view's `query` and its `functions`. `table_state` stands in for the stored state of the table that it reads. #}
{% macro rendered_perspective(view, relation, table_state=none) %}
    {% set outline, states = view.outline, dbt_anchor.outlined_states(view.outline) %}
    {% if table_state and table_state.kind == 'journal' %}
        {% do states.update({view.table.identifier: table_state}) %}
    {% endif %}
    {% set source = dbt_anchor.perspective_source(view, states, table_state) %}
    {% set query = (dbt_anchor.history_select if view.kind == 'history' else dbt_anchor.now_select)(outline, source) %}
    {% if not dbt_anchor.engine().has_table_functions %}
        {{ return({'query': query}) }}
    {% endif %}
    {% set time = dbt_anchor.fragment('function_argument', 'at_time', 1) %}
    {% if view.kind == 'history' %}
        {{ return({'query': query, 'functions': [{
            'name': view.function, 'arguments': ['at_time'], 'columns': dbt_anchor.source_types(outline, source),
            'query': dbt_anchor.as_of_select(outline, relation, time)}]}) }}
    {% elif dbt_anchor.has_lost_input(outline, states) %}
        {{ return({'query': query}) }}
    {% endif %}
    {% set known_at = dbt_anchor.fragment('function_argument', 'known_at', 2) %}
    {% set known = dbt_anchor.retyped_outline(outline, states) %}
    {{ return({'query': query, 'functions': [{
        'name': view.function, 'arguments': ['at_time', 'known_at'], 'columns': dbt_anchor.outline_columns(known),
        'query': dbt_anchor.as_known_select(known, states, time, known_at)}]}) }}
{% endmacro %}


{# A view with no table to read, as one written by hand may be, has the wide table's own query in its place. #}
{% macro perspective_source(view, states, table_state) %}
    {% if view.table %}
        {% set table = dbt_anchor.relation_at(view.table) %}
        {% set state = table_state or dbt_anchor.state_of(table) %}
        {{ return(dbt_anchor.table_source(view.outline, table, state, view.is_timed)) }}
    {% endif %}
    {% set columns = dbt_anchor.outline_columns(view.outline, true) %}
    {% set query = dbt_anchor.wanted_query(dbt_anchor.wide_steps(view.outline, states), columns)
        if states else dbt_anchor.empty_query(columns) %}
    {{ return(dbt_anchor.table_source(view.outline, '(\n' ~ query ~ '\n)', {'types': columns}, view.is_timed)) }}
{% endmacro %}


{% macro as_of_select(outline, history, time) %}
    {{ return('select ' ~ dbt_anchor.column_list(dbt_anchor.outline_columns(outline), '_history') ~ '\nfrom ' ~ history
        ~ ' as _history\nwhere ' ~ dbt_anchor.covers('_history', time)) }}
{% endmacro %}


{% macro as_known_select(outline, states, time, known_at) %}
    {% set columns = dbt_anchor.outline_columns(outline) %}
    {% if not states %}
        {{ return(dbt_anchor.empty_query(columns)) }}
    {% endif %}
    {% set steps = dbt_anchor.wide_steps(outline, states, moment={'time': time, 'known_at': known_at}) %}
    {{ return(dbt_anchor.wanted_query(steps, columns)) }}
{% endmacro %}
