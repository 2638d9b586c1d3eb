{# Rules A and B: from when each arrival takes effect. Returns the `count` of new statements, the columns that they
   have `changed` (with `_keys` for the keys themselves), whether any `is_late`, and the `statements` that store them. #}
{% macro news(journal, arrivals) %}
    {% set feed = journal.feed %}
    {% set aspects = ['_keys'] + feed.value_columns %}
    {% if not arrivals['count'] %}
        {{ return({'count': 0, 'statements': []}) }}
    {% endif %}
    {% set now = dbt_anchor.time_literal(journal.time) %}
    {% set valid_from = 'arrived._valid_from' if feed.rule == 'B' else 'case when arrived._valid_from <= ' ~ now
        ~ (' and coalesce(arrived._valid_from > arrived._known_from, true)' if journal.state.batch else '')
        ~ '\n        then arrived._valid_from else ' ~ now ~ ' end' %}
    {% set insert = dbt_anchor.journal_insert(journal, arrivals.rows, valid_from) %}
    {% if not journal.state.batch %}
        {{ return({'count': arrivals['count'], 'changed': aspects, 'is_late': false, 'statements': [insert]}) }}
    {% endif %}

    {% set survey %}
select
    count(*) as arrived,
    min(_known_batch) as first_replaced,
    {%- if feed.rule == 'A' %}
    count(case when _known_from = {{ valid_from }} then 1 end) as late
    {%- else %}
    (select count(*) from (select coalesce(_known_id, {{ dbt_anchor.arrived_id(feed) }}) as _id, _valid_from from {{ arrivals.rows }} as arrived) as news
    where exists (
        select 1 from {{ journal.relation }} as known
        where known._id = news._id and known._valid_from >= news._valid_from{{ arrivals.since }}
    )) as late
    {%- endif %}
    {%- for aspect in aspects %},
    count(case when _changes_all or _changes_{{ loop.index0 }} then 1 end) as changes_{{ loop.index0 }}
    {%- endfor %}
from {{ arrivals.rows }} as arrived
    {% endset %}
    {% set found = dbt_anchor.fetch_rows(survey)[0] %}
    {% set only_extends = feed.rule == 'B' and found['arrived'] and not found['late'] and '_valid_to' not in feed.types %}
    {% set changes = dbt_anchor.changes_since_last(journal, arrivals.rows) if only_extends and not dbt_anchor.engine().bills_by_bytes else found %}
    {% set changed = [] %}
    {% for aspect in aspects %}
        {% do changed.extend([aspect] if changes['changes_' ~ loop.index0] else []) %}
    {% endfor %}
    {% set address = dbt_anchor.engine().row_address %}
    {% set supersede -%}
update {{ journal.relation }} as known set _is_latest = false
from {{ arrivals.rows }} as arrived
where {{ 'known.' ~ address ~ ' = arrived._known_address' if address
    else 'known._id = arrived._known_id and known._valid_from = arrived._known_from and known._is_latest and known._batch >= '
        ~ found['first_replaced'] ~ arrivals.since }}
    {%- endset %}
    {{ return({'count': found['arrived'], 'changed': changed, 'is_late': found['late'] > 0,
        'statements': ([supersede] if found['first_replaced'] else []) + ([insert] if found['arrived'] else [])}) }}
{% endmacro %}


{# Under rule B a new time is news in every column. But where no row is late, a column that only repeats
   each key's last statement changes no table. Finding that statement would cost BigQuery the whole journal. #}
{% macro changes_since_last(journal, rows) %}
    {% set feed = journal.feed %}
    {% set reshapes = 'known._is_withdrawn or known._valid_to is not null or known._is_end <> news._is_end' %}
    {% set survey %}
select
    count(case when known._id is null or {{ reshapes }} then 1 end) as changes_0
    {%- for name in feed.value_columns %},
    count(case when {{ reshapes }} or {{ dbt_anchor.any_differs({name: feed.types[name]}, 'news', 'known') }} then 1 end) as changes_{{ loop.index }}
    {%- endfor %}
from (select *, {{ dbt_anchor.arrived_id(feed) }} as _id from {{ rows }} as arrived) as news
left join lateral (
    select * from {{ journal.relation }} as past where past._id = news._id order by past._valid_from desc, past._batch desc limit 1
) as known on true
    {% endset %}
    {{ return(dbt_anchor.fetch_rows(survey)[0]) }}
{% endmacro %}


{# Only keys that the journal lacks are hashed. A column that the sheet no longer maps keeps its last
   value, in case it comes back. Nothing is ever compared with a withdrawal, so none is the latest. #}
{% macro journal_insert(journal, rows, valid_from) %}
    {% set feed, has_past = journal.feed, journal.state.batch > 0 %}
    {% set columns = dbt_anchor.journal_layout(feed, journal.state.types).columns %}
    {% set is_withdrawn = 'arrived._is_missing' if feed.rule == 'B' else 'false' %}
    {% set made = {
        '_id': 'coalesce(arrived._known_id, ' ~ dbt_anchor.arrived_id(feed) ~ ')' if has_past else 'arrived._id',
        '_valid_from': valid_from, '_loaded_at': dbt_anchor.time_literal(journal.time), '_batch': journal.state.batch + 1,
        '_is_end': 'arrived._is_end', '_is_withdrawn': is_withdrawn, '_is_latest': 'not ' ~ is_withdrawn} %}
    {% set values = [] %}
    {% for name, type in columns.items() %}
        {% set column = 'arrived.' ~ dbt_anchor.quoted(name) %}
        {% do values.append(made[name] if name in made else column if name in feed.types
            else 'case when not arrived._is_end then ' ~ column ~ ' end' if has_past and name != '_valid_to'
            else dbt_anchor.cast_to('null', type)) %}
    {% endfor %}
    {{ return(dbt_anchor.insert_statement(journal.relation, columns, 'select\n    ' ~ values | join(',\n    ') ~ '\nfrom ' ~ rows ~ ' as arrived')) }}
{% endmacro %}
