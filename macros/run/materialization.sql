{# A model's macro calls `planned` while dbt compiles it, and one of the two materializations then runs
   the plan's loader. Neither ever drops what it finds, whatever dbt's flags are. #}

{% macro planned(loader, plan, feed=none) %}
    {% do dbt_anchor.run_memory().loads.update({model.unique_id: {
        'loader': loader, 'plan': plan, 'feed': feed, 'statements': [], 'scratch': [], 'rows': 0, 'rows_skipped': 0,
        'message': 'idle', 'is_open': false, 'is_logged': false, 'lost_race': false}}) %}
{% endmacro %}


{% macro stay_idle(relation, plan) %}
{% endmacro %}


{# The running model's plan and what has come of it; nothing in a hook. #}
{% macro this_load() %}
    {{ return(dbt_anchor.run_memory().loads.get(model.unique_id)) }}
{% endmacro %}


{% materialization anchor_table, default %}
    {{ return(dbt_anchor.materialize(this.incorporate(type='table'))) }}
{% endmaterialization %}


{% materialization anchor_view, default %}
    {{ return(dbt_anchor.materialize(this.incorporate(type='view'))) }}
{% endmaterialization %}


{% macro materialize(relation) %}
    {% set load = dbt_anchor.this_load() %}
    {% if not load or not dbt_anchor.home() %}
        {% do dbt_anchor.refuse('dbt-anchor needs a model `_log` that calls dbt_anchor.load_log(), '
            ~ 'and each of its models must call one of its macros.') %}
    {% endif %}
    {% set started_at = dbt_anchor.clock() %}
    {% set has_extras = pre_hooks or post_hooks or config.get('grants') %}
    {% if has_extras %}
        {% do run_hooks(pre_hooks, inside_transaction=false) %}
        {% do dbt_anchor.claim(relation, zone=load.plan.zone) %}
        {% do run_hooks(pre_hooks, inside_transaction=true) %}
    {% endif %}

    {% set race = namespace(is_on=true) %}
    {% for attempt in range(20) if race.is_on %}
        {% do load.update({'lost_race': false, 'is_claimed': false, 'must_reread': attempt > 0}) %}
        {% do dbt_anchor[load.loader](relation, load.plan) %}
        {% set race.is_on = load.lost_race %}
    {% endfor %}
    {% for scratch in load.scratch %}
        {% do adapter.drop_relation(scratch) %}
    {% endfor %}
    {% if race.is_on %}
        {% do dbt_anchor.refuse('Other runs kept writing to ' ~ relation.identifier ~ ', so this one wrote nothing. Build again when they are done.') %}
    {% endif %}

    {% if has_extras %}
        {% do apply_grants(relation, config.get('grants'), should_revoke=false) %}
        {% do run_hooks(post_hooks, inside_transaction=true) %}
    {% endif %}
    {% if load.is_open and dbt_anchor.engine().has_transactions %}
        {% if relation.is_table %}
            {% do dbt_anchor.write_log([dbt_anchor.log_row(model, load, started_at, dbt_anchor.clock())]) %}
        {% endif %}
        {% do adapter.commit() %}
        {% do load.update({'is_logged': true}) %}
    {% endif %}
    {% if has_extras %}
        {% do run_hooks(post_hooks, inside_transaction=false) %}
    {% endif %}
    {% do dbt_anchor.relations_in_schema(relation).update({relation.identifier: relation.type | string}) %}
    {% do load.update({'plan': none, 'statements': []}) %}
    {% do store_raw_result('main', message=load.message, code='LOAD', rows_affected=load.rows) %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}


{# Runs in the model's transaction. A model's statements are kept under target/run. #}
{% macro run_sql(statement, fetch=false) %}
    {% set load = dbt_anchor.this_load() %}
    {% if load %}
        {% do load.statements.append(statement | trim) %}
        {% do write(load.statements | join(';\n\n')) %}
    {% endif %}
    {{ return(adapter.execute(statement, auto_begin=true, fetch=fetch)) }}
{% endmacro %}


{% macro fetch_rows(query) %}
    {{ return(dbt_anchor.run_sql(query, fetch=true)[1].rows) }}
{% endmacro %}


{% macro refuse(message) %}
    {% do exceptions.raise_database_error(message) %}
{% endmacro %}


{# Under --empty and --sample, what exists is left alone and what is missing is made empty. #}
{% macro is_trial() %}
    {{ return(flags.EMPTY is true or invocation_args_dict.get('sample') is not none) }}
{% endmacro %}


{# A relation without the limit that --empty and --sample put on it. #}
{% macro whole(relation) %}
    {{ return(relation.replace(limit=none, event_time_filter=none) if relation.limit is not none or relation.event_time_filter else relation) }}
{% endmacro %}
