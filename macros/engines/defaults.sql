{# What an engine may override. `standard_engine` has the facts on which some of these depend. #}

{% macro default__prepare_state(log_relation) %}
    {% do dbt_anchor.run_sql('create table if not exists ' ~ dbt_anchor.dispatch('state_table')(log_relation)
        ~ ' (name text not null, revision bigint not null, state text not null)') %}
    {% do dbt_anchor.note_existing(dbt_anchor.dispatch('state_table')(log_relation)) %}
{% endmacro %}


{# The table that holds one model's state. #}
{% macro default__state_table(log_relation, name=none) %}
    {{ return(log_relation.incorporate(path={'identifier': '_state'})) }}
{% endmacro %}


{# The name, revision and state of the models with these `names`, or of all. #}
{% macro default__state_rows(log_relation, names) %}
    {% set literals = [] %}
    {% for name in names %}
        {% do literals.append(dbt_anchor.text_literal(name)) %}
    {% endfor %}
    {% set condition = ' where name in (' ~ literals | join(', ') ~ ')' if names else '' %}
    {% set table = dbt_anchor.dispatch('state_table')(log_relation) %}
    {{ return(dbt_anchor.fetch_rows('select name, revision, state from ' ~ table ~ condition)) }}
{% endmacro %}


{% macro default__has_state(log_relation) %}
    {{ return(dbt_anchor.dispatch('is_readable')(dbt_anchor.dispatch('state_table')(log_relation))) }}
{% endmacro %}


{# Someone who only compiles may lack the right. #}
{% macro default__is_readable(relation) %}
    {{ return(dbt_anchor.existing(relation) is not none) }}
{% endmacro %}


{# What a run learns at its start: the database's clock as `now`, and perhaps every table's `signatures`. #}
{% macro default__survey_warehouse(log_relation) %}
    {{ return({'now': dbt_anchor.fetch_value('select current_timestamp as now').astimezone(modules.pytz.utc)}) }}
{% endmacro %}


{# Begins a transaction whose settings don't depend on the connection's. #}
{% macro default__open_session(zone) %}
{% endmacro %}


{% macro default__commit_session() %}
    {% do adapter.commit() %}
{% endmacro %}


{# Waits for any other run that writes `name`, and keeps the next waiting until this transaction ends. An engine with no
   locks may return true, if it sees that one has written. #}
{% macro default__lock(name) %}
{% endmacro %}


{% macro default__relation_types(schema) %}
    {% set found = list_relations_without_caching(schema).rows %}
    {{ return(dict(zip(found | map(attribute=1), found | map(attribute=3)))) }}
{% endmacro %}


{% macro default__relation_exists(relation) %}
    {{ return(dbt_anchor.existing(relation) is not none) }}
{% endmacro %}


{# What a view is bound to, if not to names. #}
{% macro default__view_binding(view) %}
    {{ return(none) }}
{% endmacro %}


{# Whether a constraint makes the quoted `columns` unique in a table. #}
{% macro default__is_unique_in(table, columns) %}
    {{ return(false) }}
{% endmacro %}


{# A table for one load's own use. One that is not temporary is dropped when the load ends. #}
{% macro default__scratch_table(name, query, hint=none) %}
    {% if dbt_anchor.engine().has_temporary_tables %}
        {% do dbt_anchor.run_sql('create or replace temporary table ' ~ name ~ ' as\n' ~ query) %}
        {{ return(name) }}
    {% endif %}
    {% set relation = dbt_anchor.beside_log('_scratch' ~ name ~ '_' ~ local_md5(invocation_id ~ model.unique_id)) %}
    {% do dbt_anchor.run_sql('create or replace table ' ~ relation ~ ' as\n' ~ query) %}
    {% do dbt_anchor.this_load().scratch.append(relation) %}
    {{ return(relation) }}
{% endmacro %}


{# Runs the statements and stores the state, all or nothing.
   Returns the rows that each wrote, or none if another run got there first. #}
{% macro default__write_atomically(statements, log_relation, name, revision, state) %}
    {% set counts = dbt_anchor.run_all(statements) %}
    {% set table, name = dbt_anchor.dispatch('state_table')(log_relation, name), dbt_anchor.text_literal(name) %}
    {% set update = 'update {} set revision = {}, state = {} where name = {}'.format(table,
        revision + 1, state, name) %}
    {% do dbt_anchor.run_sql(update if revision else 'insert into {} values ({}, 1, {})'.format(table, name, state)) %}
    {{ return(counts) }}
{% endmacro %}


{# The rows of `query`, for a write that would double them if another run had written `relation` since its claim. #}
{% macro default__unless_overtaken(relation, query) %}
    {{ return(query) }}
{% endmacro %}


{% macro default__insert_rows(relation, columns, query) %}
    {{ return('insert into ' ~ relation ~ ' (' ~ dbt_anchor.column_list(columns) ~ ')\n' ~ query) }}
{% endmacro %}


{# The signature of a table that a load has just written. #}
{% macro default__sign(relation) %}
    {{ return(dbt_anchor.dispatch('signature')(relation)) }}
{% endmacro %}


{% macro default__stored_type(type) %}
    {{ return(dbt_anchor.engine().type_names.get(type, type)) }}
{% endmacro %}


{% macro default__inline_keys(layout) %}
    {{ return([]) }}
{% endmacro %}


{# Comes before a write to a table that may lack its key, as a new or a cloned one does. #}
{% macro default__allow_updates(relation, layout={}) %}
{% endmacro %}


{% macro default__table_options(layout) %}
    {{ return('') }}
{% endmacro %}


{% macro default__run_ddl(ddl) %}
    {% do dbt_anchor.run_sql(ddl) %}
{% endmacro %}


{% macro default__rename_table(relation, name) %}
    {% do dbt_anchor.dispatch('run_ddl')('alter table ' ~ relation ~ ' rename to ' ~ dbt_anchor.quoted(name)) %}
{% endmacro %}


{% macro default__change_type(relation, name, type, conversion, layout) %}
    {% do dbt_anchor.dispatch('redefine')(relation,
        'alter table ' ~ relation ~ ' alter column ' ~ dbt_anchor.quoted(name)
        ~ ' type ' ~ dbt_anchor.dispatch('stored_type')(type) ~ ' using ' ~ conversion) %}
{% endmacro %}


{# Runs DDL that changes the columns of something that views may read: a 'table', a 'view' or a 'function'. #}
{% macro default__redefine(relation, ddl, kind='table', parameter_count=0) %}
    {% if kind == 'view' and dbt_anchor.existing(relation) == 'table' %}
        {% do dbt_anchor.run_sql('drop table ' ~ relation) %}
    {% endif %}
    {% do dbt_anchor.dispatch('run_ddl')(ddl) %}
{% endmacro %}


{# Gives a table other columns, and no rows. #}
{% macro default__reshape_table(relation, layout) %}
    {% do dbt_anchor.run_sql('drop ' ~ ('view ' if dbt_anchor.existing(relation) == 'view' else 'table ') ~ relation) %}
    {% do dbt_anchor.create_table(relation, layout) %}
{% endmacro %}


{% macro default__set_descriptions(relation, description, columns, labels) %}
    {% set statements %}
        comment on {{ relation.type | replace('_', ' ') }} {{ relation }} is {{ dbt_anchor.text_literal(description) }};
        {%- for name, text in columns.items() %}
        comment on column {{ relation }}.{{ dbt_anchor.quoted(name) }} is {{ dbt_anchor.text_literal(text) }};
        {%- endfor %}
    {% endset %}
    {% do dbt_anchor.run_sql(statements) %}
{% endmacro %}


{# Makes the engine forget, in its statistics and elsewhere, values that tables no longer hold. #}
{% macro default__forget_values(relations) %}
{% endmacro %}


{% macro default__compact_table(relation) %}
{% endmacro %}


{# The last step of a build. #}
{% macro default__tidy_up() %}
{% endmacro %}


{# Drops what only an older format needed, once nothing uses it. #}
{% macro default__finish_migration() %}
{% endmacro %}


{# The path of the one file that holds an embedded warehouse. #}
{% macro default__warehouse_file() %}
    {{ return(none) }}
{% endmacro %}
