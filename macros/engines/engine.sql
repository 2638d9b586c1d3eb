{# An engine is the files in this folder that bear its name. It gives `<engine>__engine()`, a table of facts and SQL
   fragments, and the macros that `dispatch` finds by name. `engine_contract` lists what it must supply, and a test
   holds each engine to that. All else is in `standard_engine` and defaults.sql. #}

{% macro engine_contract() %}
    {{ return({
        'fragments': {
            'id': 'the UUIDv5 of the text {0}, in the nil namespace',
            'text': '{0} as text that compares exactly',
            'json': 'the text {0} as JSON, the same for any spacing and order of keys',
            'is_json': 'whether the text {0} can be that',
            'to_json': 'an array, a struct or a plain value {0} as JSON',
            'can_cast': 'whether the text {0} is a value of the type {1}',
            'has_digits': 'whether the number {0}, written {3}, fits {4}: {1} whole digits when rounded to {2} places',
            'matches': 'whether {0} matches the regular expression {1}',
            'fail': 'an error with the text {0}, in place of a value of the type {1}',
        },
        'fragments_with_table_functions': {
            'function': 'DDL for the table function {0}, with the parameters {1}, the columns {2} and the query {3}',
            'function_parameter': 'the declaration of its instant called {0}',
            'function_argument': 'that instant in its query: {0} is its name and {1} its number',
        },
        'macros': {
            'columns_of': "the engine's type for each column of a query, found with only the right to read",
            'signature': 'a value that changes when anything but a load changes a table',
            'ensure_keys': 'gives a table the keys and indexes of its layout that it lacks',
            'catalogue': "a schema's tables, for the command add",
            'write_copy': 'replaces the rows of a landing table, for the command extract',
        },
        'macros_with_roles': {
            'readable_objects': 'the objects that a reader of a relation needs',
            'role_faults': "the roles that can't be granted anything",
            'holders': 'the roles that hold each object',
            'change_grant': 'grants or revokes one',
        },
    }) }}
{% endmacro %}


{% macro engine() %}
    {{ return(graph.get('dbt_anchor', {}).get('engine') or adapter.dispatch('engine', 'dbt_anchor')()) }}
{% endmacro %}


{# dbt would give an adapter such as Redshift's the macros of PostgreSQL, from which it derives. #}
{% macro refuse_other_adapters() %}
    {% if target.type ~ '__engine' not in dbt_anchor %}
        {% do exceptions.raise_compiler_error(
            'dbt-anchor runs on PostgreSQL, DuckDB, BigQuery and Trino, not on ' ~ target.type ~ '.') %}
    {% endif %}
{% endmacro %}


{% macro default__engine() %}
    {% do dbt_anchor.refuse_other_adapters() %}
{% endmacro %}


{# Each ability is one fact:

   has_transactions        a session's statements commit together. If not, a load's statement and its state go to
                           `write_atomically`, and a crash between the two shows as a wrong signature.
   has_transactional_ddl   so do its changes of tables
   has_atomic_scripts      it has neither, but `write_atomically` is all or nothing even so
   has_temporary_tables    a table can last for one session
   has_table_functions     `_as_of` and `_as_known` can be functions
   has_locks               a run can wait for another. If not, the loser of a race has `most_attempts`.
   has_indexes             a few rows can be found without a scan
   has_write_aliases       `update` and `delete` take an alias for their table
   has_unicode_literals    text may be written as U&'…'
   reads_text_as_dates     a date can be compared with a literal text
   recomputes_steps        a step of a `with` is computed anew wherever it is read
   has_roles               it takes grants, and gives the contract's `macros_with_roles`

   `compaction` is 'apart' where the command `compact` clears a table's files of erased values, and 'with erasure'
   where `forget_values` has done so already. Either gives the macro `compact_table`.

   No statement needs `update … from`. One with no transactions gives the fragment `replace_rows`. #}
{% macro standard_engine(differences) %}
    {{ return(dict({
        'has_transactions': true,
        'has_transactional_ddl': true,
        'has_atomic_scripts': false,
        'has_temporary_tables': true,
        'has_table_functions': true,
        'has_locks': false,
        'most_attempts': 1,
        'bills_by_bytes': false,
        'has_indexes': false,
        'has_roles': false,
        'has_write_aliases': true,
        'has_unicode_literals': false,
        'reads_text_as_dates': true,
        'recomputes_steps': false,
        'clauses_per_alter': 1000,
        'most_stages': none,
        'most_merged_values': none,
        'casts_drop_scale': false,
        'tables_hide_columns': false,
        'normal_json': none,
        'reported_types': {},
        'type_names': {'float': 'double precision'},
        'texts': {},
        'spellings': {},
        'escapes': [("'", "''")],
        'inlined': '',
        'fence': '',
        'join_fence': '',
        'row_address': none,
        'exact': 'cast({0} as numeric(38, 18))',
        'date_text': 'cast({0} as text)',
        'uuid': 'cast({0} as uuid)',
        'in_byte_order': '{0}',
        'instant': 'timezone({1}, cast({0} as timestamp))',
        'local_time': 'timezone({1}, {0})',
        'days_after': '{0} + {1}',
        'group_mark': '\\',
        'numbers': 'unnest(array[{0}]) as numbers ({1})',
        'any_value': 'any_value({0})',
        'json_differs': '{0} is distinct from {1}',
        'merge': 'merge into {0} as {1}\nusing (\n{2}\n) as {3}',
        'copy_table': 'create table {0} as select * from {1}',
        'drop_function': 'drop function if exists {0}',
        'analyze': none,
        'unhashed_joins': none,
        'replace_rows': none,
        'compaction': none,
    }, **differences)) }}
{% endmacro %}


{# One of the engine's SQL fragments, filled with the given arguments. #}
{% macro fragment(name) %}
    {{ return(dbt_anchor.engine()[name].format(*varargs)) }}
{% endmacro %}
