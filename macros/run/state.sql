{# Every model keeps a small JSON state: what it was built from, and how far it has read. It changes in
   the same transaction as the table's rows, where there is one. The format is in docs/architecture.md. #}

{% macro state_format() %}
    {{ return(3) }}
{% endmacro %}


{% macro state_name(relation) %}
    {% set database = relation.database ~ '.' if relation.database != target.database else '' %}
    {{ return(database ~ relation.schema ~ '.' ~ relation.identifier) }}
{% endmacro %}


{% macro state_of(relation) %}
    {{ return(dbt_anchor.run_memory().states.get(dbt_anchor.state_name(relation), {})) }}
{% endmacro %}


{# A relation as a state keeps it. The target's own database goes unnamed, so that a restore may rename it. #}
{% macro address_of(relation) %}
    {% set database = relation.database if relation.database != target.database else none %}
    {{ return({'database': database, 'schema': relation.schema, 'identifier': relation.identifier}) }}
{% endmacro %}


{% macro relation_at(address) %}
    {{ return(api.Relation.create(
        address.database or target.database, address.schema, address.identifier, type='table')) }}
{% endmacro %}


{% macro relation_named(name) %}
    {{ return(dbt_anchor.relation_at(dict(zip(['identifier', 'schema', 'database'], name.rsplit('.', 2)[::-1])))) }}
{% endmacro %}


{# Under --defer, production's states are read too. Their names have other schemas, so they don't collide. #}
{% macro read_all_states(log_node) %}
    {% set memory = dbt_anchor.run_memory() %}
    {% if log_node.defer_relation %}
        {% set deferred = dbt_anchor.relation_at(dict(log_node.defer_relation, identifier=log_node.alias)) %}
        {% do memory.states.update(dbt_anchor.foreign_states(deferred)) %}
    {% endif %}
    {% if dbt_anchor.dispatch('has_state')(memory.log_relation) %}
        {% do dbt_anchor.read_states() %}
    {% endif %}
    {% do dbt_anchor.read_records() %}
{% endmacro %}


{% macro foreign_states(log_relation) %}
    {% set states = {} %}
    {% set database = log_relation.database ~ '.' if log_relation.database != target.database else '' %}
    {% if dbt_anchor.dispatch('has_state')(log_relation) %}
        {% for row in dbt_anchor.stored_states(log_relation) %}
            {% do states.update({database ~ row.name: row.state}) %}
            {% set journals = (row.state.inputs or []) | map(attribute='journal') | list %}
            {% set links = (row.state.links or {}).values() | map(attribute='table') | list %}
            {% for address in journals + links if database and address and not address.database %}
                {% do address.update({'database': log_relation.database}) %}
            {% endfor %}
        {% endfor %}
    {% endif %}
    {{ return(states) }}
{% endmacro %}


{# A lower revision is from before a load that another thread has under way. #}
{% macro read_states(relations=[]) %}
    {% set memory = dbt_anchor.run_memory() %}
    {% set names = [] %}
    {% for relation in relations %}
        {% do names.append(dbt_anchor.state_name(relation)) %}
    {% endfor %}
    {% for row in dbt_anchor.stored_states(memory.log_relation, names | unique | list) %}
        {% if row.revision > memory.revisions.get(row.name, 0) %}
            {% do memory.states.update({row.name: row.state}) %}
            {% do memory.revisions.update({row.name: row.revision}) %}
            {% if row.state.kind == 'journal' %}
                {% do memory.journals.update({row.name: row.state}) %}
            {% endif %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{% macro stored_states(log_relation, names=[]) %}
    {% set rows, format = [], dbt_anchor.state_format() %}
    {% for name, revision, text in dbt_anchor.dispatch('state_rows')(log_relation, names) %}
        {% set state = fromjson(text) %}
        {% if state.get('format', format) > format %}
            {% do dbt_anchor.refuse(
                name ~ ' was written by a newer dbt-anchor. Upgrade, and generate the project again.') %}
        {% endif %}
        {% do rows.append({'name': name, 'revision': revision, 'state': state}) %}
    {% endfor %}
    {% if rows | selectattr('state.format', 'in', range(1, format)) | list %}
        {{ return(dbt_anchor.migrated(rows)) }}
    {% endif %}
    {{ return(rows) }}
{% endmacro %}


{# For the rest of this run only. #}
{% macro remember_state(relation, state) %}
    {% set memory, name = dbt_anchor.run_memory(), dbt_anchor.state_name(relation) %}
    {% do memory.states.update({name: state}) %}
    {% if state.kind == 'journal' or name in memory.journals %}
        {% do memory.journals.update({name: state}) %}
    {% endif %}
{% endmacro %}


{# Runs the statements, and stores `state` and its record: all or nothing, where the engine can. Returns the rows that
   each statement wrote, or none if another run got there first. #}
{% macro commit_state(relation, state, statements=[]) %}
    {% set memory, name = dbt_anchor.run_memory(), dbt_anchor.state_name(relation) %}
    {% set revision = memory.revisions.get(name, 0) %}
    {% set record = dbt_anchor.next_record(relation, state) %}
    {% set stored = dict(state, format=dbt_anchor.state_format(), record_number=record.record_number) %}
    {% set text = tojson(stored if state else {}, sort_keys=true) %}
    {% set counts = dbt_anchor.dispatch('write_atomically')(
        statements + record.statements, memory.log_relation, name, revision, dbt_anchor.text_literal(text)) %}
    {% if counts is none %}
        {{ return(none) }}
    {% endif %}
    {% do dbt_anchor.remember_state(relation, fromjson(text)) %}
    {% do memory.revisions.update({name: revision + 1}) %}
    {% do memory.record_numbers.update({name: record.record_number}) %}
    {{ return(counts[:statements | length]) }}
{% endmacro %}


{% macro is_same_state(one, other) %}
    {% set ignored = {'format': 0, 'record_number': 0} %}
    {{ return(tojson(dict(one, **ignored), sort_keys=true) == tojson(dict(other, **ignored), sort_keys=true)) }}
{% endmacro %}


{% macro copy_of(state) %}
    {{ return(fromjson(tojson(state))) }}
{% endmacro %}


{# A value that no other run makes. A state keeps one so that its readers notice when it is replaced. #}
{% macro new_token() %}
    {{ return(local_md5(invocation_id ~ dbt_anchor.clock())[:16]) }}
{% endmacro %}


{# A signature changes when anything but a load changes the table, as a restore or an edit by hand does. #}
{% macro signature_at_start(relation) %}
    {% set signatures = dbt_anchor.run_memory().signatures %}
    {% if signatures is mapping %}
        {{ return(signatures.get(dbt_anchor.state_name(relation))) }}
    {% endif %}
    {{ return(dbt_anchor.dispatch('signature')(relation)) }}
{% endmacro %}


{# Whether the table may hold other rows than its state describes. #}
{% macro is_altered(relation, known) %}
    {% set signature = known.state.signature %}
    {{ return(known.exists and (not signature or signature != dbt_anchor.dispatch('signature')(relation))) }}
{% endmacro %}
