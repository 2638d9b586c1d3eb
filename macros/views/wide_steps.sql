{# An anchor's columns side by side, from its journals. Each key's time is cut wherever any feed says something. A cut
   notes the time of each feed's statement in force, and of its last that is not an end, which has the static values.
   So there are two joins for each feed, both by equality, however many attributes it gives.

   The steps end in `wanted`: the rows of `_history`, for all keys or the `ids` of a query. `named` stands in for the
   keys that ties name. With a `moment` they are the rows at its `time`, from the loads up to its `known_at`. #}
{% macro wide_steps(outline, journal_states, ids=none, named=none, moment=none) %}
    {% set wide = {'outline': outline, 'moment': moment, 'feeds': {}, 'marks': {}, 'joins': {'then': {}, 'last': {}}} %}
    {% set steps = [] %}
    {% for input in outline.life + outline.members | map(attribute='inputs') | sum(start=[]) if input.ids == ['_id'] %}
        {% if input.journal not in wide.feeds %}
            {% set feed = {
                'number': wide.feeds | length + 1, 'state': journal_states[input.journal], 'takeovers': {}} %}
            {% do wide.feeds.update({input.journal: feed}) %}
            {% do steps.append(('feed_' ~ feed.number, dbt_anchor.feed_rows(wide, input.journal), true)) %}
        {% endif %}
        {% if input.takeover_at %}
            {% do wide.feeds[input.journal].takeovers.update({input.takeover_at: true}) %}
        {% endif %}
    {% endfor %}
    {% set is_living, choices, values = dbt_anchor.wide_life(wide), {}, {} %}
    {% for member in outline.members %}
        {% set find = dbt_anchor.historized_choices if member.historized else dbt_anchor.static_choices %}
        {% do choices.update({member.name: find(wide, member)}) %}
        {% do values.update({member.name: dbt_anchor.first_value_of(member, choices[member.name])}) %}
    {% endfor %}

    {% set events = dbt_anchor.feed_events(wide, ids, named) %}
    {% if outline.links %}
        {{ return(steps + dbt_anchor.linked_wide_steps(wide, events, choices, is_living)) }}
    {% endif %}
    {% do steps.append(('feed_events', events)) %}
    {% do steps.append(('feed_cuts', dbt_anchor.feed_cuts(wide))) %}
    {% do steps.append(('living_slices', dbt_anchor.living_slices(wide, values, is_living))) %}
    {% if not moment %}
        {% set historized = outline.members | selectattr('historized') | list %}
        {% set types = dict(zip(historized | map(attribute='name'), historized | map(attribute='type'))) %}
        {% set carried = ['_bk'] + wide.joins.last.values() | map(attribute='mark') | list %}
        {% do steps.extend(dbt_anchor.folded('distinct_slices', 'living_slices', ['_id'], types, carried)) %}
    {% endif %}
    {% set static = dbt_anchor.subset(values, outline.members | rejectattr('historized') | map(attribute='name')) %}
    {{ return(steps + [('wanted', dbt_anchor.wide_rows(wide, static, steps | last | first, wide.joins.last))]) }}
{% endmacro %}


{# A journal's statements that stand. A function keeps its types, and so casts those of a journal that was widened. #}
{% macro feed_rows(wide, journal) -%}
    {%- set outline, state = wide.outline, wide.feeds[journal].state -%}
    {%- set parts = dbt_anchor.key_columns(outline.key_type | length) -%}
    {%- set columns = {'_bk': (dbt_anchor.business_key(parts, outline.key_type),
        dbt_anchor.business_key_type(outline.key_type))} -%}
    {%- for member in outline.members if journal in member.inputs | map(attribute='journal') -%}
        {%- set stored = dbt_anchor.stored_column(state, member.column) -%}
        {%- do columns.update({member.name: (dbt_anchor.quoted(stored) if stored else none, member.type)}) -%}
    {%- endfor -%}
    select _id, _valid_from, _valid_to, _is_end
        {%- for name, (value, type) in columns.items() %},
        {{ value if value and not wide.moment else dbt_anchor.cast_to(value or 'null', type) }}
            as {{ dbt_anchor.quoted(name) }}
        {%- endfor %}
    from {{ dbt_anchor.wide_statements(wide, journal, parts) }}
{%- endmacro %}


{% macro wide_statements(wide, journal, key_parts=[]) %}
    {% set relation = dbt_anchor.outlined_journal(wide.outline, journal) %}
    {% if not wide.moment %}
        {{ return(relation ~ ' as _journal where ' ~ dbt_anchor.is_marked_standing()) }}
    {% endif %}
    {% set known = 'select * from ' ~ relation ~ ' as _journal where _loaded_at <= ' ~ wide.moment.known_at %}
    {{ return('(' ~ dbt_anchor.with_standing(known, key_parts) ~ ') as _known where _stands') }}
{% endmacro %}


{# The same, where a tie names the key, so that no filter on it would pass the sort. A statement that stands now has
   stood since it was loaded. So only the keys that have another kind are sorted. #}
{% macro naming_statements(wide, input) -%}
    {%- if not wide.moment -%}
        {{ return(dbt_anchor.wide_statements(wide, input.journal)) }}
    {%- endif -%}
    {%- set relation, stands_now = dbt_anchor.outlined_journal(wide.outline, input.journal),
        dbt_anchor.is_marked_standing() -%}
    {%- set columns = dbt_anchor.column_list(input.ids + ['_valid_from']) -%}
    {%- set known = relation ~ ' as _journal where _loaded_at <= ' ~ wide.moment.known_at -%}
    {%- set corrected = 'select _id from ' ~ relation ~ ' as _journal where not (' ~ stands_now ~ ')' -%}
    (
        select {{ columns }} from {{ known }} and {{ stands_now }}
        union all
        select {{ columns }}
        from ({{ dbt_anchor.with_standing('select * from ' ~ known ~ ' and _id in (' ~ corrected ~ ')') }}) as _known
        where _stands and not ({{ stands_now }})
    ) as _naming where true
{%- endmacro %}


{# A row for each time at which a key's row may change. Only a statement's has the number of its `_feed`. #}
{% macro feed_events(wide, ids, named) %}
    {% set outline, queries = wide.outline, [] %}
    {% set select = 'select _id, _bk, {} as _feed, {} as _time, _is_end from feed_{} where {}' %}
    {% set is_wanted = '_id in (' ~ ids ~ ')' if ids else 'true' %}
    {% for feed in wide.feeds.values() %}
        {% do queries.append(select.format(feed.number, '_valid_from', feed.number, is_wanted)) %}
        {% if feed.state.is_timed_by_source and not wide.moment %}
            {% set stops = is_wanted ~ ' and _valid_to > _valid_from' %}
            {% do queries.append(select.format(0, '_valid_to', feed.number, stops)) %}
        {% endif %}
        {% for takeover in feed.takeovers if not wide.moment %}
            {% set time = dbt_anchor.time_literal(takeover) %}
            {% do queries.append(select.format(0, time, feed.number, is_wanted ~ ' and _valid_from < ' ~ time)) %}
        {% endfor %}
    {% endfor %}
    {% set mentions = [named] if named else [] %}
    {% for input in outline.life if input.ids != ['_id'] and not named %}
        {% set rows = dbt_anchor.naming_statements(wide, input) %}
        {% do mentions.append(
            dbt_anchor.named_keys(dict(input, parts=input.ids), outline.key_type, '_valid_from', rows)) %}
    {% endfor %}
    {% for query in mentions %}
        {% do queries.append('select _id, _bk, 0 as _feed, _earliest as _time, false as _is_end from (\n    '
            ~ query ~ '\n    ) as _named') %}
    {% endfor %}
    {{ return(dbt_anchor.union_all(queries)) }}
{% endmacro %}


{# Each of the `marks` is the first or last time of some events: over a key's `lifetime`, or its `timeline` so far. #}
{% macro feed_cuts(wide) -%}
    {%- if wide.moment -%}
    select *, {{ wide.moment.time }} as _time
    from (
    select _id, _bk, min(_time) as _first_time
        {%- for name, (aggregate, condition, window) in wide.marks.items() %},
        {%- set so_far = ' and _time <= ' ~ wide.moment.time if window == 'timeline' else '' %}
        {{ aggregate }}(case when {{ condition }}{{ so_far }} then _time end) as {{ name }}
        {%- endfor %}
    from feed_events
    group by _id, _bk
    ) as _keys
    {#- A key that has yet to begin may give its group a static value. #}
    where {{ 'true' if wide.outline.linked else '_first_time <= ' ~ wide.moment.time }}
    {%- else -%}
    select _id, _bk, _time, lead(_time) over timeline as _next_time
        {%- for name, (aggregate, condition, window) in wide.marks.items() %},
        {{ aggregate }}({{ aggregate }}(case when {{ condition }} then _time end)) over {{ window }} as {{ name }}
        {%- endfor %}
    from feed_events
    group by _id, _time, _bk
    window lifetime as (partition by _id), timeline as (lifetime order by _time)
    {%- endif -%}
{%- endmacro %}


{% macro living_slices(wide, values, is_living) -%}
    select _cuts._id, _cuts._bk
        {%- for join in wide.joins.last.values() %}, _cuts.{{ join.mark }}{% endfor %}
        {%- for member in wide.outline.members if member.historized %},
        {{ values[member.name] }} as {{ dbt_anchor.quoted(member.name) }}
        {%- endfor %}
        {%- if not wide.moment %},
        _cuts._time as valid_from, _cuts._next_time as valid_to
        {%- endif %}
    from feed_cuts as _cuts
    {{- dbt_anchor.feed_joins(wide, wide.joins.then, '_cuts') }}
    where {{ is_living }}
{%- endmacro %}


{# The `slices` have each member's value, but for the `values` that come with `joins`. #}
{% macro wide_rows(wide, values, slices, joins) -%}
    {%- set id, bk = dbt_anchor.quoted_all([wide.outline.id, wide.outline.bk]) -%}
    select _slices._id as {{ id }}, _slices._bk as {{ bk }}
        {%- for member in wide.outline.members %},
        {%- set column = dbt_anchor.quoted(member.name) %}
        {{ dbt_anchor.shown_value(member, values.get(member.name, '_slices.' ~ column)) }}
            as {{ column }}
        {%- endfor %}
        {{- ', _slices.valid_from, _slices.valid_to' if not wide.moment }}
    from {{ slices }} as _slices
    {{- dbt_anchor.feed_joins(wide, joins, '_slices') }}
{%- endmacro %}


{# In a function the business key is compared too, so that a filter on it reaches each journal's index. #}
{% macro feed_joins(wide, joins, rows) -%}
    {%- for alias, join in joins.items() %}
    left join feed_{{ join.feed }} as {{ alias }}
        on {{ dbt_anchor.same_columns(['_id', '_bk'] if wide.moment else ['_id'], alias, rows) }}
        and {{ alias }}._valid_from = {{ rows }}.{{ join.mark }}
    {%- endfor %}
{%- endmacro %}
