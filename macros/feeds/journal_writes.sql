{# The statements that write a batch. In each, `arrived` is a compared row and `known` the statement that it meets. #}

{% macro is_known_statement(first_batch, since) %}
    {% set address = dbt_anchor.engine().row_address %}
    {% if address %}
        {{ return('known.' ~ address ~ ' = arrived._known_address') }}
    {% endif %}
    {{ return('known._id = arrived._known_id and known._valid_from = arrived._known_from and known._is_latest'
        ~ ' and known._batch >= ' ~ first_batch ~ since) }}
{% endmacro %}


{% macro supersede_statement(journal, rows, is_known) -%}
{%- set tests = dbt_anchor.succession_tests(journal.feed) -%}
update {{ journal.relation }} as known
set _is_latest = false, _superseded_at = {{ dbt_anchor.effective_time(journal) }},
    _slice_from = case when not {{ tests.continues }} then known._slice_from end,
    _is_overwriting = case when not {{ tests.overwrites }} then known._is_overwriting end
from {{ rows }} as arrived
where {{ is_known }}
{%- endmacro %}


{% macro rerank_statement(journal, rows, is_known) -%}
update {{ journal.relation }} as known
set {{ dbt_anchor.stored_ranks(journal).items() | map('join', ' = ') | join(',\n    ') }}
from {{ rows }} as arrived
where not arrived._differs and {{ is_known }}
{%- endmacro %}


{# Only keys that the journal lacks are hashed. A column that the sheet no longer maps keeps its last
   value, in case it comes back. Nothing is ever compared with a withdrawal, so none is the latest. #}
{% macro journal_insert(journal, rows, is_flat=false) %}
    {% set feed, has_past = journal.feed, journal.state.batch > 0 %}
    {% set is_withdrawn = 'arrived._is_missing' if feed.is_timed_by_source else 'false' %}
    {% set values = {
        '_id': 'coalesce(arrived._known_id, ' ~ dbt_anchor.key_id(feed, 'arrived') ~ ')' if has_past else 'arrived._id',
        '_valid_from': dbt_anchor.effective_time(journal),
        '_loaded_at': dbt_anchor.time_literal(journal.time),
        '_batch': journal.state.batch + 1,
        '_is_end': 'arrived._is_end',
        '_is_withdrawn': is_withdrawn,
        '_is_latest': 'not ' ~ is_withdrawn,
    } %}
    {% do values.update({'_changed': dbt_anchor.changed_codes(feed)} if has_past and feed.value_columns else {}) %}
    {% if has_past or is_flat or not dbt_anchor.engine().has_wide_rows %}
        {% do values.update(dbt_anchor.new_succession(journal)) %}
    {% else %}
        {% set rows = dbt_anchor.first_succession(journal, rows) %}
        {% do values.update(zip(dbt_anchor.succession_columns(), dbt_anchor.succession_columns())) %}
    {% endif %}
    {% for name in feed.key_columns + feed.value_columns + feed.types | select('eq', '_valid_to') | list %}
        {% do values.update({name: 'arrived.' ~ dbt_anchor.quoted(name)}) %}
    {% endfor %}
    {% for name in dbt_anchor.unmapped_columns(journal) if has_past %}
        {% do values.update({name: 'case when not arrived._is_end then arrived.' ~ dbt_anchor.quoted(name) ~ ' end'}) %}
    {% endfor %}
    {% do values.update(dbt_anchor.stored_ranks(journal)) %}
    {% set query = 'select\n    ' ~ values.values() | join(',\n    ') ~ '\nfrom ' ~ rows ~ ' as arrived' %}
    {{ return(dbt_anchor.insert_statement(journal.relation, values, query)) }}
{% endmacro %}


{# `_changed` has a code for each column in which a statement differs from the one that it follows, so that a table
   can pass over the others. It is null where any column may. #}
{% macro changed_codes(feed) %}
    {% set codes = [] %}
    {% for name in feed.value_columns %}
        {% do codes.append("case when arrived._changes_{} then '{} ' else '' end".format(loop.index,
            dbt_anchor.column_code(name))) %}
    {% endfor %}
    {# PostgreSQL's functions take a hundred arguments. #}
    {% set groups = codes | batch(100) | map('join', ',\n        ') | join(') || concat(') %}
    {{ return('case when not (arrived._changes_all or arrived._changes_0) then concat(\n        ' ~ groups ~ ') end') }}
{% endmacro %}


{% macro column_code(name) %}
    {{ return(local_md5(name)[:4]) }}
{% endmacro %}
