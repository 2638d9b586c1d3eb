{# Every anchor's wide views. `tables` are its attributes and many-to-one ties. `keys` are the refs of its anchor and
   life tables, by default those with the usual names, and `wide` that of its `wide_table`, if it has one. #}

{# The view `<anchor>_now`. Its model also keeps the table functions `<anchor>_as_of` and `<anchor>_as_known`.
   With the ref of the anchor's `history` view, the first of them may read that. #}
{% macro now_view(anchor, tables=[], keys=none, wide=none, history=none) %}
    {% set view = dbt_anchor.perspective(anchor, tables, keys) %}
    {% if execute %}
        {{ return(dbt_anchor.declare_perspective(dict(view, history=history), 'now', view.columns, wide)) }}
    {% endif %}
{% endmacro %}


{% macro history_view(anchor, tables=[], keys=none, wide=none) %}
    {% set view = dbt_anchor.perspective(anchor, tables, keys) %}
    {% if execute %}
        {% set columns = dict(view.columns, valid_from='timestamptz', valid_to='timestamptz') %}
        {{ return(dbt_anchor.declare_perspective(view, 'history', columns, wide)) }}
    {% endif %}
{% endmacro %}


{# The two views as the core tables define them, for all keys or some. #}
{% macro core_now(view, keys=none) %}
    {{ return(dbt_anchor.values_at(
        view.anchor, view.life, view.paths, 'current_timestamp', includes_future=true, is_lazy=true, keys=keys)) }}
{% endmacro %}


{# Each table is folded already, so every slice differs from the last. #}
{% macro core_history(view, keys=none) %}
    {{ return(dbt_anchor.with_clause(dbt_anchor.slice_steps('slices', view.life, view.paths, keys))
        ~ '\nselect * from slices') }}
{% endmacro %}


{% macro perspective(anchor, tables, keys) %}
    {% do config(materialized='anchor_view', schema='marts') %}
    {% do keys or dbt_anchor.anchor_and_life(anchor) %}
    {% if execute %}
        {{ return(dbt_anchor.perspective_of(anchor, tables | map(attribute='identifier') | list)) }}
    {% endif %}
{% endmacro %}


{% macro anchor_and_life(anchor) %}
    {{ return([ref(dbt_anchor.anchor_table_name(anchor)), ref(dbt_anchor.life_table_name(anchor))]) }}
{% endmacro %}


{% macro perspective_of(anchor, table_names) %}
    {% set keys, life = dbt_anchor.anchor_table(anchor), dbt_anchor.core_table(dbt_anchor.life_table_name(anchor)) %}
    {% set members, paths = [], {keys.value_column: [keys]} %}
    {% set columns = {keys.id_column: 'uuid', keys.value_column: keys.data_type} %}
    {% for name in table_names %}
        {% set table = dbt_anchor.core_table(name) %}
        {% do members.append(table) %}
        {% do paths.update({table.value_column: [table]}) %}
        {% do columns.update({table.value_column: table.data_type or 'uuid'}) %}
    {% endfor %}
    {{ return({'anchor': keys, 'life': life, 'members': members, 'paths': paths, 'columns': columns}) }}
{% endmacro %}


{% macro declare_perspective(view, kind, columns, wide_table) %}
    {% do dbt_anchor.open_for_compiling() %}
    {% set source = dbt_anchor.wide_source(view, kind, wide_table) %}
    {% set spec = {
        'kind': 'view', 'can_idle': true, 'view': view, 'source': source, 'perspective': kind, 'columns': columns,
        'definition': dbt_anchor.perspective_definition(view, source, kind),
        'settled': dbt_anchor.settlement(source) if source else none} %}
    {% if kind == 'now' %}
        {% do spec.update({'functions': 'perspective_functions', 'function_names': [
            dbt_anchor.perspective_name(view.anchor.name, 'as_of'),
            dbt_anchor.perspective_name(view.anchor.name, 'as_known')]}) %}
    {% endif %}
    {% set unrendered = dbt_anchor.state_of(this).definition == spec.definition and dbt_anchor.unrendered_query() %}
    {% set rendered = none if unrendered else dbt_anchor.rendered_perspective(spec) %}
    {{ return(dbt_anchor.declare(dict(spec, rendered=rendered), unrendered or rendered.query)) }}
{% endmacro %}


{% macro rendered_perspective(spec) %}
    {% if spec.source %}
        {{ return(dbt_anchor.settled_view(spec.view, spec.source, spec.perspective, spec.columns)) }}
    {% endif %}
    {{ return({'query': dbt_anchor['core_' ~ spec.perspective](spec.view)}) }}
{% endmacro %}


{# All that the view and its functions are rendered from. #}
{% macro perspective_definition(view, source, kind) %}
    {% set parts = [dbt_anchor.macros_hash(), dbt_anchor.engine().id, kind, dbt_anchor.has_wide_history(view)] %}
    {# The rest of a table's `meta` is for people, and may be a user's. #}
    {% set facts = ['table_type', 'name', 'anchor', 'role', 'id_column', 'value_column', 'data_type', 'historized',
        'key_type', 'has_own_feed'] %}
    {% for table in [view.anchor, view.life] + view.members %}
        {% do parts.extend([table.relation | string, dbt_anchor.subset(table, facts | select('in', table))]) %}
        {% do parts.append(dbt_anchor.key_types(table.anchor2) if table.anchor2 else none) %}
        {% for input in dbt_anchor.inputs_read(table) %}
            {% do parts.append(
                [input.name, input.journal, input.aspect, input.is_own, input.successor, input.takeover_at]) %}
        {% endfor %}
    {% endfor %}
    {% for journal in (source.journals if source else []) %}
        {% do parts.append([journal.table_token, journal.is_timed_by_source, journal.types]) %}
    {% endfor %}
    {% do parts.extend(source.tables | map('string') if source else []) %}
    {% do parts.append(dbt_anchor.unsampled(view.history) | string if view.history else none) %}
    {{ return(dbt_anchor.fingerprint(parts)) }}
{% endmacro %}


{% macro has_wide_history(view) %}
    {{ return(true if view.history and dbt_anchor.state_of(view.history).settled else false) }}
{% endmacro %}


{% macro perspective_functions(spec) %}
    {% set view = spec.view %}
    {% set as_of, as_known = spec.function_names %}
    {% set time = dbt_anchor.fragment('function_argument', 'at_time', 1) %}
    {% set known_at = dbt_anchor.fragment('function_argument', 'known_at', 2) %}
    {{ return([
        {'name': as_of, 'arguments': ['at_time'], 'columns': view.columns,
        'query': dbt_anchor.values_as_of(view, time)},
        {'name': as_known, 'arguments': ['at_time', 'known_at'], 'columns': view.columns,
            'query': dbt_anchor.values_as_known(view, time, known_at)}]) }}
{% endmacro %}


{% macro values_as_of(view, time) %}
    {% if dbt_anchor.has_wide_history(view) %}
        {{ return('select ' ~ dbt_anchor.column_list(view.columns, '_history') ~ '\nfrom '
            ~ dbt_anchor.unsampled(view.history)
            ~ ' as _history\nwhere ' ~ dbt_anchor.covers('_history', time)) }}
    {% endif %}
    {{ return(dbt_anchor.values_at(view.anchor, view.life, view.paths, time, is_lazy=true)) }}
{% endmacro %}


{# The perspective of an anchor for a user's model, which then depends on `<anchor>_now`. #}
{% macro referenced_perspective(anchor) %}
    {% set name = dbt_anchor.perspective_name(anchor, 'now') %}
    {% set view = ref(name) %}
    {% if execute %}
        {% set node = dbt_anchor.models_by_alias()[name] %}
        {% set tables = dbt_anchor.core_parents(node) %}
        {% set members = tables | selectattr('table_type', 'in', ['attr', 'tie'])
            | map(attribute='relation.identifier') %}
        {% set history = dbt_anchor.models_by_alias().get(dbt_anchor.perspective_name(anchor, 'history')) %}
        {% set is_parent = history and history.unique_id in node.depends_on.nodes %}
        {{ return(dict(
            dbt_anchor.perspective_of(anchor, members | list), history=dbt_anchor.relation_of(history) if is_parent)) }}
    {% endif %}
{% endmacro %}


{# A subquery with the columns of `<anchor>_now`, as they were at `time` and, if it is given, by the loads up to
   `known_at`. Each is a date, a time or an SQL expression. In a unit test it is the rows given for `<anchor>_now`. #}
{% macro as_of(anchor, time, known_at=none) %}
    {% if model.resource_type == 'unit_test' %}
        {{ return('(select * from ' ~ ref(dbt_anchor.perspective_name(anchor, 'now')) ~ ')') }}
    {% endif %}
    {% set view = dbt_anchor.referenced_perspective(anchor) %}
    {% if not execute %}
        {{ return('') }}
    {% elif known_at is none %}
        {{ return('(\n' ~ dbt_anchor.values_as_of(view, dbt_anchor.time_argument(time)) ~ '\n)') }}
    {% endif %}
    {% do dbt_anchor.open_for_compiling() %}
    {% set query = dbt_anchor.values_as_known(view, dbt_anchor.time_argument(time),
        dbt_anchor.time_argument(known_at)) %}
    {{ return('(\n' ~ query ~ '\n)') }}
{% endmacro %}
