{# The one algorithm for attributes and ties: statements into intervals, laid over each other if they come from
   several feeds, with equal neighbours joined. A static table is the timeline's open interval. #}

{% macro timeline_steps(spec, decision) %}
    {% set cursors, mode, value = decision.cursors, decision.mode, spec.value %}
    {% if decision.links %}
        {{ return(dbt_anchor.linked_timeline_steps(spec, decision)) }}
    {% elif mode == 'first' %}
        {# A view depends on its journals alone, so it hashes a tie's targets itself. #}
        {% set looks_up = value and value.anchor and not cursors[0].rows %}
        {% set statements = dbt_anchor.timeline_statements(spec, cursors | first, 1, mode if looks_up else 'all') %}
        {% set wanted = dbt_anchor.with_target_ids(spec) if looks_up else 'select * from statements where _holds' %}
        {{ return([('statements', statements), ('wanted', wanted)]) }}
    {% endif %}

    {% set keys = spec.owners | map(attribute='name') | list %}
    {% set values = {value.name: value.type} if value else {} %}
    {% set subject = (value.name if value else 'pair')[:36] %}
    {% set steps = [] if mode == 'all' else dbt_anchor.touched_steps(spec, cursors, mode) %}
    {% set statements = [] %}
    {% for cursor in cursors %}
        {% do statements.append(dbt_anchor.timeline_statements(spec, cursor, loop.index,
            mode, dbt_anchor.unread_ids(cursors))) %}
    {% endfor %}
    {% if mode == 'appended' and spec.historized %}
        {% do statements.append('select ' ~ dbt_anchor.column_list(keys + values | list, 'existing')
            ~ ', 1, insert_ts, valid_from, valid_to, true from existing') %}
    {% endif %}
    {% set statements = dbt_anchor.union_all(statements) %}
    {% if dbt_anchor.is_static_value(spec) and cursors | selectattr('takeover_at') | list %}
        {% set statements = dbt_anchor.without_replaced(statements, keys, cursors) %}
    {% endif %}
    {% do steps.append((subject ~ '_statements', statements)) %}
    {% do steps.extend(dbt_anchor.history_steps(
        subject ~ '_history', subject ~ '_statements', keys, values, ['insert_ts'], cursors | length)) %}
    {{ return(steps + [('wanted',
        'select * from ' ~ subject ~ '_history' ~ ('' if spec.historized else ' where valid_to is null'))]) }}
{% endmacro %}


{# Steps from the `statements` of `count` inputs to their history, which is the step `name`. #}
{% macro history_steps(name, statements, keys, values, carried, count) %}
    {% set columns = values | list + carried %}
    {% set steps = dbt_anchor.spans(name ~ '_spans', statements, keys + (['_input'] if count > 1 else []), columns) %}
    {% if count > 1 %}
        {% do steps.extend(dbt_anchor.overlaid(name ~ '_overlay', name ~ '_spans', keys, columns, count)) %}
    {% endif %}
    {{ return(steps + dbt_anchor.folded(name, steps | last | first, keys, values, carried)) }}
{% endmacro %}


{# An end closes history, and takes a pair away, but leaves a static value as it was. #}
{% macro is_static_value(spec) %}
    {{ return(spec.value is mapping and not spec.historized) }}
{% endmacro %}


{% macro owner_ids(spec) %}
    {% set ids = [] %}
    {% for owner in spec.owners %}
        {% do ids.append(dbt_anchor.named_id(owner.ids, dbt_anchor.key_types(owner.anchor))
            ~ ' as ' ~ dbt_anchor.quoted(owner.name)) %}
    {% endfor %}
    {{ return(ids | join(',\n        ')) }}
{% endmacro %}


{# The statements of the input with this `number`, in the table's own columns. #}
{% macro timeline_statements(spec, cursor, number, mode, touched=none) %}
    {% set value, is_static = spec.value, dbt_anchor.is_static_value(spec) %}
    {% set open_end = dbt_anchor.cast_to('null', 'timestamptz') %}
    {% set columns %}{{ dbt_anchor.owner_ids(spec) }},
        {%- if value %}
        {{ dbt_anchor.named_id(value.ids, dbt_anchor.key_types(value.anchor)) if value.anchor and mode != 'first'
            else dbt_anchor.quoted(value.column) }} as {{ dbt_anchor.quoted(value.name) }},
        {%- endif %}
        {{ number }} as _input,
        _loaded_at as insert_ts,
        _valid_from as valid_from,
        {{ open_end if is_static
            else dbt_anchor.statement_end(cursor, '_valid_to' if spec.historized else open_end) }} as valid_to,
        {{ dbt_anchor.quoted(value.column) ~ ' is not null' if value else 'not _is_end' }} as _holds
    {%- endset %}
    {% set conditions = [' and not _is_end'] if is_static else [] %}
    {% if is_static and cursor.takeover_at %}
        {% do conditions.append(' and _valid_from <= ' ~ dbt_anchor.time_literal(cursor.takeover_at)) %}
    {% endif %}
    {{ return(dbt_anchor.standing(cursor, columns, mode, touched) ~ conditions | join) }}
{% endmacro %}


{# For each input in turn, how many feeds have taken over since it. #}
{% macro takeovers_since(inputs) %}
    {% set counts = {} %}
    {% for input in inputs | reverse %}
        {% set successor = input.successor
            if input.successor is string else input.successor and input.successor.journal.identifier %}
        {% do counts.update({input.journal.identifier: counts.get(successor, 0) + 1 if input.takeover_at else 0}) %}
    {% endfor %}
    {{ return(counts.values() | list | reverse | list) }}
{% endmacro %}


{# SQL for that, of a row's `_input`. #}
{% macro input_age(cursors) -%}
    case _input {% for count in dbt_anchor.takeovers_since(
        cursors) %}when {{ loop.index }} then {{ count }} {% endfor %}end
{%- endmacro %}


{# A replaced feed gives a static value only to keys that no later feed names. #}
{% macro without_replaced(statements, keys, cursors) -%}
    {%- set age = dbt_anchor.input_age(cursors) -%}
    select *
    from (
        select *, {{ age }} = min({{ age }}) over (partition by {{ dbt_anchor.column_list(keys) }}) as _counts
        from (
        {{ statements | indent }}
        ) as _statements
    ) as _aged
    where _counts
{%- endmacro %}


{# The second anchor has hashed each key already, and looking it up costs far less than hashing it for every row. #}
{% macro with_target_ids(spec) -%}
    {%- set target = dbt_anchor.anchor_table(spec.value.anchor) -%}
    {%- set id, bk, value = dbt_anchor.quoted_all([target.id_column, target.value_column, spec.value.name]) -%}
    select {{ dbt_anchor.column_list(spec.layout.columns | reject('eq', spec.value.name), 'statements') }},
        coalesce(targets.{{ id }}, {{ dbt_anchor.id_of(['statements.' ~ value], target.key_type) }}) as {{ value }}
    from statements
    left join {{ spec.layout.parents[spec.value.name].relation }} as targets
        on targets.{{ bk }} = statements.{{ value }}
    where statements._holds
{%- endmacro %}


{# The keys in the unread batches, and their stored rows: when appending, only those that a new statement can meet. #}
{% macro touched_steps(spec, cursors, mode) %}
    {% set keys, unread = spec.owners | map(attribute='name') | list, [] %}
    {% set skips_ends = mode == 'appended' and dbt_anchor.is_static_value(spec) %}
    {% for cursor in cursors if cursor.is_due %}
        {% do unread.append('select {}, _valid_from\n        from {}\n        where {}{}'.format(
            dbt_anchor.owner_ids(spec), cursor.journal, dbt_anchor.is_unread(cursor),
            ' and not _is_end' if skips_ends else '')) %}
    {% endfor %}
    {% set touched %}
    select {{ dbt_anchor.column_list(keys) }}, min(_valid_from) as _since
    from (
        {{ dbt_anchor.union_all(unread) }}
    ) as _unread
    group by {{ dbt_anchor.column_list(keys) }}
    {% endset %}
    {% set existing %}
    select stored.*
    from {{ spec.relation }} as stored
    join touched on {{ dbt_anchor.same_columns(keys, 'stored', 'touched') }}
    {%- if mode == 'appended' and spec.historized %}
    where stored.valid_to is null or stored.valid_to >= touched._since
    {%- endif %}
    {% endset %}
    {{ return([('touched', touched), ('existing', existing)]) }}
{% endmacro %}
