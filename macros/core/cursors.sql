{# A core table's inputs, and how far it has read each.

   An input has a `journal`; the `ids`, its columns that name the table's keys; the `aspect` whose changes matter, which
   is a column, `_keys` or `_any`; the `types` that the journal must have; and the `anchors` that must read it first,
   each with its own `ids`. An input that `is_own` says what the table holds, where the others only name keys. It may
   have a `successor`: the journal and aspect of the feed that replaces it.

   A cursor is an input with the batches to read: `after` one and `upto` another. #}

{# A macro's argument is one journal, or a list in order of priority with a `journal` and perhaps `replaced_by` each. #}
{% macro own_inputs(journals, input) %}
    {% set listed = journals if journals is sequence and journals is not mapping else [{'journal': journals}] %}
    {% set names = listed | map(attribute='journal.identifier') | list %}
    {% set inputs = [] %}
    {% for item in listed %}
        {% set successor = {
            'journal': dbt_anchor.unsampled(item.replaced_by),
            'aspect': input.aspect if item.replaced_by.identifier in names else '_keys'}
            if item.replaced_by else none %}
        {% do inputs.append(dict(input, journal=dbt_anchor.unsampled(item.journal),
            is_own=true, successor=successor)) %}
    {% endfor %}
    {{ return(inputs) }}
{% endmacro %}


{% macro input_name(journal, ids) %}
    {{ return(journal.identifier ~ ' by ' ~ ids | join(', ')) }}
{% endmacro %}


{% macro aspect_of(ids) %}
    {{ return('_keys' if (ids | first).startswith('_') else ids | first) }}
{% endmacro %}


{# How a journal has changed since a table `read` it, by their tokens. It `is_same` if it has only gained batches. #}
{% macro compared_tokens(read, journal) %}
    {% if not read %}
        {{ return({'is_same': false, 'was_reset': false, 'was_undone': false}) }}
    {% endif %}
    {{ return({
        'is_same': read.content_token == journal.content_token
            and read.column_version == journal.column_versions.get(read.aspect),
        'was_reset': read.table_token != journal.table_token,
        'was_undone': read.get('undo_token') != journal.undo_token}) }}
{% endmacro %}


{# What a table's state says that it has read of a journal, and whether that still means the same. #}
{% macro last_read(state, name, journal) %}
    {% set read = (state.inputs or []) | selectattr('name', 'eq', name) | first | default({}) %}
    {{ return(dict(read, **dbt_anchor.compared_tokens(read, journal))) }}
{% endmacro %}


{# A table that has read a batch has as good as read those after it that didn't change its aspect. #}
{% macro read_in_effect(journal_state, aspect, batch) %}
    {% set previous_change, last_change = journal_state.changed_in.get(aspect, [0, 0]) %}
    {% if batch >= last_change %}
        {{ return(journal_state.batch) }}
    {% endif %}
    {{ return(last_change - 1 if batch >= previous_change else batch) }}
{% endmacro %}


{# The cursor of an input, or the input with what it `waits_for`. One that `is_absent` has never been loaded. #}
{% macro cursor_of(input, known) %}
    {% set name = dbt_anchor.input_name(input.journal, input.ids) %}
    {% set journal = known.states.get(dbt_anchor.state_name(input.journal), {}) %}
    {% set is_absent = not (journal.has_loaded or journal.has_statements)
        or (input.aspect not in ('_keys', '_any') and input.aspect not in journal.types) %}
    {% set is_ready = not is_absent and journal.has_loaded and journal.historized is not none
        and dict(journal.types, **input.types) == journal.types %}
    {% if not is_ready or name in (known.facts.unsure or []) %}
        {{ return(dict(input, name=name, waits_for=input.journal.identifier, is_absent=is_absent)) }}
    {% endif %}

    {% set limits = [journal.batch] %}
    {% for anchor in input.anchors or [] %}
        {% set state = known.states.get(dbt_anchor.state_name(anchor.relation), {}) %}
        {% set read = dbt_anchor.last_read(state, dbt_anchor.input_name(input.journal, anchor.ids), journal) %}
        {% if not read.is_same %}
            {{ return(dict(input, name=name, waits_for=anchor.relation.identifier)) }}
        {% endif %}
        {% do limits.append(dbt_anchor.read_in_effect(journal, read.aspect, read.last_batch_read)) %}
    {% endfor %}

    {% set read = dbt_anchor.last_read(known.state, name, journal) %}
    {% set last_batch_read = read.last_batch_read if read.is_same else 0 %}
    {% set after = dbt_anchor.read_in_effect(journal, input.aspect, last_batch_read) %}
    {% set upto = [limits | min, last_batch_read] | max %}
    {{ return(dict(input,
        name=name, after=after, upto=upto, journal_state=journal,
        takeover_at=dbt_anchor.takeover_time(input.successor, known.states),
        is_new=not read.is_same, was_reset=read.was_reset, was_undone=read.was_undone,
        is_due=upto > after,
        is_late=journal.last_late_batch > after,
        is_flat=journal.is_first_batch_flat is true and upto <= 1,
    )) }}
{% endmacro %}


{# When the successor first loaded what it takes over. None until it has. #}
{% macro takeover_time(successor, states) %}
    {% if not successor %}
        {{ return(none) }}
    {% endif %}
    {{ return(states.get(dbt_anchor.state_name(successor.journal), {}).get('first_loaded_at',
        {}).get(successor.aspect)) }}
{% endmacro %}


{# A cursor as the table's state keeps it, once its batches are read. #}
{% macro stored_input(cursor) %}
    {% set journal = cursor.journal_state %}
    {{ return({
        'name': cursor.name, 'journal': dbt_anchor.address_of(cursor.journal), 'feed': journal.feed,
        'ids': cursor.ids, 'aspect': cursor.aspect, 'is_own': cursor.is_own is true, 'takeover_at': cursor.takeover_at,
        'successor': cursor.successor.journal.identifier if cursor.successor else none,
        'last_batch_read': cursor.upto, 'table_token': journal.table_token, 'content_token': journal.content_token,
        'undo_token': journal.undo_token, 'column_version': journal.column_versions.get(cursor.aspect)}) }}
{% endmacro %}
