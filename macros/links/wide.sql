{# Links in an anchor's wide rows. An outline that has any lists them in `links`, by anchor. It is itself `linked` to
   its own, and so is a member to those of the anchor that it points to. #}

{# Notes in the outline, and in `end`, the links of `anchor` if the core `table` has read them. #}
{% macro outline_links(outline, end, table, anchor) %}
    {% if dbt_anchor.anchor_table(anchor).has_links and anchor in (dbt_anchor.state_of(table.relation).links or {}) %}
        {% set links = dbt_anchor.core_table(dbt_anchor.links_table_name(anchor)) %}
        {% set outlined = {
            'table': dbt_anchor.address_of(links.relation), 'key_type': dbt_anchor.key_types(anchor),
            'column': dbt_anchor.tie_column(anchor, 'same_as'), 'journals': {}, 'waits_for': none} %}
        {% do outlined.update(inputs=dbt_anchor.outlined_inputs(links, outlined)) %}
        {% do outline.update(waits_for=outline.waits_for or outlined.waits_for) %}
        {% do outline.setdefault('links', {}).update({anchor: outlined}) %}
        {% do end.update(linked=anchor) %}
    {% endif %}
{% endmacro %}


{# The rest of `wide_steps`, from its `events`. Every key of a group is cut at the times of all, so that their slices
   line up. `choices` has the SQL of each member's value in each of its feeds. #}
{% macro linked_wide_steps(wide, events, choices, is_living) %}
    {% set outline, steps, links = wide.outline, [], {} %}
    {% for anchor, outlined in outline.links.items() %}
        {% if wide.moment %}
            {% do steps.extend(dbt_anchor.known_links('links_' ~ loop.index, outlined, wide.moment)) %}
        {% endif %}
        {% do links.update({anchor: steps | last | first if wide.moment else dbt_anchor.relation_at(outlined.table)}) %}
    {% endfor %}
    {% if outline.linked %}
        {% do wide.marks.update({'_named_from': ('min', '_feed >= 0', 'lifetime')}) %}
        {% set is_living = is_living ~ ' and _cuts._named_from <= _cuts._time' %}
    {% endif %}
    {% if outline.linked and not wide.moment %}
        {% do steps.extend(dbt_anchor.shared_events(events, links[outline.linked])) %}
    {% else %}
        {% do steps.append(('feed_events', events)) %}
    {% endif %}
    {% do steps.append(('feed_cuts', dbt_anchor.feed_cuts(wide))) %}
    {% do steps.append(('key_slices', dbt_anchor.key_slices(wide, links, choices, is_living))) %}
    {% do steps.append(('living_slices', dbt_anchor.group_slices(wide))) %}
    {% if not wide.moment %}
        {% set historized = outline.members | selectattr('historized') | list %}
        {% set types = dict(zip(historized | map(attribute='name'), historized | map(attribute='type'))) %}
        {% set static = outline.members | rejectattr('historized') | map(attribute='name') | list %}
        {% do steps.extend(dbt_anchor.folded('distinct_slices', 'living_slices', ['_id'], types, ['_bk'] + static)) %}
    {% endif %}
    {{ return(steps + [('wanted', dbt_anchor.wide_rows(wide, {}, steps | last | first, {}))]) }}
{% endmacro %}


{# Steps that end in `name`: the rows that the links' table had after the loads up to the moment's `known_at`. #}
{% macro known_links(name, links, moment) %}
    {% set statements = [] %}
    {% for input in links.inputs %}
        {% set rows, age = dbt_anchor.wide_statements({'outline': links, 'moment': moment}, input.journal), 0 %}
        {% if input.takeover_at %}
            {% set rows = rows ~ ' and ' ~ dbt_anchor.unless_replaced({'moment': moment}, input, '_valid_from <= ') %}
            {% set age = 'case when {} > {} then 0 else {} end'.format(
                dbt_anchor.time_literal(input.takeover_at), moment.known_at, input.age) %}
        {% endif %}
        {% do statements.append('select ' ~ dbt_anchor.link_columns(links, loop.index, age) ~ '\n    from ' ~ rows) %}
    {% endfor %}
    {{ return(dbt_anchor.chain_steps(name ~ '_chains', dbt_anchor.union_all(statements))
        + [(name, dbt_anchor.linked_keys(name ~ '_chains', links.key_type))]) }}
{% endmacro %}


{# Steps that end in `feed_events`, in which a time that a key has from its group is of the `_feed` -1. #}
{% macro shared_events(events, links) %}
    {% set linked %}
    select _links._survivor_id, _events._id, _events._bk, _events._time
    from key_events as _events
    join {{ links }} as _links on _links._id = _events._id
    {% endset %}
    {% set shared %}
    select * from key_events
    union all
    select _keys._id, _keys._bk, -1, _times._time, false
    from (select distinct _survivor_id, _id, _bk from group_events) as _keys
    join (select distinct _survivor_id, _time from group_events) as _times on _times._survivor_id = _keys._survivor_id
    {% endset %}
    {{ return([('key_events', events), ('group_events', linked), ('feed_events', shared)]) }}
{% endmacro %}


{# A row for each cut, living or not, under its survivor's key. Of a group's values, that of the lowest `_order` wins.
   In a function the links may be of a narrower type than a journal that was just widened. #}
{% macro key_slices(wide, links, choices, is_living) -%}
    {%- set outline, joins = wide.outline, [] -%}
    {%- set bk = dbt_anchor.cast_to('_own._survivor_bk', dbt_anchor.business_key_type(outline.key_type)) -%}
    select {{ is_living }} as _is_living, _cuts._time as valid_from,
        {{- ' _cuts._next_time as valid_to,' if not wide.moment }}
        {%- if outline.linked %}
        {%- do joins.append(links[outline.linked] ~ ' as _own on _own._id = _cuts._id') %}
        coalesce(_own._survivor_id, _cuts._id) as _id, coalesce({{ bk }}, _cuts._bk) as _bk, _own._rank
        {%- else %}
        _cuts._id, _cuts._bk
        {%- endif %}
        {%- for member in outline.members %},
        {%- set value, alias = dbt_anchor.first_value_of(member, choices[member.name]), '_links_' ~ loop.index %}
        {%- if member.linked %}
        {%- do joins.append('{} as {} on {} = {}'.format(
            links[member.linked], alias, dbt_anchor.cast_to(alias ~ '._bk', member.type), value)) %}
        {%- set value = 'coalesce({}, {})'.format(dbt_anchor.cast_to(alias ~ '._survivor_bk', member.type), value) %}
        {%- endif %}
        {{ value }} as {{ dbt_anchor.quoted(member.name) }}
        {%- if outline.linked %},
        {{ dbt_anchor.choice_order(member, choices[member.name]) }} as _order_{{ loop.index }}
        {%- endif %}
        {%- endfor %}
    from feed_cuts as _cuts
    {{- dbt_anchor.feed_joins(wide, dict(wide.joins.then, **wide.joins.last), '_cuts') }}
    {%- for join in joins %}
    left join {{ join }}
    {%- endfor %}
{%- endmacro %}


{# SQL for the place of a member's first choice that has a value. A replaced feed's static values come last. #}
{% macro choice_order(member, choices) %}
    {% set count, cases = choices | length, [] %}
    {% for input, choice in zip(member.inputs, choices) %}
        {% set age = 0 if member.historized else input.age %}
        {% do cases.append('when ' ~ choice ~ ' is not null then ' ~ (age * count + loop.index0)) %}
    {% endfor %}
    {{ return('case ' ~ cases | join(' ') ~ ' else ' ~ count * (count + 1) ~ ' end' if cases else '0') }}
{% endmacro %}


{# The living slices: those of keys with no link as they are, and one for each of a group's times. #}
{% macro group_slices(wide) -%}
    {%- set members = wide.outline.members -%}
    {%- set shared = ['_id', '_bk', 'valid_from'] + ([] if wide.moment else ['valid_to']) -%}
    {%- set columns = dbt_anchor.column_list(shared + members | map(attribute='name') | list, '_slices') -%}
    select {{ columns }} from key_slices as _slices where _is_living
    {%- if wide.outline.linked %} and _rank is null
    union all
    select {{ columns }}
    from (
        select {{ dbt_anchor.column_list(shared) }},
            {%- for member in members %}
            first_value(_keys.{{ dbt_anchor.quoted(member.name) }})
                over (partition by _id, valid_from order by _order_{{ loop.index }}, _rank)
                as {{ dbt_anchor.quoted(member.name) }},
            {%- endfor %}
            _is_living, row_number() over (partition by _id, valid_from order by _is_living desc) as _place
        from key_slices as _keys
        where _rank is not null
    ) as _slices
    where _place = 1 and _is_living
    {%- endif %}
{%- endmacro %}
