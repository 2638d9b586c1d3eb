{# One load of a journal: read the source, compare it with the journal, and store what is new as the next batch. #}

{% macro load_journal(spec, decision, known) %}
    {% set feed, before = decision.feed, decision.altered_state %}
    {% if feed.is_unread %}
        {% do dbt_anchor.this_load().update({'warnings': [dbt_anchor.undone_copy_message(feed)]}) %}
    {% endif %}
    {% if feed.is_retired or feed.is_unread %}
        {{ return({}) }}
    {% endif %}
    {% if (before.erased or before.expired) and before.personal_ranks %}
        {% set feed = dict(feed, types=dict(feed.types, _is_erased='boolean')) %}
    {% endif %}
    {% set journal = {
        'relation': spec.relation, 'staging': spec.staging, 'feed': feed, 'state': before, 'time': decision.time,
        'bound': decision.bound, 'watermark': before.watermark if decision.action == 'load' else none,
        'is_unique': dbt_anchor.is_still_unique(spec.staging), 'may_shrink': feed.name in known.request.allow_shrink} %}
    {% set arrivals = dbt_anchor.arrivals(journal) %}
    {% set batch = dbt_anchor.new_statements(journal, arrivals) %}
    {% do dbt_anchor.note_skipped(feed, arrivals.skipped) %}

    {% set state = dict(decision.state, watermark=arrivals.watermark or journal.watermark) %}
    {% if batch['count'] %}
        {% do state.update(dbt_anchor.with_batch(state, batch, decision.time)) %}
    {% elif not before.first_loaded_at %}
        {# A feed that has said nothing yet takes nothing over. #}
        {% do state.update({'first_loaded_at': {}, 'first_loaded_by': none}) %}
    {% endif %}
    {% if not before.batch %}
        {% do state.update({'is_first_batch_flat': arrivals.is_flat}) %}
    {% endif %}
    {# A copy with no rows doesn't say whether it is whole, so a reread that is due stays due. #}
    {% if known.facts.copied_since == 'unknown' and feed.increment_type and decision.action != 'load' %}
        {% do state.update({'query_hash': none}) %}
    {% endif %}
    {{ return({'state': state, 'statements': batch.statements, 'rows': batch['count']}) }}
{% endmacro %}


{% macro note_skipped(feed, count) %}
    {% set warning = 'The feed ' ~ feed.name ~ ' skipped ' ~ count ~ (' row' if count == 1 else ' rows')
        ~ ' with a null in the key, ' ~ feed.identity.key ~ '. If that is meant, leave them out with a filter.' %}
    {% do dbt_anchor.this_load().update({'rows_skipped': count, 'warnings': [warning] if count else []}) %}
{% endmacro %}


{# `changed_in` has, for each column and for the keys, the last two batches that changed it: a table that has read
   the earlier one can skip straight to the later. #}
{% macro with_batch(state, batch, time) %}
    {% set number, changed_in = state.batch + 1, dict(state.changed_in) %}
    {% for aspect in batch.changed + ['_any'] %}
        {% do changed_in.update({aspect: [changed_in.get(aspect, [0]) | last, number]}) %}
    {% endfor %}
    {{ return(dict(state,
        batch=number, changed_in=changed_in, rows=state.rows + batch['count'], loaded_at=dbt_anchor.time_text(time),
        has_statements=true, last_late_batch=number if batch.is_late else state.last_late_batch)) }}
{% endmacro %}
