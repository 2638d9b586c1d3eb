{# Claim, decide, execute, commit: the one way in which any model is written. A kind of model supplies three macros:

   observe_<kind>(spec, known)            reads what the decision needs from the database, and writes nothing
   decide_<kind>(spec, known)             runs no SQL and raises nothing; returns `decision(…)`
   load_<kind>(spec, decision, known)     returns the `statements` that write the rows, and perhaps a later `state`

   `plan` calls the first two alone. #}

{# `action` is idle, wait, create, load, reread, rebuild or define. `alterations` are those of tables.sql, and `state`
   is what to store. A table has a `layout`, and a view its `view`: a query, with the `columns` to describe. #}
{% macro decision(action, reason, state={}, alterations=[], refusals=[]) %}
    {{ return(dict(kwargs, action=action, reason=reason, state=state, alterations=alterations, refusals=refusals)) }}
{% endmacro %}


{# Of pairs of a condition and an outcome. None if no condition holds. #}
{% macro first_that_holds(cases) %}
    {{ return(cases | selectattr(0) | map('last') | first | default(none)) }}
{% endmacro %}


{# All that a decision may depend on, but for the `facts` that are observed. #}
{% macro known_of(spec) %}
    {% set memory = dbt_anchor.run_memory() %}
    {{ return({
        'state': dbt_anchor.state_of(spec.relation),
        'states': memory.states,
        'journals': memory.journals,
        'exists': dbt_anchor.existing(spec.relation) is not none,
        'request': memory.request,
        'docs': dbt_anchor.docs_fingerprint(spec.node),
        'token': dbt_anchor.new_token(),
        'facts': {},
    }) }}
{% endmacro %}


{# Whether the states that the run began with show that there is nothing to do. That spares the model a claim. #}
{% macro is_idle(spec) %}
    {% set known = dbt_anchor.known_of(spec) %}
    {% if known.request.is_trial and (known.exists or known.state) %}
        {{ return(true) }}
    {% elif not spec.can_idle or not known.exists %}
        {{ return(false) }}
    {% endif %}
    {% set decision = dbt_anchor['decide_' ~ spec.kind](spec, known) %}
    {% set is_signed = known.state.signature is defined %}
    {{ return(decision.action == 'idle' and not decision.refusals
        and not (is_signed and dbt_anchor.signature_at_start(spec.relation) != known.state.signature)) }}
{% endmacro %}


{% macro observed(spec) %}
    {% set known = dbt_anchor.known_of(spec) %}
    {% do known.update({'exists': dbt_anchor.dispatch('relation_exists')(spec.relation)}) %}
    {{ return(dict(known, facts=dbt_anchor['observe_' ~ spec.kind](spec, known))) }}
{% endmacro %}


{# Waits for other writers of the table, then learns what they did to it and to the relations that it `reads`. #}
{% macro claim(load, is_retry=false) %}
    {% set spec, engine = load.spec, dbt_anchor.engine() %}
    {% do dbt_anchor.dispatch('open_session')(spec.zone or dbt_anchor.project_zone()) %}
    {% set is_overtaken = dbt_anchor.dispatch('lock')(dbt_anchor.state_name(spec.relation)) is true %}
    {% if engine.has_locks or is_retry or is_overtaken %}
        {% do dbt_anchor.read_states([spec.relation] + (spec.reads or [])) %}
    {% endif %}
    {% do load.update({'is_open': true}) %}
{% endmacro %}


{% macro apply(load) %}
    {% if load.spec.is_idle or dbt_anchor.is_idle(load.spec) %}
        {{ return(none) }}
    {% endif %}
    {% do dbt_anchor.until_committed(load, dbt_anchor.attempt_load) %}
{% endmacro %}


{# On an engine with no locks, the loser of a race learns of it when it commits, and starts again. #}
{% macro until_committed(load, attempt) %}
    {% set outcome = namespace(is_committed=false) %}
    {% for number in range(dbt_anchor.engine().most_attempts) if not outcome.is_committed %}
        {% do dbt_anchor.claim(load, is_retry=number > 0) %}
        {% set outcome.is_committed = attempt(load) %}
    {% endfor %}
    {% do dbt_anchor.drop_scratch(load) %}
    {% if not outcome.is_committed %}
        {% do dbt_anchor.refuse('Other runs kept writing to ' ~ load.spec.relation.identifier
            ~ ', so this one wrote nothing. Run it again when they are done.') %}
    {% endif %}
{% endmacro %}


{% macro drop_scratch(load) %}
    {% for scratch in load.scratch | unique %}
        {% do adapter.drop_relation(scratch) %}
    {% endfor %}
    {% do load.scratch.clear() %}
{% endmacro %}


{# Says whether it is done. If not, another run got there first. #}
{% macro attempt_load(load) %}
    {% set spec = load.spec %}
    {% set known = dbt_anchor.observed(spec) %}
    {% set decision = dbt_anchor['decide_' ~ spec.kind](spec, known) %}
    {% do load.update({'action': decision.action, 'feed': decision.feed_name or load.feed}) %}
    {% if decision.refusals %}
        {% do dbt_anchor.refuse(decision.refusals | join('\n')) %}
    {% elif decision.action == 'idle' %}
        {{ return(true) }}
    {% elif known.request.is_trial or decision.action == 'wait' %}
        {% do dbt_anchor.make_empty(spec, decision, known) %}
        {% do load.update({'message': decision.reason if decision.action == 'wait' else 'defined'}) %}
        {{ return(true) }}
    {% elif (decision.alterations or decision.is_altered) and not dbt_anchor.alter(spec, decision, known) %}
        {{ return(false) }}
    {% endif %}
    {% set work = dict({'state': decision.state}, **dbt_anchor['load_' ~ spec.kind](spec, decision, known)) %}
    {{ return(dbt_anchor.commit_work(load, decision, work)) }}
{% endmacro %}


{# Under --empty and --sample, and while a table waits for its inputs, what is missing is made with no rows.
   It gets no stored state, so the first real load finds it and fills it. #}
{% macro make_empty(spec, decision, known) %}
    {% if decision.view %}
        {% do dbt_anchor.define_described_view(spec, decision.view) %}
    {% elif decision.layout and not known.exists %}
        {% do dbt_anchor.create_table(spec.relation, decision.layout) %}
    {% endif %}
    {% if known.request.is_trial %}
        {% do dbt_anchor.remember_state(spec.relation, decision.state) %}
    {% endif %}
{% endmacro %}


{% macro commit_work(load, decision, work) %}
    {% set spec, statements = load.spec, work.statements or [] %}
    {% set before = dbt_anchor.state_of(spec.relation) %}
    {% set state = dict(work.state, kind=spec.kind, docs=dbt_anchor.docs_fingerprint(spec.node)) %}
    {% do state.pop('is_public', none) %}
    {% if dbt_anchor.is_public(spec.node) %}
        {% do state.update({'is_public': true}) %}
    {% endif %}
    {% if not (statements or decision.view or decision.alterations) and dbt_anchor.is_same_state(state, before) %}
        {{ return(true) }}
    {% endif %}
    {% set counts = dbt_anchor.write_view(spec, decision, state) if decision.view
        else dbt_anchor.write_table(spec, decision, state, statements) %}
    {% if counts is none %}
        {{ return(false) }}
    {% endif %}
    {% set rows = work.rows if work.rows is defined else counts[work.uncounted or 0:] | sum %}
    {% do load.update({'rows': rows, 'message': dbt_anchor.first_that_holds([
        (counts, rows ~ (' row' if rows == 1 else ' rows')),
        (state.view and not decision.view, 'up to date'),
        (true, 'defined')])}) %}
    {{ return(true) }}
{% endmacro %}
