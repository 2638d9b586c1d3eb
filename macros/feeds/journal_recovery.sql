{# A journal that is not as its state describes: one of the two was restored, edited, cloned or lost, or is of an
   older format. The rows are believed, unless they are fewer than have been read. #}

{# What the journal's own rows say. Its times are those of the rows that are not void. #}
{% macro journal_contents(relation) %}
    {% set columns = dbt_anchor.table_columns(relation) %}
    {% set values = [] %}
    {% for name in columns if not name.startswith('_') %}
        {% do values.append(name) %}
    {% endfor %}
    {% set counts = '_void_reason is null' if '_void_reason' in columns else 'true' %}
    {% set query %}
select count(*) as row_count, coalesce(max(_batch), 0) as batch,
    max(case when {{ counts }} then _loaded_at end) as loaded_at,
    min(case when {{ counts }} then _loaded_at end) as first_0
    {%- for name in values %},
    min(case when {{ counts }} and {{ dbt_anchor.quoted(name) }} is not null then _loaded_at end)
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


{# The state that fits the rows. What is recorded, such as the feed's identity and its first loads, is kept. #}
{% macro recovered_journal_state(stored, feed, contents, token) %}
    {% set state = dbt_anchor.copy_of(stored) %}
    {% if not stored %}
        {% do state.update(dbt_anchor.blank_journal_state(feed, token), mapped=feed.value_columns) %}
    {% endif %}
    {% set types = {} %}
    {% for name, type in contents.columns.items() if name.startswith('_key_') or not name.startswith('_') %}
        {% do types.update({name: dbt_anchor.sheet_type(type, [state.types.get(name), feed.types.get(name)])}) %}
    {% endfor %}
    {% set rank_columns = dbt_anchor.rank_columns_among(contents.columns) %}
    {% if rank_columns | sort != state.rank_columns | sort %}
        {% do state.update({'rank_columns': rank_columns, 'ranking_hash': none}) %}
    {% endif %}
    {% for aspect, time in contents.first_loaded_at.items() if aspect not in state.undone_first_loads %}
        {% do state.first_loaded_at.setdefault(aspect, time) %}
    {% endfor %}
    {% set batch = contents.batch %}
    {{ return(dict(state,
        types=types, mapped=state.mapped | select('in', types) | list, erased={}, expired={}, has_statements=batch > 0,
        batch=batch, last_late_batch=batch, rows=contents.rows, loaded_at=contents.loaded_at, has_loaded=batch > 0,
        changed_in=dict.fromkeys(['_keys', '_any'] + types | list, [batch, batch]), is_first_batch_flat=false,
        historized=none, content_token=token, query_hash=none, watermark=none)) }}
{% endmacro %}


{% macro rank_columns_among(columns) %}
    {% set is_rank = modules.re.compile('_choose_\\d+|_increment|_ranked_at').fullmatch %}
    {% set ranks = {} %}
    {% for name, type in columns.items() if is_rank(name) %}
        {% do ranks.update({name: type}) %}
    {% endfor %}
    {{ return(ranks) }}
{% endmacro %}


{% macro behind_refusals(relation, stored, contents, known) %}
    {% set batches = [stored.batch or 0, 1 if stored.has_statements else 0] %}
    {% for state in known.states.copy().values() if state.kind == 'core' %}
        {% for input in state.inputs if input.journal == dbt_anchor.address_of(relation) %}
            {% set is_same_journal = input.table_token == stored.get('table_token', input.table_token) %}
            {% set is_current = input.content_token == stored.content_token or not stored.content_token %}
            {% if is_same_journal and is_current %}
                {% do batches.append(input.last_batch_read) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {% if contents.batch >= batches | max and contents.rows >= (stored.rows or 0) %}
        {{ return([]) }}
    {% endif %}
    {{ return(['The journal ' ~ relation.identifier ~ ' has ' ~ contents.rows ~ ' statements from ' ~ contents.batch
        ~ ' loads, but has had ' ~ (stored.rows ~ ' from ' if stored.rows else '') ~ batches | max
        ~ '. The core tables now hold the only copy of the rest. Restore the journal from a later backup.']) }}
{% endmacro %}
