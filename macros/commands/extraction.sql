{# For the command `extract`, which asks once what to copy, and then calls the rest on one connection for each feed. #}

{% macro give_copy_requests() %}
    {% do dbt_anchor.open_warehouse() %}
    {% set requests = {} %}
    {% for name, staged in dbt_anchor.run_memory().states.items() if staged.feed is mapping and staged.feed.landing %}
        {% do requests.update({staged.feed.name: dbt_anchor.copy_request(name, staged)}) %}
    {% endfor %}
    {% do dbt_anchor.give_answer(
        {'engine': target.type, 'requests': requests, 'copies': dbt_anchor.all_copy_records()}) %}
{% endmacro %}


{# A copy starts where the journal's next load will. It is whole if the sheet has changed since the last build. #}
{% macro copy_request(name, staged) %}
    {% set memory, feed = dbt_anchor.run_memory(), staged.feed %}
    {% set node = dbt_anchor.models_by_alias().get(dbt_anchor.relation_named(name).identifier) %}
    {% set request = {'since': none, 'is_retired': dbt_anchor.is_retired(feed, memory)} %}
    {% for journal, state in memory.journals.items()
        if state.feed == feed.name and state.query_hash == feed.query_hash %}
        {% if node and node.checksum.checksum == staged.file_hash
            and dbt_anchor.is_verified(dbt_anchor.relation_named(journal)) %}
            {% do request.update({'since': dbt_anchor.increment_bound(feed, state.watermark)}) %}
        {% endif %}
    {% endfor %}
    {{ return(request) }}
{% endmacro %}


{% macro landing_relation(table) %}
    {% set schema = dbt_anchor.generate_schema_name('landing', none) | trim %}
    {{ return(api.Relation.create(target.database, schema, table, type='table')) }}
{% endmacro %}


{% macro all_copy_records() %}
    {{ return(dbt_anchor.copy_records(dbt_anchor.landing_relation('_copies'), is_all=true)) }}
{% endmacro %}


{% macro prepare_landing() %}
    {% set relation = dbt_anchor.landing_relation('_copies') %}
    {% do dbt_anchor.dispatch('prepare_landing')(relation, {'columns': dbt_anchor.copies_columns()}) %}
{% endmacro %}


{# Copies are put in order by the warehouse's clock, as undos are, and not by that of each machine that makes one. #}
{% macro warehouse_time() %}
    {{ return(dbt_anchor.time_text(dbt_anchor.fetch_value('select current_timestamp as now'))) }}
{% endmacro %}


{# Opens the copy's transaction, and waits for any other copy of the table. False if a newer one is in place. #}
{% macro begin_copy(table, started_at) %}
    {% set relation = dbt_anchor.landing_relation(table) %}
    {% do dbt_anchor.dispatch('begin_copy')(relation) %}
    {{ return(not dbt_anchor.fetch_rows(dbt_anchor.newer_copies(relation, started_at))) }}
{% endmacro %}


{% macro newer_copies(relation, started_at) %}
    {{ return('select 1 as newer from {} where landing_table = {} and failure is null and started_at > {}'.format(
        dbt_anchor.copies_relation(relation), dbt_anchor.text_literal(relation.identifier),
        dbt_anchor.typed_literal(started_at, 'timestamptz'))) }}
{% endmacro %}


{# `columns` are pairs of a name and a type. `rows` has their values as text, in the columns c0, c1 and so on.
   Gives the table those columns, and returns the statement that fills it. #}
{% macro write_copy(table, columns, started_at, rows=none, since=none) %}
    {% set relation = dbt_anchor.landing_relation(table) %}
    {% set old = dbt_anchor.dispatch('landed_columns')(relation) %}
    {% set types = {} %}
    {% for name, type in columns %}
        {% do types.update({name: type or dbt_anchor.landed_type(old.get(name))}) %}
    {% endfor %}
    {% do types.update({'_copied_since': 'text'}) %}
    {{ return(dbt_anchor.dispatch('write_copy')(relation, old, types, rows, since, started_at)) }}
{% endmacro %}


{# A column of nothing but nulls, with no declared type, keeps the kind that it had, so that its readers still fit. #}
{% macro landed_type(old) %}
    {% set family = dbt_anchor.type_family(old or 'text') %}
    {{ return({'numeric': 'numeric(38,9)', 'integer': 'bigint', 'other': 'bytes'}.get(family, family)) }}
{% endmacro %}


{# Commits a copy with its `record`, after any `statements` that have yet to fill it. False if a newer one won. #}
{% macro finish_copy(table, record, statements=[]) %}
    {% set relation = dbt_anchor.landing_relation(table) %}
    {% set erasures = dbt_anchor.landing_erasures(record.feed, {'relation': relation, 'details': record.details}) %}
    {{ return(dbt_anchor.dispatch('commit_copy')(relation, statements + erasures, record)) }}
{% endmacro %}


{% macro note_failed_copy(table, record) %}
    {% do dbt_anchor.dispatch('note_failed_copy')(dbt_anchor.landing_relation(table), record) %}
{% endmacro %}


{% macro record_statement(relation, record) %}
    {% set row = dict(record, landing_table=relation.identifier, details=tojson(record.details)) %}
    {% set values = [] %}
    {% for name, type in dbt_anchor.copies_columns().items() %}
        {% set value = 'current_timestamp' if name == 'finished_at' else dbt_anchor.typed_literal(row[name], type) %}
        {% do values.append(value) %}
    {% endfor %}
    {{ return('insert into {} ({}) values ({})'.format(
        dbt_anchor.copies_relation(relation), dbt_anchor.copies_columns() | join(', '), values | join(', '))) }}
{% endmacro %}
