{# The kind `mart`: a mapped mart, and the state that it keeps. #}

{% macro observe_mart(spec, known) %}
    {% set columns_of = dbt_anchor.dispatch('columns_of') %}
    {% set facts = {'is_altered': dbt_anchor.is_altered(spec.relation, known), 'columns': columns_of(spec.query)} %}
    {% if facts.is_altered %}
        {% do facts.update(types=dbt_anchor.table_columns(spec.relation)) %}
    {% endif %}
    {% if spec.plan.as_of %}
        {% set paths = dbt_anchor.values_at(spec.plan, spec.plan.as_of_paths, known.request.now) %}
        {% set times = 'select ' ~ spec.plan.as_of ~ ' as _time from (' ~ paths ~ ') as _paths' %}
        {% do facts.update(as_of_type=columns_of(times)._time) %}
    {% endif %}
    {{ return(facts) }}
{% endmacro %}


{% macro decide_mart(spec, known) %}
    {% set plan = dict(spec.plan, as_of_type=known.facts.as_of_type) %}
    {% set time = dbt_anchor.mart_time(spec, known) %}
    {% set state = dbt_anchor.mart_state(spec, known, time) %}
    {% set layout = dbt_anchor.mart_layout(plan, known.facts.columns or known.state.types or {}) %}
    {% set alterations = dbt_anchor.shape_alterations(known, layout) %}
    {% set reason = dbt_anchor.mart_rebuild_reason(plan, known, state, alterations) %}
    {% if not reason and dict(known.state, docs=known.docs, **state) == known.state %}
        {{ return(dbt_anchor.decision('idle', 'its tables have not changed', known.state)) }}
    {% endif %}

    {% do state.update(types=layout.columns, key=layout.key) %}
    {% do state.update(generation=known.token if reason else known.state.generation) %}
    {% set decision = dbt_anchor.decision('load', 'it takes the keys that can have changed', state, alterations, [],
        plan=plan, time=time, layout=layout, is_altered=known.facts.is_altered is true) %}
    {% if reason %}
        {% do decision.update(action='rebuild' if known.exists else 'create', reason=reason) %}
    {% endif %}
    {% if plan.as_of_type and not dbt_anchor.is_time(dbt_anchor.type_family(plan.as_of_type)) %}
        {% do decision.refusals.append(
            'The as_of of ' ~ spec.node.name ~ ' is of type ' ~ plan.as_of_type ~ '. Give it a date or a time.') %}
    {% endif %}
    {{ return(decision) }}
{% endmacro %}


{# Why the mart can't be extended, if it can't. #}
{% macro mart_rebuild_reason(plan, known, state, alterations) %}
    {% set before = known.state %}
    {% set is_out_of_step = before.through is defined
        and (before.through > state.through or (plan.calendar and before.through < plan.first_day)) %}
    {% set is_recomputed = before.generations != state.generations or none in state.generations %}
    {% set reasons = {
        'it is new': not known.exists,
        'it has no state of this format': not before.signature,
        'its mapping has changed': before.definition != state.definition,
        'a table that it reads was computed again': is_recomputed,
        'something other than a load has changed it': known.facts.is_altered or alterations,
        'its rows are as of a time from which it cannot go on': is_out_of_step,
        'its SQL may read more than its paths': not plan.is_pure,
        'the run is a full refresh': known.request.is_full_refresh} %}
    {{ return(reasons.items() | selectattr(1) | map('first') | first | default(none)) }}
{% endmacro %}


{% macro load_mart(spec, decision, known) %}
    {% set relation, plan, layout = spec.relation, decision.plan, decision.layout %}
    {% do dbt_anchor.this_load().update(view_rows={}) %}
    {% if decision.action == 'load' %}
        {% set work = {'statements': dbt_anchor.mart_extension(relation, decision, known.state)} %}
    {% else %}
        {% set steps = dbt_anchor.mart_steps(plan, layout.columns, decision.time) %}
        {% if dbt_anchor.is_emptied(decision) %}
            {% set query = dbt_anchor.wanted_query(dbt_anchor.in_pieces(steps), layout.columns) %}
            {% set work = dbt_anchor.replaced_rows(relation, decision, query) %}
        {% else %}
            {% do steps.append(('existing', 'select * from ' ~ relation)) %}
            {% set work = {'statements': dbt_anchor.merge_statements(relation, steps, layout)} %}
        {% endif %}
    {% endif %}
    {# Such marts join computed steps, which have no statistics. A planner that takes one for a few rows joins it in
       a loop, and the time then grows with the square of a key's versions. #}
    {% set joins_timelines = plan.history != 'none'
        and dbt_anchor.path_hops(plan.paths).hops | selectattr('joins_timelines') | list %}
    {% if (plan.jumps or plan.as_of or joins_timelines) and dbt_anchor.engine().unhashed_joins %}
        {% do dbt_anchor.run_sql(dbt_anchor.fragment('unhashed_joins', 'off')) %}
    {% endif %}
    {{ return(work) }}
{% endmacro %}


{% macro mart_layout(plan, columns) %}
    {% set id = plan.anchor.id_column %}
    {% set layout = {'columns': columns, 'key': [id], 'indexes': [], 'is_signed': true} %}
    {% if plan.history == 'period' %}
        {% do layout.update(key=[id, 'valid_from']) %}
    {% elif plan.calendar %}
        {% do layout.update(key=[id, 'date'], indexes=[['date']], partition='date') %}
    {% endif %}
    {{ return(layout) }}
{% endmacro %}


{# The load time, which is never before that of a table that the mart reads. #}
{% macro mart_time(spec, known) %}
    {% set times = [] %}
    {% for table in spec.tables %}
        {% do times.append(known.states.get(dbt_anchor.state_name(table.relation), {}).loaded_at) %}
    {% endfor %}
    {{ return(dbt_anchor.load_time(times, known.request)) }}
{% endmacro %}


{# A table's generation changes when it is computed whole. `through` is the instant or day that the rows are as of. #}
{% macro mart_state(spec, known, time) %}
    {% set plan = spec.plan %}
    {% set definition = dbt_anchor.fingerprint([dbt_anchor.mart_definition(plan), spec.zone]) %}
    {% set state = {'definition': definition, 'generations': [], 'batches_read': {}, 'through': ''} %}
    {% for table in spec.tables %}
        {% set built = known.states.get(dbt_anchor.state_name(table.relation), {}) %}
        {% set is_followed = plan.history == 'none' or table.table_type != 'anchor' %}
        {% do state.generations.append(built.generation or none) %}
        {% for input in built.inputs or [] if is_followed and input.content_token %}
            {% do state.batches_read.update({dbt_anchor.reading_name(table, input): input.last_batch_read}) %}
        {% endfor %}
        {% for anchor, links in (built.links or {}).items() if is_followed %}
            {% do state.batches_read.update({dbt_anchor.links_reading_name(table, anchor): links.revision}) %}
        {% endfor %}
    {% endfor %}
    {% if plan.history == 'none' %}
        {% do state.update(through=dbt_anchor.time_text(time)) %}
    {% elif plan.calendar %}
        {% set day = time.astimezone(modules.pytz.timezone(spec.zone)).date() %}
        {% do state.update(through=dbt_anchor.period_end(plan.calendar, day) | string) %}
    {% endif %}
    {{ return(state) }}
{% endmacro %}


{# All that the mart's rows mean. A jump has its members' life in it, as they give their owner rows. #}
{% macro mart_definition(plan) %}
    {% set groups, routes = [plan.paths, plan.as_of_paths], [] %}
    {% for name, jump in plan.jumps.items() %}
        {% do groups.extend([{name: jump.via + [jump.crossed, jump.life]}, jump.paths, jump.owner_paths]) %}
    {% endfor %}
    {% for paths in groups %}
        {% for name, tables in paths.items() %}
            {% set names = tables | map(attribute='relation.identifier') | list %}
            {% do routes.append([name, names, tables | map(attribute='id_column') | list]) %}
        {% endfor %}
    {% endfor %}
    {{ return([routes, plan.columns, plan.aggregates, plan.history, plan.where,
        plan.since, plan.as_of, plan.backdate]) }}
{% endmacro %}
