{# Which of an attribute's values stopped holding before a `cutoff`. #}

{# The journals that hold the attribute, set aside or left behind too, once for each `column` under which they do. #}
{% macro attribute_holders(rule) %}
    {% set names, holders = [], [] %}
    {% for anchor in [rule.anchor] + dbt_anchor.former_anchors(rule.anchor) %}
        {% do names.append(dbt_anchor.attribute_column(anchor, rule.name)) %}
    {% endfor %}
    {% for state in dbt_anchor.run_memory().journals.values() if state %}
        {% for name in names | select('in', state.former_names) | list %}
            {% do names.extend(state.former_names[name]) %}
        {% endfor %}
    {% endfor %}
    {% set inputs = dbt_anchor.state_of(dbt_anchor.beside_log(rule.table)).inputs or [] %}
    {% for relation in dbt_anchor.tables_beside_log() %}
        {% set state = dbt_anchor.set_aside_state(relation) or dbt_anchor.state_of(relation) %}
        {% set input = inputs | selectattr('journal.identifier', 'eq', relation.identifier) | first %}
        {% for column in names | unique if state.kind == 'journal' and column in state.types %}
            {% set is_read = input is defined and column == names[0] %}
            {% do holders.append({
                'relation': relation, 'state': state, 'column': column,
                'is_replaced': true if is_read and input.takeover_at else false,
                'stopped_at': input.takeover_at if is_read else dbt_anchor.last_load_of(relation, state, column),
                'has_marks': state.historized or '_superseded_at' in dbt_anchor.column_names_of(relation)}) %}
        {% endfor %}
    {% endfor %}
    {{ return(holders) }}
{% endmacro %}


{# When a journal last loaded a column that no table reads from it. #}
{% macro last_load_of(journal, state, column) %}
    {% set batch = state.get('unmapped_after', {}).get(column) if column not in state.mapped %}
    {% set condition = ' where _batch <= ' ~ batch if batch else '' %}
    {{ return(state.set_aside_at
        or dbt_anchor.time_text(dbt_anchor.fetch_value('select max(_loaded_at) from ' ~ journal ~ condition))) }}
{% endmacro %}


{# As much of a state as a journal that a reset set aside needs. Its name has the time. #}
{% macro set_aside_state(relation) %}
    {% set stamp = modules.re.match('reset_(\\d{8})_(\\d{6})_\\d{3}_jrn_', relation.identifier) %}
    {% if not stamp %}
        {{ return(none) }}
    {% endif %}
    {% set time = dbt_anchor.stored_time(stamp[1] ~ 'T' ~ stamp[2] ~ '+00:00') %}
    {{ return({
        'kind': 'journal', 'types': dbt_anchor.stored_types(relation, []), 'mapped': [],
        'set_aside_at': dbt_anchor.time_text(time)}) }}
{% endmacro %}


{# For each journal with something due, a `query` of its rows for the list, and their `count`. #}
{% macro due_listings(rule, cutoff) %}
    {% set listings = [] %}
    {% for holder in dbt_anchor.attribute_holders(rule) if holder.has_marks %}
        {% set column, type = dbt_anchor.quoted(holder.column), holder.state.types[holder.column] %}
        {% set names = dbt_anchor.text_literal(holder.relation.identifier) ~ ' as journal, '
            ~ dbt_anchor.typed_literal(holder.state.get('table_token'), 'text') ~ ' as table_token, '
            ~ dbt_anchor.text_literal(holder.column) ~ ' as attribute' %}
        {% set corrected %}
select distinct {{ names }}, {{ dbt_anchor.cast_to('null', 'uuid') }} as id,
    {{ dbt_anchor.cast_to('null', 'text') }} as business_key, {{ dbt_anchor.time_literal(cutoff) }} as through,
    {{ dbt_anchor.cast_to('null', 'timestamptz') }} as ended_at, false as is_replaced
from {{ holder.relation }} as _stored
where {{ column }} is not null and {{ dbt_anchor.is_long_corrected(holder.relation, holder.column, type, cutoff) }}
        {% endset %}
        {% set ended = dbt_anchor.with_clause(dbt_anchor.expiry_steps(rule, holder, dbt_anchor.time_literal(cutoff)))
            ~ 'select ' ~ names ~ ', _id, _bk, _through, _ended_at, '
            ~ holder.is_replaced | lower ~ ' and _is_stated as is_replaced from due' %}
        {% for query in (ended, corrected) %}
            {% set count = dbt_anchor.fetch_value('select count(*) from (' ~ query ~ ') as _due') | int %}
            {% if count %}
                {% do listings.append({'query': query, 'count': count}) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(listings) }}
{% endmacro %}


{# Steps that end in `due`: each key with the time `_through` which its values have expired. Touching statements of one
   value are a run, which stays whole. A key's values go in order, so none goes that is later than one which stays. #}
{% macro expiry_steps(rule, holder, cutoff) %}
    {% set table = dbt_anchor.core_table(rule.table) %}
    {% set id, type = dbt_anchor.quoted(table.id_column), holder.state.types[holder.column] %}
    {% set held = dbt_anchor.timed_values(rule, holder, table) %}
    {% set runs %}
    select *, max(case when not _continues then _valid_from end) over timeline as _run_from,
        max(case when not _is_end then _valid_from end) over lifetime as _last_from
    from (
        select *, coalesce(lag(_until) over by_time >= _valid_from
            and not ({{ dbt_anchor.differs('lag(_value) over by_time', '_value', type) }}), false) as _continues
        from held
        where _id in (select _id from held where _value is not null and _until < {{ cutoff }})
        window by_time as (partition by _id order by _valid_from)
    ) as _neighbours
    window lifetime as (partition by _id), timeline as (lifetime order by _valid_from)
    {% endset %}
    {# Another feed may carry an interval on, and a static value outlasts its own feed's end while the key lives.
       Only the one interval that reaches the cutoff can, so a key's runs don't meet all its versions. #}
    {% if table.historized %}
        {% set is_shown = [
            '_shown.valid_from < ' ~ cutoff, 'coalesce(_shown.valid_to >= ' ~ cutoff ~ ', true)',
            '_shown.valid_from < _until', 'coalesce(_shown.valid_to > _valid_from, true)'] %}
    {% else %}
        {% set is_shown = ['_valid_from = _last_from', 'coalesce(_deleted_at >= ' ~ cutoff ~ ', true)'] %}
    {% endif %}
    {% set differs = dbt_anchor.differs('_shown.' ~ dbt_anchor.quoted(table.value_column), '_value', type) %}
    {% do is_shown.append('not (' ~ differs ~ ')' if type == table.data_type else 'false') %}
    {% set kept %}
    select _id, min(_run_from) as _kept_from
    from (select * from runs where _value is not null) as _runs
    left join {{ table.relation }} as _shown on _shown.{{ id }} = _runs._shown_id
        and {{ is_shown | join('\n        and ') }}
    where _until is null or _until >= {{ cutoff }} or _shown.{{ id }} is not null
    group by _id
    {% endset %}
    {% set due %}
    select runs._id, _bk, max(_valid_from) as _through, max(case when _is_open then _deleted_at end) as _ended_at,
        count(case when _is_open then 1 end) > 0 as _is_stated
    from runs
    left join kept on kept._id = runs._id
    where _value is not null and coalesce(_valid_from < _kept_from, true)
    group by runs._id, _bk
    {% endset %}
    {{ return([('held', held, true), ('runs', runs), ('kept', kept), ('due', due)]) }}
{% endmacro %}


{# A journal's statements that stand, each with its `_value` and `_until` when that held. A static one stops when its
   key ends, too. The core tables have a merged key's values under its survivor's id, which is the `_shown_id`. #}
{% macro timed_values(rule, holder, table) -%}
    {%- set types = holder.state.types -%}
    {%- set parts = dbt_anchor.key_columns(32) | select('in', types) | list -%}
    {%- set until = dbt_anchor.earlier_end('_valid_to', '_superseded_at') -%}
    {%- if holder.stopped_at -%}
        {%- set until = dbt_anchor.earlier_end(until, dbt_anchor.time_literal(holder.stopped_at)) -%}
    {%- endif -%}
    {%- set deleted_at = dbt_anchor.cast_to('null', 'timestamptz') -%}
    {%- set links = dbt_anchor.links_read(table).get(rule.anchor) -%}
    {%- set shown_id = 'coalesce(_merged_into, _id)' if links else '_id' -%}
    {%- if not table.historized -%}
        {%- set deleted_at = '_keys.deleted_ts' -%}
        {%- set ended = 'case when _keys.deleted_ts < _valid_from then _valid_from else _keys.deleted_ts end' -%}
        {%- set until = dbt_anchor.earlier_end(until, ended) -%}
    {%- endif -%}
    select _id, {{ dbt_anchor.feed_key_text({'types': types, 'key_columns': parts}, '_journal') }} as _bk, _valid_from,
        _is_end, _journal.{{ dbt_anchor.quoted(holder.column) }} as _value, {{ until }} as _until,
        _superseded_at is null as _is_open, {{ deleted_at }} as _deleted_at, {{ shown_id }} as _shown_id
    from {{ holder.relation }} as _journal
    {%- if links %}
    left join (select _id as _merged, _survivor_id as _merged_into from {{ links.relation }}) as _links on _merged = _id
    {%- endif %}
    {%- if not table.historized %}
    left join {{ dbt_anchor.anchor_table(rule.anchor).relation }} as _keys
        on _keys.{{ dbt_anchor.quoted(table.id_column) }} = {{ shown_id }}
    {%- endif %}
    where {{ dbt_anchor.is_marked_standing() }}
{%- endmacro %}
