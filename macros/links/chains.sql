{# From the statements of links to groups of keys, in one query with no recursion, which a function can't have on every
   engine. The links' table and `_as_known` share it. #}

{# Each doubling follows chains twice as far. A wide table cuts each key of a group at the times of all the others. #}
{% macro link_limits() %}
    {{ return({'doublings': 10, 'group': 10000}) }}
{% endmacro %}


{# A statement of the input with this `number`, as `chain_steps` takes it. One that ends, at any time, links nothing. #}
{% macro link_columns(links, number, age) -%}
    {%- set bk = dbt_anchor.business_key(dbt_anchor.key_columns(links.key_type | length), links.key_type) -%}
    {%- set type = dbt_anchor.business_key_type(links.key_type) -%}
    {{ dbt_anchor.cast_to(bk, type) }} as _bk, {{ number }} as _input, {{ age }} as _age, _valid_from,
        case when not _is_end and _valid_to is null
            then {{ dbt_anchor.cast_to(dbt_anchor.quoted(links.column), type) }} end as _target
{%- endmacro %}


{# Steps that end in `name`: each duplicate's `_bk`, the `_target` that its chain leads to, and whether it `_is_ended`
   there. A key's last statement gives its link, and of several feeds the first that has one.

   In a doubling each row is both a link, filed under its key, and a question, filed under its target. So one sort
   answers them all, and each step reads the one before only once. #}
{% macro chain_steps(name, statements) %}
    {% set links %}
    select _bk, _target, true as _asks
    from (
        select _bk, _target, row_number() over (partition by _bk order by _input) as _choice
        from (
            select *, row_number() over (partition by _bk, _input order by _valid_from desc) as _recency,
                min(_age) over (partition by _bk) as _least_age
            from {{ name }}_statements
        ) as _statements
        where _recency = 1 and _age = _least_age and _target is not null
    ) as _choices
    where _choice = 1 and _target <> _bk
    {% endset %}
    {% set steps = [(name ~ '_statements', statements), (name ~ '_1', links)] %}
    {% for exponent in range(1, dbt_anchor.link_limits().doublings + 1) %}
        {% set doubled %}
    select _links._bk, _sides._asks, first_value(_links._target) over (
        partition by case when _sides._asks then _links._target else _links._bk end order by _sides._asks) as _target
    from {{ steps | last | first }} as _links
    cross join (select true as _asks union all select false) as _sides
    where _links._asks
        {% endset %}
        {% do steps.append((name ~ '_' ~ 2 ** exponent, doubled)) %}
    {% endfor %}
    {% set chains %}
    select _bk, _target, _is_ended
    from (
        select _links._bk, _links._target, _sides._asks, first_value(_sides._asks) over (
            partition by case when _sides._asks then _links._target else _links._bk end order by _sides._asks
        ) as _is_ended
        from {{ steps | last | first }} as _links
        cross join (select true as _asks union all select false) as _sides
        where _links._asks
    ) as _answers
    where _asks
    {% endset %}
    {{ return(steps + [(name, chains)]) }}
{% endmacro %}


{# A query of each key of those `chains`, with its survivor. That ranks first, and the others by their business keys. #}
{% macro linked_keys(chains, key_type) -%}
    {%- set order = dbt_anchor.fragment('in_byte_order', '_bk')
        if dbt_anchor.business_key_type(key_type) == 'text' else '_bk' -%}
    select {{ dbt_anchor.id_of(['_bk'], key_type) }} as _id, _bk,
        {{ dbt_anchor.id_of(['_survivor_bk'], key_type) }} as _survivor_id, _survivor_bk,
        row_number() over (partition by _survivor_bk order by _bk <> _survivor_bk, {{ order }}) as _rank
    from (
        select distinct case when _is_survivor then _target else _bk end as _bk, _target as _survivor_bk
        from {{ chains }}
        cross join (select true as _is_survivor union all select false) as _sides
        where _is_ended
    ) as _members
{%- endmacro %}
