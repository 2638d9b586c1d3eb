{# What the next build does to a core table. Beside the usual, the decision has the `cursors`, those of its
   `links`, the `mode`, and whether it `defines_view`. #}

{% macro decide_core(spec, known) %}
    {% set cursors = [] %}
    {% for input in spec.inputs %}
        {% do cursors.append(dbt_anchor.cursor_of(input, known)) %}
    {% endfor %}
    {% set linking = dbt_anchor.link_cursors(spec, known) if spec.linked else {'cursors': {}, 'read': {}} %}
    {% set awaited = spec.waits_for or dbt_anchor.awaited(cursors, known.state) or linking.waits_for %}
    {% if awaited %}
        {{ return(dbt_anchor.waiting_decision(spec, known, awaited)) }}
    {% endif %}

    {% set cursors = cursors | rejectattr('waits_for') | list %}
    {% set definition = dbt_anchor.fingerprint([
        spec.definition, cursors | map(attribute='name') | list, cursors | map(attribute='takeover_at') | list]) %}
    {% set links, form = linking.cursors, dbt_anchor.core_form(spec, known, cursors) %}
    {% set reason = dbt_anchor.rebuild_reason(known, cursors, links, definition, form) %}
    {% set is_redefined = form.view and form.view.hash != known.state.get('view', {}).get('hash') %}
    {% set is_due = (cursors + links.values() | list) | selectattr('is_due') | list | length > 0 %}
    {% set is_restated = reason or is_redefined or known.docs != known.state.docs %}
    {% if not (is_restated or is_due) %}
        {{ return(dbt_anchor.decision('idle', 'its journals have nothing new for it', known.state)) }}
    {% endif %}

    {% set mode = dbt_anchor.core_mode(spec, known, cursors, links, reason) if reason or is_due else none %}
    {% set layout = dict(spec.layout, is_signed=not form.view) %}
    {% if cursors | selectattr('was_undone') | list %}
        {# After an undo, a row's insert_ts may be that of a load which no longer counts. #}
        {% do layout.update(stamp=none) %}
    {% endif %}
    {% set generation = known.token if mode in ('all', 'first') else known.state.generation %}
    {% set news = 'the changed links' if links.values() | selectattr('is_due') | list else 'the new batches' %}
    {% set state = dict(dbt_anchor.core_state(spec, cursors, definition, generation), links=linking.read) %}
    {% do state.update(dbt_anchor.subset(form, ('view', 'has_kept_keys') | select('in', form))) %}
    {{ return(dbt_anchor.decision(
        'create' if not known.exists else 'rebuild' if reason else 'load', reason or 'it reads ' ~ news,
        state, form.alterations, dbt_anchor.core_refusals(spec, known, cursors) if reason else [],
        cursors=cursors, links=links, mode=mode, layout=layout, is_altered=known.facts.is_altered is true,
        keeps_keys=form.keeps_keys, defines_view=is_restated)) }}
{% endmacro %}


{# The `view` that it is to be, or else the `alterations` that make it the table. An anchor that `has_kept_keys` is a
   table, as no journal that it reads has those. #}
{% macro core_form(spec, known, cursors) %}
    {% set was_view = known.facts.get('is_view', 'view' in known.state) %}
    {% set form = {'keeps_keys': known.exists and not cursors | selectattr('was_reset') | list, 'alterations': []} %}
    {% if form.keeps_keys and known.facts.get('has_kept_keys', known.state.has_kept_keys) %}
        {% do form.update(has_kept_keys=true) %}
    {% endif %}
    {% set reshaping = dbt_anchor.shape_alterations(known, spec.layout) %}
    {% if spec.may_be_view and not form.has_kept_keys %}
        {% do form.update(view=dbt_anchor.core_view(spec, cursors), switch=not was_view and 'it becomes a view') %}
    {% elif was_view and known.exists %}
        {% set verb = 'store' if form.has_kept_keys else 'reshape' %}
        {% do form.update(alterations=[dbt_anchor.alteration(verb, 'store its rows')], switch='it becomes a table') %}
    {% elif reshaping %}
        {% do form.update(alterations=dbt_anchor.widenings(spec, known, cursors) or reshaping) %}
    {% endif %}
    {{ return(dict(form, is_reshaped=reshaping)) }}
{% endmacro %}


{# What the table must wait for. It goes on without a journal that has never been loaded, if it has another. #}
{% macro awaited(cursors, state) %}
    {% set waiting = cursors | selectattr('waits_for') | list %}
    {% set read = (state.inputs or []) | map(attribute='name') | list %}
    {% for cursor in waiting if not cursor.is_absent or cursor.name in read or waiting | length == cursors | length %}
        {{ return(cursor.waits_for) }}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{% macro waiting_decision(spec, known, awaited) %}
    {% set refusal = spec.relation.identifier ~ ' would be empty, as ' ~ awaited ~ ' is not built here or in '
        ~ "production as this project has it. Select it too, or copy production's tables with dbt clone." %}
    {{ return(dbt_anchor.decision('wait', 'waits for ' ~ awaited, known.state,
        refusals=[refusal] if known.request.is_deferring and not known.request.is_trial else [],
        layout=dict(spec.layout, parents={}))) }}
{% endmacro %}


{# Why the unread batches can't bring the table up to date, if they can't. #}
{% macro rebuild_reason(known, cursors, links, definition, form) %}
    {% set reasons = [
        (not known.exists, 'it is new'),
        (form.switch, form.switch),
        (not (known.state.view if form.view else known.state.signature),
            'it has no state of this format, so it is checked against its journals'),
        (known.facts.is_altered, 'something other than a load has changed it'),
        (cursors | selectattr('was_reset') | list, 'its feed was reset'),
        (cursors | selectattr('was_undone') | list, 'loads were undone or redone'),
        (form.is_reshaped, 'its columns have changed'),
        (known.state.definition != definition, 'its feeds have changed, or one has taken over'),
        (cursors | selectattr('is_new') | list, 'its journal was altered or restored'),
        (links | sort != (known.state.links or {}) | sort, 'same-as links were added or removed'),
        (links.values() | selectattr('is_new') | list, 'its same-as links were computed again'),
        (known.request.is_full_refresh, 'the run is a full refresh'),
    ] %}
    {{ return(dbt_anchor.first_that_holds(reasons)) }}
{% endmacro %}


{% macro core_mode(spec, known, cursors, links, rebuild_reason) %}
    {% set is_simple = cursors | selectattr('is_own') | list | length <= 1
        and not cursors | selectattr('takeover_at') | list %}
    {% set is_late = cursors | selectattr('is_due') | selectattr('is_late') | list %}
    {% if not known.exists and cursors | length == 1 and is_simple and (cursors | first).is_flat and not links %}
        {{ return('first') }}
    {% elif rebuild_reason or (is_late and spec.reads_all_when_late) %}
        {{ return('all') }}
    {% elif spec.reads_all_when_relinked in links and links[spec.reads_all_when_relinked].is_due %}
        {{ return('all') }}
    {% endif %}
    {{ return('appended' if is_simple and not is_late else 'touched') }}
{% endmacro %}


{% macro core_state(spec, cursors, definition, generation) %}
    {% set inputs = [] %}
    {% for cursor in cursors %}
        {% do inputs.append(dbt_anchor.stored_input(cursor)) %}
    {% endfor %}
    {% set state = dict(dbt_anchor.blank_state('core'),
        definition=definition, types=spec.layout.columns, key=spec.layout.key, inputs=inputs, generation=generation,
        holds_values_of=spec.holds_values_of or [],
        loaded_at=cursors | map(attribute='journal_state.loaded_at') | select | max | default(none)) %}
    {% if spec.owners and cursors | length > 1 %}
        {% do state.update({'joined_journals': cursors | map(attribute='journal.identifier') | list}) %}
    {% endif %}
    {{ return(state) }}
{% endmacro %}


{# Wider types keep the rows. Anything else follows a reset or a new role, and is filled again from the journals. #}
{% macro widenings(spec, known, cursors) %}
    {% set types = known.facts.types or known.state.types or {} %}
    {% if not known.exists or types | sort != spec.layout.columns | sort %}
        {{ return([]) }}
    {% endif %}
    {% set zone = cursors | map(attribute='journal_state.identity.timezone') | first | default('UTC') %}
    {% set widenings = [] %}
    {% for name, type in spec.layout.columns.items() if types[name] != type %}
        {% if not dbt_anchor.is_wider(type, types[name]) %}
            {{ return([]) }}
        {% endif %}
        {% do widenings.append(dbt_anchor.alteration('widen', 'change ' ~ name ~ ' from ' ~ types[name] ~ ' to ' ~ type,
            column=name, former_type=types[name], type=type, zone=zone)) %}
    {% endfor %}
    {{ return(widenings) }}
{% endmacro %}


{# An attribute or a tie would lose its past with a journal that it no longer reads, or that has gone back in time. #}
{% macro core_refusals(spec, known, cursors) %}
    {% set refusals, request = [], known.request %}
    {% set feeds = cursors | map(attribute='journal_state.feed') | list %}
    {% set journals = spec.inputs | map(attribute='journal.identifier') | list %}
    {% set read = (known.state.inputs or []) | map(attribute='journal.identifier') | list %}
    {% for name in read or known.state.joined_journals or [] if spec.owners and name not in journals %}
        {% set journal = (spec.inputs | first).journal.incorporate(path={'identifier': name}) %}
        {% set former = known.states.get(dbt_anchor.state_name(journal), {}) %}
        {% if former.has_statements and former.feed not in request.accept + request.reset %}
            {% do refusals.append(dbt_anchor.moved_message(spec.relation.identifier, feeds | join(' and '), former)) %}
        {% endif %}
    {% endfor %}
    {% if known.facts.unexplained_load and not feeds | select('in', request.accept + request.reset) | list %}
        {% do refusals.append(spec.relation.identifier ~ ' has rows loaded at '
            ~ dbt_anchor.shown_time(known.facts.unexplained_load) ~ ', of which its journal knows nothing, so it may '
            ~ 'hold the only copy of them. Restore the journal from a later backup. '
            ~ 'To drop those rows, build once with '
            ~ dbt_anchor.var_advice('accept', feeds | first) ~ '.') %}
    {% endif %}
    {{ return(refusals) }}
{% endmacro %}
