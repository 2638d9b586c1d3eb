{# The loader of every core table. A plan has its `layout`, its `inputs`, and the name of the macro whose
   `steps` compute it. That macro gets the plan, the readings and a mode:

   all       every key, from the whole journal
   first     the same, when the journal has one row a key and so needs no sorting
   touched   the keys in the unread batches, from all their statements
   appended  the same keys, from the unread batches and the table's own rows, when nothing came late #}

{% macro core_model(plan, meta) %}
    {% do config(materialized='anchor_table', schema='intermediate', meta=meta) %}
    {% if execute %}
        {% set work = dbt_anchor.core_work(this, plan) %}
        {% set is_idle = dbt_anchor.home() and dbt_anchor.is_current(this, work.state) and (dbt_anchor.is_trial() or not (work.due or work.is_stale)) %}
        {% do dbt_anchor.planned('stay_idle' if is_idle else 'load_core_table', plan, work.readings[0].feed if work.readings else none) %}
        {{ return('-- This table had nothing new to read. `dbt compile` shows the query that defines it.\nselect * from ' ~ this) if is_idle }}
        {{ return(dbt_anchor.wanted_query(dbt_anchor[plan.steps](plan, plan.inputs, 'all'), plan.layout.columns)) }}
    {% endif %}
{% endmacro %}


{% macro load_core_table(relation, plan) %}
    {% set load = dbt_anchor.this_load() %}
    {% set parents = plan.layout.parents.values() | map(attribute='relation') | list %}
    {% do dbt_anchor.claim(relation, plan.inputs | map(attribute='journal') | list + parents) %}
    {% set is_new = dbt_anchor.create_if_missing(relation, plan.layout) %}
    {% if load.lost_race %}
        {{ return(none) }}
    {% endif %}
    {% set before = dbt_anchor.state_of(relation) %}
    {% set work = dbt_anchor.core_work(relation, plan) %}
    {% if work.waits_for or dbt_anchor.is_trial() %}
        {% set state = dict({'types': plan.layout.columns}, **before) %}
        {% do dbt_anchor.write_table(relation, dict(plan.layout, parents={}), state, [], is_new) %}
        {% do load.update({'message': 'waits for ' ~ work.waits_for} if work.waits_for else {}) %}
        {{ return(none) }}
    {% endif %}

    {% if before.key and (before.key != plan.layout.key or plan.owners and not plan.value) %}
        {% do dbt_anchor.refuse_if_tie_moved(relation, before, work.readings[0]) %}
    {% endif %}
    {% set is_whole = work.is_stale or flags.FULL_REFRESH %}
    {% set was_reset = work.readings | selectattr('was_reset') | list %}
    {% set layout = dict(plan.layout, keeps_rows=plan.layout.keeps_rows and not was_reset) %}
    {% set state = dict(work.state, generation=dbt_anchor.new_token() if is_whole else before.generation, reads={}) %}
    {% for reading in work.readings %}
        {% do state.reads.update({reading.name: {
            'mark': reading.upto, 'lineage': reading.lineage, 'journal': reading.journal | string, 'ids': reading.ids}}) %}
    {% endfor %}
    {% do state.update({'loaded_at': work.readings | map(attribute='loaded_at') | select | max | default(none)}) %}
    {% if was_reset and plan.layout.keeps_rows %}
        {% do dbt_anchor.seam('release_foreign_keys')(relation) %}
        {% do state.update({'born': dbt_anchor.new_token()}) %}
    {% endif %}
    {% if before.types and (before.types != layout.columns or before.key != layout.key) %}
        {% do dbt_anchor.reshape_core_table(relation, before, layout, work.readings) %}
    {% endif %}

    {% set statements = [] %}
    {% if work.readings and (is_whole or work.due) %}
        {% set is_first = is_new and work.readings | length == 1 and work.readings[0].has_one_row_a_key %}
        {% set mode = 'first' if is_first else 'all' if is_whole else 'touched' if work.due | selectattr('is_late') | list else 'appended' %}
        {% set steps = dbt_anchor[plan.steps](plan, work.readings, mode) %}
        {# Steps with no `existing` of their own can change any row, which the unread batches won't tell a mart. #}
        {% if 'existing' not in steps | map('first') and not is_new %}
            {% do steps.append(('existing', 'select * from ' ~ relation)) %}
            {% do state.update({'generation': dbt_anchor.new_token()}) %}
        {% endif %}
        {% do statements.append(dbt_anchor.insert_statement(relation, layout.columns, dbt_anchor.wanted_query(steps, layout.columns))
            if is_new else dbt_anchor.merge_statement(relation, steps, layout)) %}
    {% endif %}
    {% do dbt_anchor.write_table(relation, layout, state, statements, is_new) %}
    {% if is_whole %}
        {% do dbt_anchor.forget_edits(relation) %}
    {% endif %}
{% endmacro %}


{# What there is to do, from the states alone. A table `is_stale` if unread batches can't bring it up to date. #}
{% macro core_work(relation, plan) %}
    {% set before = dbt_anchor.state_of(relation) %}
    {% set readings = [] %}
    {% for input in plan.inputs %}
        {% do readings.append(dbt_anchor.reading(input, before)) %}
    {% endfor %}
    {% set waiting = readings | selectattr('waits_for') | list %}
    {% set ready = readings | rejectattr('waits_for') | list %}
    {# An anchor goes on without a journal that has never been loaded. #}
    {% if waiting and (not ready or waiting | rejectattr('is_absent') | list or waiting | selectattr('is_own') | list and before.has_own) %}
        {{ return({'waits_for': waiting[0].waits_for, 'readings': [], 'state': {}}) }}
    {% endif %}

    {% set parents = [] %}
    {% for parent in plan.layout.parents.values() %}
        {% do parents.append(dbt_anchor.state_of(parent.relation).born) %}
    {% endfor %}
    {% set state = {
        'definition': dbt_anchor.fingerprint([plan.definition, ready | map(attribute='name') | list]),
        'types': plan.layout.columns,
        'parents': parents,
        'has_own': ready | selectattr('is_own') | list | length > 0,
    } %}
    {{ return({
        'readings': ready,
        'due': ready | selectattr('is_due') | list,
        'is_stale': before.definition != state.definition or before.types != state.types or ready | selectattr('is_new') | list | length > 0,
        'state': state,
    }) }}
{% endmacro %}


{# A many-to-many tie has no column in a journal, so no journal can notice that it has moved. #}
{% macro refuse_if_tie_moved(relation, before, reading) %}
    {% for name in before.get('reads', {}) if name.split(':')[0] != dbt_anchor.state_name(reading.journal) %}
        {% set former = dbt_anchor.run_memory().states.get(name.split(':')[0], {}).name or name.split(':')[0] %}
        {% if not (dbt_anchor.is_named_in('reset', reading.feed) or dbt_anchor.is_named_in('reset', former)) %}
            {% do dbt_anchor.refuse(dbt_anchor.moved_message(relation.identifier, reading.feed, former)) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{# Wider types keep the rows. Anything else follows a reset or a new role, and is filled again from the journal. #}
{% macro reshape_core_table(relation, before, layout, readings) %}
    {% set widened = [] %}
    {% for name, type in layout.columns.items() if before.types.get(name) != type %}
        {% do widened.append(name if name in before.types and dbt_anchor.is_wider(type, before.types[name]) else none) %}
    {% endfor %}
    {% if none in widened or before.key != layout.key %}
        {% do dbt_anchor.commit_load(relation, {}) %}
        {% do dbt_anchor.seam('reshape_table')(relation, layout.columns, layout) %}
    {% else %}
        {% for name in widened %}
            {% do dbt_anchor.widen_column(relation, name, before.types[name], layout.columns[name], readings[0].zone, layout) %}
        {% endfor %}
    {% endif %}
{% endmacro %}


{% macro forget_edits(relation) %}
    {% set name = 'edited ' ~ dbt_anchor.state_name(relation) %}
    {% if dbt_anchor.run_memory().states.pop(name, none) is not none %}
        {% do dbt_anchor.run_sql('delete from ' ~ dbt_anchor.seam('state_table')(dbt_anchor.home())
            ~ ' where name = ' ~ dbt_anchor.text_literal(name)) %}
    {% endif %}
{% endmacro %}
