{# What the next load does to a journal. Beside the usual, the decision has the `feed`, the load's `time`, the
   `bound` from which to read, and the `altered_state`: the state after the alterations and before the rows. #}

{% macro decide_journal(spec, known) %}
    {% set feed = known.states.get(dbt_anchor.state_name(spec.staging), {}).feed %}
    {% if not feed %}
        {% set refusal = 'Build ' ~ spec.staging.identifier ~ ' first: this journal reads it.' %}
        {{ return(dbt_anchor.decision('wait', 'its staging view is not built', refusals=[refusal])) }}
    {% endif %}
    {% set is_reset = dbt_anchor.is_reset(feed, known) %}
    {% set start = dbt_anchor.fresh_start(feed, known) if is_reset or not known.exists
        else dbt_anchor.found_start(spec.relation, feed, known) %}
    {% set carried = dbt_anchor.carried_erasures(feed, known) %}
    {% set columns = dbt_anchor.column_changes(
        start.state, feed, dict(known, facts=dict(known.facts, erased=carried.counts))) %}
    {% set state = columns.state %}
    {% set time = dbt_anchor.load_time([state.loaded_at], known.request) %}
    {% set reread_reason = dbt_anchor.reread_reason(start.state, feed, known) %}
    {% set bound = none if reread_reason else dbt_anchor.increment_bound(feed, state.watermark) %}
    {# An undo must reach the tables though the source can't be copied again. #}
    {% set feed = dict(feed, is_unread=known.exists and not is_reset and dbt_anchor.is_copy_undone(state, known)) %}

    {% set refusals = start.refusals + dbt_anchor.time_refusals(feed, state, time, known.request) %}
    {% if not feed.is_unread %}
        {% do refusals.extend(dbt_anchor.copy_refusals(feed, state, bound, known)) %}
    {% endif %}
    {% do refusals.extend(dbt_anchor.meaning_refusals(start.state, feed, known)) %}
    {% set is_new = is_reset or not known.exists %}
    {% set alterations = carried.alterations + start.alterations + ([] if is_new else columns.alterations) %}
    {% set action, reason = dbt_anchor.first_that_holds([
        (is_reset, ('create', 'the var reset names it')),
        (is_new, ('create', 'it is new')),
        (feed.is_retired, ('load', 'another feed has replaced it')),
        (feed.is_unread, ('load', 'its copy is from before an undo, and is not read')),
        (reread_reason, ('reread', reread_reason)),
        (true, ('load', 'it takes what is new'))]) %}
    {{ return(dbt_anchor.decision(
        action, reason, dbt_anchor.state_after_batch(state, feed, time, known.request), alterations, refusals,
        feed=feed, feed_name=feed.name, time=time, bound=bound, altered_state=state,
        is_altered=known.facts.contents is mapping, layout=dbt_anchor.journal_layout(state))) }}
{% endmacro %}


{# A `reset` that is left in a job resets once. It works again after a load without it, or with `reset_number`. #}
{% macro is_reset(feed, known) %}
    {% set is_next = known.request.reset_number == (known.state.resets or 0) + 1 %}
    {{ return(feed.name in known.request.reset and (is_next or not known.state.is_reset_spent)) }}
{% endmacro %}


{# A reset leaves a takeover where it is. It keeps columns' former names, by which some are erased or expired. #}
{% macro fresh_start(feed, known) %}
    {% set before, is_reset = known.state, dbt_anchor.is_reset(feed, known) %}
    {% set state = dbt_anchor.blank_journal_state(feed, known.token) %}
    {% set alterations, refusals = [dbt_anchor.alteration('create', 'create the journal')], [] %}
    {% if before %}
        {% set lasting = ['resets', 'first_loaded_at', 'first_loaded_by', 'undone_at', 'former_names'] %}
        {% do state.update(dbt_anchor.copy_of(dbt_anchor.subset(before, lasting))) %}
    {% endif %}
    {% if is_reset %}
        {% do state.update({'resets': state.resets + 1}) %}
    {% elif before.has_statements %}
        {% do refusals.append('The journal of ' ~ feed.name ~ ' is gone, and with it the past of that feed. '
            ~ 'Restore it from a backup, or ' ~ dbt_anchor.reset_advice(before, known.request)) %}
    {% endif %}
    {% if known.exists %}
        {% set text = 'set the journal aside. ' ~ dbt_anchor.reset_cost(before) %}
        {% do alterations.insert(0, dbt_anchor.alteration('set_aside', text)) %}
    {% endif %}
    {{ return({'state': state, 'alterations': alterations, 'refusals': refusals}) }}
{% endmacro %}


{% macro found_start(relation, feed, known) %}
    {% set contents = known.facts.contents %}
    {% if not contents %}
        {{ return({'state': known.state, 'alterations': [], 'refusals': []}) }}
    {% endif %}
    {% set state = dbt_anchor.recovered_journal_state(known.state, feed, contents, known.token) %}
    {% set refusals = [] %}
    {% for refusal in dbt_anchor.behind_refusals(relation, known.state, contents, known) %}
        {% if feed.name not in known.request.accept %}
            {% do refusals.append(refusal ~ ' To go on without those loads, and lose their history, build once with '
                ~ dbt_anchor.var_advice('accept', feed.name) ~ '.') %}
        {% endif %}
    {% endfor %}
    {{ return({'state': state, 'alterations': dbt_anchor.upgrade_alterations(state, contents), 'refusals': refusals}) }}
{% endmacro %}


{# Why the whole source must be read, though the feed may have an increment. #}
{% macro reread_reason(state, feed, known) %}
    {% if known.facts.contents %}
        {{ return('the journal is not as its state describes, so the journal is believed') }}
    {% elif not state.query_hash %}
        {{ return('loads were undone or redone' if state.undo_token else 'it has not read the whole source yet') }}
    {% elif state.query_hash != feed.query_hash %}
        {{ return("the feed's SQL or types have changed") }}
    {% endif %}
    {{ return('the run is a full refresh' if known.request.is_full_refresh else none) }}
{% endmacro %}


{# The state once a batch is in, as far as that is known before the source is read. #}
{% macro state_after_batch(state, feed, time, request) %}
    {% if feed.is_retired or feed.is_unread %}
        {{ return(dict(state, has_loaded=true)) }}
    {% endif %}
    {% set first_loads = dict.fromkeys(['_keys'] + feed.value_columns, dbt_anchor.time_text(time)) %}
    {{ return(dict(state,
        has_loaded=true, query_hash=feed.query_hash, first_loaded_at=dict(first_loads, **state.first_loaded_at),
        first_loaded_by=state.first_loaded_by if state.first_loaded_at else request.id)) }}
{% endmacro %}
