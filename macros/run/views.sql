{# Views, and the kind `view`. A spec's `definition` is a hash of what its SQL is made from. That of a `perspective`
   takes long to render, and so is `rendered` only when the hash has changed. Another view names the attribute tables
   that it `shows`. #}

{% macro observe_view(spec, known) %}
    {{ return({}) }}
{% endmacro %}


{# One that waits stays as it is. #}
{% macro decide_view(spec, known) %}
    {% set view = dict(spec.rendered or {}, columns=spec.columns) %}
    {% if spec.waits_for %}
        {{ return(dbt_anchor.decision('wait', 'waits for ' ~ spec.waits_for, known.state,
            view=none if known.exists else view)) }}
    {% endif %}
    {% set state = {'definition': spec.definition} %}
    {% if spec.perspective %}
        {% do state.update({'perspective': spec.perspective, 'functions': [spec.perspective.function]}) %}
    {% endif %}
    {% if spec.shows %}
        {% do state.update({'shows': spec.shows}) %}
    {% endif %}
    {{ return(dbt_anchor.view_decision(known, state, view)) }}
{% endmacro %}


{% macro load_view(spec, decision, known) %}
    {% if not decision.view.query %}
        {% do decision.view.update(dbt_anchor.rendered_perspective(spec.perspective, spec.relation)) %}
    {% endif %}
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


{# In place, so that what reads the view and who may read it stay. A `view` has a `query`, and perhaps `functions`. #}
{% macro define_view(relation, view) %}
    {% set ddl = 'create or replace view ' ~ relation ~ ' as\n' ~ view.query %}
    {% do dbt_anchor.dispatch('redefine')(relation, ddl, 'view') %}
    {% for function in view.functions or [] %}
        {% do dbt_anchor.define_function(relation.incorporate(path={'identifier': function.name}), function) %}
    {% endfor %}
{% endmacro %}


{% macro define_described_view(spec, view) %}
    {% do dbt_anchor.define_view(spec.relation, view) %}
    {% do dbt_anchor.store_descriptions(spec.relation.incorporate(type='view'), view.columns, spec.node) %}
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


{% macro drop_functions(view) %}
    {% for name in dbt_anchor.state_of(view).functions or [] if dbt_anchor.engine().has_table_functions %}
        {% do dbt_anchor.run_sql(dbt_anchor.fragment('drop_function', view.incorporate(path={'identifier': name}))) %}
    {% endfor %}
{% endmacro %}


{% macro write_view(spec, decision, state) %}
    {% do dbt_anchor.define_described_view(spec, decision.view) %}
    {% set binding = {'binding': dbt_anchor.dispatch('view_binding')(spec.relation)} if 'binding' in state else {} %}
    {{ return(dbt_anchor.commit_state(spec.relation, dict(state, **binding))) }}
{% endmacro %}


{# The perspectives that select from a table, each locked against other runs. #}
{% macro claim_readers(relation) %}
    {% set address, readers = dbt_anchor.address_of(relation), [] %}
    {% for name, state in dbt_anchor.run_memory().states.copy() | dictsort if state.perspective %}
        {% set view = dbt_anchor.relation_named(name).incorporate(type='view') %}
        {% if state.perspective.table == address and dbt_anchor.existing(view) %}
            {% do dbt_anchor.dispatch('lock')(name) %}
            {% do readers.append(view) %}
        {% endif %}
    {% endfor %}
    {{ return(readers) }}
{% endmacro %}


{# Points views at the columns of their table's next state, so that they can be read until their own models run. #}
{% macro refit_readers(readers, table_state) %}
    {% for view in readers %}
        {% set state = dbt_anchor.state_of(view) %}
        {% do dbt_anchor.define_view(view, dbt_anchor.rendered_perspective(state.perspective, view, table_state)) %}
        {% do dbt_anchor.commit_state(view, dict(state, definition=none)) %}
    {% endfor %}
{% endmacro %}
