{# Iceberg only adds files. These merge the small ones, and remove those that hold what a table no longer does. #}

{# After ten loads, or when a quarter of what a reader scans has been deleted. #}
{% macro trino_is_untidy(history) %}
    {% set operations = history.line | map(attribute='operation') | list + ['replace'] %}
    {% set last = history.line | first or {'records': 0, 'deletes': 0} %}
    {{ return(operations.index('replace') > 10 or last.deletes | int > 10000 + last.records | int / 4) }}
{% endmacro %}


{% macro trino__tidy_up() %}
    {% set log_relation, untidy = dbt_anchor.log_relation(), [] %}
    {% for load in dbt_anchor.run_memory().loads.values() %}
        {% do dbt_anchor.drop_scratch(load) %}
    {% endfor %}
    {% do dbt_anchor.trino_drop_scratch(run_started_at - modules.datetime.timedelta(1)) %}
    {% set appended = [log_relation, dbt_anchor.records_relation()] %}
    {% for relation, history in zip(appended, dbt_anchor.trino_histories(appended)) %}
        {% do untidy.extend([relation] if dbt_anchor.trino_is_untidy(history) else []) %}
    {% endfor %}
    {% for claim in dbt_anchor.trino_claims().values() if dbt_anchor.trino_is_untidy(claim.history) %}
        {% set is_loaded = dbt_anchor.run_memory().verified.get(dbt_anchor.state_name(claim.relation)) %}
        {% do untidy.extend([claim.relation] if is_loaded and dbt_anchor.existing(claim.relation) == 'table' else []) %}
    {% endfor %}
    {% for relation in untidy %}
        {% do dbt_anchor.run_sql('alter table ' ~ relation ~ ' execute optimize') %}
    {% endfor %}
    {% do dbt_anchor.trino_expire_snapshots(untidy) %}
{% endmacro %}


{# Keeps what the catalog's own settings say that time travel must. #}
{% macro trino_expire_snapshots(relations) %}
    {% for procedure in ['expire_snapshots', 'remove_orphan_files'] if relations %}
        {% set setting = dbt_anchor.text_literal(target.database | lower ~ '.' ~ procedure ~ '_min_retention') %}
        {% set retention = dbt_anchor.fetch_rows('show session like ' ~ setting)[0][1] %}
        {% for relation in relations %}
            {% do dbt_anchor.trino_remove_files(relation, procedure, retention) %}
        {% endfor %}
    {% endfor %}
{% endmacro %}


{% macro trino_remove_files(relation, procedure, retention) %}
    {% do dbt_anchor.run_sql(
        "alter table {} execute {}(retention_threshold => '{}')".format(relation, procedure, retention)) %}
{% endmacro %}


{# A deleted value stays in data files, in old snapshots, and in the bounds that manifests keep of each column. Only a
   table that is written anew is rid of all three. #}
{% macro trino__forget_values(relations) %}
    {% for name, relation in dict(zip(relations | map('string'), relations)).items() %}
        {% if dbt_anchor.existing(relation) == 'table' %}
            {% do dbt_anchor.trino__compact_table(relation) %}
        {% endif %}
    {% endfor %}
    {% if dbt_anchor.log_relation() %}
        {% do dbt_anchor.trino_drop_scratch() %}
    {% endif %}
{% endmacro %}


{# A table that was altered keeps its old signature, so that its next load still notices. #}
{% macro trino__compact_table(relation) %}
    {% set signature = dbt_anchor.trino_note_claim(relation, dbt_anchor.trino_histories([relation])[0]) %}
    {% do dbt_anchor.trino_rewrite(relation) %}
    {% set state = dbt_anchor.state_of(relation) %}
    {% if state.signature == signature %}
        {% do dbt_anchor.commit_signed(relation, state, [], true) %}
    {% endif %}

    {# A file that no snapshot names may be one that a running query is about to commit. #}
    {% set find %}
        select 5 + date_diff('second', least(min(created), {{ dbt_anchor.time_literal(run_started_at) }}), now())
        from system.runtime.queries where state not in ('FINISHED', 'FAILED')
    {% endset %}
    {% set retentions = {'expire_snapshots': '0s', 'remove_orphan_files': dbt_anchor.fetch_value(find) | int ~ 's'} %}
    {% for procedure, retention in retentions.items() %}
        {% set setting = dbt_anchor.quoted(relation.database) ~ '.' ~ procedure ~ '_min_retention' %}
        {% do dbt_anchor.run_sql('set session ' ~ setting ~ " = '0s'") %}
        {% do dbt_anchor.trino_remove_files(relation, procedure, retention) %}
        {% do dbt_anchor.run_sql('reset session ' ~ setting) %}
    {% endfor %}
{% endmacro %}
