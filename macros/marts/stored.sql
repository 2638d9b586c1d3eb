{# All that a mart's queries take from stored state and from journals. #}

{# The journals that a core table has read: each one's `name`, `relation`, its `last_batch_read`, the SQL
   for the ids that a row names as `key` and, in a tie, as `target`, and whether it `is_dated_by_load`. #}
{% macro journals_read(table) %}
    {% set journals = [] %}
    {% for input in dbt_anchor.state_of(table.relation).inputs or [] if input.content_token %}
        {% set relation = dbt_anchor.relation_at(input.journal) %}
        {% set journal = dbt_anchor.state_of(relation) %}
        {% do journals.append({
            'name': dbt_anchor.reading_name(table, input), 'relation': relation,
            'last_batch_read': input.last_batch_read, 'aspect': input.aspect,
            'last_late_batch': journal.last_late_batch, 'has_marks': journal.historized is not none,
            'key': dbt_anchor.named_id(input.ids, dbt_anchor.key_types(table.anchor)),
            'target': dbt_anchor.target_id(table) if table.table_type == 'tie' else none,
            'is_dated_by_load': journal.identity and not journal.identity.valid_from}) %}
    {% endfor %}
    {{ return(journals) }}
{% endmacro %}


{% macro reading_name(table, input) %}
    {{ return(table.relation.identifier ~ ' from ' ~ input.name) }}
{% endmacro %}


{% macro target_id(tie) %}
    {% set first, second = dbt_anchor.key_types(tie.anchor), dbt_anchor.key_types(tie.anchor2) %}
    {% if tie.cardinality == 'many-to-many' %}
        {{ return(dbt_anchor.named_id(dbt_anchor.key_columns((first + second) | length)[first | length:], second)) }}
    {% endif %}
    {{ return(dbt_anchor.named_id([dbt_anchor.tie_column(tie.anchor, tie.role)], second)) }}
{% endmacro %}


{# Queries of the `_key` and `_time` of each statement that the table has loaded since `batches_read`. For a tie that
   `is_reversed`, they give every target that those keys have ever had, as the table may have forgotten some. #}
{% macro changed_keys(table, batches_read) %}
    {% set journals = dbt_anchor.journals_read(table) %}
    {% if dbt_anchor.state_of(table.relation).links %}
        {{ return(dbt_anchor.changed_groups(table, journals, batches_read)) }}
    {% endif %}
    {% set queries = [] %}
    {% for journal in journals if journal.last_batch_read > batches_read[journal.name] %}
        {% set unread = dbt_anchor.unread_by_mart(journal, batches_read) %}
        {% for naming in journals if table.is_reversed %}
            {% do queries.append('select {} as _key, _valid_from as _time from {} where _id in ({})'.format(
                naming.target, naming.relation, 'select _id from ' ~ unread)) %}
        {% else %}
            {% do queries.append('select {} as _key, _valid_from as _time from {}'.format(journal.key, unread)) %}
        {% endfor %}
    {% endfor %}
    {{ return(queries) }}
{% endmacro %}


{% macro unread_by_mart(journal, batches_read) %}
    {% set after = batches_read[journal.name] %}
    {% set cursor = dict(journal, after=after, upto=journal.last_batch_read,
        is_late=(journal.last_late_batch or 0) > after) %}
    {{ return(journal.relation ~ ' where ' ~ dbt_anchor.is_unread(cursor)) }}
{% endmacro %}


{# A query of the `_key` and `_time` of the table's statements in feeds that date their rows by the load, and the
   `_value` for a many-to-many tie. It is empty text if there is no such feed. Its readers take each key's first,
   after limiting it to the keys that they need. #}
{% macro statements_dated_by_load(table) %}
    {% set queries = [] %}
    {% for journal in dbt_anchor.journals_read(table) if journal.is_dated_by_load %}
        {% set value = ', ' ~ journal.target ~ ' as _value' if table.cardinality == 'many-to-many' else '' %}
        {% do queries.append('select {} as _key{}, _valid_from as _time from {} where {}'.format(
            journal.key, value, journal.relation, dbt_anchor.is_read({'upto': journal.last_batch_read}))) %}
    {% endfor %}
    {{ return(queries | join(' union all ')) }}
{% endmacro %}
