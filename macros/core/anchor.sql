{# An anchor: every key that any journal has named. `feed` is its own feed's journal or a list of several, `keyed_by`
   those of its attributes and many-to-one ties, and `named_by` pairs of a journal and the columns in which a tie
   names it. `links` is the ref of its `same_as` table, if it has one. `materialized`, table or view, holds for its
   attributes and ties too. #}
{% macro anchor(name, key_type, feed=none, keyed_by=[], named_by=[], links=none, materialized=none) %}
    {% set id, bk = dbt_anchor.id_column(name), dbt_anchor.business_key_column(name) %}
    {% set bk_type = dbt_anchor.business_key_type(key_type) %}
    {% set layout = {
        'columns': {id: 'uuid', bk: bk_type, 'insert_ts': 'timestamptz',
        'deleted_ts': 'timestamptz', 'is_inferred': 'boolean'},
        'key': [id], 'required': [id, bk, 'insert_ts', 'is_inferred'], 'indexes': [[bk]], 'parents': {},
        'is_signed': true, 'stamp': 'insert_ts', 'restamped_by': []} %}
    {% set spec = {
        'steps': 'anchor_steps', 'definition': [key_type, feed is not none], 'layout': layout,
        'inputs': dbt_anchor.anchor_inputs(key_type, feed, keyed_by, named_by) if execute,
        'id_column': id, 'bk_column': bk, 'key_type': key_type, 'has_own_feed': feed is not none,
        'materialized': materialized, 'keeps_keys': true} %}
    {% set meta = {
        'table_type': 'anchor', 'name': name, 'anchor': name, 'data_type': bk_type, 'key_type': key_type,
        'id_column': id, 'value_column': bk, 'historized': false} %}
    {% if materialized %}
        {% do meta.update(materialized=materialized) %}
    {% endif %}
    {% if links is not none %}
        {% do spec.update(linked=[name], reads_all_when_relinked=name if feed is none) %}
        {% do meta.update(has_links=true) %}
    {% endif %}
    {{ return(dbt_anchor.core_model(spec, meta)) }}
{% endmacro %}


{# An input's `parts` are the journal's columns that have the business key. #}
{% macro anchor_inputs(key_type, feed, keyed_by, named_by) %}
    {% set key = dbt_anchor.key_columns(key_type | length) %}
    {% set by_key = {'ids': ['_id'], 'parts': ['_bk'] if key | length > 1 else key, 'aspect': '_keys',
        'types': dict(zip(key, key_type))} %}
    {% set inputs = dbt_anchor.own_inputs(feed, by_key) if feed is not none else [] %}
    {% for journal in keyed_by %}
        {% do inputs.append(dict(by_key, journal=dbt_anchor.unsampled(journal))) %}
    {% endfor %}
    {% for journal, ids in named_by %}
        {% set types = key_type if ids | length == key_type | length else [dbt_anchor.business_key_type(key_type)] %}
        {% do inputs.append({'journal': dbt_anchor.unsampled(journal), 'ids': ids, 'parts': ids,
            'aspect': dbt_anchor.aspect_of(ids), 'types': dict(zip(ids, types))}) %}
    {% endfor %}
    {{ return(inputs) }}
{% endmacro %}


{# The keys that some `rows` of a journal name, each with the earliest of its `time`. A key is hashed once. #}
{% macro named_keys(input, key_type, time, rows) -%}
    {%- set parts = dbt_anchor.quoted_all(input.parts) -%}
    select {{ dbt_anchor.named_id(input.ids, key_type) }} as _id,
        {{ dbt_anchor.business_key(parts, key_type) }} as _bk, min({{ time }}) as _earliest
    from {{ rows }} and {{ parts | first }} is not null
    group by {{ (['_id'] + parts if input.ids == ['_id'] else parts) | join(', ') }}
{%- endmacro %}


{% macro anchor_steps(spec, decision) %}
    {% set own = decision.cursors | selectattr('is_own') | list %}
    {% if decision.mode == 'first' and own %}
        {{ return([('wanted', dbt_anchor.first_anchor_rows(spec, own | first))]) }}
    {% endif %}
    {% set is_partial = decision.mode in ('touched', 'appended') %}
    {% set named = [] %}
    {% for cursor in decision.cursors if cursor.is_due or not is_partial %}
        {% set condition = dbt_anchor.is_unread(cursor) if is_partial else dbt_anchor.is_read(cursor) %}
        {% do named.append(dbt_anchor.named_keys(cursor, spec.key_type, '_loaded_at',
            (cursor.rows or cursor.journal) ~ ' where ' ~ condition)) %}
    {% endfor %}
    {% set steps, links, mode = [], decision.links.values() | first | default(none), decision.mode %}
    {% if links %}
        {% set steps = dbt_anchor.mentioned_groups(spec, named, links, is_partial) %}
        {% set mode = 'touched' if is_partial else mode %}
        {% set named = ['select * from mentioned_keys', 'select * from group_keys'] %}
    {% endif %}
    {% if decision.keeps_keys and not is_partial %}
        {% do named.append(dbt_anchor.kept_keys(spec, decision.cursors)) %}
    {% endif %}
    {% do steps.append(('named_keys', dbt_anchor.union_all(named))) %}
    {% if is_partial %}
        {% set id = dbt_anchor.quoted(spec.id_column) %}
        {% do steps.append(('existing',
            'select * from ' ~ spec.relation ~ ' where ' ~ id ~ ' in (select _id from named_keys)')) %}
    {% endif %}
    {% if own %}
        {% do steps.extend(dbt_anchor.key_end_steps(spec, own, mode, links)) %}
    {% elif links and not spec.has_own_feed %}
        {% set survivors = dbt_anchor.as_survivors('mentioned_keys', ['_id'], {'_id': links}) %}
        {% do steps.append(('key_ends', 'select distinct _id, {} as deleted_ts from ({}) as _survivors'.format(
            dbt_anchor.cast_to('null', 'timestamptz'), survivors))) %}
    {% endif %}
    {{ return(steps + [('wanted', dbt_anchor.anchor_rows(spec, 'key_ends' in steps | map('first'), links))]) }}
{% endmacro %}


{# The steps `mentioned_keys`, from the queries `named`, and `group_keys`: those of their groups and of changed ones. #}
{% macro mentioned_groups(spec, named, links, is_partial) %}
    {% set no_keys = dbt_anchor.empty_query(
        {'_id': 'uuid', '_bk': spec.layout.columns[spec.bk_column], '_earliest': 'timestamptz'}) %}
    {% set time = dbt_anchor.time_literal(links.loaded_at) if links.loaded_at else 'current_timestamp' %}
    {% set select = 'select _id, _bk, ' ~ time ~ ' as _earliest from ' ~ links.relation %}
    {% set groups = [select] %}
    {% if is_partial %}
        {% set groups = [select ~ ' where _revision > ' ~ links.after,
            select ~ ' where ' ~ dbt_anchor.is_in_groups(links.relation, 'select _id from mentioned_keys')] %}
    {% endif %}
    {{ return([
        ('mentioned_keys', dbt_anchor.union_all(named or [no_keys])), ('group_keys', dbt_anchor.union_all(groups))]) }}
{% endmacro %}


{% macro first_anchor_rows(spec, cursor) %}
    {% set id, bk = dbt_anchor.quoted_all([spec.id_column, spec.bk_column]) %}
    {% set columns %}_id as {{ id }}, {{ dbt_anchor.business_key(cursor.parts, spec.key_type) }} as {{ bk }},
        _loaded_at as insert_ts, case when _is_end then _valid_from end as deleted_ts, false as is_inferred
    {%- endset %}
    {{ return(dbt_anchor.standing(cursor, columns, 'first')) }}
{% endmacro %}


{# A key that only a removed feed named stays. One that came with a void statement stays only if another names it. #}
{% macro kept_keys(spec, cursors) -%}
    {%- set id, bk = dbt_anchor.quoted_all([spec.id_column, spec.bk_column]) -%}
    {%- set voided = [] -%}
    {%- for cursor in cursors -%}
        {%- set rows = cursor.journal ~ ' where _void_reason is not null' -%}
        {%- do voided.append(dbt_anchor.named_keys(cursor, spec.key_type, '_loaded_at', rows)) -%}
    {%- endfor -%}
    select {{ id }}, {{ bk }}, insert_ts
    from {{ spec.relation }} as _stored
    left join (
    {{ dbt_anchor.union_all(voided) }}
    ) as voided on voided._id = _stored.{{ id }} and voided._earliest <= _stored.insert_ts
    where voided._id is null
{%- endmacro %}


{# Steps that end in `key_ends`: each key that an own feed states, and when the last of its intervals ended. A
   survivor has those of its whole group, so a merged key is left as one that is inferred. Other keys carry
   their business key along, so that a filter on it reaches the journals' indexes. #}
{% macro key_end_steps(spec, own, mode, links) %}
    {% set statements = [] %}
    {% for cursor in own %}
        {% set columns = '_id, {} as _bk, {} as _input, _valid_from, {} as _valid_to, _is_end'.format(
            dbt_anchor.quoted(cursor.parts | first), loop.index, dbt_anchor.statement_end(cursor)) %}
        {% do statements.append(dbt_anchor.standing(cursor, columns, mode, 'select _id from named_keys')) %}
    {% endfor %}
    {% if mode == 'appended' %}
        {# A stored row stands in for the key's past: living since ever, until its deleted_ts. #}
        {% do statements.append('select {}, 1, {}, deleted_ts, false from existing where not is_inferred'.format(
            dbt_anchor.column_list([spec.id_column, spec.bk_column]),
            dbt_anchor.time_literal('0001-01-02 00:00:00+00:00'))) %}
    {% endif %}
    {% set next_from = 'lead(_valid_from) over timeline' %}
    {% set intervals %}
    select _id, _bk, _valid_from, _is_end, {{ dbt_anchor.earlier_end('_valid_to', next_from) }} as _until
    from own_statements
    window timeline as (partition by _id, _bk, _input order by _valid_from)
    {% endset %}
    {% if links %}
        {% set intervals = dbt_anchor.as_survivors(
            '(' ~ intervals ~ ')', ['_id', '_valid_from', '_is_end', '_until'], {'_id': links}) %}
    {% endif %}
    {% set key = '_id' if links else '_id, _bk' %}
    {% set ends %}
    select {{ key }},
        case when count(case when not _is_end and _until is null then 1 end) = 0
            then coalesce(max(case when not _is_end and _until > _valid_from then _until end), min(_valid_from))
        end as deleted_ts
    from own_intervals
    group by {{ key }}
    {% endset %}
    {{ return([('own_statements', dbt_anchor.union_all(statements)), ('own_intervals', intervals),
        ('key_ends', ends)]) }}
{% endmacro %}


{# Not a join of the two steps, which a planner that expects few keys runs as a loop. #}
{% macro anchor_rows(spec, has_ends, links) -%}
    {%- set id, bk = dbt_anchor.quoted_all([spec.id_column, spec.bk_column]) -%}
    {%- set no_time = dbt_anchor.cast_to('null', 'timestamptz') -%}
    select _id as {{ id }}, _bk as {{ bk }}, min(_earliest) as insert_ts, max(_ended_at) as deleted_ts,
        {{ 'count(_earliest) = count(*)' if has_ends or spec.has_own_feed else 'false' }} as is_inferred
    from (
        select _id, _bk, _earliest, {{ no_time }} as _ended_at from named_keys
        {%- if has_ends %}
        union all
        select _id, _bk, {{ no_time }}, deleted_ts from key_ends{{ ' join named_keys using (_id)' if links }}
        {%- endif %}
    ) as mentions
    group by _id, _bk
{%- endmacro %}
