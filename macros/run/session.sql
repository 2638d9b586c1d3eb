{# The start and end of a dbt run, and what its models share. #}

{# The table `_log`, whose schema also holds the state. None until the warehouse is open. #}
{% macro log_relation() %}
    {{ return(dbt_anchor.run_memory().get('log_relation')) }}
{% endmacro %}


{% macro beside_log(identifier) %}
    {{ return(dbt_anchor.log_relation().incorporate(path={'identifier': identifier})) }}
{% endmacro %}


{% macro is_building() %}
    {{ return(flags.WHICH in ('run', 'build')) }}
{% endmacro %}


{% macro start_run() %}
    {% do dbt_anchor.refuse_other_adapters() %}
    {% if execute and flags.WHICH in ('run', 'build', 'test') %}
        {% do dbt_anchor.forget_run() %}
        {% do dbt_anchor.open_warehouse(is_writing=dbt_anchor.is_building()) %}
    {% endif %}
    {{ return('') }}
{% endmacro %}


{# Reads every table's state at once, so that an idle table needs no query. Only a writer makes what is missing. #}
{% macro open_warehouse(is_writing=false) %}
    {% set memory = dbt_anchor.run_memory() %}
    {% set node = dbt_anchor.models_by_alias().get('_log') %}
    {% if memory.is_open or not node %}
        {{ return(none) }}
    {% endif %}
    {% do dbt_anchor.refuse_stale_parse(node) %}
    {% set log_relation = dbt_anchor.own_relation_of(node) %}
    {% do memory.update({'log_relation': log_relation}) %}
    {% do dbt_anchor.dispatch('open_session')('UTC') %}
    {% if is_writing %}
        {% do dbt_anchor.prepare_warehouse(log_relation) %}
    {% endif %}
    {% do memory.update(dbt_anchor.dispatch('survey_warehouse')(log_relation)) %}
    {% do memory.update({'engine': dbt_anchor.dispatch('engine')()}) %}
    {% do dbt_anchor.read_all_states(node) %}
    {% do memory.update({'request': dbt_anchor.run_request(memory.now)}) %}
    {% if is_writing %}
        {% do dbt_anchor.complete_records() %}
        {% do dbt_anchor.prepare_log(log_relation, node) %}
        {% do dbt_anchor.dispatch('commit_session')() %}
    {% endif %}
    {% do memory.update({'is_open': true}) %}
{% endmacro %}


{# Some models show what is built, where dbt may ask the database. #}
{% macro open_for_compiling() %}
    {% if invocation_args_dict.get('introspect', true) %}
        {% do dbt_anchor.open_warehouse() %}
    {% endif %}
{% endmacro %}


{% macro prepare_warehouse(log_relation) %}
    {% if not dbt_anchor.existing(log_relation) %}
        {% do adapter.create_schema(log_relation) %}
        {% do dbt_anchor.dispatch('open_session')('UTC') %}
    {% endif %}
    {% do dbt_anchor.dispatch('lock')('the warehouse') %}
    {% do dbt_anchor.dispatch('prepare_state')(log_relation) %}
{% endmacro %}


{# dbt keeps its saved parse, schemas included, when only the name of the profile's default target changes. #}
{% macro refuse_stale_parse(log_node) %}
    {% if log_node.config.meta.is_prod != (target.name == 'prod') %}
        {% do dbt_anchor.refuse("dbt's saved parse has the schemas of another target than " ~ target.name
            ~ '. Run `dbt parse --no-partial-parse`, then this command again.') %}
    {% endif %}
{% endmacro %}


{% macro end_run(results) %}
    {% set has_built = execute and dbt_anchor.is_building() and dbt_anchor.log_relation() %}
    {% if has_built %}
        {% do dbt_anchor.dispatch('open_session')('UTC') %}
        {% do dbt_anchor.dispatch('finish_migration')() %}
        {% do dbt_anchor.write_log(dbt_anchor.unlogged_rows(results)) %}
        {% do dbt_anchor.dispatch('commit_session')() %}
        {% if not dbt_anchor.run_memory().request.is_trial %}
            {% do dbt_anchor.withdraw_restricted() %}
        {% endif %}
        {% if dbt_anchor.run_memory().has_run_kpis %}
            {% do dbt_anchor.publish_kpis() %}
        {% endif %}
        {% do dbt_anchor.publish_freshness() %}
    {% endif %}
    {% if execute and dbt_anchor.run_memory().rules %}
        {% do dbt_anchor.finish_rules(results) %}
    {% endif %}
    {% if has_built and not dbt_anchor.run_memory().request.is_trial %}
        {% do dbt_anchor.grant_to_readers() %}
        {% do dbt_anchor.dispatch('tidy_up')() %}
    {% endif %}
    {{ return('') }}
{% endmacro %}
