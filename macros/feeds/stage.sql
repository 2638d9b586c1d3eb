{# A staging view: one feed's rows, renamed and cast, and the feed's definition for its journal.
   The arguments are in docs/macros.md. With no `key`, the view has all of the table's columns. #}
{% macro stage(table, feed=none, kind=none, key=[], values={}, valid_from=none, valid_to=none, timezone=none,
               deleted=none, filter=none, choose=[], increment=none, lookback=0) %}
    {% do config(materialized='anchor_view', schema='staging') %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% if key and (kind not in ('current', 'changes', 'history') or not feed) %}
        {% do dbt_anchor.refuse('A feed needs a `feed` name, and a `kind` of current, changes or history.') %}
    {% endif %}

    {# Each output column is made from parts, which are pairs of an expression and a type. #}
    {% set outputs = {} %}
    {% for part in key %}
        {% do outputs.update({'_key_' ~ loop.index: {'key': [part]}}) %}
    {% endfor %}
    {% for name, expression, type in [
        ('_valid_from', valid_from, 'timestamptz'), ('_valid_to', valid_to, 'timestamptz'),
        ('_is_end', deleted, 'boolean'), ('_increment', increment, none)] if expression %}
        {% do outputs.update({name: {'sql': expression, 'type': type}}) %}
    {% endfor %}
    {% for expression, order in choose %}
        {% do outputs.update({'_choose_' ~ loop.index: {'sql': expression, 'type': none}}) %}
    {% endfor %}
    {% do outputs.update(values) %}

    {% set parts = [] %}
    {% set types = {} %}
    {% for name, output in outputs.items() %}
        {% set own = output.key or [(output.sql, output.type)] %}
        {% for expression, type in own %}
            {% do parts.append({'output': name, 'sql': expression, 'type': type, 'is_key': 'key' in output,
                'name': name if loop.length == 1 else dbt_anchor.short_name('_part_' ~ loop.index ~ '_' ~ name)}) %}
        {% endfor %}
        {% do types.update({name: dbt_anchor.business_key_type(own | map('last') | list)}) %}
    {% endfor %}

    {# On BigQuery a table's name would hide its column of that name, as in city.city. #}
    {% set hides_column = dbt_anchor.engine().tables_hide_columns and modules.re.search(
        '(?i)\\b' ~ modules.re.escape(table.identifier) ~ '\\b(?!`?\\.)', (parts | map(attribute='sql') | list + [filter or '']) | join(' ')) %}
    {% set query -%}
select
    {%- for part in parts %}
    {{ part.sql }} as {{ dbt_anchor.quoted(part.name) }}{{ ',' if not loop.last }}
    {%- else %} *
    {%- endfor %}
from {{ dbt_anchor.whole(table) }}{{ ' as _source' if hides_column }}
{%- if filter %}
where {{ filter }}
{%- endif %}
    {%- endset %}

    {% set zone = timezone or dbt_anchor.project_zone() %}
    {% set renames = {} %}
    {% for name, value in values.items() if value.renamed_from %}
        {% do renames.update({name: value.renamed_from}) %}
    {% endfor %}
    {% set definition = {
        'name': feed,
        'identity': {
            'key': (key | map('first') | join(', ')).split() | join(' '), 'kind': kind, 'timezone': zone,
            'valid_from': (valid_from or '').split() | join(' ')},
        'rule': 'A' if kind == 'current' or (kind == 'changes' and not valid_from) else 'B',
        'key_columns': (types | list)[:key | length],
        'value_columns': values | list,
        'types': types,
        'renames': renames,
        'choose': choose | map('last') | list,
        'lookback': lookback,
        'reading': dbt_anchor.fingerprint([query, types]),
    } %}
    {% do dbt_anchor.planned('load_stage', {'table': table, 'parts': parts, 'zone': zone, 'feed': definition}, feed) %}
    {{ return(query) }}
{% endmacro %}


{# The right cast depends on the source column's type, which only the engine knows. #}
{% macro load_stage(relation, plan) %}
    {% if dbt_anchor.is_trial() and dbt_anchor.existing(relation) %}
        {{ return(none) }}
    {% endif %}
    {% do dbt_anchor.claim(relation, zone=plan.zone) %}
    {% set given = dbt_anchor.seam('columns_of')(sql) %}
    {% set query = dbt_anchor.cast_query(plan, given) if plan.parts else sql %}
    {% set increment_type = dbt_anchor.type_family(given._increment) if '_increment' in given else none %}
    {# Columns that are unique in the source stay so unless a cast can make two values one. #}
    {% set key = [] %}
    {% for part in plan.parts if part.name in plan.feed.key_columns or (part.name == '_valid_from' and plan.feed.rule == 'B') %}
        {% set family = dbt_anchor.type_family(given[part.name]) %}
        {% set is_exact = family in ('integer', 'bigint', 'uuid', 'date') or (family == part.type and given[part.name].split('(')[0] != 'character') %}
        {% do key.extend([part.sql] if is_exact else []) %}
    {% endfor %}
    {% set facts = dbt_anchor.seam('source_facts')(relation, plan.table, key) %}
    {% set state = {
        'view': dbt_anchor.fingerprint([query, given]),
        'binding': facts.binding,
        'unique': {'table': {'schema': plan.table.schema, 'identifier': plan.table.identifier}, 'key': key} if facts.is_unique else none,
        'feed': dict(plan.feed, increment_type=increment_type, is_trial=dbt_anchor.is_trial()),
    } %}
    {% if not dbt_anchor.is_current(relation, state) %}
        {% do dbt_anchor.write_view(relation, query, plan.feed.types or given, state) %}
        {% set binding = dbt_anchor.seam('source_facts')(relation, plan.table, key).binding %}
        {% if binding != facts.binding %}
            {% do dbt_anchor.commit_load(relation, dict(dbt_anchor.state_of(relation), binding=binding)) %}
        {% endif %}
    {% endif %}
{% endmacro %}


{# Whether a constraint still keeps rivals out of the source, so that none need be looked for.
   Reading the view first locks the table against a change of that until the load is done. #}
{% macro is_still_unique(staging) %}
    {% set state = dbt_anchor.state_of(staging) %}
    {{ return(false) if not state.unique }}
    {% do dbt_anchor.run_sql('select 1 from ' ~ staging ~ ' where false') %}
    {% set facts = dbt_anchor.seam('source_facts')(staging, state.unique.table, state.unique.key) %}
    {{ return(facts.is_unique and facts.binding == state.binding) }}
{% endmacro %}


{% macro cast_query(plan, given) -%}
select
    {%- for name in plan.feed.types %}
    {%- set parts = plan.parts | selectattr('output', 'eq', name) | list %}
    {%- set casts = [] %}
    {%- for part in parts %}
    {%- set column = 'renamed.' ~ dbt_anchor.quoted(part.name) %}
    {%- set label = plan.feed.name ~ ': ' ~ part.sql.split() | join(' ') | truncate(80) %}
    {%- do casts.append(dbt_anchor.converted(column, given[part.name], part.type, plan.zone, label, part.is_key) if part.type else column) %}
    {%- endfor %}
    {{ dbt_anchor.business_key(casts, parts | map(attribute='type') | list) }} as {{ dbt_anchor.quoted(name) }}{{ ',' if not loop.last }}
    {%- endfor %}
from (
{{ sql | trim }}
) as renamed
{%- endmacro %}
