{# An attribute or a tie with links at either end. Each key's statements become intervals as they came. Those then
   take their survivors' ids, and a group's are laid over each other. #}
{% macro linked_timeline_steps(spec, decision) %}
    {% set cursors, value, keys = decision.cursors, spec.value, spec.owners | map(attribute='name') | list %}
    {% set values, ends = {value.name: value.type} if value else {}, {} %}
    {% for end in (spec.owners + [value]) | select if end.anchor in decision.links %}
        {% do ends.update({end.name: decision.links[end.anchor]}) %}
    {% endfor %}
    {% set mode = 'all' if decision.mode == 'all' else 'touched' %}
    {% set steps = [] if mode == 'all' else dbt_anchor.touched_owners(spec, cursors, ends) %}
    {% set statements = [] %}
    {% for cursor in cursors %}
        {% do statements.append(dbt_anchor.timeline_statements(
            spec, cursor, loop.index, mode, dbt_anchor.touched_statements(spec, cursor))) %}
    {% endfor %}
    {% set statements, order = dbt_anchor.union_all(statements), ['_input', '_rank', 'valid_from'] %}
    {% if dbt_anchor.is_static_value(spec) and cursors | selectattr('takeover_at') | list %}
        {% set statements = dbt_anchor.without_replaced(statements, keys, cursors) %}
        {% do order.insert(0, dbt_anchor.input_age(cursors)) %}
    {% endif %}
    {% set carried = values | list + ['insert_ts'] %}
    {% set columns = keys + ['_input'] + carried + ['valid_from', 'valid_to'] %}
    {% do steps.append(('key_statements', statements)) %}
    {% do steps.extend(dbt_anchor.spans('key_spans', 'key_statements', keys + ['_input'], carried)) %}
    {% set ranked = keys[0] if keys[0] in ends else none %}
    {% do steps.append(('linked_spans', dbt_anchor.as_survivors('key_spans', columns, ends, ranked))) %}
    {% if value %}
        {% do steps.extend(dbt_anchor.winning_spans(spec, cursors | length, order if ranked else none)) %}
        {% do steps.extend(dbt_anchor.folded('linked_history', steps | last | first, keys, values, ['insert_ts'])) %}
    {% else %}
        {% do steps.append(('linked_history', dbt_anchor.united('linked_spans', keys, ['insert_ts']))) %}
    {% endif %}
    {{ return(steps + [('wanted',
        'select * from linked_history' ~ ('' if spec.historized else ' where valid_to is null'))]) }}
{% endmacro %}


{# Steps from `linked_spans` to one timeline for each owner. A group's goes by `order`, and only groups pay for that. #}
{% macro winning_spans(spec, count, order) %}
    {% set key, columns = (spec.owners | first).name, [spec.value.name, 'insert_ts'] %}
    {% set steps = [('lone_spans', 'select * from linked_spans' ~ (' where _rank is null' if order else ''))] %}
    {% if count > 1 %}
        {% do steps.extend(dbt_anchor.overlaid('lone_overlay', 'lone_spans', [key], columns, count)) %}
    {% endif %}
    {% if not order %}
        {{ return(steps) }}
    {% endif %}
    {% set id, value = dbt_anchor.quoted_all([key, spec.value.name], '_spans') %}
    {% set grouped %}
    select {{ id }} as _key, {{ value }} as _value, _input, _rank, insert_ts, valid_from, valid_to
    from linked_spans as _spans
    where _rank is not null
    {% endset %}
    {% set winners %}
    select {{ id }}, {{ value }}, insert_ts, valid_from, valid_to from {{ steps | last | first }} as _spans
    union all
    select _key, _value, insert_ts, valid_from, valid_to from group_overlay
    {% endset %}
    {{ return(steps + [('group_spans', grouped)]
        + dbt_anchor.running_first('group_overlay', 'group_spans', order | join(', '), ['insert_ts'])
        + [('winning_spans', winners)]) }}
{% endmacro %}


{# Steps that end in `touched` and `existing`: the first owners to compute again, in whole groups, and their rows. #}
{% macro touched_owners(spec, cursors, ends) %}
    {% set owner, queries = spec.owners | first, [] %}
    {% for cursor in cursors if cursor.is_due %}
        {% do queries.append('select {} as _id from {} where {}'.format(dbt_anchor.named_id(
            owner.ids, dbt_anchor.key_types(owner.anchor)), cursor.journal, dbt_anchor.is_unread(cursor))) %}
    {% endfor %}
    {% for name, links in ends.items() if name != owner.name and links.is_due %}
        {% do queries.append(dbt_anchor.pointing_ids(spec.relation, owner.name, name, links)) %}
    {% endfor %}
    {% set existing = 'select * from {} as _stored where _stored.{} in (select _id from touched)'.format(
        spec.relation, dbt_anchor.quoted(owner.name)) %}
    {{ return(dbt_anchor.touched_groups(queries, ends.get(owner.name)) + [('existing', existing)]) }}
{% endmacro %}


{# A query of the journal's ids for those owners. A pair has an id of its own, and is found without hashing. #}
{% macro touched_statements(spec, cursor) %}
    {% if spec.value %}
        {{ return('select _id from touched') }}
    {% endif %}
    {% set owner = spec.owners | first %}
    {% set anchor = dbt_anchor.anchor_table(owner.anchor) %}
    {% set id, bk = dbt_anchor.quoted_all([anchor.id_column, anchor.value_column], '_anchor') %}
    {% set keys = 'select {} from {} as _anchor where {} in (select _id from touched)'.format(
        bk, anchor.relation, id) %}
    {{ return('select _id from {} where {} in ({})'.format(
        cursor.journal, dbt_anchor.business_key(owner.ids, anchor.key_type), keys)) }}
{% endmacro %}
