{# A mapped mart. `columns` and `where` are SQL over the names in `paths`: see marts/paths.sql. #}
{% macro mart(anchor, paths={}, columns={}, history='none', since=none, where=none) %}
    {% do config(materialized='anchor_table') %}
    {% set keys, life = dbt_anchor.anchor_and_life(anchor) %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% set plan = {
        'anchor': dbt_anchor.core_table(keys.identifier), 'life': dbt_anchor.core_table(life.identifier),
        'paths': dbt_anchor.resolved_paths(paths), 'columns': columns, 'history': history, 'where': where,
        'since': dbt_anchor.time_argument(since) if since else none, 'first_day': (since or '') | string} %}
    {% do dbt_anchor.planned('load_mart', plan) %}
    {{ return(dbt_anchor.with_clause(dbt_anchor.mart_steps(plan, dict.fromkeys(columns, 'any'), dbt_anchor.load_time())) ~ '\nselect * from wanted') }}
{% endmacro %}


{# The mart's rows as of `time`, as the step `wanted`. `keys` limits them to some keys. #}
{% macro mart_steps(plan, types, time, keys=none) %}
    {% set id = plan.anchor.columns[0] %}
    {% set slices = plan.anchor.name[:40] ~ '_paths' %}
    {% set filters = ['(' ~ plan.where ~ ')'] if plan.where else [] %}
    {% set mapped %}
    select {{ dbt_anchor.quoted(id) }}
        {%- for name, expression in plan.columns.items() %},
        {{ expression }} as {{ dbt_anchor.quoted(name) }}
        {%- endfor %}
        {%- if plan.history != 'none' %},
        {{ 'greatest(valid_from, ' ~ plan.since ~ ') as ' if plan.since }}valid_from,
        valid_to
        {%- do filters.extend(['(valid_to is null or valid_to > ' ~ plan.since ~ ')'] if plan.since else []) %}
        {%- endif %}
    from {{ slices }} as _paths{{ '\n    where ' ~ filters | join(' and ') if filters }}
    {% endset %}
    {% if plan.history == 'none' %}
        {% set values = dbt_anchor.values_at(plan.anchor, plan.life, plan.paths, dbt_anchor.time_literal(time), includes_future=true) %}
        {{ return([(slices, values | indent), ('wanted', mapped)]) }}
    {% endif %}
    {% set steps = dbt_anchor.slice_steps(slices, plan.life, plan.paths, keys) + [('mapped_slices', mapped)] %}
    {% if plan.history == 'period' %}
        {{ return(steps + dbt_anchor.folded('wanted', 'mapped_slices', [id], dbt_anchor.subset(types, plan.columns))) }}
    {% endif %}
    {# A day has the interval that holds at its end. #}
    {% set last_day = dbt_anchor.typed_literal(dbt_anchor.day_of(time), 'date') %}
    {% set bounds %}
    select *, {{ dbt_anchor.local_date('valid_from') }} as _first_day,
        least(coalesce({{ dbt_anchor.local_date('valid_to') }} - 1, {{ last_day }}), {{ last_day }}) as _last_day
    from mapped_slices
    {% endset %}
    {{ return(steps + dbt_anchor.daily_steps('wanted', bounds, id, plan.columns | list)) }}
{% endmacro %}


{# Each row of the query `bounds`, once for each day from its `_first_day` through its `_last_day`. #}
{% macro daily_steps(name, bounds, id, columns) %}
    {% set days %}
    select {{ dbt_anchor.quoted(id) }}, {{ dbt_anchor.fragment('days', '_first_day') }} as {{ dbt_anchor.quoted('date') }}
        {{- ', ' ~ dbt_anchor.column_list(columns, 'day_bounds') if columns }}
    from day_bounds
    {{ dbt_anchor.fragment('day_series', '_first_day', '_last_day') }}
    where _first_day <= _last_day
    {% endset %}
    {{ return([('day_bounds', bounds), (name, days)]) }}
{% endmacro %}


{% macro load_mart(relation, plan) %}
    {% set tables = dbt_anchor.core_parents(model) %}
    {% if dbt_anchor.is_current(relation, dbt_anchor.mart_state(plan, tables)) and (dbt_anchor.is_trial() or dbt_anchor.can_extend(plan, tables)) %}
        {{ return(none) }}
    {% endif %}
    {% do dbt_anchor.claim(relation, tables | map(attribute='relation') | list) %}
    {% set state = dbt_anchor.mart_state(plan, tables) %}
    {% set time = dbt_anchor.mart_time(tables) %}
    {% set before = dbt_anchor.state_of(relation) %}
    {% set id = plan.anchor.columns[0] %}
    {% set key = [id] + {'none': [], 'period': ['valid_from'], 'daily': ['date']}[plan.history] %}
    {% set is_extension = not flags.FULL_REFRESH and dbt_anchor.can_extend(plan, tables)
        and before.definition == state.definition and before.through <= state.through
        and (plan.history != 'daily' or before.through >= plan.first_day) %}
    {% set layout = {'columns': dbt_anchor.subset(before.types, before.order) if is_extension else dbt_anchor.seam('columns_of')(sql),
        'key': key, 'indexes': [['date']] if plan.history == 'daily' else [], 'partition': 'date' if plan.history == 'daily' else none} %}
    {% set fitted = dbt_anchor.fit_table(relation, layout) %}
    {% if dbt_anchor.this_load().lost_race %}
        {{ return(none) }}
    {% endif %}

    {% if dbt_anchor.is_trial() %}
        {% set statements, state = [], {} %}
    {% elif fitted %}
        {% set statements = dbt_anchor.replace_rows(relation, layout.columns,
            dbt_anchor.wanted_query(dbt_anchor.mart_steps(plan, layout.columns, time), layout.columns)) %}
    {% elif is_extension %}
        {% set statements = dbt_anchor.mart_extension(relation, plan, layout, before, state, time) %}
    {% else %}
        {% set steps = dbt_anchor.mart_steps(plan, layout.columns, time) + [('existing', 'select * from ' ~ relation)] %}
        {% set statements = [dbt_anchor.merge_statement(relation, steps, layout)] %}
    {% endif %}
    {% set state = dict(state, types=layout.columns, order=layout.columns | list) %}
    {% do dbt_anchor.write_table(relation, layout, state, statements, fitted == 'new') %}
{% endmacro %}
