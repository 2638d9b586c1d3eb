{# Runs a KPI's query into a scratch table, and checks its rows. #}

{# Returns the `table`, its count of `rows`, and the `span` of its dates. #}
{% macro computed_kpi_values(spec, version, window) %}
    {% set values = dbt_anchor.staged_kpi_values(spec, version, [window], '_values') %}
    {% if values.span.first == values.span.last and dbt_anchor.may_be_dated_by_window(spec) %}
        {% set periods = dbt_anchor.periods_of(window, spec.grain) %}
        {% if periods | length > 1 %}
            {% set values = dbt_anchor.staged_kpi_values(spec, version, periods, '_periods') %}
        {% endif %}
    {% endif %}
    {% do dbt_anchor.refuse_wrong_kpi_rows(spec, values.table, window) %}
    {{ return(values) }}
{% endmacro %}


{% macro is_snapshot(spec) %}
    {{ return('{start_date}' not in spec.query) }}
{% endmacro %}


{# False for a query whose window's days are only bounds, so that one with few rows isn't run for every period. #}
{% macro may_be_dated_by_window(spec) %}
    {% set bound = "(?i)(between|and|[<>]=?)([\\s(']|cast|date|time|stamp)*\\{(start|end)_date}" %}
    {% set other_use = '(?i)\\{(start|end)_date}|\\b(min|max)\\s*\\([^()]*\\)\\s*as\\s+\\W?date\\b' %}
    {% set without_bounds = modules.re.sub(bound, '', spec.query) %}
    {{ return(not dbt_anchor.is_snapshot(spec) and modules.re.search(other_use, without_bounds) is not none) }}
{% endmacro %}


{% macro windowed(query, window) %}
    {% if not dbt_anchor.engine().reads_text_as_dates %}
        {% set query = modules.re.sub("(?i:\\b(date|timestamp)\\s*)?('{(?:start|end)_date}')", 'date \\2', query) %}
    {% endif %}
    {{ return(query.replace('{start_date}', window.first | string).replace('{end_date}', window.last | string)) }}
{% endmacro %}


{# Not every engine allows such a query inside another. #}
{% macro is_recursive(query) %}
    {{ return(modules.re.search('(?is)\\bwith\\b.*\\brecursive\\b', query) is not none) }}
{% endmacro %}


{# The query's rows for each of `windows`, a few to a statement. #}
{% macro staged_kpi_values(spec, version, windows, name) %}
    {% set scratch_table, day = dbt_anchor.dispatch('scratch_table'), dbt_anchor.quoted('date') %}
    {% set queries = [] %}
    {% for window in windows %}
        {% set query = dbt_anchor.windowed(spec.query, window) %}
        {% if dbt_anchor.is_recursive(query) %}
            {% set query = 'select * from ' ~ scratch_table(name ~ '_' ~ loop.index, query) %}
        {% endif %}
        {% do queries.append('select * from (\n' ~ query ~ '\n) as _window') %}
    {% endfor %}
    {% set selected = dbt_anchor.kpi_select_list(spec, version, dbt_anchor.returned_types(spec, queries[0])) %}
    {% set staged = namespace(table=none) %}
    {% for some in queries | batch(10) %}
        {% set query = 'select ' ~ selected ~ '\nfrom (\n' ~ some | join('\nunion all\n') ~ '\n) as _returned' %}
        {% if windows | length > 1 %}
            {# `max(day) as date` is null in a period with no rows. #}
            {% set query = 'select * from (\n' ~ query ~ '\n) as _dated where ' ~ day ~ ' is not null' %}
        {% endif %}
        {% if loop.first %}
            {% set staged.table = scratch_table(name, query) %}
        {% else %}
            {% do dbt_anchor.run_sql(dbt_anchor.insert_statement(staged.table, dbt_anchor.kpi_columns(), query)) %}
        {% endif %}
    {% endfor %}
    {% set found = dbt_anchor.fetch_rows(
        'select count(*) as found, min({0}) as earliest, max({0}) as latest from {1}'.format(day, staged.table))[0] %}
    {{ return({'table': staged.table, 'rows': found[0] | int, 'span': {'first': found[1], 'last': found[2]}}) }}
{% endmacro %}


{% macro returned_types(spec, query) %}
    {% set types = dbt_anchor.dispatch('columns_of')(query) %}
    {% set needed = ['date'] + spec.dimensions %}
    {% if (needed + ['value']) | reject('in', types | map('lower') | list) | list %}
        {% do dbt_anchor.refuse('The query of {} must return the columns {} and value, but returns {}.'.format(
            spec.node.name, needed | join(', '), types | join(', '))) %}
    {% endif %}
    {{ return(types) }}
{% endmacro %}


{# The columns of `_returned`, which have these `types`, as the KPI's table keeps them. #}
{% macro kpi_select_list(spec, version, types) %}
    {% set wanted = dict(dbt_anchor.kpi_columns(), **dict.fromkeys(spec.dimensions, 'text')) %}
    {% set columns = {} %}
    {% for name, type in types.items() if name | lower in ['date', 'value'] + spec.dimensions %}
        {% set column = '_returned.' ~ dbt_anchor.quoted(name) %}
        {% do columns.update({name | lower: dbt_anchor.converted(
            column, type, wanted[name | lower], dbt_anchor.project_zone(), {'label': name})}) %}
    {% endfor %}
    {{ return([
        columns.date ~ ' as ' ~ dbt_anchor.quoted('date'),
        columns.value ~ ' as ' ~ dbt_anchor.quoted('value'),
        spec.id ~ ' as kpi_id',
        version ~ ' as version',
        dbt_anchor.json_object(dbt_anchor.subset(columns, spec.dimensions)) ~ ' as dimensions',
    ] | join(',\n    ')) }}
{% endmacro %}


{# The message names no dimension's value, as the log keeps it. #}
{% macro refuse_wrong_kpi_rows(spec, values, window) %}
    {% set has_window = not dbt_anchor.is_snapshot(spec) %}
    {% set query -%}
select _day, count(*) as found
from (
    select {{ dbt_anchor.quoted('date') }} as _day, {{ dbt_anchor.dimensions_key('_given') }} as _key,
        {{ dbt_anchor.within_window(window, '_given') if has_window else 'true' }} as _is_inside
    from {{ values }} as _given
) as _keyed
group by _day, _key, _is_inside
having count(*) > 1 or _day is null or not _is_inside
order by _day
limit 1
    {%- endset %}
    {% for date, count in dbt_anchor.fetch_rows(query) %}
        {% set message -%}
            The query of {{ spec.node.name }} returns
            {%- if date is none %} a row with no date
            {%- elif count > 1 %} {{ count }} rows for {{ date }}
            {%- else %} {{ date }}, outside its window of {{ window.first }} to {{ window.last }}
            {%- endif %}. It must give one row for each {{ (['date'] + spec.dimensions) | join(' and ') }}
            {%- if has_window %}, with a date between {start_date} and {end_date}{% endif %}.
            {%- if date and count > 1 %} If other columns tell them apart, list those in dimensions.{% endif %}
        {%- endset %}
        {% do dbt_anchor.refuse(message) %}
    {% endfor %}
{% endmacro %}
