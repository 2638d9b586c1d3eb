{# How far a core table has read a journal, and how far it may.

   An input is a `journal`, the `ids` columns that name the table's keys in it, the `aspect` whose changes
   matter (a column, or `_keys`), the `types` that the journal must have, and the anchors that it must not
   `follow` too closely: pairs of an anchor's table and its own `ids` in that journal. #}

{% macro input_name(journal, ids) %}
    {{ return(dbt_anchor.state_name(journal) ~ ':' ~ ids | join(',')) }}
{% endmacro %}


{% macro aspect_of(ids) %}
    {{ return('_keys' if ids[0].startswith('_') else ids[0]) }}
{% endmacro %}


{# Changes when what was read under this name no longer means the same: after a reset or a rename. #}
{% macro lineage(journal_state, aspect) %}
    {{ return(journal_state.born ~ ' ' ~ journal_state.epochs.get(aspect, '')) }}
{% endmacro %}


{# A table that has read to `mark` has as good as read the batches after it that didn't change its aspect. #}
{% macro read_in_effect(journal_state, aspect, mark) %}
    {% set previous_change, last_change = journal_state.changed.get(aspect, [0, 0]) %}
    {{ return(journal_state.batch if mark >= last_change else last_change - 1 if mark >= previous_change else mark) }}
{% endmacro %}


{# The input with the batches to read, `after` one and `upto` another, or with what it `waits_for`. #}
{% macro reading(input, state) %}
    {% set journal = dbt_anchor.state_of(input.journal) %}
    {% if not journal or dict(journal.types, **input.types) != journal.types or (input.aspect != '_keys' and input.aspect not in journal.types) %}
        {{ return(dict(input, waits_for=input.journal.identifier, is_absent=not journal)) }}
    {% endif %}

    {% set limits = [journal.batch] %}
    {% for anchor, ids in input.follow %}
        {% set aspect = dbt_anchor.aspect_of(ids) %}
        {% set read = dbt_anchor.state_of(anchor).get('reads', {}).get(dbt_anchor.input_name(input.journal, ids)) %}
        {% if not read or read.lineage != dbt_anchor.lineage(journal, aspect) %}
            {{ return(dict(input, waits_for=anchor.identifier)) }}
        {% endif %}
        {% do limits.append(dbt_anchor.read_in_effect(journal, aspect, read.mark)) %}
    {% endfor %}

    {% set name = dbt_anchor.input_name(input.journal, input.ids) %}
    {% set lineage = dbt_anchor.lineage(journal, input.aspect) %}
    {% set read = state.get('reads', {}).get(name, {}) %}
    {% set mark = read.mark if read.lineage == lineage else 0 %}
    {% set after = dbt_anchor.read_in_effect(journal, input.aspect, mark) %}
    {% set upto = [limits | min, mark] | max %}
    {{ return(dict(input,
        name=name, lineage=lineage, after=after, upto=upto, feed=journal.name, zone=journal.identity.timezone,
        loaded_at=journal.loaded_at,
        is_new=read.lineage != lineage,
        was_reset=read and not read.lineage.startswith(journal.born),
        is_due=upto > after,
        is_late=journal.late > after,
        has_one_row_a_key=journal.began_simple and upto <= 1,
    )) }}
{% endmacro %}


{% macro unread(reading) %}
    {{ return('_batch > ' ~ reading.after ~ ' and _batch <= ' ~ reading.upto) }}
{% endmacro %}


{# The statements that stand, neither corrected nor withdrawn, as a query of the journal's `columns`.
   By `mode`: 'all' of them; all of the keys in `touched`; or only the unread ones, which needs no past. #}
{% macro standing(reading, columns, mode, touched=none) -%}
    {%- if mode in ('appended', 'first') -%}
    select {{ columns }}
    from {{ reading.journal }}
    where {{ dbt_anchor.unread(reading) if mode == 'appended' else '_batch <= ' ~ reading.upto }}
    {%- else -%}
    select {{ columns }}
    from (
        select *, row_number() over (partition by _id, _valid_from order by _batch desc) as _age
        from {{ reading.journal }}
        where {{ '_batch <= ' ~ reading.upto if 'upto' in reading else 'true' }}
        {%- if mode == 'touched' %} and _id in ({{ touched }}){% endif %}
    ) as versions
    where _age = 1 and not _is_withdrawn
    {%- endif -%}
{%- endmacro %}


{# The id that the columns `ids` of a journal row name, for an anchor whose key has `types`. #}
{% macro named_id(ids, types) %}
    {{ return('_id' if ids == ['_id'] else dbt_anchor.id_of(dbt_anchor.quoted_all(ids), types)) }}
{% endmacro %}


{% macro quoted_all(names) %}
    {% set columns = [] %}
    {% for name in names %}
        {% do columns.append(dbt_anchor.quoted(name)) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}
