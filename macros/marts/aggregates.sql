{# Jumps to many. A jump starts at an owner, which the many-to-one ties `via` lead to, and crosses one `tie` to its
   members. Each aggregate becomes a step that reads like a historized attribute of the owner, so that marts of
   every kind follow it as they do any path. #}

{# Every path from the mart's anchor that a jump reads. #}
{% macro jump_paths(jump) %}
    {% set paths = [] %}
    {% for tables in jump.paths.values() | list + [[jump.life]] %}
        {% do paths.append(jump.via + [jump.crossed] + tables) %}
    {% endfor %}
    {% for tables in jump.owner_paths.values() %}
        {% do paths.append(jump.via + tables) %}
    {% endfor %}
    {{ return(paths) }}
{% endmacro %}


{# The `steps` of all of a mart's aggregates, and the `paths` that lead to them. `own_members` is a query of the
   intervals in which the mart's own keys have a member. With `at`, all this need only be right at that instant. #}
{% macro aggregates(plan, types, keys, at=none) %}
    {% set steps, paths, own_members = [], {}, [] %}
    {% for jump_name, jump in plan.jumps.items() %}
        {% set members = jump_name[:30] ~ '__members_' ~ loop.index %}
        {% do steps.extend(dbt_anchor.member_steps(members, jump, dbt_anchor.reached_keys(jump.via, keys), at)) %}
        {% if not jump.via %}
            {% do own_members.append('select _key, valid_from, valid_to from ' ~ members) %}
        {% endif %}
        {% for column, aggregate in plan.aggregates.items() if aggregate.over == jump_name %}
            {% set name = column[:30] ~ '__' ~ aggregate.aggregate ~ '_' ~ (paths | length + 1) %}
            {% do steps.extend(dbt_anchor.aggregate_steps(name, members, aggregate, types[column])) %}
            {% set timeline = {'relation': name, 'anchor': jump.owner.name, 'name': column, 'historized': true,
                'id_column': '_key', 'value_column': '_value', 'is_computed': true} %}
            {% do paths.update({dbt_anchor.aggregate_path(column): jump.via + [timeline]}) %}
        {% endfor %}
    {% endfor %}
    {{ return({'steps': steps, 'paths': paths, 'own_members': own_members | join(' union all ')}) }}
{% endmacro %}


{% macro aggregate_path(column) %}
    {{ return(dbt_anchor.short_name('_all_' ~ column)) }}
{% endmacro %}


{% macro aggregate_column(column, aggregate) %}
    {% set path = dbt_anchor.quoted(dbt_anchor.aggregate_path(column)) %}
    {{ return('coalesce(' ~ path ~ ', 0)' if aggregate.aggregate in ('count', 'count_distinct') else path) }}
{% endmacro %}


{# Steps that end in `name`: a `life`, stretched over the intervals of the query `members`. Most of those lie within
   their key's last life, and are spared the sort. #}
{% macro life_with_members(name, life, members, keys) %}
    {% set intervals %}
    select _key, valid_from, valid_to from {{ name }}_life
    union all
    select members._key, members.valid_from, members.valid_to
    from ({{ members }}) as members
    left join {{ name }}_life as life
        on life._key = members._key and life.valid_to is null and life.valid_from <= members.valid_from
    where life._key is null
    {% endset %}
    {% set id = dbt_anchor.quoted(life.id_column) %}
    {% set spans = 'select _key as ' ~ id ~ ', valid_from, valid_to from ' ~ name ~ '_held' %}
    {{ return([(name ~ '_life', dbt_anchor.table_rows(life, keys)), (name ~ '_all', intervals)]
        + dbt_anchor.running_totals(name ~ '_held', name ~ '_all', {}) + [(name, spans)]) }}
{% endmacro %}


{# Steps that end in `name`: the owner's `_key` and the jump's paths, for each slice in which a member is living and
   tied to it. `owners` limits them. #}
{% macro member_steps(name, jump, owners, at) %}
    {% set member_keys = dbt_anchor.reached_keys([jump.crossed], owners) %}
    {% set ties %}
    {%- if jump.crossed.is_reversed %}
    select _value as _key, _key as _value{{ ', valid_from, valid_to' if jump.tie.historized }}
    from ({{ dbt_anchor.table_rows(jump.tie, member_keys) }}) as tie
    {{- '\n    where _value in (' ~ owners ~ ')' if owners }}
    {%- else %}
    {{ dbt_anchor.table_rows(jump.tie, owners) }}
    {%- endif %}
    {% endset %}
    {% set living %}
    select {{ dbt_anchor.quoted(jump.life.id_column) }} as _key, {{ dbt_anchor.column_list(jump.paths) }},
        valid_from, valid_to
    from {{ name }}_slices as _slices
    {{- '\n    where ' ~ dbt_anchor.covers('_slices', at) if at }}
    {% endset %}
    {% set steps = dbt_anchor.slice_steps(name ~ '_slices', jump.life, jump.paths, member_keys, name ~ '_') %}
    {% do steps.extend([(name ~ '_ties', ties, true), (name ~ '_living', living)]) %}
    {% set tied = name ~ '_tied' if jump.owner_paths else name %}
    {% set columns = 'tie._key, ' ~ dbt_anchor.column_list(jump.paths, 'target') %}
    {% if jump.tie.historized %}
        {% do steps.extend(dbt_anchor.overlaps(tied, name ~ '_ties', '_value', name ~ '_living', columns)) %}
    {% else %}
        {% do steps.append((tied, 'select ' ~ columns ~ ', valid_from, valid_to from ' ~ name ~ '_ties as tie\n'
            ~ '    join ' ~ name ~ '_living as target on target._key = tie._value')) %}
    {% endif %}
    {{ return(steps + (dbt_anchor.with_owner_paths(name, tied, jump, owners) if jump.owner_paths else [])) }}
{% endmacro %}


{# Cuts the `members` again wherever a path of their owner changes. As in any path, the owner need not be living. #}
{% macro with_owner_paths(name, members, jump, owners) %}
    {% set always %}
    select {{ dbt_anchor.quoted(jump.owner.id_column) }} as _key, {{ dbt_anchor.earliest_time() }} as valid_from,
        {{ dbt_anchor.cast_to('null', 'timestamptz') }} as valid_to
    from {{ dbt_anchor.rows_for(jump.owner, owners) }} as _owners
    {% endset %}
    {% set life = {'relation': name ~ '_always', 'id_column': '_key', 'historized': true} %}
    {% set slices = dbt_anchor.slice_steps(name ~ '_owners', life, jump.owner_paths, owners, name ~ '_own_') %}
    {% set columns = dbt_anchor.quoted_all(['_key'] + jump.paths | list, 'tie')
        + dbt_anchor.quoted_all(jump.owner_paths, 'target') %}
    {{ return([(life.relation, always, true)] + slices
        + dbt_anchor.overlaps(name, members, '_key', name ~ '_owners', columns | join(', '))) }}
{% endmacro %}


{# Steps that end in `name`: an aggregate's `_value` for each owner and interval. `type` is that of the result. #}
{% macro aggregate_steps(name, members, aggregate, type) %}
    {% set kind, taken = aggregate.aggregate, name ~ '_taken' %}
    {% set order = {'min': ['_value'], 'max': ['_value desc']}.get(kind, []) %}
    {% set query %}
    select _key, _bk, valid_from, valid_to,
        {%- for sql, direction in aggregate.choose or [] %}
        {%- do order.append('_choose_' ~ loop.index ~ ' ' ~ direction) %}
        {{ sql }} as _choose_{{ loop.index }},
        {%- endfor %}
        {{ aggregate.value }} as _value
    from {{ members }} as _members
    where ({{ aggregate.filter or 'true' }})
    {%- if kind != 'first' %} and ({{ aggregate.value }}) is not null{% endif %}
    {% endset %}
    {% set steps = [(taken, query)] %}
    {% if kind in ('min', 'max', 'first') %}
        {{ return(steps + dbt_anchor.running_first(name, taken, (order + ['_bk', 'valid_from']) | join(', '))) }}
    {% elif kind == 'count_distinct' %}
        {# Each value is counted while any member has it. BigQuery can't partition by a float, but can by its rank. #}
        {% set ranked = '(select *, dense_rank() over (partition by _key order by _value) as _rank from {}) as taken' %}
        {% do steps.extend(dbt_anchor.running_totals(name ~ '_each', ranked.format(taken), {}, '_key, _rank')) %}
    {% endif %}
    {% set total = dbt_anchor.total_of(kind, type) %}
    {% do steps.extend(dbt_anchor.running_totals(name ~ '_totals', steps[-1][0], total.measures)) %}
    {% set values = 'select _key, ' ~ total.result ~ ' as _value, valid_from, valid_to from ' ~ name ~ '_totals' %}
    {{ return(steps + [(name, values)]) }}
{% endmacro %}


{# The `measures` to keep running totals of, and the `result` that they give. A float is added as its decimal text,
   so that a sum depends on no order and keeps no trace of a value that has left. Infinities are counted apart,
   and a NaN counts as one of each sign. #}
{% macro total_of(kind, type) %}
    {% if kind in ('count', 'count_distinct') %}
        {{ return({'measures': {}, 'result': dbt_anchor.cast_to('_count', 'bigint')}) }}
    {% elif kind == 'sum' and dbt_anchor.type_family(type) != 'float' %}
        {{ return({'measures': {'_sum': '_value'}, 'result': '_sum'}) }}
    {% endif %}
    {% set infinity = dbt_anchor.typed_literal('Infinity', 'float') %}
    {% set number = dbt_anchor.cast_to('_value', 'float') %}
    {% set finite = 'case when abs(' ~ number ~ ') < ' ~ infinity ~ ' then _value else 0 end' %}
    {% set digits = dbt_anchor.cast_to(finite, 'text') %}
    {% set too_large = dbt_anchor.fragment('fail',
        "'This is too large to add up exactly: ' || " ~ digits, dbt_anchor.dispatch('stored_type')('numeric')) %}
    {% set if_any = 'case when {} > 0 then ' ~ infinity ~ ' else 0 end' %}
    {% set sum = dbt_anchor.cast_to(dbt_anchor.cast_to('_sum', 'text'), 'float') %}
    {{ return({
        'measures': {
            '_sum': 'coalesce(' ~ dbt_anchor.fragment('exact', digits) ~ ', ' ~ too_large ~ ')',
            '_above': 'case when ' ~ number ~ ' < ' ~ infinity ~ ' then 0 else 1 end',
            '_below': 'case when -' ~ number ~ ' < ' ~ infinity ~ ' then 0 else 1 end'},
        'result': sum ~ (' / _count' if kind == 'avg' else '')
            ~ ' + ' ~ if_any.format('_above') ~ ' - ' ~ if_any.format('_below')}) }}
{% endmacro %}
