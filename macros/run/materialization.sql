{# A model's macro gives `declare` its spec while dbt compiles it. One of the two materializations then applies
   that spec. Neither ever drops what it finds, whatever dbt's flags are. #}

{# A spec has a `kind`, which names its macros `observe_<kind>`, `decide_<kind>` and `load_<kind>`: see apply.sql.
   One that writes another `relation` than its model's own gives the model's as its `own_relation`. #}
{% macro declare(spec, query=none) %}
    {% set relation = this.incorporate(type='view' if model.config.materialized == 'anchor_view' else 'table') %}
    {% set relation = spec.relation if spec.own_relation else dbt_anchor.unsampled(relation) %}
    {% set load = dbt_anchor.new_load(dict(spec, relation=relation, node=model, query=query)) %}
    {% do dbt_anchor.run_memory().loads.update({model.unique_id: load}) %}
    {% if dbt_anchor.is_planning() %}
        {% do dbt_anchor.foresee(load.spec) %}
    {% endif %}
    {{ return(query) }}
{% endmacro %}


{# In a build, a short query for a model to compile to in place of its own, which is slow to render. Otherwise none. #}
{% macro unrendered_query() %}
    {% if dbt_anchor.is_building() and model.resource_type == 'model' %}
        {{ return('-- `dbt compile` shows the query that defines this model. target/run has what a build ran.\n'
            ~ 'select * from ' ~ this) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{% macro new_load(spec) %}
    {{ return({
        'spec': spec, 'feed': spec.feed_name or none, 'action': 'idle', 'message': 'idle', 'rows': 0,
        'rows_skipped': 0, 'warnings': [], 'statements': [], 'scratch': [],
        'is_open': false, 'is_logged': false}) }}
{% endmacro %}


{# The running model's spec and what has come of it. A hook or a command has none. #}
{% macro this_load() %}
    {{ return(dbt_anchor.run_memory().loads.get(model.unique_id)) }}
{% endmacro %}


{% materialization anchor_table, default %}
    {{ return(dbt_anchor.materialize()) }}
{% endmaterialization %}


{% materialization anchor_view, default %}
    {{ return(dbt_anchor.materialize()) }}
{% endmaterialization %}


{% macro materialize() %}
    {% set load = dbt_anchor.this_load() %}
    {% if not load or not dbt_anchor.log_relation() %}
        {% do dbt_anchor.refuse('dbt-anchor needs a model `_log` that calls dbt_anchor.load_log(), '
            ~ 'and each of its models must call one of its macros.') %}
    {% endif %}
    {% set relation = load.spec.own_relation or load.spec.relation %}
    {% set started_at = dbt_anchor.clock() %}
    {% set has_grants = dbt_anchor.has_configured_grants(relation) %}
    {% set has_extras = pre_hooks or post_hooks or has_grants %}
    {% if has_extras %}
        {% do run_hooks(pre_hooks, inside_transaction=false) %}
        {% do dbt_anchor.claim(load) %}
        {% do run_hooks(pre_hooks, inside_transaction=true) %}
    {% endif %}

    {# dbt has since put the ephemeral models that the query reads in front of it. #}
    {% do load.spec.update({'query': sql}) %}
    {% do dbt_anchor.refuse_all(dbt_anchor.policy_refusals(load.spec)) %}
    {% do dbt_anchor.apply(load) %}
    {% set relation = dbt_anchor.as_built(relation) %}
    {% if load.rows %}
        {# A policy may have come since the first look. None can since the source was read. #}
        {% do dbt_anchor.refuse_all(dbt_anchor.thinned_source_refusals(load.spec)) %}
    {% endif %}

    {% if has_grants %}
        {% do dbt_anchor.apply_configured_grants(relation) %}
    {% endif %}
    {% if has_extras %}
        {% do run_hooks(post_hooks, inside_transaction=true) %}
    {% endif %}
    {% if load.is_open %}
        {% do dbt_anchor.close_load(load, started_at) %}
    {% endif %}
    {% if has_extras %}
        {% do run_hooks(post_hooks, inside_transaction=false) %}
    {% endif %}
    {% do load.update({'spec': none, 'statements': []}) %}
    {% do store_raw_result('main', message=load.message, code=load.action | upper, rows_affected=load.rows) %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}


{# A core table's model may have made a view. #}
{% macro as_built(relation) %}
    {{ return(relation.incorporate(type='view') if dbt_anchor.state_of(relation).get('view', {}).query else relation) }}
{% endmacro %}


{% macro close_load(load, started_at) %}
    {% set relation = load.spec.relation %}
    {% if dbt_anchor.engine().has_transactions %}
        {% set row = dbt_anchor.log_row(model, load, started_at, dbt_anchor.clock()) %}
        {% do dbt_anchor.write_log([row] if relation.is_table else []) %}
        {% do dbt_anchor.dispatch('commit_session')() %}
        {% do load.update({'is_logged': true}) %}
    {% endif %}
    {% do dbt_anchor.note_existing(dbt_anchor.as_built(relation)) %}
    {% do dbt_anchor.run_memory().verified.update({dbt_anchor.state_name(relation): true}) %}
    {% for warning in load.warnings %}
        {% do exceptions.warn(warning) %}
    {% endfor %}
{% endmacro %}


{# Runs in the model's transaction. A model's statements are kept under target/run. #}
{% macro run_sql(statement, fetch=false) %}
    {% set load = dbt_anchor.this_load() %}
    {% if load and dbt_anchor.is_building() %}
        {% do load.statements.append(statement | trim) %}
        {% do write(load.statements | join(';\n\n')) %}
    {% endif %}
    {{ return(dbt_anchor.dispatch('send')(statement, fetch)) }}
{% endmacro %}


{% macro default__send(statement, fetch) %}
    {{ return(adapter.execute(statement, auto_begin=true, fetch=fetch)) }}
{% endmacro %}


{% macro fetch_rows(query) %}
    {{ return(dbt_anchor.run_sql(query, fetch=true)[1].rows) }}
{% endmacro %}


{% macro fetch_row(query) %}
    {{ return(dbt_anchor.fetch_rows(query)[0].dict()) }}
{% endmacro %}


{% macro fetch_value(query) %}
    {{ return(dbt_anchor.fetch_rows(query)[0][0]) }}
{% endmacro %}


{# Our own messages hold no source's value, so the log may keep them. #}
{% macro refuse(message, logged=none) %}
    {% do (dbt_anchor.this_load() or {}).update({'refusal': logged or message}) %}
    {% do dbt_anchor.raise_database_error(message) %}
{% endmacro %}


{% macro refuse_all(refusals) %}
    {% if refusals %}
        {% do dbt_anchor.refuse(refusals | join('\n')) %}
    {% endif %}
{% endmacro %}
