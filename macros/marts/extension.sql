{# Loading a `period` or `daily` mart incrementally: only the keys that can have changed, and the new days. #}

{# Whether the mart follows from its core tables alone, and from no clock or other model. #}
{% macro can_extend(plan, tables) %}
    {% set expressions = (plan.columns.values() | list + [plan.where or '']) | join(' ') %}
    {% set is_volatile = modules.re.search(
        '(?i)\\b(select|current_date|current_timestamp|current_datetime|localtimestamp|now|today|age|over)\\b', expressions) %}
    {% for table in tables if not dbt_anchor.state_of(table.relation).generation %}
        {{ return(false) }}
    {% endfor %}
    {{ return(plan.history != 'none' and not is_volatile) }}
{% endmacro %}


{% macro mart_time(tables) %}
    {% set times = [] %}
    {% for table in tables %}
        {% do times.append(dbt_anchor.state_of(table.relation).loaded_at) %}
    {% endfor %}
    {{ return(dbt_anchor.load_time(times)) }}
{% endmacro %}


{# `definition` changes with the mapping, and when a table was recomputed whole. `marks` are how far each has read. #}
{% macro mart_state(plan, tables) %}
    {% set generations, marks = [], {} %}
    {% for table in tables %}
        {% set state = dbt_anchor.state_of(table.relation) %}
        {% do generations.append(state.generation) %}
        {% for name, read in state.get('reads', {}).items() if table.table_type != 'anchor' %}
            {% do marks.update({table.relation.identifier ~ ' ' ~ name: read.mark}) %}
        {% endfor %}
    {% endfor %}
    {% set routes = {} %}
    {% for name, path in plan.paths.items() %}
        {% do routes.update({name: path | map(attribute='relation.identifier') | list}) %}
    {% endfor %}
    {{ return({
        'definition': dbt_anchor.fingerprint(
            [routes, plan.columns, plan.history, plan.where, plan.since, dbt_anchor.project_zone(), generations]),
        'marks': marks,
        'through': dbt_anchor.day_of(dbt_anchor.mart_time(tables)) | string if plan.history == 'daily' else '',
    }) }}
{% endmacro %}


{# Queries of the anchor's keys that lead, now or at any time, to a key that a table has loaded since `marks`,
   or whose value starts or stops in the `new_days`: a test with a place for the time. #}
{% macro affected_keys(plan, marks, new_days) %}
    {% set queries = [] %}
    {% for hop in [{'table': plan.life}] + dbt_anchor.path_hops(plan.paths).hops if hop.table.table_type != 'anchor' %}
        {% set table, changed = hop.table, [] %}
        {% for name, read in dbt_anchor.state_of(table.relation).reads.items() if read.mark > marks[table.relation.identifier ~ ' ' ~ name] %}
            {% do changed.append('select {} as _key from {} where {}'.format(
                dbt_anchor.named_id(read.ids, dbt_anchor.key_types(table.anchor)), read.journal,
                dbt_anchor.unread({'after': marks[table.relation.identifier ~ ' ' ~ name], 'upto': read.mark}))) %}
        {% endfor %}
        {% if new_days and table.historized %}
            {% do changed.append('select {} as _key from {} where {} or {}'.format(
                dbt_anchor.quoted(table.columns[0]), table.relation, new_days.format('valid_from'), new_days.format('valid_to'))) %}
        {% endif %}
        {% for query in changed %}
            {% set walk = namespace(hop=hop.parent, query=query) %}
            {% for jump in range(hop.depth or 0) %}
                {% set walk.query = 'select {} as _key from {} where {} in (\n    {}\n)'.format(
                    walk.hop.id, walk.hop.table.relation, walk.hop.value, walk.query) %}
                {% set walk.hop = walk.hop.parent %}
            {% endfor %}
            {% do queries.append(walk.query) %}
        {% endfor %}
    {% endfor %}
    {{ return(queries | unique | list) }}
{% endmacro %}


{# The affected keys are recomputed. For the others, each new day is a copy of the last. #}
{% macro mart_extension(relation, plan, layout, before, state, time) %}
    {% set has_new_days = state.through > before.through %}
    {% set new_days = none %}
    {% if has_new_days %}
        {% set ends = [] %}
        {# From one day's end to the other's, with room for a change of the clocks. #}
        {% for day, hours in [(before.through, 22), (state.through, 26)] %}
            {% do ends.append(dbt_anchor.time_literal(dbt_anchor.parsed_time(day, 'The day') + modules.datetime.timedelta(hours=hours))) %}
        {% endfor %}
        {% set new_days = '({0} >= ' ~ ends[0] ~ ' and {0} < ' ~ ends[1] ~ ')' %}
    {% endif %}
    {% set queries = dbt_anchor.affected_keys(plan, before.marks, new_days) %}
    {% if not queries %}
        {{ return([]) }}
    {% endif %}

    {% set id, day = dbt_anchor.quoted_all([layout.key[0], 'date']) %}
    {% set affected = dbt_anchor.seam('scratch_table')(
        '_affected', 'select distinct _key from (\n' ~ queries | join('\nunion all\n') ~ '\n) as changed where _key is not null') %}
    {% set keys = 'select _key from ' ~ affected %}
    {% set steps = dbt_anchor.mart_steps(plan, layout.columns, time, keys) %}
    {% do steps.append(('existing', 'select * from ' ~ relation ~ ' where ' ~ id ~ ' in (' ~ keys ~ ')')) %}
    {% set statements = [dbt_anchor.merge_statement(relation, steps, layout)] %}
    {% if has_new_days %}
        {% set last_day = dbt_anchor.typed_literal(before.through, 'date') %}
        {% set unchanged %}
    select *, {{ last_day }} + 1 as _first_day, {{ dbt_anchor.typed_literal(state.through, 'date') }} as _last_day
    from {{ relation }} as stored
    where stored.{{ day }} = {{ last_day }} and not exists (select 1 from {{ affected }} as affected where _key = stored.{{ id }})
        {% endset %}
        {% do statements.append(dbt_anchor.insert_statement(relation, layout.columns, dbt_anchor.wanted_query(
            dbt_anchor.daily_steps('wanted', unchanged, layout.key[0], plan.columns | list), layout.columns))) %}
    {% endif %}
    {{ return(statements) }}
{% endmacro %}
