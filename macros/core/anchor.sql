{# An anchor: every key that any journal has named. `feed` is its own feed's journal, `keyed_by` those of its
   attributes and many-to-one ties, and `named_by` pairs of a journal and the columns in which a tie names it. #}
{% macro anchor(name, key_type, feed=none, keyed_by=[], named_by=[]) %}
    {% set id, bk = dbt_anchor.id_column(name), dbt_anchor.short_name(name ~ '_bk') %}
    {% set bk_type = dbt_anchor.business_key_type(key_type) %}
    {{ return(dbt_anchor.core_model({
        'steps': 'anchor_steps',
        'definition': [key_type, feed is not none],
        'key_type': key_type,
        'has_own_feed': feed is not none,
        'inputs': dbt_anchor.anchor_inputs(key_type, feed, keyed_by, named_by),
        'layout': {
            'columns': {id: 'uuid', bk: bk_type, 'insert_ts': 'timestamptz', 'deleted_ts': 'timestamptz', 'is_inferred': 'boolean'},
            'key': [id], 'required': [id, bk, 'insert_ts', 'is_inferred'], 'indexes': [[bk]], 'parents': {},
            'keeps_rows': true, 'is_watched': true, 'stamp': 'insert_ts', 'restamped_by': []},
    }, {'table_type': 'anchor', 'name': name, 'anchor': name, 'data_type': bk_type, 'key_type': key_type,
        'columns': [id, bk], 'historized': false})) }}
{% endmacro %}


{% macro key_columns(count) %}
    {% set names = [] %}
    {% for number in range(count) %}
        {% do names.append('_key_' ~ loop.index) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}


{% macro key_types(anchor) %}
    {{ return(dbt_anchor.models_by_alias()[dbt_anchor.anchor_table_name(anchor)].config.meta.key_type) }}
{% endmacro %}


{% macro anchor_inputs(key_type, feed, keyed_by, named_by) %}
    {% set key = dbt_anchor.key_columns(key_type | length) %}
    {% set inputs = [] %}
    {% for journal in ([feed] if feed is not none else []) + keyed_by %}
        {% do inputs.append({'journal': dbt_anchor.whole(journal), 'ids': ['_id'], 'parts': key, 'aspect': '_keys',
            'types': dict(zip(key, key_type)), 'is_own': loop.first and feed is not none}) %}
    {% endfor %}
    {% for journal, ids in named_by %}
        {% set types = key_type if ids | length == key_type | length else [dbt_anchor.business_key_type(key_type)] %}
        {% do inputs.append({'journal': dbt_anchor.whole(journal), 'ids': ids, 'parts': ids,
            'aspect': dbt_anchor.aspect_of(ids), 'types': dict(zip(ids, types))}) %}
    {% endfor %}
    {{ return(inputs) }}
{% endmacro %}


{# The keys that `rows` of a journal name, each with the earliest of its `time`. A key is hashed once. #}
{% macro named_keys(reading, key_type, time, rows) -%}
    {%- set parts = dbt_anchor.quoted_all(reading.parts) -%}
    select {{ dbt_anchor.named_id(reading.ids, key_type) }} as _id,
        {{ dbt_anchor.business_key(parts, key_type) }} as _bk, min({{ time }}) as _earliest
    from {{ rows }} and {{ parts[0] }} is not null
    group by {{ (['_id'] + parts if reading.ids == ['_id'] else parts) | join(', ') }}
{%- endmacro %}


{% macro anchor_steps(plan, readings, mode) %}
    {% set id, bk = dbt_anchor.quoted_all((plan.layout.columns | list)[:2]) %}
    {% set own = readings | selectattr('is_own') | first | default(none) %}
    {% set no_time = dbt_anchor.cast_to('null', 'timestamptz') %}
    {% if not readings %}
        {{ return([('wanted', dbt_anchor.empty_query(plan.layout.columns))]) }}
    {% elif mode == 'first' and own %}
        {% set columns = '_id as ' ~ id ~ ', ' ~ dbt_anchor.business_key(own.parts, plan.key_type) ~ ' as ' ~ bk
            ~ ', _loaded_at as insert_ts,\n        case when _is_end then _valid_from end as deleted_ts, false as is_inferred' %}
        {{ return([('wanted', dbt_anchor.standing(own, columns, mode))]) }}
    {% endif %}

    {% set is_partial = mode in ('touched', 'appended') %}
    {% set named = [] %}
    {% for reading in readings if reading.is_due or not is_partial %}
        {% do named.append(dbt_anchor.named_keys(reading, plan.key_type, '_loaded_at', reading.journal ~ ' where '
            ~ (dbt_anchor.unread(reading) if is_partial else '_batch <= ' ~ reading.upto if 'upto' in reading else 'true'))) %}
    {% endfor %}
    {% set steps = [('named_keys', named | join('\n    union all\n    '))] %}
    {% if is_partial %}
        {% do steps.append(('existing', 'select * from ' ~ this ~ ' where ' ~ id ~ ' in (select _id from named_keys)')) %}
    {% elif 'upto' in readings[0] and not readings | selectattr('was_reset') | list %}
        {# A key that only a removed feed named stays, and the own feed still decides whether it is inferred. #}
        {% do steps.append(('existing', 'select * from ' ~ this)) %}
    {% endif %}

    {% set no_key = dbt_anchor.cast_to('null', dbt_anchor.business_key_type(plan.key_type)) ~ ', ' ~ no_time %}
    {% set facts %}
    select _id, _bk, _earliest, {{ no_time }} as _valid_from, {{ dbt_anchor.cast_to('null', 'boolean') }} as _is_end from named_keys
    {%- if own and (own.is_due or mode != 'appended') %}
    union all
    {{ dbt_anchor.standing(own, '_id, ' ~ no_key ~ ', _valid_from, _is_end', mode, 'select _id from named_keys') }}
    {%- endif %}
    {%- if own and mode == 'appended' %}
    union all
    select {{ id }}, {{ no_key }}, deleted_ts, deleted_ts is not null from existing where not is_inferred
    {%- elif steps | length == 2 and not is_partial %}
    union all
    select {{ id }}, {{ bk }}, insert_ts, {{ no_time }}, {{ dbt_anchor.cast_to('null', 'boolean') }} from existing
    {%- endif %}
    {% endset %}
    {# A key ended at the first of the ends that no living statement follows. #}
    {% set wanted %}
    select _id as {{ id }},
        {{ dbt_anchor.fragment('any_uuid', '_bk') if plan.key_type == ['uuid'] else 'min(_bk)' }} as {{ bk }},
        min(_earliest) as insert_ts,
        min(case when _is_end and coalesce(_valid_from > _last_living, true) then _valid_from end) as deleted_ts,
        {{ 'count(_is_end) = 0' if plan.has_own_feed else 'false' }} as is_inferred
    from (
        select *, max(case when not _is_end then _valid_from end) over (partition by _id) as _last_living from key_facts
    ) as facts
    group by _id
    {% endset %}
    {{ return(steps + [('key_facts', facts), ('wanted', wanted)]) }}
{% endmacro %}
