{# An alteration is a change to a table's shape that a decision asks for. It has a `verb`, which names its macro
   here, its `text` in a user's words, and whatever that macro needs. #}

{% macro alteration(verb, text) %}
    {{ return(dict(kwargs, verb=verb, text=text)) }}
{% endmacro %}


{# For a table whose rows can all be computed again: what gives it the columns and key of `layout`. #}
{% macro shape_alterations(known, layout) %}
    {% if not known.exists %}
        {{ return([dbt_anchor.alteration('create', 'create the table')]) }}
    {% endif %}
    {% set types = known.facts.types or known.state.types %}
    {% if types != layout.columns or (known.state.key and known.state.key != layout.key) %}
        {% set kept = dbt_anchor.subset(types, (types or {}) | select('in', layout.columns)) %}
        {{ return([dbt_anchor.alteration('reshape', 'give it other columns, and fill it again', kept=kept)]) }}
    {% endif %}
    {{ return([]) }}
{% endmacro %}


{% macro is_emptied(decision) %}
    {{ return(decision.alterations | selectattr('verb', 'in', ['create', 'reshape']) | list | length > 0) }}
{% endmacro %}


{# Carries out a decision's alterations, and says whether this run may go on. Where DDL can't be rolled back, the
   stored state must be true at each step: a table loses it before it is emptied, and a journal gets its
   `altered_state` before it loads. #}
{% macro alter(spec, decision, known) %}
    {% set is_stepwise = decision.alterations and not dbt_anchor.engine().has_transactional_ddl %}
    {% if is_stepwise and known.state %}
        {% set is_kept = decision.altered_state or not dbt_anchor.is_emptied(decision) %}
        {% set state = dict(known.state, signature=none) if is_kept else {} %}
        {% if dbt_anchor.commit_state(spec.relation, state) is none %}
            {{ return(false) }}
        {% endif %}
    {% endif %}
    {% set moves = decision.alterations | selectattr('verb', 'in', ['set_aside', 'rename', 'widen', 'reshape'])
        | list %}
    {% set readers = dbt_anchor.claim_readers(spec.relation) if moves else [] %}
    {% set views = dbt_anchor.claim_core_views(spec.relation, decision.altered_state)
        if moves and spec.kind == 'journal' else [] %}
    {% for view in views if dbt_anchor.state_of(view).inputs | length > 1 %}
        {# PostgreSQL could not put back a union of two journals, of which one has another type by then. #}
        {% set columns = dbt_anchor.table_columns(view) %}
        {% do dbt_anchor.define_view(view, {'query': dbt_anchor.empty_query(columns)}) %}
    {% endfor %}
    {% for alteration in decision.alterations if alteration.verb == 'reshape' %}
        {# On PostgreSQL a view would go with a column that it reads. #}
        {% do dbt_anchor.refit_readers(readers, {'types': alteration.kept}) %}
    {% endfor %}
    {% if decision.is_altered %}
        {% do dbt_anchor.dispatch('allow_updates')(spec.relation) %}
    {% endif %}
    {% for alteration in decision.alterations %}
        {% do dbt_anchor['alter_' ~ alteration.verb](spec.relation, alteration, decision.layout) %}
    {% endfor %}
    {% do dbt_anchor.refit_readers(readers, decision.altered_state or decision.state) %}
    {% for view in views %}
        {% do dbt_anchor.define_view(view, {'query': dbt_anchor.core_view_query(
            dbt_anchor.state_of(view), none, {spec.relation.identifier: decision.altered_state})}) %}
    {% endfor %}
    {% if is_stepwise and decision.altered_state %}
        {{ return(dbt_anchor.commit_state(spec.relation, dict(decision.altered_state, signature=none)) is not none) }}
    {% endif %}
    {{ return(true) }}
{% endmacro %}


{% macro alter_create(relation, alteration, layout) %}
    {% do dbt_anchor.create_table(relation, layout) %}
{% endmacro %}


{% macro alter_reshape(relation, alteration, layout) %}
    {% do dbt_anchor.dispatch('reshape_table')(relation, layout) %}
{% endmacro %}


{% macro alter_rename(relation, alteration, layout) %}
    {% do dbt_anchor.dispatch('run_ddl')('alter table ' ~ relation ~ ' rename column '
        ~ dbt_anchor.quoted(alteration.former) ~ ' to ' ~ dbt_anchor.quoted(alteration.column)) %}
{% endmacro %}


{% macro alter_add(relation, alteration, layout) %}
    {% for definitions in dbt_anchor.column_definitions(alteration.columns)
        | batch(dbt_anchor.engine().clauses_per_alter) %}
        {% set ddl = 'alter table ' ~ relation ~ ' add column ' ~ definitions | join(', add column ') %}
        {% do dbt_anchor.dispatch('run_ddl')(ddl) %}
    {% endfor %}
{% endmacro %}


{% macro alter_drop(relation, alteration, layout) %}
    {% for names in dbt_anchor.quoted_all(alteration.columns) | batch(dbt_anchor.engine().clauses_per_alter) %}
        {% set ddl = 'alter table ' ~ relation ~ ' drop column ' ~ names | join(', drop column ') %}
        {% do dbt_anchor.dispatch('redefine')(relation, ddl) %}
    {% endfor %}
{% endmacro %}


{% macro alter_widen(relation, alteration, layout) %}
    {% set column, type = dbt_anchor.quoted(alteration.column), alteration.type %}
    {% set conversion = dbt_anchor.cast_to('null', type) if alteration.is_empty
        else dbt_anchor.widened(column, alteration.former_type, type, alteration.zone) %}
    {% do dbt_anchor.dispatch('change_type')(relation, alteration.column, type, conversion, layout) %}
{% endmacro %}


{# Renames a table that can't be computed again, so that another may take its place. #}
{% macro alter_set_aside(relation, alteration, layout) %}
    {% set stamp = dbt_anchor.clock().strftime('%Y%m%d_%H%M%S_%f')[:-3] %}
    {% set name = dbt_anchor.short_name('reset_' ~ stamp ~ '_' ~ relation.identifier) %}
    {% do dbt_anchor.dispatch('rename_table')(relation, name) %}
    {% do log('The old ' ~ relation.identifier ~ ' is now ' ~ relation.schema ~ '.' ~ name ~ '.', info=true) %}
{% endmacro %}
