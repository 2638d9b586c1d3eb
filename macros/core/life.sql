{# The intervals in which each key of an anchor was living, which is where its history in a mart runs. It takes the
   anchor's arguments. A key lives while any own feed has it, and before that from its earliest statement in another
   feed keyed by the anchor. With no own feed it lives on from when anything first named it. #}
{% macro life(name, key_type, feed=none, keyed_by=[], named_by=[], links=none, materialized=none) %}
    {% set id, has_own_feed = dbt_anchor.id_column(name), feed is not none %}
    {% set layout = {
        'columns': {id: 'uuid', 'valid_from': 'timestamptz', 'valid_to': 'timestamptz'},
        'key': [id, 'valid_from'], 'required': [id, 'valid_from'], 'parents': {}, 'is_signed': true} %}
    {# A late statement can take a key's first mention away, and no index finds its others. #}
    {% set spec = {
        'steps': 'life_steps' if has_own_feed else 'first_named_steps', 'reads_all_when_late': not has_own_feed,
        'definition': [key_type, has_own_feed], 'layout': layout, 'id_column': id, 'key_type': key_type,
        'materialized': materialized,
        'inputs': dbt_anchor.anchor_inputs(key_type, feed, keyed_by, [] if has_own_feed else named_by) if execute} %}
    {% if links is not none %}
        {% do spec.update(linked=[name], reads_all_when_relinked=name if not has_own_feed) %}
    {% endif %}
    {{ return(dbt_anchor.core_model(spec, {
        'table_type': 'life', 'anchor': name, 'id_column': id, 'historized': true, 'has_own_feed': has_own_feed})) }}
{% endmacro %}


{% macro life_steps(spec, decision) %}
    {% set cursors, keys = decision.cursors, [spec.id_column] %}
    {% set id, own = dbt_anchor.quoted(spec.id_column), cursors | selectattr('is_own') | list %}
    {% if not own %}
        {{ return([('wanted', dbt_anchor.empty_query(spec.layout.columns))]) }}
    {% elif decision.mode == 'first' %}
        {% set columns = '_id as ' ~ id ~ ', _valid_from as valid_from, _valid_to as valid_to' %}
        {{ return([('wanted', dbt_anchor.standing(own | first, columns, 'first') ~ ' and not _is_end')]) }}
    {% endif %}

    {# What another feed said of a key while it was inferred is only in that journal, as is a merged key's own past. #}
    {% set links = decision.links.values() | first | default(none) %}
    {% set mode = 'touched' if decision.mode == 'appended' and (links or cursors | length > 1) else decision.mode %}
    {% set steps = [] if mode == 'all' else dbt_anchor.touched_groups([dbt_anchor.unread_ids(cursors)], links) + [
        ('existing', 'select * from ' ~ spec.relation ~ ' where ' ~ id ~ ' in (select _id from touched)')] %}
    {% set statements = [] %}
    {% for cursor in cursors %}
        {% set columns = '_id as {}, {} as _input, _valid_from as valid_from, {} as valid_to, '
            'not _is_end as _holds'.format(
            id, loop.index if cursor.is_own else 0, dbt_anchor.statement_end(cursor)) %}
        {% do statements.append(dbt_anchor.standing(cursor, columns, mode, 'select _id from touched')) %}
    {% endfor %}
    {% if mode == 'appended' %}
        {% do statements.append('select ' ~ id ~ ', 1, valid_from, valid_to, true from existing') %}
    {% endif %}
    {% do steps.append(('feed_statements', dbt_anchor.union_all(statements))) %}
    {% do steps.append(('life_statements', dbt_anchor.with_prelude(id)
        if cursors != own else 'select * from feed_statements')) %}
    {% if links %}
        {% do steps.extend(dbt_anchor.spans('key_lives', 'life_statements', keys + ['_input'], [])) %}
        {% do steps.append(('linked_lives',
            dbt_anchor.as_survivors('key_lives', keys + ['valid_from', 'valid_to'], {spec.id_column: links}))) %}
        {{ return(steps + [('wanted', dbt_anchor.united('linked_lives', keys))]) }}
    {% endif %}
    {{ return(steps + dbt_anchor.history_steps('wanted', 'life_statements', keys, {}, [], own | length)) }}
{% endmacro %}


{# The own feeds' statements, and one for the time from another feed's first until theirs. #}
{% macro with_prelude(id) -%}
    select * from feed_statements where _input > 0
    union all
    select {{ id }}, 1, min(valid_from), min(case when _input > 0 then valid_from end), true
    from feed_statements
    group by {{ id }}
    having min(valid_from) < min(case when _input > 0 then valid_from end)
{%- endmacro %}


{% macro first_named_steps(spec, decision) %}
    {% set id, is_appended = dbt_anchor.quoted(spec.id_column), decision.mode == 'appended' %}
    {% set named = [] %}
    {% for cursor in decision.cursors if cursor.is_due or not is_appended %}
        {% set rows = '(' ~ dbt_anchor.standing(cursor, '*', decision.mode) ~ ') as standing where true' %}
        {% do named.append(dbt_anchor.named_keys(cursor, spec.key_type, '_valid_from', rows)) %}
    {% endfor %}
    {% set steps = [('named_keys', dbt_anchor.union_all(named))] %}
    {% for links in decision.links.values() %}
        {% set survivors = dbt_anchor.as_survivors('(' ~ steps.pop()[1] ~ ')', ['_id', '_earliest'], {'_id': links}) %}
        {% do steps.append(('named_keys', survivors)) %}
    {% endfor %}
    {% if is_appended %}
        {% do steps.append(('existing',
            'select * from ' ~ spec.relation ~ ' where ' ~ id ~ ' in (select _id from named_keys)')) %}
    {% endif %}
    {% set wanted %}
    select _id as {{ id }}, min(_earliest) as valid_from, {{ dbt_anchor.cast_to('null', 'timestamptz') }} as valid_to
    from (
        select _id, _earliest from named_keys
        {{- ' union all select ' ~ id ~ ', valid_from from existing' if is_appended }}
    ) as mentions
    group by _id
    {% endset %}
    {{ return(steps + [('wanted', wanted)]) }}
{% endmacro %}
