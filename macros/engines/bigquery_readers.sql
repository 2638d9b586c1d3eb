{# BigQuery: the readers' grants. They are on datasets, as some changes replace a table. An object is a dataset's name,
   after its project's if that is not the target's. #}

{% macro bigquery__readable_objects(relation) %}
    {{ return([dbt_anchor.state_name(relation).rpartition('.')[0]]) }}
{% endmacro %}


{% macro bigquery_dataset(object) %}
    {{ return(dbt_anchor.relation_named(object ~ '._').without_identifier()) }}
{% endmacro %}


{% macro bigquery__role_faults(roles) %}
    {% set faults = {} %}
    {% for role in roles if not modules.re.match('[a-z][A-Za-z]+:.', role) %}
        {% do faults.update({role: 'The tab readers names ' ~ role ~ ', which is no principal. Start it with user:, '
            ~ 'group:, serviceAccount: or domain:. The other readers have their grants.'}) %}
    {% endfor %}
    {{ return(faults) }}
{% endmacro %}


{# The view takes one dataset in a query. An address may come back in another case than the sheet's. #}
{% macro bigquery__holders(objects) %}
    {% set holders, granted = {}, dbt_anchor.state_of(dbt_anchor.readers_relation()).granted or {} %}
    {% set readers = (dbt_anchor.models_by_alias()._log.config.meta.readers or []) | map(attribute='role') | list %}
    {% for object in objects %}
        {% set dataset = dbt_anchor.bigquery_dataset(object) %}
        {% if adapter.check_schema_exists(dataset.database, dataset.schema) %}
            {% set region = 'region-' ~ adapter.get_dataset_location(dataset) | lower %}
            {% set query %}
                select lower(grantee)
                from {{ dbt_anchor.quoted_all([dataset.database, region]) | join('.') -}}
                    .INFORMATION_SCHEMA.OBJECT_PRIVILEGES
                where object_name = {{ dbt_anchor.text_literal(dataset.schema) }}
                    and privilege_type = 'roles/bigquery.dataViewer'
            {% endset %}
            {% set found = dbt_anchor.fetch_rows(query) | map('first') | list %}
            {% do holders.update({object: []}) %}
            {% for role in readers + granted.get(object, []) if role | lower in found %}
                {% do holders[object].append(role) %}
            {% endfor %}
        {% endif %}
    {% endfor %}
    {{ return(holders) }}
{% endmacro %}


{% macro bigquery__change_grant(verb, object, roles) %}
    {% do dbt_anchor.bigquery__run_ddl('{} `roles/bigquery.dataViewer` on schema {} {} "{}"'.format(
        verb, dbt_anchor.bigquery_dataset(object), 'to' if verb == 'grant' else 'from', roles | join('", "'))) %}
{% endmacro %}


{# A view reads with its caller's rights unless it is authorized. SQL can't do that, so dbt's adapter does, once. #}
{% macro bigquery__authorize_views(objects, authorized) %}
    {% set new, log = objects | reject('in', authorized) | list, dbt_anchor.log_relation() %}
    {% for object in new %}
        {% set dataset = dbt_anchor.bigquery_dataset(object) %}
        {% set entry = {
            'dataset': {'projectId': dataset.database, 'datasetId': dataset.schema}, 'targetTypes': ['VIEWS']} %}
        {% do adapter.grant_access_to(entry, 'dataset', none, {'project': log.database, 'dataset': log.schema}) %}
    {% endfor %}
    {{ return(authorized + new) }}
{% endmacro %}
