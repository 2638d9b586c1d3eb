{# One KPI. It writes a table of its own, so that no KPI waits for another or fails with it. The model itself is a
   view of that table's present values. #}
{% macro kpi(kpi_id, digest, start_date, query, grain='day', lookback=7, dimensions=[]) %}
    {% do config(materialized='anchor_table', schema='intermediate', alias='kpi_' ~ kpi_id,
        meta={'is_irreplaceable': true, 'holds_kpi': true}) %}
    {% set registry = ref('dim_kpi') %}
    {% if execute %}
        {% do dbt_anchor.run_memory().update({'has_run_kpis': true}) %}
        {% set registry = dbt_anchor.unsampled(registry) %}
        {% set spec = {
            'kind': 'kpi', 'id': kpi_id | string, 'digest': digest, 'grain': grain, 'lookback': lookback,
            'start_date': modules.datetime.date.fromisoformat(start_date), 'dimensions': dimensions,
            'registry': registry, 'reads': [registry]} %}
        {{ return(dbt_anchor.declare(dict(spec, **dbt_anchor.kpi_relations(dbt_anchor.unsampled(this))), query)) }}
    {% endif %}
{% endmacro %}


{# A trial of a new KPI makes an empty table in the view's place, which the first load replaces. #}
{% macro kpi_relations(own) %}
    {% set history = dbt_anchor.kpi_history_table(own) %}
    {% set request = dbt_anchor.run_memory().request %}
    {% if request and request.is_trial and dbt_anchor.existing(own) != 'view' %}
        {{ return({}) }}
    {% endif %}
    {{ return({'relation': history, 'own_relation': own.incorporate(type='view')}) }}
{% endmacro %}


{# A build learns whether the query fits by running it. #}
{% macro observe_kpi(spec, known) %}
    {% if dbt_anchor.is_planning() and not dbt_anchor.is_recursive(spec.query) %}
        {% set query = dbt_anchor.windowed(spec.query, {'first': spec.start_date, 'last': spec.start_date}) %}
        {% do dbt_anchor.returned_types(spec, query) %}
    {% endif %}
    {% if not spec.own_relation %}
        {{ return({}) }}
    {% endif %}
    {{ return({'has_view': dbt_anchor.existing(spec.own_relation) == 'view',
        'migration': dbt_anchor.kpi_migration(spec, known.exists)}) }}
{% endmacro %}


{% macro decide_kpi(spec, known) %}
    {% set registry, name = known.states.get(dbt_anchor.state_name(spec.registry), {}), spec.node.name %}
    {% set alterations, refusals = [], [] %}
    {% set is_outdated = spec.digest in registry.get('outdated', []) %}
    {% if registry.get('digests', {}).get(spec.id) != spec.digest and not (is_outdated or known.request.is_trial) %}
        {% do refusals.append('dim_kpi does not have this version of ' ~ name
            ~ ' yet. Build them together: --select dim_kpi ' ~ name) %}
    {% endif %}
    {% if not known.exists %}
        {% do alterations.append(dbt_anchor.alteration('create', 'create the table')) %}
    {% endif %}
    {% if known.facts.migration %}
        {% do alterations.append(known.facts.migration) %}
    {% endif %}
    {# Earlier formats kept the state under the view's name. #}
    {% set has_run = spec.own_relation and dbt_anchor.state_name(spec.own_relation) in known.states %}
    {% set is_new = not (known.exists or known.facts.migration or has_run) %}
    {% set action, reason = ('create', 'it is new') if is_new else ('load', 'it computes its window') %}
    {{ return(dbt_anchor.decision(action, reason, {}, alterations, refusals,
        layout=dbt_anchor.kpi_layout(), version=registry.get('versions', {}).get(spec.id), is_outdated=is_outdated,
        defines_view=alterations or not known.facts.has_view or known.state.docs != known.docs)) }}
{% endmacro %}


{# Runs the KPI's query, and returns the statement that stores its values. #}
{% macro load_kpi(spec, decision, known) %}
    {% set history, view = spec.relation, spec.own_relation %}
    {% if decision.defines_view %}
        {% set columns = dbt_anchor.kpi_columns() %}
        {% set query = 'select {} from {} where replaced_at is null'.format(dbt_anchor.column_list(columns), history) %}
        {% do dbt_anchor.define_view(view, {'query': query}) %}
        {% do dbt_anchor.store_descriptions(view, columns, spec.node) %}
    {% endif %}
    {% if decision.is_outdated %}
        {% do dbt_anchor.this_load().warnings.append(spec.node.name ~ ' was not computed, as sync has taken up a later '
            ~ 'edit of it. Give dbt the files in force: --project-dir "$(realpath .sync/current)"') %}
        {{ return({}) }}
    {% endif %}
    {% set window = dbt_anchor.find_kpi_window(spec, decision.version) %}
    {% if not window %}
        {{ return({}) }}
    {% endif %}
    {% set values = dbt_anchor.computed_kpi_values(spec, decision.version, window) %}
    {% set is_snapshot = dbt_anchor.is_snapshot(spec) %}
    {% if is_snapshot and not values.rows %}
        {{ return({}) }}
    {% endif %}
    {% set replaced = values.span if is_snapshot else window %}
    {% set time = dbt_anchor.kpi_load_time(history, replaced) %}
    {% set merge = dbt_anchor.kpi_merge(history, values.table, replaced, time, keeps_other_dates=is_snapshot) %}
    {{ return({'statements': [merge], 'rows': values.rows}) }}
{% endmacro %}


{% macro find_kpi_window(spec, version) %}
    {% set request = dbt_anchor.requested_window() %}
    {% set last_date = 'select max({}) from {} as _kept where replaced_at is null'.format(
        dbt_anchor.quoted('date'), spec.relation) %}
    {% set window = dbt_anchor.kpi_window(spec, request, dbt_anchor.fetch_value(last_date)) %}
    {% if request.start_date and not window %}
        {% do dbt_anchor.refuse('The start_date, {}, is after the end_date, {}.'.format(
            request.start_date, request.end_date or request.today)) %}
    {% endif %}
    {% set lookback = window and request.looks_back and dbt_anchor.lookback_of(window, spec) %}
    {% if not lookback %}
        {{ return(window) }}
    {% endif %}
    {% set older_date = dbt_anchor.fetch_value(
        last_date ~ ' and version != ' ~ version ~ ' and ' ~ dbt_anchor.within_window(lookback, '_kept')) %}
    {% if older_date %}
        {{ return(dict(window, first=dbt_anchor.next_period(older_date, spec.grain).first)) }}
    {% endif %}
    {{ return(dict(window, first=lookback.first)) }}
{% endmacro %}


{# The history of a date never goes back in time. #}
{% macro kpi_load_time(history, window) %}
    {% set latest = dbt_anchor.fetch_value('select max(coalesce(replaced_at, computed_at)) from ' ~ history
        ~ ' as _kept where ' ~ dbt_anchor.within_window(window, '_kept')) %}
    {{ return([dbt_anchor.load_time(), latest] | select | max) }}
{% endmacro %}
