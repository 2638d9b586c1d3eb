{# Wide rows: an anchor's columns side by side, so that `_now` and `_history` need no joins. An anchor that one feed
   gives has them in that feed's journal, and any other in its table `_wide_<anchor>`. settled.sql says when they count.

   A source of wide rows has its `relation`, the `tables` that it stands for, the `journals` with the batches that
   those have read, and the names of the macros that give its `now` and its `history`. #}

{% macro wide_source(view, kind, wide_table) %}
    {% set memory, tables = dbt_anchor.run_memory(), [view.anchor, view.life] + view.members %}
    {% set can_serve = memory.is_open and dbt_anchor.engine().has_wide_rows and not memory.lacks_private_schema %}
    {% if not can_serve or not view.life.has_own_feed or memory.request.is_trial %}
        {{ return(none) }}
    {% endif %}
    {% set journals = dbt_anchor.batches_read_by(tables) %}
    {% set relations = (tables + journals) | map(attribute='relation') | list %}
    {# Under --defer, some are production's. #}
    {% if not journals or relations | rejectattr('schema', 'eq', memory.log_relation.schema) | list %}
        {{ return(none) }}
    {% elif wide_table %}
        {{ return(dbt_anchor.wide_table_source(dbt_anchor.unsampled(wide_table), tables, relations, journals)) }}
    {% endif %}
    {% set journal, input = journals | first, dbt_anchor.inputs_read(view.life) | first %}
    {% if journals | length > 1 or not input.is_own or input.successor or journal.historized is none %}
        {{ return(none) }}
    {% elif kind == 'history' and not dbt_anchor.has_same_slices(view, journal) %}
        {{ return(none) }}
    {% endif %}
    {{ return({'relation': journal.relation, 'tables': relations, 'journals': journals,
        'now': 'journal_now', 'history': 'journal_history'}) }}
{% endmacro %}


{# The journals that state these tables' keys, each with the last `batch` that all its readers have. The list is empty
   if a table is not built, or has yet to catch up with an undo or the like. #}
{% macro batches_read_by(tables) %}
    {% set journals = {} %}
    {% for table in tables %}
        {% set inputs = dbt_anchor.inputs_read(table) | selectattr('ids', 'eq', ['_id']) | list %}
        {% if not inputs %}
            {{ return([]) }}
        {% endif %}
        {% for input in inputs %}
            {% set relation = dbt_anchor.relation_at(input.journal) %}
            {% set state = dbt_anchor.state_of(relation) %}
            {% if input.content_token != state.content_token
                or input.column_version != state.column_versions.get(input.aspect)
                or (table.table_type == 'attr' and table.data_type != state.types.get(input.aspect)) %}
                {{ return([]) }}
            {% endif %}
            {% set batch = dbt_anchor.read_in_effect(state, input.aspect, input.last_batch_read) %}
            {% set journal = journals.setdefault(relation.identifier, dict(state, relation=relation)) %}
            {% do journal.update({'batch': [journal.batch, batch] | min}) %}
        {% endfor %}
    {% endfor %}
    {{ return(journals.values() | list) }}
{% endmacro %}


{# The mart must have been computed from the tables as they are now. #}
{% macro wide_table_source(relation, tables, relations, journals) %}
    {% set state = dbt_anchor.state_of(relation) %}
    {% set current = dbt_anchor.mart_progress(
        dbt_anchor.core_parents(dbt_anchor.models_by_alias()[relation.identifier]), false) %}
    {% if dict(state, **current) != state or relation.schema != dbt_anchor.log_relation().schema %}
        {{ return(none) }}
    {% endif %}
    {{ return({'relation': relation, 'tables': relations + [relation], 'journals': journals,
        'now': 'wide_table_now', 'history': 'wide_table_history'}) }}
{% endmacro %}


{# The model `_wide_<anchor>`: a period mart of all the anchor's columns. Where nothing would read it, it is a view. #}
{% macro wide_table(anchor, keys, tables=[]) %}
    {% if not dbt_anchor.engine().has_wide_rows %}
        {% set query = dbt_anchor.history_view(anchor, tables, keys) %}
        {% do config(schema='intermediate') %}
        {{ return(query) }}
    {% endif %}
    {% do config(schema='intermediate') %}
    {% set paths, columns = {}, {} %}
    {% for relation in (keys[:1] + tables if execute else []) %}
        {% set name = dbt_anchor.core_table(relation.identifier).value_column %}
        {% do paths.update({name: [relation]}) %}
        {% do columns.update({name: dbt_anchor.quoted(name)}) %}
    {% endfor %}
    {{ return(dbt_anchor.mart(
        anchor, paths, columns, 'period', keys=keys, indexed=[dbt_anchor.business_key_column(anchor)])) }}
{% endmacro %}


{% macro wide_table_history(view, source) %}
    {{ return('select * from ' ~ source.relation) }}
{% endmacro %}


{% macro wide_table_now(view, source) %}
    {{ return('select * from ' ~ source.relation ~ ' as _wide where '
        ~ dbt_anchor.covers('_wide', 'current_timestamp')) }}
{% endmacro %}
