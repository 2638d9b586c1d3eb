{# The command `plan` compiles the project in order, with one thread. Each model is decided as a build would decide it,
   and the state that it would leave is kept in memory for the models after it. #}

{% macro is_planning() %}
    {{ return(dbt_anchor.planning_command() is not none) }}
{% endmacro %}


{% macro foresee(spec) %}
    {% do dbt_anchor.open_warehouse() %}
    {% set memory, command = dbt_anchor.run_memory(), dbt_anchor.planning_command() %}
    {% if spec.kind == 'log' %}
        {% set withdrawn = dbt_anchor.withdrawals() | selectattr('is_left_behind') | rejectattr('is_unsure')
            | map(attribute='table') | list %}
        {% do command.report('withdrawn', withdrawn) %}
        {% do command.report('left_behind', dbt_anchor.left_behind() | rejectattr('table', 'in', withdrawn) | list) %}
        {{ return(none) }}
    {% endif %}
    {% set unbuilt = dbt_anchor.unbuilt_input(spec) %}
    {% set outcome = command.attempt(dbt_anchor.foreseen_decision, spec, unbuilt) %}
    {% set decision = outcome.value or dbt_anchor.decision('fail', 'its SQL does not fit', refusals=[outcome.error]) %}
    {% if decision.action not in ('idle', 'wait', 'fail') %}
        {% do dbt_anchor.remember_state(spec.relation, dict(decision.state, kind=spec.kind)) %}
        {% do memory.verified.update({dbt_anchor.state_name(spec.relation): true}) %}
    {% endif %}
    {% if decision.action in ('create', 'define', 'fail') or decision.alterations %}
        {% do memory.setdefault('unbuilt', {}).update({model.unique_id: true}) %}
    {% endif %}
    {% do command.report('decisions', [{
        'model': model.name, 'table': dbt_anchor.state_name(spec.relation), 'kind': spec.kind,
        'action': decision.action, 'reason': decision.reason,
        'refusals': decision.refusals + dbt_anchor.policy_refusals(spec),
        'alterations': decision.alterations | map(attribute='text') | list, 'unchecked_until': unbuilt}]) %}
{% endmacro %}


{% macro foreseen_decision(spec, unbuilt) %}
    {% set known = dbt_anchor.known_of(spec) %}
    {% if unbuilt and spec.kind == 'stage' and known.exists
        and known.state.source_hash == dbt_anchor.source_hash(spec) %}
        {{ return(dbt_anchor.decision('idle', 'nothing has changed', known.state)) }}
    {% elif dbt_anchor.is_idle(spec) %}
        {{ return(dbt_anchor.decision('idle', 'nothing has changed', known.state)) }}
    {% elif not unbuilt %}
        {% do dbt_anchor.dispatch('open_session')(spec.zone or dbt_anchor.project_zone()) %}
    {% endif %}
    {{ return(dbt_anchor['decide_' ~ spec.kind](spec, known if unbuilt else dbt_anchor.observed(spec))) }}
{% endmacro %}


{# The name of something that a user's SQL reads and that is not there yet, so that the SQL can't be tried. #}
{% macro unbuilt_input(spec) %}
    {% if not dbt_anchor.kinds()[spec.kind].runs_sql %}
        {{ return(none) }}
    {% elif spec.feed and spec.feed.landing and not dbt_anchor.existing(spec.table) %}
        {{ return(dbt_anchor.state_name(spec.table)) }}
    {% endif %}
    {% set pending = dbt_anchor.run_memory().unbuilt or {} %}
    {% for id in model.depends_on.nodes if id in graph.nodes %}
        {% set node = graph.nodes[id] %}
        {% set is_only_order = node.name.startswith('_after_') or (node.name == 'dim_kpi' and spec.kind == 'kpi') %}
        {% if not is_only_order and (id in pending or not dbt_anchor.existing(dbt_anchor.own_relation_of(node))) %}
            {{ return(node.name) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
