{# The SQL of a staging view. #}

{# The sheet's expressions over the source table, named but not yet cast. #}
{% macro source_query(table, outputs, filter) -%}
{%- set parts = dbt_anchor.parts_of(outputs) -%}
{%- set expressions = (parts | map(attribute='sql') | list + [filter or '']) | join(' ') -%}
{#- On BigQuery a table's name would hide its column of that name, as in city.city. -#}
{%- set hides_column = dbt_anchor.engine().tables_hide_columns
    and modules.re.search('(?i)\\b' ~ modules.re.escape(table.identifier) ~ '\\b(?!`?\\.)', expressions) -%}
select
    {%- for part in parts %}
    {{ part.sql }} as {{ dbt_anchor.quoted(part.name) }}{{ ',' if not loop.last }}
    {%- else %} *
    {%- endfor %}
from {{ table }}{{ ' as _source' if hides_column }}
{%- if filter %}
where {{ filter }}
{%- endif %}
{%- endmacro %}


{# The view. `given` has the engine's type of each part, on which its cast depends. #}
{% macro staging_query(spec, given, source_query) -%}
select
    {%- for name, output in spec.outputs.items() %}
    {%- set casts = [] %}
    {%- for part in output.parts %}
    {%- do casts.append(dbt_anchor.staged_part(spec, part, given)) %}
    {%- endfor %}
    {{ dbt_anchor.business_key(casts, output.parts | map(attribute='type') | list) }} as {{ dbt_anchor.quoted(name) }}
    {{- ',' if not loop.last }}
    {%- endfor %}
from (
{{ source_query | trim }}
) as renamed
{%- endmacro %}


{% macro staged_part(spec, part, given_types) %}
    {% set column, given = 'renamed.' ~ dbt_anchor.quoted(part.name), given_types[part.name] %}
    {% if not part.type %}
        {% set is_storable = not given or dbt_anchor.dispatch('stored_type')(given) == given %}
        {{ return(column if is_storable else dbt_anchor.cast_to(column, given)) }}
    {% endif %}
    {% set place = {
        'label': 'In the feed ' ~ spec.feed.name ~ ', ' ~ part.sql.split() | join(' ') | truncate(80),
        'key': dbt_anchor.subset(given_types, [] if part.name in spec.feed.key_columns else spec.feed.key_columns)} %}
    {% set value = dbt_anchor.converted(column, given, part.type, spec.zone, place, part.is_key) %}
    {{ return(dbt_anchor.unless_open_ended(value, column, given) if part.name == '_valid_to' else value) }}
{% endmacro %}


{# A source writes the year 9999, or infinity, for an interval that has no end. #}
{% macro unless_open_ended(time, column, given) %}
    {% set family = dbt_anchor.type_family(given) %}
    {% if family == 'text' %}
        {% set is_open = dbt_anchor.matches('lower(trim(' ~ column ~ '))',
            '^(9999|[+]?infinity|[+]?[0-9]{5,6}-[0-9]{2}-)') %}
    {% elif family in ('date', 'timestamp', 'timestamptz') %}
        {% set is_open = column ~ ' >= ' ~ dbt_anchor.typed_literal('9999-01-01', family) %}
    {% else %}
        {{ return(time) }}
    {% endif %}
    {{ return('case when ' ~ is_open ~ ' then null else ' ~ time ~ ' end') }}
{% endmacro %}


{# What `dbt compile` shows: the view as it was last built, if the sheet still says the same. #}
{% macro shown_staging_query(spec) %}
    {% if not spec.outputs or dbt_anchor.is_planning() %}
        {{ return(spec.source_query) }}
    {% endif %}
    {% do dbt_anchor.open_for_compiling() %}
    {% set state = dbt_anchor.state_of(this) %}
    {% if state.source_hash == dbt_anchor.source_hash(spec) and state.given %}
        {{ return(dbt_anchor.unrendered_query() or dbt_anchor.staging_query(spec, state.given, spec.source_query)) }}
    {% endif %}
    {% set parts = dbt_anchor.parts_of(spec.outputs) %}
    {% set given = dict(zip(parts | map(attribute='name'), parts | map(attribute='type'))) %}
    {{ return("-- Not built yet. The build adds what the source's own types need to these casts: see target/run.\n"
        ~ dbt_anchor.staging_query(spec, given, spec.source_query)) }}
{% endmacro %}


{% macro source_hash(spec) %}
    {% set source_query = spec.source_query.replace(spec.table | string, dbt_anchor.state_name(spec.table)) %}
    {{ return(dbt_anchor.fingerprint([source_query, spec.feed.types, spec.zone])) }}
{% endmacro %}
