{# What the past depends on, such as what a feed's key meant and when it took over, must outlive the state. So those
   fields are also appended to the table `jrn_records`, beside the journals, whenever they change. A table's records are
   numbered, and its state has the number of the last. #}

{% macro records_relation() %}
    {{ return(dbt_anchor.beside_log('jrn_records')) }}
{% endmacro %}


{% macro records_layout() %}
    {{ return({'columns': {'name': 'text', 'number': 'bigint', 'record': 'text'}}) }}
{% endmacro %}


{# The recorded fields of a state. It is empty if they say nothing. #}
{% macro record_of(state) %}
    {% set fields = dbt_anchor.run_memory().state_fields.get(state.kind) %}
    {% if not fields %}
        {{ return({}) }}
    {% endif %}
    {% set record = dbt_anchor.subset(dict(fields.recorded, **state), fields.recorded) %}
    {{ return({} if record == fields.recorded else dict(record, kind=state.kind)) }}
{% endmacro %}


{# The last record of each table in the schema of `records`, by the table's name. #}
{% macro stored_records(records) %}
    {% set found = {} %}
    {% if dbt_anchor.dispatch('is_readable')(records) %}
        {% set query = 'select name, number, record from ' ~ records ~ ' order by number' %}
        {% for name, number, text in dbt_anchor.fetch_rows(query) %}
            {% do found.update({name: {'number': number | int, 'text': text}}) %}
        {% endfor %}
    {% endif %}
    {{ return(found) }}
{% endmacro %}


{# A state that is lost, or older than its record, takes the record's fields. With no signature it is then checked
   against the table's rows. #}
{% macro read_records() %}
    {% for name, stored in dbt_anchor.stored_records(dbt_anchor.records_relation()).items() %}
        {% set relation = dbt_anchor.beside_log(name) %}
        {% do dbt_anchor.run_memory().record_numbers.update({dbt_anchor.state_name(relation): stored.number}) %}
        {% if stored.number > dbt_anchor.state_of(relation).get('record_number', 0) and stored.text != '{}' %}
            {% set record = fromjson(stored.text) %}
            {% set state = dict(dbt_anchor.blank_state(record.kind), record_number=stored.number, **record) %}
            {% do dbt_anchor.remember_state(relation, state) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# Stores the records that only the states have: after an upgrade, or if the table was lost or restored. #}
{% macro complete_records() %}
    {% set memory, relation, rows = dbt_anchor.run_memory(), dbt_anchor.records_relation(), [] %}
    {% if not dbt_anchor.existing(relation) %}
        {% do dbt_anchor.create_table(relation, dbt_anchor.records_layout()) %}
        {% do dbt_anchor.note_existing(relation) %}
    {% endif %}
    {% for name, state in memory.states.items() if state.kind == 'journal' or state.record_number %}
        {% set schema, _, table = name.rpartition('.') %}
        {% set number = state.record_number or 0 %}
        {% if schema == relation.schema and number > memory.record_numbers.get(name, -1) %}
            {% do rows.append(dbt_anchor.record_row(table, number, dbt_anchor.record_of(state))) %}
        {% endif %}
    {% endfor %}
    {% if rows %}
        {% do dbt_anchor.run_sql(dbt_anchor.records_statement(rows)) %}
    {% endif %}
{% endmacro %}


{% macro record_row(name, number, record) %}
    {{ return({'name': name, 'number': number, 'record': tojson(record, sort_keys=true)}) }}
{% endmacro %}


{% macro records_statement(rows) %}
    {{ return(dbt_anchor.values_statement(dbt_anchor.records_relation(), dbt_anchor.records_layout().columns, rows)) }}
{% endmacro %}


{# What goes with a table's next `state`: its `record_number`, and the `statements` that store a changed record. #}
{% macro next_record(relation, state) %}
    {% set before, record = dbt_anchor.state_of(relation), dbt_anchor.record_of(state) %}
    {% set stored_number = dbt_anchor.run_memory().record_numbers.get(dbt_anchor.state_name(relation), 0) %}
    {% set number = [before.record_number or 0, stored_number] | max %}
    {% if record == dbt_anchor.record_of(before) %}
        {{ return({'record_number': number, 'statements': []}) }}
    {% endif %}
    {% set row = dbt_anchor.record_row(relation.identifier, number + 1, record) %}
    {{ return({'record_number': number + 1, 'statements': [dbt_anchor.records_statement([row])]}) }}
{% endmacro %}
