{# Iceberg's snapshots stand in for locks and transactions. A load's claim notes the snapshots that its table has. A
   write that adds rows fails if another has come since, and Iceberg refuses it if one comes while it runs. #}

{% macro trino_overtaken() %}
    {{ return('Another run wrote to this table meanwhile, so this one stopped. Run it again when that is done.') }}
{% endmacro %}


{% macro trino_metadata(relation, table) %}
    {{ return(dbt_anchor.column_list([relation.database, relation.schema]).replace('", "', '"."')
        ~ '.' ~ dbt_anchor.quoted(relation.identifier ~ '$' ~ table)) }}
{% endmacro %}


{# For each table, its `snapshots` by id, and the `line` of those that lead to its present one, newest first. #}
{% macro trino_histories(relations) %}
    {% set selects, histories = [], [] %}
    {% for relation in relations %}
        {% set select %}
select {{ loop.index0 }} as place, cast(snapshot_id as varchar) as id, cast(parent_id as varchar) as parent, operation,
    element_at(summary, 'trino_query_id') as query, element_at(summary, 'total-records') as records,
    element_at(summary, 'total-position-deletes') as deletes
from {{ dbt_anchor.trino_metadata(relation, 'snapshots') }}
union all
select {{ loop.index0 }}, 'main', cast(snapshot_id as varchar), null, null, null, null
from {{ dbt_anchor.trino_metadata(relation, 'refs') }} where name = 'main'
        {% endset %}
        {% do selects.append(select) %}
        {% do histories.append({'snapshots': {}, 'line': []}) %}
    {% endfor %}
    {% for some in selects | batch(dbt_anchor.engine().most_stages // 3) %}
        {% for row in dbt_anchor.fetch_rows(some | join('union all')) %}
            {% do histories[row[0] | int].snapshots.update({row[1]: row.dict()}) %}
        {% endfor %}
    {% endfor %}
    {% for history in histories %}
        {% set next = namespace(id=history.snapshots.pop('main', {}).parent) %}
        {% for _ in history.snapshots if next.id in history.snapshots %}
            {% do history.line.append(history.snapshots[next.id]) %}
            {% set next.id = history.snapshots[next.id].parent %}
        {% endfor %}
    {% endfor %}
    {{ return(histories) }}
{% endmacro %}


{# The last snapshot that changed rows. Compaction changes none, though it may have expired the one that did. #}
{% macro trino_signature_of(history) %}
    {% for snapshot in history.line if snapshot.operation != 'replace' %}
        {{ return(snapshot.id) }}
    {% endfor %}
    {{ return((history.line | last).parent if history.line else 'empty') }}
{% endmacro %}


{# The signatures of all the tables that the run will load, so that an idle one takes no statement. #}
{% macro trino__survey_warehouse(log_relation) %}
    {% set survey, relations = dbt_anchor.default__survey_warehouse(log_relation), [] %}
    {% if not dbt_anchor.is_building() %}
        {{ return(survey) }}
    {% endif %}
    {% set selected, signatures = dict.fromkeys(selected_resources), {} %}
    {% for node in dbt_anchor.models_by_alias().values() if node.unique_id in selected %}
        {% if dbt_anchor.existing(dbt_anchor.own_relation_of(node)) == 'table' %}
            {% do relations.append(dbt_anchor.own_relation_of(node)) %}
        {% endif %}
    {% endfor %}
    {% for relation, history in zip(relations, dbt_anchor.trino_histories(relations)) %}
        {% do signatures.update({dbt_anchor.state_name(relation): dbt_anchor.trino_signature_of(history)}) %}
    {% endfor %}
    {{ return(dict(survey, signatures=signatures)) }}
{% endmacro %}


{# By table: its `history` when it was claimed or last signed, and this run's `queries` that have written it since. #}
{% macro trino_claims() %}
    {{ return(dbt_anchor.run_memory().setdefault('claims', {})) }}
{% endmacro %}


{% macro trino_note_claim(relation, history) %}
    {% set claim = {'relation': relation, 'history': history, 'queries': []} %}
    {% do dbt_anchor.trino_claims().update({relation | string: claim}) %}
    {{ return(dbt_anchor.trino_signature_of(history)) }}
{% endmacro %}


{% macro trino__lock(name) %}
    {% if '.' not in name %}
        {{ return(false) }}
    {% endif %}
    {% set relation = dbt_anchor.relation_named(name) %}
    {% set history = dbt_anchor.trino_histories([relation])[0] if dbt_anchor.existing(relation) == 'table'
        else {'snapshots': {}, 'line': []} %}
    {% set signature = dbt_anchor.trino_note_claim(relation, history) %}
    {{ return(history.line | length > 0 and signature != dbt_anchor.state_of(relation).signature) }}
{% endmacro %}


{% macro trino__signature(relation) %}
    {% set claim = dbt_anchor.trino_claims().get(relation | string) %}
    {% set history = claim.history if claim and not claim.queries else dbt_anchor.trino_histories([relation])[0] %}
    {{ return(dbt_anchor.trino_signature_of(history)) }}
{% endmacro %}


{# The snapshots in which another run has changed the table's rows since it was claimed. #}
{% macro trino_rivals(claim, history) %}
    {% set rivals = [] %}
    {% for id, snapshot in history.snapshots.items() if id not in claim.history.snapshots %}
        {% set is_creation = not snapshot.parent and snapshot.records == '0' %}
        {% if snapshot.query not in claim.queries and snapshot.operation != 'replace' and not is_creation %}
            {% do rivals.append(snapshot) %}
        {% endif %}
    {% endfor %}
    {{ return(rivals) }}
{% endmacro %}


{% macro trino__sign(relation) %}
    {% set claim, history = dbt_anchor.trino_claims()[relation | string], dbt_anchor.trino_histories([relation])[0] %}
    {% set before = history.line | rejectattr('query', 'in', claim.queries) | list %}
    {% set is_rolled_back = before and claim.history.line and before[0].id in claim.history.snapshots
        and before[0].id != claim.history.line[0].id %}
    {% if is_rolled_back or dbt_anchor.trino_rivals(claim, history) %}
        {% do dbt_anchor.refuse(dbt_anchor.trino_overtaken()) %}
    {% endif %}
    {{ return(dbt_anchor.trino_note_claim(relation, history)) }}
{% endmacro %}


{# The same test as `trino_rivals`, inside the write. This run's queries are filled in when it is sent. #}
{% macro trino__unless_overtaken(relation, query) %}
    {% set claim = dbt_anchor.trino_claims().get(relation | string) %}
    {% set guarded %}
select * from (
{{ query }}
) as _guarded
where if((
    select count(*) = 0 from {{ dbt_anchor.trino_metadata(relation, 'snapshots') }}
    where snapshot_id not in ({{ (['0'] + claim.history.snapshots | list) | join(', ') }})
        and coalesce(element_at(summary, 'trino_query_id'), '') not in ('{{ invocation_id }} queries')
        and operation <> 'replace' and (parent_id is not null or element_at(summary, 'total-records') <> '0')
), true, fail('{{ dbt_anchor.trino_overtaken() }}'))
    {% endset %}
    {{ return(guarded) }}
{% endmacro %}


{# Two inserts would both commit, but only one of two merges does. #}
{% macro trino__insert_rows(relation, columns, query) %}
    {% if relation | string not in dbt_anchor.trino_claims() %}
        {{ return(dbt_anchor.default__insert_rows(relation, columns, query)) }}
    {% endif %}
    {% set names = dbt_anchor.column_list(columns) %}
    {{ return('merge into {} as _stored\nusing ({}) as _new ({})\non false\n'.format(
        relation, dbt_anchor.trino__unless_overtaken(relation, query), names)
        ~ 'when not matched then insert ({}) values ({})'.format(names, dbt_anchor.column_list(columns, '_new'))) }}
{% endmacro %}


{% macro trino__send(statement, fetch) %}
    {% set verbs = 'merge into|update|delete from|alter table|create table if not exists|create or replace table' %}
    {% set write = modules.re.match('\\s*(?:' ~ verbs ~ ') ((?:"[^"]*"|[\\w.])+)', statement) %}
    {% set claim = write and dbt_anchor.trino_claims().get(write[1]) %}
    {% if not claim %}
        {{ return(adapter.execute(statement, fetch=fetch)) }}
    {% endif %}
    {% set own = (claim.queries or ['none']) | join("', '") %}
    {% set result = adapter.execute(statement.replace(invocation_id ~ ' queries', own), fetch=fetch) %}
    {% do claim.queries.append(result[0].query_id) %}
    {{ return(result) }}
{% endmacro %}
