{# The alterations that give a journal the columns of its feed's definition, and the state after them.
   A column that leaves the sheet stays in the journal. #}

{% macro column_changes(before, feed, known) %}
    {% set state, alterations = dbt_anchor.copy_of(before), [] %}
    {% do alterations.extend(dbt_anchor.renamings(state, feed, known.token)) %}
    {% do alterations.extend(dbt_anchor.retypings(state, feed)) %}
    {% do alterations.extend(dbt_anchor.rerankings(state, feed)) %}
    {% do alterations.extend(dbt_anchor.erasures_due(state, feed, known)) %}
    {% do alterations.extend(dbt_anchor.expiries_due(state, known.facts.get('expired', state.expired), known.token)) %}
    {# No batch was noted for a column while it was out of the sheet, so its readers start again. #}
    {% for name in feed.value_columns if name not in before.mapped %}
        {% do dbt_anchor.renew_column(state, name, known.token) %}
    {% endfor %}
    {% for name in before.mapped if name not in feed.value_columns %}
        {% do state.unmapped_after.update({name: state.batch}) %}
    {% endfor %}
    {% do state.tie_targets.update(feed.tie_targets) %}
    {% do state.update({
        'feed': feed.name, 'identity': feed.identity, 'is_timed_by_source': feed.is_timed_by_source,
        'uses_zone': feed.uses_zone or (before.uses_zone is true and before.batch > 0),
        'mapped': feed.value_columns, 'historized': feed.historized | sort,
        'attributes': (state.attributes + feed.attributes) | unique | list,
        'is_reset_spent': feed.name in known.request.reset}) %}
    {% do alterations.extend(dbt_anchor.succession_alterations(before, state, alterations)) %}
    {{ return({'state': state, 'alterations': alterations}) }}
{% endmacro %}


{% macro renew_column(state, name, token) %}
    {% do state.column_versions.update({name: token}) %}
    {% do state.changed_in.update({name: [state.batch, state.batch]}) %}
    {% do state.update({'last_late_batch': state.batch}) %}
{% endmacro %}


{# Each column with the one whose past it takes over: by `renamed_from`, or because a rename has been reverted. #}
{% macro renamed_columns(state, feed) %}
    {% set pairs = {} %}
    {% for later, earlier_names in state.former_names.items() if later in state.types and later not in feed.types %}
        {% for name in earlier_names if name in feed.value_columns and name not in state.mapped %}
            {% do pairs.update({name: later}) %}
        {% endfor %}
    {% endfor %}
    {% for name, former in feed.renames.items() if former in state.types and former not in feed.types %}
        {% if name not in state.types or former not in state.former_names.get(name, []) %}
            {% do pairs.setdefault(name, former) %}
        {% endif %}
    {% endfor %}
    {{ return(pairs) }}
{% endmacro %}


{% macro renamings(state, feed, token) %}
    {% set alterations = [] %}
    {% for name, former in dbt_anchor.renamed_columns(state, feed).items() %}
        {% set text = 'carry the past of ' ~ dbt_anchor.shown_column(former) ~ ' over to '
            ~ dbt_anchor.shown_column(name) %}
        {% set is_reverted = name in state.former_names.get(former, []) %}
        {% if name in state.types %}
            {% do alterations.append(dbt_anchor.alteration('fill', text, column=name, former=former,
                type=state.types[name], after=state.unmapped_after.get(name, 0) if is_reverted else none)) %}
        {% else %}
            {% do alterations.append(dbt_anchor.alteration('rename', text, column=name, former=former)) %}
            {% do state.types.update({name: state.types.pop(former)}) %}
        {% endif %}
        {% set names = (state.former_names.pop(former, []) + [former]) | reject('eq', name) | list %}
        {% do state.former_names.update({name: names}) %}
        {% for times in (state.first_loaded_at, state.undone_first_loads) if former in times %}
            {% do times.update({name: times[former]}) %}
        {% endfor %}
        {% do dbt_anchor.renew_column(state, name, token) %}
    {% endfor %}
    {{ return(alterations) }}
{% endmacro %}


{# Both columns are there, as `renamed_from` came after the new name had had a load of its own. The former
   one fills the batches before that or, if the rename is now reverted, those `after` this one left the sheet. #}
{% macro alter_fill(relation, alteration, layout) %}
    {% set column = dbt_anchor.quoted(alteration.column) %}
    {% set first_own = 'select min(_batch) from ' ~ relation ~ ' as _own where ' ~ column ~ ' is not null' %}
    {% set batches = '_batch > ' ~ alteration.after if alteration.after is not none
        else 'coalesce(_batch < (' ~ first_own ~ '), true)' %}
    {% set value = dbt_anchor.cast_to(dbt_anchor.quoted(alteration.former), alteration.type) %}
    {% do dbt_anchor.run_sql('update ' ~ relation ~ ' set ' ~ column ~ ' = ' ~ value ~ ' where ' ~ batches) %}
{% endmacro %}


{% macro retypings(state, feed) %}
    {% set alterations, added = [], {} %}
    {% for name in feed.key_columns + feed.value_columns %}
        {% set old, new = state.types.get(name), feed.types[name] %}
        {% if not old %}
            {% do added.update({name: new}) %}
        {% elif old != new %}
            {% set text = 'change ' ~ dbt_anchor.shown_column(name) ~ ' from ' ~ old ~ ' to ' ~ new %}
            {% do alterations.append(dbt_anchor.alteration('widen', text,
                column=name, former_type=old, type=new, zone=feed.identity.timezone, is_empty=not state.batch)) %}
        {% endif %}
        {% do state.types.update({name: new}) %}
    {% endfor %}
    {% if added %}
        {% set text = 'add ' ~ dbt_anchor.some_of(added | map('replace', '__', '.') | list) %}
        {% do alterations.append(dbt_anchor.alteration('add', text, columns=added)) %}
    {% endif %}
    {{ return(alterations) }}
{% endmacro %}


{# Ranks by another `choose` or `increment` can't be compared with new ones, so they are forgotten. #}
{% macro rerankings(state, feed) %}
    {% if not feed.ranking %}
        {{ return([]) }}
    {% endif %}
    {% set personal = feed.ranking.get('personal', []) | select('in', feed.ranking.columns) | list %}
    {% if state.ranking_hash == feed.ranking.hash %}
        {% if state.personal_ranks is not none and personal | reject('in', state.personal_ranks) | list %}
            {# So that the erased keys are blanked again. #}
            {% do state.erased.clear() %}
        {% endif %}
        {% do state.update({'personal_ranks': ((state.personal_ranks or []) + personal) | unique | list}) %}
        {{ return([]) }}
    {% endif %}
    {% set old, new = state.rank_columns, feed.ranking.columns %}
    {% set alterations = [
        dbt_anchor.alteration('drop', 'forget how its statements ranked', columns=old | list),
        dbt_anchor.alteration('add', 'keep how its statements rank, by choose and increment', columns=new)] %}
    {% do state.update({'rank_columns': new, 'ranking_hash': feed.ranking.hash, 'personal_ranks': personal}) %}
    {{ return(alterations | selectattr('columns') | list) }}
{% endmacro %}


{% macro shown_column(name) %}
    {{ return('the key' if name.startswith('_key_') else name.replace('__', '.')) }}
{% endmacro %}
