{# Attributes and ties. Each is a timeline of values per key: a many-to-many tie's key is the pair, and
   it has no value. A static table is the timeline's open interval. #}

{% macro attribute(anchor, name, type, journal, historized=false) %}
    {% set source_column = dbt_anchor.short_name(anchor ~ '__' ~ name) %}
    {{ return(dbt_anchor.timeline_model(
        journal, historized,
        owners=[{'anchor': anchor, 'name': dbt_anchor.id_column(anchor), 'ids': ['_id']}],
        value={'name': dbt_anchor.short_name(name), 'type': type, 'column': source_column},
        meta={'table_type': 'attr', 'name': name, 'data_type': type, 'anchor': anchor})) }}
{% endmacro %}


{% macro tie(anchor1, anchor2, cardinality, journal, role1=none, role2=none, historized=false) %}
    {% set first = {'anchor': anchor1, 'name': dbt_anchor.id_column(role1 or anchor1), 'ids': ['_id']} %}
    {% set second = {'anchor': anchor2, 'name': dbt_anchor.id_column(role2 or anchor2)} %}
    {% set meta = {'table_type': 'tie', 'name': anchor1 ~ '_' ~ anchor2 ~ ('_' ~ role2 if role2 else ''),
        'anchor': anchor1, 'anchor2': anchor2, 'role': role2 or anchor2, 'cardinality': cardinality} %}
    {% if cardinality != 'many-to-many' %}
        {% set source_column = dbt_anchor.short_name(anchor1 ~ '__' ~ (role2 or anchor2) ~ '_bk') %}
        {{ return(dbt_anchor.timeline_model(
            journal, historized, [first], dict(second, type='uuid', column=source_column, ids=[source_column]), meta)) }}
    {% endif %}
    {% if execute %}
        {% set widths = [dbt_anchor.key_types(anchor1) | length, dbt_anchor.key_types(anchor2) | length] %}
        {% set columns = dbt_anchor.key_columns(widths | sum) %}
        {% do first.update({'ids': columns[:widths[0]]}) %}
        {% do second.update({'ids': columns[widths[0]:]}) %}
    {% endif %}
    {{ return(dbt_anchor.timeline_model(journal, historized, [first, second], none, meta)) }}
{% endmacro %}


{% macro timeline_model(journal, historized, owners, value, meta) %}
    {% set keys = owners | map(attribute='name') | list %}
    {% set columns = dict.fromkeys(keys, 'uuid') %}
    {% do columns.update({value.name: value.type} if value else {}) %}
    {% do meta.update({'columns': columns | list, 'historized': historized}) %}
    {% set required = columns | list + ['insert_ts', 'valid_from'] %}
    {% do columns.update({'insert_ts': 'timestamptz'}) %}
    {% do columns.update({'valid_from': 'timestamptz', 'valid_to': 'timestamptz'} if historized else {}) %}

    {% set parents = {} %}
    {% set follow = [] %}
    {% for end in owners + [value] if end and end.anchor %}
        {% set anchor = dbt_anchor.whole(ref(dbt_anchor.anchor_table_name(end.anchor))) %}
        {% do parents.update({end.name: {'relation': anchor, 'id': dbt_anchor.id_column(end.anchor)}}) %}
        {% do follow.append((anchor, end.ids)) %}
    {% endfor %}

    {{ return(dbt_anchor.core_model({
        'steps': 'timeline_steps',
        'definition': columns | list,
        'owners': owners,
        'value': value,
        'historized': historized,
        'inputs': [{
            'journal': dbt_anchor.whole(journal), 'ids': owners[0].ids, 'aspect': value.column if value else '_keys',
            'types': {value.column: value.type} if value and not value.anchor else {}, 'follow': follow}],
        'layout': {
            'columns': columns, 'key': keys + (['valid_from'] if historized else []), 'required': required,
            'indexes': [[meta.columns[1]]] if meta.table_type == 'tie' else [], 'parents': parents, 'is_watched': true,
            'stamp': 'insert_ts', 'restamped_by': [value.name] if value else []},
    }, meta)) }}
{% endmacro %}


{% macro timeline_steps(plan, readings, mode) %}
    {% set reading, value = readings[0], plan.value %}
    {% set keys = plan.owners | map(attribute='name') | list %}
    {% set values = {value.name: value.type} if value else {} %}
    {% set subject = (value.name if value else 'pair')[:40] %}
    {# An end closes history, and takes a pair away, but leaves a static value as it was. #}
    {% set skips_ends = value and not plan.historized %}

    {% set ids = [] %}
    {% for owner in plan.owners %}
        {% do ids.append(dbt_anchor.named_id(owner.ids, dbt_anchor.key_types(owner.anchor)) ~ ' as ' ~ dbt_anchor.quoted(owner.name)) %}
    {% endfor %}
    {% set columns %}{{ ids | join(',\n        ') }},
        {%- if value %}
        {{ dbt_anchor.named_id(value.ids, dbt_anchor.key_types(value.anchor)) if value.anchor and mode != 'first'
            else dbt_anchor.quoted(value.column) }} as {{ dbt_anchor.quoted(value.name) }},
        {%- endif %}
        _loaded_at as insert_ts,
        _valid_from as valid_from,
        {{ '_valid_to' if plan.historized else dbt_anchor.cast_to('null', 'timestamptz') }} as valid_to,
        {{ dbt_anchor.quoted(value.column) ~ ' is not null' if value else 'not _is_end' }} as _holds
    {%- endset %}
    {% set is_partial = mode in ('touched', 'appended') %}
    {% set touched_ids = 'select _id from ' ~ reading.journal ~ ' where ' ~ dbt_anchor.unread(reading) if is_partial %}
    {% set statements = dbt_anchor.standing(reading, columns, mode, touched_ids) ~ (' and not _is_end' if skips_ends else '') %}
    {% if mode == 'first' %}
        {{ return([('statements', statements), ('wanted', dbt_anchor.with_target_ids(plan) if value and value.anchor
            else 'select * from statements where _holds')]) }}
    {% endif %}

    {% set steps = [] %}
    {% if is_partial %}
        {% set extends = mode == 'appended' %}
        {% do steps.extend(dbt_anchor.touched_steps(
            ids, keys, reading, ' and not _is_end' if skips_ends and extends else '', extends and plan.historized)) %}
        {% if extends and plan.historized %}
            {% set statements = statements ~ '\n    union all\n    select '
                ~ dbt_anchor.column_list(keys + values | list, 'existing') ~ ', insert_ts, valid_from, valid_to, true from existing' %}
        {% endif %}
    {% endif %}
    {% do steps.append((subject ~ '_statements', statements)) %}
    {% do steps.extend(dbt_anchor.spans(subject ~ '_spans', subject ~ '_statements', keys, values | list + ['insert_ts'])) %}
    {% do steps.extend(dbt_anchor.folded(subject ~ '_history', subject ~ '_spans', keys, values, ['insert_ts'])) %}
    {{ return(steps + [('wanted', 'select * from ' ~ subject ~ '_history' ~ ('' if plan.historized else ' where valid_to is null'))]) }}
{% endmacro %}


{# The second anchor has hashed each key already, and looking it up costs far less than hashing it for every row. #}
{% macro with_target_ids(plan) -%}
    {%- set target = dbt_anchor.core_table(dbt_anchor.anchor_table_name(plan.value.anchor)) -%}
    {%- set id, bk = dbt_anchor.quoted_all(target.columns) -%}
    {%- set value = dbt_anchor.quoted(plan.value.name) -%}
    select {{ dbt_anchor.column_list(plan.layout.columns | reject('eq', plan.value.name), 'statements') }},
        coalesce(targets.{{ id }}, {{ dbt_anchor.id_of(['statements.' ~ value], target.key_type) }}) as {{ value }}
    from statements
    left join {{ target.relation }} as targets on targets.{{ bk }} = statements.{{ value }}
    where statements._holds
{%- endmacro %}


{# The keys in the unread batches, and their stored rows. With `only_recent`, those that a new statement can meet. #}
{% macro touched_steps(ids, keys, reading, condition, only_recent) %}
    {% set touched %}
    select {{ ids | join(',\n        ') }}, min(_valid_from) as _since
    from {{ reading.journal }}
    where {{ dbt_anchor.unread(reading) }}{{ condition }}
    group by {{ range(1, keys | length + 1) | join(', ') }}
    {% endset %}
    {% set existing %}
    select stored.*
    from {{ dbt_anchor.whole(this) }} as stored
    join touched on {{ dbt_anchor.same_columns(keys, 'stored', 'touched') }}
    {%- if only_recent %}
    where stored.valid_to is null or stored.valid_to >= touched._since
    {%- endif %}
    {% endset %}
    {{ return([('touched', touched), ('existing', existing)]) }}
{% endmacro %}
