{# How a mart's load reads only some keys of a core table that is a view. #}

{# The state of a core table that is a view. None for any other, and for a step that stands in for one. #}
{% macro view_of(table) %}
    {% set state = dbt_anchor.state_of(table.relation) if table.table_type else {} %}
    {{ return(state if state.view else none) }}
{% endmacro %}


{# SQL for a table that has a core table's rows: at least those whose `column` is among the `keys` of a query, or all.
   No engine takes such a filter into a view's windows, so its own query is given just those keys' statements. In a
   load a temporary table keeps the rows, which are read more than once, and gives the planner their number. #}
{% macro rows_for(table, keys, column=none) %}
    {% set state, made = dbt_anchor.view_of(table), (dbt_anchor.this_load() or {}).view_rows %}
    {% if not state or made is undefined %}
        {{ return(table.relation) }}
    {% endif %}
    {% if keys and (column or table.id_column) != state.key[0] %}
        {% set keys = dbt_anchor.ids_tied_to(table, keys) %}
    {% endif %}
    {% set query = dbt_anchor.core_view_query(state, keys) %}
    {% if not dbt_anchor.engine().has_temporary_tables %}
        {{ return('(' ~ query ~ ')') }}
    {% endif %}
    {% set name = '_rows_' ~ local_md5(query) %}
    {% if name not in made %}
        {% do made.update({name: dbt_anchor.dispatch('scratch_table')(name, query)}) %}
    {% endif %}
    {{ return(made[name]) }}
{% endmacro %}


{# A query of the ids for which a many-to-one tie has ever had one of the `targets`. #}
{% macro ids_tied_to(tie, targets) %}
    {% set anchor, queries = dbt_anchor.anchor_table(tie.anchor2), [] %}
    {% set id, bk = dbt_anchor.quoted_all([anchor.id_column, anchor.value_column], '_targets') %}
    {% for journal in dbt_anchor.journals_read(tie) %}
        {% do queries.append('select _id from {} where {} in (select {} from {} as _targets where {} in ({}))'.format(
            journal.relation, dbt_anchor.quoted(journal.aspect), bk, anchor.relation, id, targets)) %}
    {% endfor %}
    {{ return(dbt_anchor.union_all(queries)) }}
{% endmacro %}


{# SQL for a table with at least the rows that start or stop at a time that has `passed`, and that no new batch brings.
   Only a feed that is timed by the source has any, which spares most views the search. #}
{% macro rows_come_due(table, passed) %}
    {% set state, queries = dbt_anchor.view_of(table), [] %}
    {% if not state %}
        {{ return(table.relation) }}
    {% endif %}
    {% for journal in dbt_anchor.journals_read(table) if dbt_anchor.state_of(journal.relation).is_timed_by_source %}
        {% do queries.append('select _id from {} where {} or {}'.format(
            journal.relation, passed.format('_valid_from'), passed.format('_valid_to'))) %}
    {% endfor %}
    {{ return(queries and dbt_anchor.rows_for(table, dbt_anchor.union_all(queries), state.key[0])) }}
{% endmacro %}
