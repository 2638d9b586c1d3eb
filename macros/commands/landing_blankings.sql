{# The statements that blank one loss in one landing table. erase_landing.sql finds the tables and the losses. #}

{# SQL that is true of a copy's rows whose value has expired. In a feed timed by the load a row has no time to tell
   by, so those are the rows of keys that have ended. `slot` is SQL for a row's business key and time. #}
{% macro is_expired_row(loss, slot, deleted) %}
    {% set keys = dbt_anchor.expired_in_source(loss.journal, loss.listed, slot | length > 1) %}
    {% if slot | length > 1 %}
        {% set test = 'exists (select 1 from ({}) as _keys where _keys._bk = {} and _keys._through >= {})' %}
        {{ return(test.format(keys, *slot)) }}
    {% endif %}
    {% set is_listed = '{} in (select _bk from ({}) as _keys)' %}
    {% set tests = [is_listed.format(slot[0], keys)] %}
    {% if deleted %}
        {% set all_keys = dbt_anchor.expired_in_source(loss.journal, loss.listed, true) %}
        {% do tests.append('(' ~ deleted ~ ') and ' ~ is_listed.format(slot[0], all_keys)) %}
    {% endif %}
    {{ return('(' ~ tests | join(' or ') ~ ')') }}
{% endmacro %}


{# From the `giver`'s own copy an erasure takes every column that its loads don't need. Otherwise only the values go. #}
{% macro blankings_by(giver, table, loss, is_own) %}
    {% set anchor, attributes = loss.anchor, giver.landing_key.get('attributes', {}) %}
    {% set columns, named = dbt_anchor.column_names_of(table.relation), dbt_anchor.columns_named %}
    {% set key = giver.landing_key.get('slot', []) %}
    {% set key = key if loss.listed else key | selectattr('is_key') | list %}
    {% set spared = dbt_anchor.attribute_columns_of(anchor, giver.feed.attributes, giver.feed.attributes)
        | reject('in', loss.columns) | list %}
    {# Only a state of this format tells which columns each attribute reads. #}
    {% if (loss.scope != anchor and not attributes)
        or not dbt_anchor.can_run_on(key | map(attribute='sql') | join('\n'), giver, columns) %}
        {{ return([]) }}
    {% endif %}
    {% set own = table.state.landing_key or {} %}
    {% set kept = ['_copied_since', '_erased_as'] + named(own.needs or '', columns) + table.details.get('needs', []) %}
    {% for name in spared %}
        {% do kept.extend(named(attributes[name], columns)) %}
    {% endfor %}
    {% for other, sql in own.get('values', {}).items() if other != anchor or not is_own %}
        {% do kept.extend(named(sql, columns)) %}
    {% endfor %}
    {% for other, names in table.details.get('values', {}).items() if other != anchor or not is_own %}
        {% do kept.extend(names) %}
    {% endfor %}

    {% set decides = own.decides or {'choose': []} %}
    {% set ranking = decides.choose | map('first') | join('\n') %}
    {% set deciding = [decides.filter, decides.deleted, ranking] | select | join('\n') %}
    {% set values = named(giver.landing_key.get('values', {}).get(anchor, ''), columns) | reject('in', kept) | list %}
    {% set slot = own.get('slot', []) | map(attribute='sql') | join('\n') %}
    {% set can_note = own.heeds_erasure and '_erased_as' in columns
        and dbt_anchor.can_run_on(deciding ~ '\n' ~ slot, table.state, columns) %}
    {% set noted = named(deciding, values) if can_note else [] %}
    {% do kept.extend(named(deciding, columns) + table.details.get('decides', [])) %}
    {% set doomed = columns if is_own and loss.scope else values %}
    {% set blanked = dbt_anchor.quoted_all(doomed | reject('in', kept) | list + noted) %}

    {# Format 2 kept the business key's SQL. #}
    {% set row_slot = dbt_anchor.landed_slot(table.relation, key, giver) if key else [giver.landing_key.sql] %}
    {% if loss.scope %}
        {% set is_erased = dbt_anchor.is_erased(row_slot[0], loss.scope, 'business_key') %}
    {% else %}
        {% set is_erased = dbt_anchor.is_expired_row(loss, row_slot, decides.deleted if is_own else none) %}
    {% endif %}
    {% set statements = [] %}
    {% if noted %}
        {% do statements.append(dbt_anchor.noting_statement(table.relation, decides, is_erased)) %}
    {% endif %}
    {% if slot and named(ranking, noted) %}
        {% set rivalry = dbt_anchor.landed_slot(table.relation, own.slot, table.state) %}
        {% do statements.append(dbt_anchor.losers_statement(table.relation, dict(decides, slot=rivalry))) %}
    {% endif %}
    {% if blanked %}
        {% do statements.append('update {} set {} = null\nwhere {} and ({} is not null)'.format(
            dbt_anchor.written_table(table.relation).target, blanked | join(' = null, '),
            is_erased, blanked | join(' is not null or '))) %}
    {% endif %}
    {{ return(statements) }}
{% endmacro %}


{# A copy that was made after an edit of the sheet may lack a column that the last build read. #}
{% macro can_run_on(sql, state, columns) %}
    {% set read = dbt_anchor.columns_named(sql, state.source.columns if state.source else []) %}
    {{ return(columns and not read | reject('in', columns) | list) }}
{% endmacro %}


{# What rows compete for: the business key as text, and perhaps a time. The casts suit this table's own types. #}
{% macro landed_slot(relation, parts, state) %}
    {% set query = dbt_anchor.source_query(relation, {'slot': {'parts': parts}}, none) %}
    {% set given, values = dbt_anchor.dispatch('columns_of')(query), [] %}
    {% for part in parts %}
        {% do values.append(dbt_anchor.converted('(' ~ part.sql ~ ')', given[part.name],
            part.type, state.feed.identity.timezone, {'label': 'The key'}, part.is_key)) %}
    {% endfor %}
    {% set types = parts | selectattr('is_key') | map(attribute='type') | list %}
    {% set key = dbt_anchor.business_key(values[:types | length], types) %}
    {{ return([dbt_anchor.key_text(key, dbt_anchor.business_key_type(types))] + values[types | length:]) }}
{% endmacro %}


{% macro noting_statement(relation, decides, is_erased) -%}
update {{ dbt_anchor.written_table(relation).target }}
set _erased_as = case
    when not coalesce(({{ decides.filter or 'true' }}), false) then 'skipped'
    when ({{ decides.deleted or 'false' }}) then 'deleted'
    else 'read'
end
where _erased_as is null and {{ is_erased }}
{%- endmacro %}


{# Where an erased row competes, only the first by `choose` is read from now on, as its rank is about to go. #}
{% macro losers_statement(relation, decides) -%}
{%- set is_read = dbt_anchor.is_row_read(decides.filter) -%}
{%- set slot = '_slot_1, _slot_2' if decides.slot | length > 1 else '_slot_1' -%}
update {{ dbt_anchor.written_table(relation).target }}
set _erased_as = 'skipped'
where exists (select 1 from (
    select *, count(_noted) over (partition by {{ slot }}) as _erased_rows,
        row_number() over (partition by {{ slot }} order by
            {%- for sql, order in decides.choose %} _choose_{{ loop.index }} {{ order }}{{ ',' if not loop.last }}
            {%- endfor %}) as _place
    from (
        select
            {%- for sql in decides.slot %}
            {{ sql }} as _slot_{{ loop.index }},
            {%- endfor %}
            {%- for sql, order in decides.choose %}
            {{ sql }} as _choose_{{ loop.index }},
            {%- endfor %}
            _erased_as as _noted
        from {{ relation }} as _stored
        where {{ is_read }}
    ) as _rivals
) as _first
where _first._place = 1 and _first._erased_rows > 0
    {%- for sql in decides.slot %}
    and _first._slot_{{ loop.index }} = case when {{ is_read }} then {{ sql }} end
    {%- endfor %}
    and (
    {%- for sql, order in decides.choose %}
        {{ 'or ' if not loop.first }}_first._choose_{{ loop.index }} is distinct from ({{ sql }})
    {%- endfor %}
    )
)
{%- endmacro %}
