{# For the commands `undo` and `redo`. A void statement stays in its journal with a `_void_reason`: 'undone', or
   'orphaned' if all that it said was that an undone one had gone. Nothing changes unless `is_confirmed`. #}
{% macro undo(feed, since, before=none, is_redo=false, is_confirmed=false) %}
    {% do dbt_anchor.open_built_warehouse(is_confirmed) %}
    {% set name = dbt_anchor.feed_named(feed, 'The command') %}
    {% set relation = dbt_anchor.built_journal_of(name) %}
    {% set period = {'since': dbt_anchor.parsed_time(since, '--since'),
        'before': before and dbt_anchor.parsed_time(before, '--before')} %}
    {% if period.before and period.before <= period.since %}
        {% do dbt_anchor.refuse('--before, ' ~ before ~ ', must be later than --since, ' ~ since ~ '.') %}
    {% endif %}
    {% set loads = dbt_anchor.loads_of(relation, dbt_anchor.in_period('_loaded_at', period))
        | selectattr('is_undone', 'eq', is_redo) | list %}
    {% if loads and is_confirmed %}
        {% set spec = {'relation': relation, 'feed': name, 'period': period, 'is_redo': is_redo} %}
        {% do dbt_anchor.amend(spec, dbt_anchor.attempt_undo) %}
    {% endif %}
    {% do dbt_anchor.give_answer({'feed': name, 'loads': loads}) %}
{% endmacro %}


{% macro in_period(column, period) %}
    {% set until = ' and ' ~ column ~ ' < ' ~ dbt_anchor.time_literal(period.before) if period.before else '' %}
    {{ return('(' ~ column ~ ' >= ' ~ dbt_anchor.time_literal(period.since) ~ until ~ ')') }}
{% endmacro %}


{% macro attempt_undo(load) %}
    {% set spec, relation = load.spec, load.spec.relation %}
    {% set start = dbt_anchor.amended_journal(relation, spec.feed) %}
    {% if not dbt_anchor.alter(spec, start, {'state': dbt_anchor.state_of(relation)}) %}
        {{ return(false) }}
    {% endif %}
    {% if start.is_altered %}
        {% do dbt_anchor.dispatch('ensure_keys')(relation, start.layout) %}
    {% endif %}
    {% set state = dbt_anchor.state_after_undo(
        start.state, spec, dbt_anchor.remaining_loads(spec), dbt_anchor.run_memory().now, dbt_anchor.new_token()) %}
    {% if not (dbt_anchor.engine().has_transactions or dbt_anchor.engine().has_atomic_scripts) %}
        {# The record goes first. If the command is then killed, the loads are still there to be undone. #}
        {% do dbt_anchor.commit_state(relation, dict(state, signature=none)) %}
    {% endif %}
    {% set statements = dbt_anchor.undo_statements(relation, state, spec) %}
    {{ return(dbt_anchor.commit_signed(relation, state, statements, true) is not none) }}
{% endmacro %}


{# The times of the loads that will count afterwards, in order. #}
{% macro remaining_loads(spec) %}
    {% set is_chosen = dbt_anchor.in_period('_loaded_at', spec.period) %}
    {% set condition = '_void_reason is null ' ~ ('or ' if spec.is_redo else 'and not ') ~ is_chosen %}
    {% set times = [] %}
    {% for row in dbt_anchor.fetch_rows('select distinct _loaded_at from ' ~ spec.relation ~ ' where ' ~ condition) %}
        {% do times.append(dbt_anchor.time_text(row[0])) %}
    {% endfor %}
    {{ return(times | sort) }}
{% endmacro %}


{# The decision that a load would start from, so that a journal which was restored or is of an older format can be
   undone. #}
{% macro amended_journal(relation, feed_name) %}
    {% set memory, state = dbt_anchor.run_memory(), dbt_anchor.state_of(relation) %}
    {% if not state %}
        {% do dbt_anchor.refuse('The state of ' ~ relation.identifier
            ~ ' is lost. Run dbt build, which recovers it, and then this again.') %}
    {% endif %}
    {% set is_altered = dbt_anchor.is_altered(relation, {'exists': true, 'state': state}) %}
    {% set known = {'state': state, 'states': memory.states, 'request': memory.request, 'token': dbt_anchor.new_token(),
        'facts': {'contents': dbt_anchor.journal_contents(relation) if is_altered}} %}
    {% set start = dbt_anchor.found_start(relation, {'name': feed_name, 'types': {}}, known) %}
    {% if start.refusals %}
        {% do dbt_anchor.refuse(start.refusals | join('\n')) %}
    {% endif %}
    {{ return(dict(start, altered_state=start.state, is_altered=is_altered,
        layout=dbt_anchor.journal_layout(start.state))) }}
{% endmacro %}


{# The feed's last load time stays as it was, unless it is in the future. With no query_hash, the next load rereads. #}
{% macro state_after_undo(before, spec, loads, now, token) %}
    {% set state = dbt_anchor.copy_of(before) %}
    {% set times = loads[-1:] %}
    {% if state.loaded_at and dbt_anchor.stored_time(state.loaded_at) <= now %}
        {% do times.append(state.loaded_at) %}
    {% endif %}
    {% do dbt_anchor.move_first_loads(state, spec, loads) %}
    {{ return(dict(state,
        content_token=token, undo_token=token, undone_at=dbt_anchor.time_text(now), query_hash=none, watermark=none,
        last_late_batch=state.batch, is_first_batch_flat=false, loaded_at=times | max | default(none))) }}
{% endmacro %}


{# A takeover moves only if its own load is undone, and then to the next load that counts. A redo puts it back. #}
{% macro move_first_loads(state, spec, loads) %}
    {% set since, before = dbt_anchor.time_text(spec.period.since), dbt_anchor.time_text(spec.period.before) or 'z' %}
    {% for aspect, time in state.first_loaded_at.copy().items() if since <= time < before and not spec.is_redo %}
        {% do state.undone_first_loads.setdefault(aspect, time) %}
        {% do state.first_loaded_at.pop(aspect) %}
    {% endfor %}
    {% for aspect, undone in state.undone_first_loads.items() %}
        {% set times = loads | select('ge', undone) | list + [state.first_loaded_at.get(aspect)] | select | list %}
        {% if spec.is_redo and since <= undone < before %}
            {% do times.append(undone) %}
        {% endif %}
        {% if times %}
            {% do state.first_loaded_at.update({aspect: times | min}) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{% macro undo_statements(relation, state, spec) %}
    {% set is_chosen = dbt_anchor.in_period('_loaded_at', spec.period) %}
    {% set ids, statements = 'select _id from ' ~ relation ~ ' where ' ~ is_chosen, [] %}
    {% if '_ranked_at' in state.rank_columns and not spec.is_redo %}
        {# An undone load may have raised the rank of an earlier statement. #}
        {% do statements.append('update {} set _ranked_at = null where _void_reason is null and not {} and {}'.format(
            relation, is_chosen, dbt_anchor.in_period('_ranked_at', spec.period))) %}
    {% endif %}
    {% do statements.append(dbt_anchor.voiding_statement(relation, state, spec, ids)) %}
    {{ return(statements + [dbt_anchor.succession_statement(relation, state, ids)]) }}
{% endmacro %}


{% macro voiding_statement(relation, state, spec, ids) -%}
{%- set is_gone = '_is_withdrawn' if state.is_timed_by_source else '_is_end' -%}
{%- set voided %}
    select *
    from (
        select _id, _valid_from, _batch, _address, _void_reason as _former,
            case when _is_gone and _reason is null and count(_reason) over so_far > 0
                and count(case when _reason is null and not _is_gone then 1 end) over so_far = 0
                then 'orphaned' else _reason end as _reason
        from (
            select _id, _valid_from, _batch, {{ dbt_anchor.row_address() }} as _address, _void_reason,
                {{ 'false' if state.identity.kind == 'changes' else is_gone }} as _is_gone,
                case when {{ dbt_anchor.in_period('_loaded_at', spec.period) }}
                    then {{ 'null' if spec.is_redo else "'undone'" }}
                    else nullif(_void_reason, 'orphaned') end as _reason
            from {{ relation }}
            where _id in ({{ ids }})
        ) as _chosen
        window so_far as (partition by {{ '_id, _valid_from' if state.is_timed_by_source else '_id' }} order by _batch)
    ) as _statements
    where _reason is distinct from _former
{% endset -%}
{{ dbt_anchor.merge_head(relation, 'known', voided, '_voided') }}
on {{ dbt_anchor.is_same_statement('_voided') }}
when matched then update set _void_reason = _voided._reason
{%- endmacro %}
