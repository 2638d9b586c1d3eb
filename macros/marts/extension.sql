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


{# Queries of the anchor's keys that lead, now or at any time, to a key that a table has loaded since `marks`. #}
{% macro affected_keys(plan, marks) %}
    {% set queries = [] %}
    {% for hop in [{'table': plan.life}] + dbt_anchor.path_hops(plan.paths).hops if hop.table.table_type != 'anchor' %}
        {% for name, read in dbt_anchor.state_of(hop.table.relation).reads.items() %}
            {% set mark = marks[hop.table.relation.identifier ~ ' ' ~ name] %}
            {% if read.mark > mark %}
                {% set walk = namespace(hop=hop.parent, query='select ' ~ dbt_anchor.named_id(read.ids, dbt_anchor.key_types(hop.table.anchor))
                    ~ ' as _key from ' ~ read.journal ~ ' where ' ~ dbt_anchor.unread({'after': mark, 'upto': read.mark})) %}
                {% for depth in range(100) if walk.hop %}
                    {% set walk.query = 'select {} as _key from {} where {} in (\n    {}\n)'.format(
                        walk.hop.id, walk.hop.table.relation, walk.hop.value, walk.query) %}
                    {% set walk.hop = walk.hop.parent %}
                {% endfor %}
                {% do queries.append(walk.query) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(queries | unique | list) }}
{% endmacro %}


{% macro mart_extension(relation, plan, layout, before, state, time) %}
    {% set id = dbt_anchor.quoted(layout.key[0]) %}
    {% set statements = [] %}
    {% set queries = dbt_anchor.affected_keys(plan, before.marks) %}
    {% if queries %}
        {% set keys = 'select _key from ' ~ dbt_anchor.seam('scratch_table')(
            '_affected', 'select distinct _key from (\n' ~ queries | join('\nunion all\n') ~ '\n) as changed where _key is not null') %}
        {% set steps = dbt_anchor.mart_steps(plan, layout.columns, time, keys, last_day=before.through or none)
            + [('existing', 'select * from ' ~ relation ~ ' where ' ~ id ~ ' in (' ~ keys ~ ')')] %}
        {% do statements.append(dbt_anchor.merge_statement(relation, steps, layout)) %}
    {% endif %}
    {% if state.through > before.through %}
        {% set steps = dbt_anchor.mart_steps(plan, layout.columns, time, first_day=dbt_anchor.typed_literal(before.through, 'date') ~ ' + 1') %}
        {% do statements.append(dbt_anchor.insert_statement(relation, layout.columns, dbt_anchor.wanted_query(steps, layout.columns))) %}
    {% endif %}
    {{ return(statements) }}
{% endmacro %}
