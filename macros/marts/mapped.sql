{# A mapped mart's rows as of `time`, as steps that end in `wanted`. `keys` limits them to some keys. #}
{% macro mart_steps(plan, types, time, keys=none) %}
    {% set id, name = plan.anchor.id_column, plan.anchor.name[:30] ~ '__paths' %}
    {% set steps = dbt_anchor.path_steps(name, plan, types, time, keys) %}
    {% set mapped = dbt_anchor.mapped_rows(plan, name) %}
    {% if plan.history == 'none' %}
        {{ return(steps + [('wanted', mapped)]) }}
    {% endif %}
    {% do steps.append(('mapped_slices', mapped)) %}
    {% if plan.history == 'period' %}
        {{ return(steps + dbt_anchor.folded('wanted', 'mapped_slices', [id], dbt_anchor.subset(types, plan.columns))) }}
    {% endif %}
    {# A day has the interval that holds at its end. #}
    {% set end = dbt_anchor.typed_literal(dbt_anchor.period_end(plan.calendar, dbt_anchor.day_of(time)), 'date') %}
    {% set day_after = dbt_anchor.fragment('days_after', end, 1) %}
    {% set bounds %}
    select *, {{ dbt_anchor.local_date('valid_from') }} as _first_day,
        least(coalesce({{ dbt_anchor.local_date('valid_to') }}, {{ day_after }}), {{ day_after }}) as _day_after
    from mapped_slices
    {% endset %}
    {{ return(steps + dbt_anchor.calendar_steps(plan, bounds)) }}
{% endmacro %}


{# Steps that end in `name`: the value of each path and aggregate, for each key or each slice of its life. A key has
   rows while it is living or has a member, so that a total over the mart misses none. #}
{% macro path_steps(name, plan, types, time, keys) %}
    {% set now = dbt_anchor.time_literal(time) %}
    {% set aggregates = dbt_anchor.aggregates(plan, types, keys, plan.history == 'none' and not plan.as_of and now) %}
    {% set steps, paths, members = aggregates.steps, dict(plan.paths, **aggregates.paths), aggregates.own_members %}
    {% if plan.history != 'none' %}
        {% set life = plan.life %}
        {% if members %}
            {% do steps.extend(dbt_anchor.life_with_members(name ~ '__span', life, members, keys)) %}
            {% set life = {'relation': name ~ '__span', 'id_column': life.id_column, 'historized': true,
                'is_computed': true} %}
        {% endif %}
        {{ return(steps + dbt_anchor.slice_steps(name, life, paths, keys)) }}
    {% endif %}
    {% set owners = members and 'select distinct _key from (' ~ members ~ ') as members where '
        ~ dbt_anchor.covers('members', now) %}
    {% if plan.as_of %}
        {{ return(steps + dbt_anchor.fact_steps(name, plan, paths, time, keys, owners)) }}
    {% endif %}
    {{ return(steps + [(name, dbt_anchor.values_at(plan, paths, time, keys, owners) | indent)]) }}
{% endmacro %}


{% macro mapped_rows(plan, paths) %}
    select {{ dbt_anchor.quoted(plan.anchor.id_column) }}
        {%- for name, expression in plan.columns.items() %},
        {{ expression }} as {{ dbt_anchor.quoted(name) }}
        {%- endfor %}
        {%- if plan.history != 'none' %},
        {{ 'greatest(valid_from, ' ~ plan.since ~ ') as ' if plan.since }}valid_from, valid_to
        {%- endif %}
    from {{ paths }} as _paths
    where ({{ plan.where or 'true' }})
    {%- if plan.since and plan.history != 'none' %} and (valid_to is null or valid_to > {{ plan.since }}){% endif %}
{% endmacro %}
