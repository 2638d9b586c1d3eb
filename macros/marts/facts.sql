{# A fact table: the rows of a mart with no history, whose paths are followed as of a time that the key itself gives. #}

{# A query of each fact's `_key` and `_time`. The paths in `as_of` have their present values. #}
{% macro fact_times(plan, time, keys=none, owners=none) -%}
    {%- set as_of = '(' ~ plan.as_of ~ ')' -%}
    {%- set zone = dbt_anchor.project_zone() -%}
    select {{ dbt_anchor.quoted(plan.anchor.id_column) }} as _key,
        {{ dbt_anchor.converted(as_of, plan.as_of_type, 'timestamptz', zone, {'label': 'as_of'}) if plan.as_of_type
            else dbt_anchor.cast_to(as_of, 'timestamptz') }} as _time
    from (
{{ dbt_anchor.values_at(plan, plan.as_of_paths, time, keys, owners) | indent(8, true) }}
    ) as _paths
{%- endmacro %}


{# Steps that end in `name`: each fact's id, and the value of each of `paths` at its time. #}
{% macro fact_steps(name, plan, paths, time, keys, owners) %}
    {% set route = dbt_anchor.path_hops(paths) %}
    {% set facts = name ~ '__facts' %}
    {% set times = 'select _key, _time, _key as _value from (\n    {}\n    ) as times' %}
    {% set steps = [(facts, times.format(dbt_anchor.fact_times(plan, time, keys, owners)))] %}
    {% for hop in route.hops %}
        {% do steps.extend(dbt_anchor.fact_hop_steps(hop, hop.parent.alias if hop.parent else facts, keys)) %}
    {% endfor %}
    {% set values %}
    select facts._key as {{ dbt_anchor.quoted(plan.anchor.id_column) }}
        {%- for path, hop in route.ends.items() %},
        {{ hop.alias if hop else 'facts' }}._value as {{ dbt_anchor.quoted(path) }}
        {%- endfor %}
    from {{ facts }} as facts
    {%- for hop in route.ends.values() | select | unique(attribute='alias') %}
    left join {{ hop.alias }} on {{ hop.alias }}._key = facts._key
    {%- endfor %}
    {% endset %}
    {{ return(steps + [(name, values)]) }}
{% endmacro %}


{# Takes each fact one table further, from the key in the `_value` of the step `probes`. At a path's start no two
   facts have one key, so a join by range tries each version once, and needs no sort. #}
{% macro fact_hop_steps(hop, probes, keys) %}
    {% set is_limited = hop.table.historized or dbt_anchor.view_of(hop.table) %}
    {% set rows = dbt_anchor.table_rows(hop.table, is_limited and dbt_anchor.reached_keys(hop.ties, keys)) %}
    {% if hop.table.historized and hop.parent %}
        {% set versions = hop.step ~ '__versions' %}
        {{ return([(versions, rows)] + dbt_anchor.looked_up(hop.alias, probes, versions)) }}
    {% endif %}
    {% set joined %}
    select probes._key, probes._time, target._value
    from {{ probes }} as probes
    join ({{ rows }}) as target on target._key = probes._value
        {{- ' and ' ~ dbt_anchor.covers('target', 'probes._time') if hop.table.historized }}
    {% endset %}
    {{ return([(hop.alias, joined)]) }}
{% endmacro %}
