{# The intervals in which each key of an anchor was living, which is where its history in a mart runs.
   It takes the anchor's arguments. A key lives from its earliest statement in a feed keyed by the anchor,
   except while its own feed has ended it. With no own feed it lives on from when anything first named it. #}
{% macro life(name, key_type, feed=none, keyed_by=[], named_by=[]) %}
    {% set id = dbt_anchor.id_column(name) %}
    {{ return(dbt_anchor.core_model({
        'steps': 'life_steps' if feed is not none else 'first_named_steps',
        'definition': [key_type, feed is not none],
        'key_type': key_type,
        'inputs': dbt_anchor.anchor_inputs(key_type, feed, keyed_by, named_by if feed is none else []),
        'layout': {
            'columns': {id: 'uuid', 'valid_from': 'timestamptz', 'valid_to': 'timestamptz'},
            'key': [id, 'valid_from'], 'required': [id, 'valid_from'], 'indexes': [], 'parents': {}, 'is_watched': true},
    }, {'table_type': 'life', 'anchor': name, 'columns': [id], 'historized': true})) }}
{% endmacro %}


{% macro life_steps(plan, readings, mode) %}
    {% set keys = plan.layout.key[:1] %}
    {% set id = dbt_anchor.quoted(keys[0]) %}
    {% set columns = '_id as ' ~ id ~ ', _valid_from as valid_from, ' ~ dbt_anchor.cast_to('null', 'timestamptz') ~ ' as valid_to, ' %}
    {% set own = readings[0] %}
    {% if not own.is_own %}
        {{ return([('wanted', dbt_anchor.empty_query(plan.layout.columns))]) }}
    {% elif mode == 'first' %}
        {{ return([('wanted', dbt_anchor.standing(own, columns ~ '_is_end', mode) ~ ' and not _is_end')]) }}
    {% endif %}

    {# What another feed said of a key while it was inferred is only in that journal. #}
    {% set mode = 'touched' if mode == 'appended' and readings | length > 1 else mode %}
    {% set steps = [] %}
    {% if mode != 'all' %}
        {% set unread = [] %}
        {% for reading in readings if reading.is_due %}
            {% do unread.append('select _id from ' ~ reading.journal ~ ' where ' ~ dbt_anchor.unread(reading)) %}
        {% endfor %}
        {% do steps.append(('touched', unread | join('\n    union all\n    '))) %}
        {% do steps.append(('existing', 'select * from ' ~ this ~ ' where ' ~ id ~ ' in (select _id from touched)')) %}
    {% endif %}
    {% set parts = [] %}
    {% for reading in readings %}
        {% do parts.append(dbt_anchor.standing(reading, columns ~ ('not _is_end as _holds, true' if loop.first
            else 'true as _holds, false') ~ ' as _is_own', mode, 'select _id from touched')) %}
    {% endfor %}
    {% do parts.extend(['select ' ~ id ~ ', valid_from, valid_to, true, true from existing'] if mode == 'appended' else []) %}
    {% set statements %}
    select *
    from (
        select *, min(case when _is_own then valid_from end) over (partition by {{ id }}) as _own_from from feed_statements
    ) as statements
    where _is_own or valid_from < _own_from
    {% endset %}
    {% do steps.extend([('feed_statements', parts | join('\n    union all\n    ')), ('life_statements', statements)]) %}
    {{ return(steps + dbt_anchor.spans('life_spans', 'life_statements', keys, []) + dbt_anchor.folded('wanted', 'life_spans', keys, {})) }}
{% endmacro %}


{# A late statement can take a key's first mention away, and no index finds its others, so all are read. #}
{% macro first_named_steps(plan, readings, mode) %}
    {% set id = dbt_anchor.quoted(plan.layout.key[0]) %}
    {% set mode = 'all' if mode == 'touched' else mode %}
    {% set named = [] %}
    {% for reading in readings if reading.is_due or mode != 'appended' %}
        {% do named.append(dbt_anchor.named_keys(
            reading, plan.key_type, '_valid_from', '(' ~ dbt_anchor.standing(reading, '*', mode) ~ ') as standing where true')) %}
    {% endfor %}
    {% if not named %}
        {{ return([('wanted', dbt_anchor.empty_query(plan.layout.columns))]) }}
    {% endif %}
    {% set steps = [('named_keys', named | join('\n    union all\n    '))] %}
    {% if mode == 'appended' %}
        {% do steps.append(('existing', 'select * from ' ~ this ~ ' where ' ~ id ~ ' in (select _id from named_keys)')) %}
    {% endif %}
    {% set wanted %}
    select _id as {{ id }}, min(_earliest) as valid_from, {{ dbt_anchor.cast_to('null', 'timestamptz') }} as valid_to
    from (
        select _id, _earliest from named_keys
        {{- ' union all select ' ~ id ~ ', valid_from from existing' if mode == 'appended' }}
    ) as mentions
    group by _id
    {% endset %}
    {{ return(steps + [('wanted', wanted)]) }}
{% endmacro %}
