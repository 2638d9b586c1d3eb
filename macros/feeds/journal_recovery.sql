{# A journal that is not as its state describes: one of the two was restored, edited, cloned or lost, or is of an
   older format. The rows are believed, unless they are fewer than have been read. #}

{# What the journal's own rows say. Its times are those of the rows that `stand`, by default all that are not void. #}
{% macro journal_contents(relation, stand=none) %}
    {% set columns = dbt_anchor.dispatch('columns_of')('select * from ' ~ relation) %}
    {% set values = [] %}
    {% for name in columns if not name.startswith('_') %}
        {% do values.append(name) %}
    {% endfor %}
    {% set stands = stand or ('_void_reason is null' if '_void_reason' in columns else 'true') %}
    {% set query %}
select count(*) as row_count, coalesce(max(_batch), 0) as batch,
    max(case when {{ stands }} then _loaded_at end) as loaded_at,
    min(case when {{ stands }} then _loaded_at end) as first_0
    {%- for name in values %},
    min(case when {{ stands }} and {{ dbt_anchor.quoted(name) }} is not null then _loaded_at end)
        as first_{{ loop.index }}
    {%- endfor %}
from {{ relation }} as _journal
    {% endset %}
    {% set found = dbt_anchor.fetch_row(query) %}
    {% set first_loaded_at = {} %}
    {% for aspect in ['_keys'] + values if found.first_0 %}
        {% do first_loaded_at.update({aspect: dbt_anchor.time_text(found['first_' ~ loop.index0] or found.first_0)}) %}
    {% endfor %}
    {{ return({'columns': columns, 'rows': found.row_count | int, 'batch': found.batch | int,
        'loaded_at': dbt_anchor.time_text(found.loaded_at), 'first_loaded_at': first_loaded_at}) }}
{% endmacro %}


{# The state that fits the rows. What only the stored state knows, such as the feed's identity, is kept. #}
{% macro recovered_journal_state(stored, feed, contents, token) %}
    {% set state = dbt_anchor.copy_of(stored) if stored else dbt_anchor.blank_journal_state(feed, token) %}
    {% set types, rank_columns = {}, {} %}
    {% for name, type in contents.columns.items() if name not in dbt_anchor.bookkeeping_columns() %}
        {% if name.startswith(('_choose_', '_increment', '_ranked_at')) %}
            {% do rank_columns.update({name: state.rank_columns.get(name, type)}) %}
        {% elif name.startswith('_key_') or not name.startswith('_') %}
            {% do types.update({name: dbt_anchor.sheet_type(type, [state.types.get(name), feed.types.get(name)])}) %}
        {% endif %}
    {% endfor %}
    {% set is_ahead = contents.batch != state.batch %}
    {% for aspect, time in contents.first_loaded_at.items() if is_ahead or aspect not in state.first_loaded_at %}
        {% do state.first_loaded_at.update({aspect: time}) %}
    {% endfor %}
    {% set batch = contents.batch %}
    {{ return(dict(state,
        types=types, mapped=(state.mapped if stored else feed.value_columns) | select('in', types) | list,
        rank_columns=rank_columns, ranking_hash=state.ranking_hash if rank_columns == state.rank_columns else none,
        batch=batch, last_late_batch=batch, rows=contents.rows, loaded_at=contents.loaded_at,
        changed_in=dict.fromkeys(['_keys'] + types | list, [batch, batch]), is_first_batch_flat=false,
        historized=none, content_token=token, query_hash=none, watermark=none, erased={}, has_loaded=batch > 0)) }}
{% endmacro %}


{% macro behind_refusals(relation, stored, contents, known) %}
    {% set batches = [stored.batch or 0] %}
    {% for state in known.states.copy().values() if state.kind == 'core' %}
        {% for input in state.inputs if input.journal == dbt_anchor.address_of(relation) %}
            {% set is_same_journal = input.table_token == stored.get('table_token', input.table_token) %}
            {% set is_current = input.content_token == stored.content_token or not stored.content_token %}
            {% do batches.extend([input.last_batch_read] if is_same_journal and is_current else []) %}
        {% endfor %}
    {% endfor %}
    {% if contents.batch >= batches | max and contents.rows >= (stored.rows or 0) %}
        {{ return([]) }}
    {% endif %}
    {{ return(['The journal ' ~ relation.identifier ~ ' has ' ~ contents.rows ~ ' statements from ' ~ contents.batch
        ~ ' loads, but has had ' ~ (stored.rows ~ ' from ' if stored.rows else '') ~ batches | max
        ~ '. The core tables now hold the only copy of the rest. Restore the journal from a later backup.']) }}
{% endmacro %}


{# For a journal of format 1. #}
{% macro upgrade_alterations(state, contents) %}
    {% set columns = dbt_anchor.bookkeeping_columns() %}
    {% set missing = dbt_anchor.subset(columns, columns | reject('in', contents.columns)) %}
    {% set additions = [dbt_anchor.alteration('add', 'add the columns of format 2', columns=missing)]
        if missing else [] %}
    {% set is_upgraded = state.format == dbt_anchor.state_format() and not missing %}
    {% set text = 'take a valid_to in the year 9999 for an open end' %}
    {{ return(additions + ([] if is_upgraded else [dbt_anchor.alteration('upgrade', text)])) }}
{% endmacro %}


{% macro alter_upgrade(relation, alteration, layout) %}
    {# The year 9999 in any zone. #}
    {% set endless = dbt_anchor.time_literal('9998-12-31 00:00:00+00:00') %}
    {% do dbt_anchor.run_sql('update ' ~ relation ~ ' set _valid_to = null where _valid_to >= ' ~ endless) %}
{% endmacro %}
