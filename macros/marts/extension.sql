{# Loading a mart incrementally: only the keys that can have changed, and the new dates. #}

{# Stores the keys that are affected, and returns the statements that bring the mart from `before` up to date. #}
{% macro mart_extension(relation, decision, before) %}
    {% set plan, layout, through = decision.plan, decision.layout, decision.state.through %}
    {% set passed = dbt_anchor.time_passed(plan, before, through) %}
    {% set changes = dbt_anchor.mart_changes(plan, before.batches_read, passed) %}
    {% if not changes %}
        {{ return([]) }}
    {% endif %}
    {% set query %}
select _key, min(_time) as _time
from (
{{ changes | unique | join('\nunion all\n') }}
) as changed
where _key is not null
group by _key
    {% endset %}
    {% set scratch_table = dbt_anchor.dispatch('scratch_table') %}
    {% set affected = scratch_table('_affected', query) %}
    {% if plan.as_of %}
        {% set affected = scratch_table('_facts', dbt_anchor.affected_facts(plan, affected, decision.time)) %}
    {% endif %}

    {% set id, keys = dbt_anchor.quoted(plan.anchor.id_column), 'select _key from ' ~ affected %}
    {% set steps = dbt_anchor.mart_steps(plan, layout.columns, decision.time, keys) %}
    {% do steps.append(('existing', 'select * from ' ~ relation ~ ' where ' ~ id ~ ' in (' ~ keys ~ ')')) %}
    {% set statements = dbt_anchor.merge_statements(relation, steps, layout) %}
    {% if plan.calendar and through > before.through %}
        {# The other keys carry their last row on to each new date. An insert does that far faster than the merge. #}
        {% set last_day = dbt_anchor.typed_literal(before.through, 'date') %}
        {% set carried %}
    select *, {{ dbt_anchor.fragment('days_after', last_day, 1) }} as _first_day,
        {{ dbt_anchor.fragment('days_after', dbt_anchor.typed_literal(through, 'date'), 1) }} as _day_after
    from {{ relation }} as stored
    where stored.{{ dbt_anchor.quoted('date') }} = {{ last_day }}
        and not exists (select 1 from {{ affected }} as affected where _key = stored.{{ id }})
        {% endset %}
        {% set query = dbt_anchor.wanted_query(dbt_anchor.calendar_steps(plan, carried), layout.columns) %}
        {% do statements.append(dbt_anchor.insert_statement(relation, layout.columns, query)) %}
    {% endif %}
    {{ return(statements) }}
{% endmacro %}


{# A test, with a place for a time, of whether it has come to pass since the mart's last load. #}
{% macro time_passed(plan, before, through) %}
    {% if through <= before.through %}
        {{ return(none) }}
    {% endif %}
    {% set start = dbt_anchor.parsed_time(before.through, 'The time') %}
    {% set end = dbt_anchor.parsed_time(through, 'The time') %}
    {% if plan.calendar %}
        {# From one day's end to the other's, with room for a change of the clocks. #}
        {% set start, end = start + modules.datetime.timedelta(hours=22), end + modules.datetime.timedelta(hours=26) %}
    {% endif %}
    {{ return('({0} > ' ~ dbt_anchor.time_literal(start) ~ ' and {0} <= ' ~ dbt_anchor.time_literal(end) ~ ')') }}
{% endmacro %}


{# Queries of the anchor's keys that lead, now or at any time, to a key that a table has loaded since `batches_read`, or
   whose value starts or stops in the time that has `passed`. `_time` is the earliest that can have changed. #}
{% macro mart_changes(plan, batches_read, passed) %}
    {# The paths that say which keys have rows, and those that fill the rows. #}
    {% set deciding, filling = [[plan.life]] + plan.as_of_paths.values() | list, plan.paths.values() | list %}
    {% for jump in plan.jumps.values() %}
        {% do filling.extend(dbt_anchor.jump_paths(jump)) %}
        {% if not jump.via %}
            {% do deciding.append([jump.crossed, jump.life]) %}
        {% endif %}
    {% endfor %}
    {% set queries = dbt_anchor.path_changes(deciding, batches_read, passed) %}
    {# A fact's paths are read at its own time, whatever the time is now. #}
    {% do queries.extend(dbt_anchor.path_changes(filling, batches_read, not plan.as_of and passed, plan.as_of)) %}
    {% if plan.history == 'none' %}
        {% for changed in dbt_anchor.changed_keys(plan.anchor, batches_read) %}
            {% do queries.append(dbt_anchor.changed_since(plan.anchor, changed, false)) %}
        {% endfor %}
    {% endif %}
    {{ return(queries) }}
{% endmacro %}


{# A business key never changes, so a path to one changes only with its ties. #}
{% macro path_changes(paths, batches_read, passed, is_dated=false) %}
    {% set queries, hops = [], dbt_anchor.path_hops(dict(zip(range(paths | length), paths))).hops %}
    {% for hop in hops if hop.table.table_type != 'anchor' %}
        {% for changed in dbt_anchor.changed_keys(hop.table, batches_read) %}
            {% do queries.append(dbt_anchor.traced_back(dbt_anchor.changed_since(hop.table, changed, is_dated), hop)) %}
        {% endfor %}
        {% set rows = passed and hop.table.historized and dbt_anchor.rows_come_due(hop.table, passed) %}
        {% if rows %}
            {% set due %}
    select {{ hop.id }} as _key, {{ dbt_anchor.earliest_time() }} as _time from {{ rows }} as _rows
    where {{ passed.format('valid_from') }} or {{ passed.format('valid_to') }}
            {%- endset %}
            {% do queries.append(dbt_anchor.traced_back(due, hop)) %}
        {% endif %}
    {% endfor %}
    {{ return(queries) }}
{% endmacro %}


{# The `changed` keys, each with the time from which the table can differ. That is its statement's only in a
   timeline of one value for each key, and not for a first statement that is backdated. #}
{% macro changed_since(table, changed, is_dated) -%}
    {%- set is_timeline = table.historized and table.table_type != 'life'
        and table.cardinality != 'many-to-many' and not table.is_reversed -%}
    {%- set firsts = dbt_anchor.first_statements(table, ['_key'], 'select _key from (' ~ changed ~ ') as changed') -%}
    {%- if not (is_dated and is_timeline) -%}
    select _key, {{ dbt_anchor.earliest_time() }} as _time from ({{ changed }}) as changed
    {%- elif not firsts -%}
    {{ changed }}
    {%- else -%}
    select changed._key,
        case when firsts._time >= changed._time then {{ dbt_anchor.earliest_time() }} else changed._time end as _time
    from ({{ changed }}) as changed
    left join ({{ firsts }}) as firsts on firsts._key = changed._key
    {%- endif -%}
{%- endmacro %}


{# The keys at the start of a path that lead to the keys of `query`, which are those of the table of `hop`. #}
{% macro traced_back(query, hop) %}
    {% if not hop.parent %}
        {{ return(query) }}
    {% endif %}
    {% set targets = 'select _key from (' ~ query ~ ') as changed' %}
    {% set traced -%}
    select tie.{{ hop.parent.id }} as _key, targets._time
    from {{ dbt_anchor.rows_for(hop.parent.table, targets, hop.parent.table.value_column) }} as tie
    join (
        select _key, min(_time) as _time from ({{ query }}) as changed group by _key
    ) as targets on targets._key = tie.{{ hop.parent.value }}
    {%- endset %}
    {{ return(dbt_anchor.traced_back(traced, hop.parent)) }}
{% endmacro %}


{# The `affected` facts, without the living ones whose own time is before the change. #}
{% macro affected_facts(plan, affected, time) -%}
{%- set dated = 'select _key from ' ~ affected ~ ' where _time > ' ~ dbt_anchor.earliest_time() -%}
select affected._key
from {{ affected }} as affected
left join (
    {{ dbt_anchor.fact_times(plan, time, dated) }}
) as facts on facts._key = affected._key
where facts._key is null or facts._time >= affected._time
{%- endmacro %}
