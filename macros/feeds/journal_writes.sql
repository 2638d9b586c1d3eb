{# The one statement that writes a batch. In it `arrived` is a compared row, and `known` a stored statement. #}

{% macro first_batch_statement(journal, rows, is_flat) %}
    {% set values = dbt_anchor.statement_values(journal) %}
    {% if is_flat %}
        {% do values.update(dbt_anchor.marks_in_turn(journal)) %}
        {{ return(dbt_anchor.insert_statement(journal.relation, values, dbt_anchor.stated_rows(values, rows))) }}
    {% endif %}
    {% do values.setdefault('_valid_to', dbt_anchor.cast_to('null', 'timestamptz')) %}
    {% set stated = dbt_anchor.stated_rows(dict(values, _stands='true'), rows) %}
    {% set marked = dbt_anchor.with_succession(stated, journal.state) %}
    {% set columns = values | list + dbt_anchor.succession_marks() %}
    {{ return(dbt_anchor.insert_statement(journal.relation, columns,
        'select ' ~ dbt_anchor.column_list(columns) ~ '\nfrom (\n' ~ marked ~ '\n) as _marked')) }}
{% endmacro %}


{# `found` is the batch's survey. #}
{% macro later_batch_statements(journal, rows, found) %}
    {% set values, bound = dbt_anchor.statement_values(journal), none %}
    {% if journal.feed.is_timed_by_source or found.late %}
        {% set ids = 'select _id from stated' %}
        {% set changes = dbt_anchor.marked_anew(journal.relation, journal.state, ids, values | list) %}
    {% else %}
        {% do values.update(dbt_anchor.marks_in_turn(journal)) %}
        {% set changes = dbt_anchor.marked_in_turn(journal, rows, values | list, found.overwriting) %}
        {% if not found.overwriting %}
            {% set bound = found.first_replaced or journal.state.batch %}
        {% endif %}
    {% endif %}
    {% set query = dbt_anchor.with_clause([('stated', dbt_anchor.stated_rows(values, rows))]) ~ changes %}
    {% set added = (values | list + dbt_anchor.succession_marks()) | unique | list %}
    {% if dbt_anchor.fits_one_merge(dbt_anchor.journal_layout(journal.state).columns, 2) %}
        {{ return([dbt_anchor.journal_merge(journal.relation, query, added, bound)]) }}
    {% endif %}
    {# The batch still lands whole. If a kill comes before the older marks are moved, the next load works them out. #}
    {% set query = 'select * from ' ~ dbt_anchor.dispatch('scratch_table')('_changes', query) %}
    {{ return([dbt_anchor.journal_merge(journal.relation, query, added, is_marking=false),
        dbt_anchor.journal_merge(journal.relation, query)]) }}
{% endmacro %}


{# Gives stored statements the marks that `changes` has for them, and adds its other rows with the columns `added`.
   No statement before `first_batch` is among them, which spares an engine the earlier partitions. #}
{% macro journal_merge(relation, changes, added=[], first_batch=none, is_marking=true) -%}
{{ dbt_anchor.merge_head(relation, 'known', dbt_anchor.dispatch('unless_overtaken')(relation, changes), '_changes') }}
on {{ dbt_anchor.is_same_statement('_changes') }}
    {{- ' and known._batch >= ' ~ first_batch if first_batch and not dbt_anchor.engine().row_address }}
{%- if is_marking %}
when matched then update set {{ dbt_anchor.assignments(dbt_anchor.succession_marks(), '_changes') }}
{%- endif %}
{%- if added %}
when not matched then insert ({{ dbt_anchor.column_list(added) }})
    values ({{ dbt_anchor.column_list(added, '_changes') }})
{%- endif %}
{%- endmacro %}


{% macro row_address() %}
    {{ return(dbt_anchor.engine().row_address or '_batch') }}
{% endmacro %}


{% macro is_same_statement(other) %}
    {% if dbt_anchor.engine().row_address %}
        {{ return('known.' ~ dbt_anchor.row_address() ~ ' = ' ~ other ~ '._address') }}
    {% endif %}
    {{ return(dbt_anchor.same_columns(['_id', '_valid_from', '_batch'], 'known', other)) }}
{% endmacro %}


{# A row that repeats its statement with a higher rank adds nothing. So this write stands apart: it does no harm if
   the batch's own then fails. #}
{% macro rerank_statement(journal, rows, since) -%}
{%- set ranks = dbt_anchor.stored_ranks(journal) -%}
{%- set address = {
    '_id': '_known_id', '_valid_from': '_known_from', '_batch': '_known_batch', '_address': '_known_address'} -%}
{%- set repeated = dbt_anchor.stated_rows(dict(address, **ranks), rows) ~ '\nwhere not _differs' -%}
{{ dbt_anchor.merge_head(journal.relation, 'known', repeated, '_ranks') }}
on {{ dbt_anchor.is_same_statement('_ranks') }}{{ since }}
when matched then update set {{ dbt_anchor.assignments(ranks, '_ranks') }}
{%- endmacro %}


{% macro stated_rows(values, rows) -%}
select
    {%- for name, value in values.items() %}
    {{ value }} as {{ dbt_anchor.quoted(name) }}{{ ',' if not loop.last }}
    {%- endfor %}
from {{ rows }} as arrived
{%- endmacro %}


{# A new statement's columns but for its marks. Only keys that the journal lacks are hashed. A column that the sheet no
   longer maps keeps its last value, in case it comes back. #}
{% macro statement_values(journal) %}
    {% set feed = journal.feed %}
    {% set values = {
        '_id': 'arrived._id',
        '_valid_from': dbt_anchor.effective_time(journal),
        '_loaded_at': dbt_anchor.time_literal(journal.time),
        '_batch': journal.state.batch + 1,
        '_is_end': 'arrived._is_end',
        '_is_withdrawn': 'arrived._is_missing' if feed.is_timed_by_source else 'false',
    } %}
    {% for name in feed.key_columns + feed.value_columns + feed.types | select('eq', '_valid_to') | list %}
        {% do values.update({name: 'arrived.' ~ dbt_anchor.quoted(name)}) %}
    {% endfor %}
    {% if feed.key_columns | length > 1 %}
        {% do values.update({'_bk': dbt_anchor.feed_key_text(feed, 'arrived')}) %}
    {% endif %}
    {% do values.update(dbt_anchor.stored_ranks(journal)) %}
    {% if not journal.state.batch %}
        {{ return(values) }}
    {% endif %}
    {% do values.update({'_id': 'coalesce(arrived._known_id, ' ~ dbt_anchor.key_id(feed, 'arrived') ~ ')'}) %}
    {% if feed.value_columns %}
        {% do values.update({'_changed': dbt_anchor.changed_codes(feed)}) %}
    {% endif %}
    {% for name in dbt_anchor.unmapped_columns(journal) %}
        {% do values.update({name: 'case when not arrived._is_end then arrived.' ~ dbt_anchor.quoted(name) ~ ' end'}) %}
    {% endfor %}
    {{ return(values) }}
{% endmacro %}


{# `_changed` has a code for each column in which a statement differs from the one that it follows, so that a table
   can pass over the others. It is null where any column may. #}
{% macro changed_codes(feed) %}
    {% set codes = [] %}
    {% for name in feed.value_columns %}
        {% do codes.append("case when arrived._changes_{} then '{} ' else '' end".format(loop.index,
            dbt_anchor.column_code(name))) %}
    {% endfor %}
    {# PostgreSQL's functions take a hundred arguments at most, and Trino's concat two at least. #}
    {% set groups = codes | batch(99) | map('join', ',\n        ') | join(", '') || concat(") %}
    {{ return('case when not (arrived._changes_all or arrived._changes_0) then concat(\n        '
        ~ groups ~ ", '') end") }}
{% endmacro %}


{% macro column_code(name) %}
    {{ return(local_md5(name)[:4]) }}
{% endmacro %}
