{# The model `dim_kpi`: every version of every KPI. `kpis` are mappings of the sheet's cells as text, with
   `kpi_id`, `is_id_in_sheet` and a `digest` that changes when any cell does. #}
{% macro kpi_registry(kpis=[]) %}
    {% do config(materialized='anchor_table', schema='marts', meta={'is_irreplaceable': true}) %}
    {% if execute %}
        {% set layout = {'columns': dbt_anchor.kpi_registry_columns(), 'key': ['kpi_id', 'version'], 'indexes': []} %}
        {% do dbt_anchor.run_memory().update({'has_run_kpis': true}) %}
        {% set note = '-- No query defines dim_kpi: a build adds a row for each KPI '
            ~ 'whose cells in the sheet have changed.\n'
            ~ '-- These are its columns.\n' %}
        {% set spec = {'kind': 'kpi_registry', 'kpis': kpis, 'layout': layout,
            'may_be_behind': var('sync', false) and not model.config.meta.is_synced} %}
        {{ return(dbt_anchor.declare(spec, note ~ dbt_anchor.empty_query(layout.columns))) }}
    {% endif %}
{% endmacro %}


{% macro kpi_registry_columns() %}
    {% set columns = {'kpi_id': 'integer', 'version': 'integer', 'is_actual': 'boolean', 'created_at': 'timestamptz',
        'changed_at': 'timestamptz', 'metric_name_en': 'text', 'owner': 'text', 'start_date': 'date'} %}
    {% set texts = ['cron', 'sql_query', 'grain', 'dag_id', 'sensors', 'tags', 'pg_environment', 'airflow_environment',
        'short_description_md', 'long_description_md', 'metric_line', 'source', 'bi_logic', 'comment_pa', 'comment_de',
        'digest'] %}
    {% do columns.update(dict.fromkeys(texts, 'text'), lookback='integer', dimensions='text') %}
    {{ return(columns) }}
{% endmacro %}


{# The table is read on every run, since its state can't tell that it was restored. #}
{% macro observe_kpi_registry(spec, known) %}
    {% set facts = {'stored': [], 'last_versions': {}, 'columns': spec.layout.columns} %}
    {% if known.exists %}
        {% set table = dbt_anchor.run_sql('select * from ' ~ spec.relation ~ ' order by version', fetch=true)[1] %}
        {% do facts.update(columns=table.column_names) %}
        {% for row in table.rows %}
            {% do facts.stored.append(dict(row.items())) %}
        {% endfor %}
    {% endif %}
    {% for kpi in dbt_anchor.changed_kpis(spec.kpis, facts.stored, known.state) %}
        {% do facts.last_versions.update({kpi.kpi_id: dbt_anchor.read_last_version(kpi.kpi_id)}) %}
    {% endfor %}
    {{ return(facts) }}
{% endmacro %}


{% macro decide_kpi_registry(spec, known) %}
    {% set stored, before, columns = known.facts.stored, known.state, spec.layout.columns %}
    {% set outdated = dbt_anchor.outdated_kpis(spec, stored, known.request) %}
    {% set changed = dbt_anchor.changed_kpis(spec.kpis, stored, before) | reject('in', outdated) | list %}
    {% set time = dbt_anchor.load_time(stored | map(attribute='created_at') | map('string') | list, known.request) %}
    {% set added = [] %}
    {% for kpi in changed %}
        {% set version = dbt_anchor.next_kpi_version(kpi, stored, before, known.facts.last_versions[kpi.kpi_id]) %}
        {% do added.append(dict(dict.fromkeys(columns), is_actual=true, created_at=time, version=version, **kpi)) %}
    {% endfor %}
    {% set actual = stored | selectattr('is_actual') | list %}
    {% set ended = dbt_anchor.ended_kpi_ids(spec, actual, changed) %}
    {% set versions = dbt_anchor.last_kpi_versions(stored + added, before) %}
    {% set state = {'digests': {}, 'versions': versions, 'types': columns,
        'outdated': outdated | map(attribute='digest') | list} %}
    {% for row in actual | rejectattr('kpi_id', 'in', ended) | list + added %}
        {% do state.digests.update({row.kpi_id | string: row.digest}) %}
    {% endfor %}

    {% set action, reason, alterations = 'load', 'no KPI has changed', [] %}
    {% if added %}
        {% set names = added | map(attribute='metric_name_en') | list %}
        {% set action, reason = 'define', 'a new version of ' ~ dbt_anchor.some_of(names) %}
    {% elif ended %}
        {% set action, reason = 'define', 'a KPI has left the sheet' %}
    {% endif %}
    {% set missing = dbt_anchor.subset(columns, columns | reject('in', known.facts.columns)) %}
    {% if not known.exists %}
        {% set action, alterations = 'create', [dbt_anchor.alteration('create', 'create the table')] %}
    {% elif missing %}
        {% set alterations = [dbt_anchor.alteration('add', 'add ' ~ missing | join(', '), columns=missing)] %}
    {% endif %}
    {{ return(dbt_anchor.decision(action, reason, state, alterations, dbt_anchor.taken_kpi_ids(changed, stored),
        layout=spec.layout, added=added, ended=ended, time=time)) }}
{% endmacro %}


{# With no transaction, a crash between the two leaves a KPI with no actual version, which the next run adds. #}
{% macro load_kpi_registry(spec, decision, known) %}
    {% set statements = [] %}
    {% if decision.ended %}
        {% set ending = 'update {} set is_actual = false, changed_at = {} where is_actual and kpi_id in ({})' %}
        {% do statements.append(
            ending.format(spec.relation, dbt_anchor.time_literal(decision.time), decision.ended | join(', '))) %}
    {% endif %}
    {% if decision.added %}
        {% do statements.append(dbt_anchor.values_statement(spec.relation, spec.layout.columns, decision.added)) %}
    {% endif %}
    {{ return({'statements': statements}) }}
{% endmacro %}


{# The highest version among a KPI's values, past and present, or 0. #}
{% macro read_last_version(kpi_id) %}
    {% set tables = dbt_anchor.relations_in_schema(dbt_anchor.log_relation()) %}
    {% for history in dbt_anchor.unmigrated_history(kpi_id, tables).values() %}
        {{ return(dbt_anchor.fetch_value('select coalesce(max(version), 0) from ' ~ history ~ ' as _kept') | int) }}
    {% endfor %}
    {{ return(0) }}
{% endmacro %}
