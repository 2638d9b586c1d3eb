{# Views, and the kind `view`, which is an anchor's `_now` or `_history`. A view's SQL takes long to render, so its
   `definition` is a hash of what that is made from, and the SQL is rendered only when the hash has changed. #}

{# A hash of the package's macros. If dbt doesn't show their text, it is new in every run. #}
{% macro macros_hash() %}
    {% set memory = dbt_anchor.run_memory() %}
    {% if 'macros_hash' not in memory %}
        {% set texts = dbt_anchor.values() | map(attribute='macro.macro_sql') | select | sort(case_sensitive=true) %}
        {% do memory.update({'macros_hash': local_md5(texts | join or invocation_id)}) %}
    {% endif %}
    {{ return(memory.macros_hash) }}
{% endmacro %}


{% macro observe_view(spec, known) %}
    {{ return({}) }}
{% endmacro %}


{% macro decide_view(spec, known) %}
    {% set state = {'definition': spec.definition, 'functions': spec.function_names or []} %}
    {% set decision = dbt_anchor.view_decision(known, state, {'columns': spec.columns}) %}
    {% do decision.view.update(spec.rendered or dbt_anchor.rendered_perspective(spec)) if decision.view %}
    {% set state = dict(decision.state, settled=spec.settled or none) %}
    {% if decision.action == 'idle' and state.settled != known.state.get('settled') %}
        {{ return(dbt_anchor.decision('load', 'its tables have read further', state, view={'query': none})) }}
    {% endif %}
    {{ return(dict(decision, state=state)) }}
{% endmacro %}


{% macro load_view(spec, decision, known) %}
    {{ return({}) }}
{% endmacro %}


{# A view is defined again unless it is there, as described, with the state that this run would give it. #}
{% macro view_decision(known, state, view) %}
    {% if not known.exists %}
        {{ return(dbt_anchor.decision('create', 'it is new', state, view=view)) }}
    {% elif known.request.is_full_refresh %}
        {{ return(dbt_anchor.decision('define', 'the run is a full refresh', state, view=view)) }}
    {% elif not dbt_anchor.is_same_state(dict(known.state, docs=known.docs, **state), known.state) %}
        {{ return(dbt_anchor.decision('define', 'its query or description has changed', state, view=view)) }}
    {% endif %}
    {{ return(dbt_anchor.decision('idle', 'nothing has changed', known.state)) }}
{% endmacro %}


{# In place, so that what reads the view and who may read it stay. A view of wide rows has statements to run `before`
   and `after` its own: see marts/settled.sql. #}
{% macro define_view(spec, decision) %}
    {% set view = decision.view %}
    {% set ddl = 'create or replace view ' ~ spec.relation ~ ' as\n' ~ view.query %}
    {% do dbt_anchor.run_sql(view.before | join(';\n')) if view.before %}
    {% do dbt_anchor.dispatch('redefine')(spec.relation, ddl, 'view') %}
    {% do dbt_anchor.run_sql(view.after | join(';\n')) if view.after %}
    {% do dbt_anchor.store_descriptions(spec.relation, view.columns, spec.node) %}
    {% for function in (dbt_anchor[spec.functions](spec) if spec.functions else []) %}
        {% do dbt_anchor.define_function(spec.relation.incorporate(path={'identifier': function.name}), function) %}
    {% endfor %}
{% endmacro %}


{# A table function has a `name`, the `arguments` that are its instants, its `columns` and a `query`. #}
{% macro define_function(relation, function) %}
    {% set arguments = [] %}
    {% for name in function.arguments %}
        {% do arguments.append(dbt_anchor.fragment('function_parameter', name)) %}
    {% endfor %}
    {% set columns = dbt_anchor.column_definitions(function.columns) | join(', ') %}
    {% set ddl = dbt_anchor.fragment('function', relation, arguments | join(', '), columns, function.query) %}
    {% do dbt_anchor.dispatch('redefine')(relation, ddl, 'function', function.arguments | length) %}
{% endmacro %}


{% macro write_view(spec, decision, state) %}
    {% do dbt_anchor.define_view(spec, decision) if decision.view.query %}
    {% set binding = {'binding': dbt_anchor.dispatch('view_binding')(spec.relation)} if 'binding' in state else {} %}
    {{ return(dbt_anchor.commit_state(spec.relation, dict(state, **binding))) }}
{% endmacro %}
