{# One KPI's values, in a table of its own, so that no KPI waits for another or fails with it. #}
{% macro kpi(kpi_id, digest, start_date, query, grain='day') %}
    {% do config(materialized='anchor_table', schema='intermediate', alias='kpi_' ~ kpi_id) %}
    {% set registry = ref('dim_kpi') %}
    {% if execute %}
        {% do dbt_anchor.planned('load_kpi', {
            'id': kpi_id, 'digest': digest, 'start_date': start_date, 'grain': grain, 'registry': dbt_anchor.whole(registry)}) %}
        {{ return(query) }}
    {% endif %}
{% endmacro %}


{% macro kpi_layout() %}
    {{ return({'columns': {'date': 'date', 'value': 'numeric(38,9)', 'kpi_id': 'integer', 'version': 'integer'},
        'key': ['date'], 'indexes': []}) }}
{% endmacro %}


{% macro load_kpi(relation, plan) %}
    {% do dbt_anchor.run_memory().update({'has_run_kpis': true}) %}
    {% set layout = dbt_anchor.kpi_layout() %}
    {% if dbt_anchor.is_trial() and dbt_anchor.existing(relation) %}
        {{ return(none) }}
    {% endif %}
    {% do dbt_anchor.claim(relation, [plan.registry]) %}
    {% set is_new = dbt_anchor.create_if_missing(relation, layout) %}
    {% set statements = [] if dbt_anchor.is_trial() else dbt_anchor.kpi_statements(relation, plan, layout, is_new) %}
    {% if not dbt_anchor.this_load().lost_race %}
        {% do dbt_anchor.write_table(relation, layout, {'kpi_table': relation.identifier, 'schema': relation.schema}, statements, is_new) %}
    {% endif %}
{% endmacro %}


{% macro kpi_statements(relation, plan, layout, is_new) %}
    {% set registry = dbt_anchor.state_of(plan.registry) %}
    {% if registry.get('digests', {}).get(plan.id | string) != plan.digest %}
        {% do dbt_anchor.refuse('dim_kpi does not have this version of ' ~ model.name ~ ' yet. Build them together: --select dim_kpi ' ~ model.name) %}
    {% endif %}
    {% set day = dbt_anchor.quoted('date') %}
    {% set first, last = dbt_anchor.kpi_window(plan, none if is_new else dbt_anchor.fetch_rows('select max(' ~ day ~ ') from ' ~ relation)[0][0]) %}
    {% if first > last %}
        {{ return([]) }}
    {% endif %}

    {% set query = sql.replace('{start_date}', first | string).replace('{end_date}', last | string) %}
    {% set given = {} %}
    {% for name, type in dbt_anchor.seam('columns_of')(query).items() %}
        {% do given.update({name | lower: ('returned.' ~ dbt_anchor.quoted(name), type)}) %}
    {% endfor %}
    {% if 'date' not in given or 'value' not in given %}
        {% do dbt_anchor.refuse('The query of ' ~ model.name ~ ' must return the columns date and value, but returns ' ~ given | join(', ') ~ '.') %}
    {% endif %}
    {% set zone = dbt_anchor.project_zone() %}
    {% set values = dbt_anchor.seam('scratch_table')('_values', 'select\n    {} as {},\n    {} as value\nfrom (\n{}\n) as returned'.format(
        dbt_anchor.converted(given.date[0], given.date[1], 'date', zone, 'date'), day,
        dbt_anchor.converted(given.value[0], given.value[1], layout.columns.value, zone, 'value'), query)) %}

    {% set window = day ~ ' between ' ~ dbt_anchor.typed_literal(first, 'date') ~ ' and ' ~ dbt_anchor.typed_literal(last, 'date') %}
    {% set is_windowed = '{start_date}' in sql %}
    {% for date, count in dbt_anchor.fetch_rows('select {0}, count(*) as found from {1} group by 1 having count(*) > 1 or {0} is null{2} order by 1 limit 1'.format(
        day, values, ' or not ' ~ window if is_windowed else '')) %}
        {% do dbt_anchor.refuse('The query of ' ~ model.name ~ ' returns ' ~ ('a row with no date' if date is none
            else count ~ ' rows for ' ~ date if count > 1 else date ~ ', outside its window of ' ~ first ~ ' to ' ~ last)
            ~ '. It must give one row for each date' ~ (' between {start_date} and {end_date}.' if is_windowed else '.')) %}
    {% endfor %}
    {{ return([
        'delete from ' ~ relation ~ ' where ' ~ (window if is_windowed else day ~ ' in (select ' ~ day ~ ' from ' ~ values ~ ')'),
        dbt_anchor.insert_statement(relation, layout.columns,
            'select {}, value, {}, {} from {}'.format(day, plan.id, registry.versions[plan.id | string], values)),
    ]) }}
{% endmacro %}


{# The first and last day to compute, widened to whole weeks or months. Empty until the KPI starts. #}
{% macro kpi_window(plan, last_loaded) %}
    {% set days = modules.datetime.timedelta %}
    {% set given = {} %}
    {% for name in ('start_date', 'end_date') if var(name, none) is not none %}
        {% do given.update({name: dbt_anchor.day_of(dbt_anchor.parsed_time(var(name), 'The var ' ~ name))}) %}
    {% endfor %}
    {% set last = given.end_date or dbt_anchor.day_of(dbt_anchor.load_time()) %}
    {% set first = given.start_date or ([last_loaded, last] | min if last_loaded else modules.datetime.date.fromisoformat(plan.start_date)) %}
    {% if first > last %}
        {{ dbt_anchor.refuse('The var start_date, ' ~ first ~ ', is after the end_date, ' ~ last ~ '.') if given.start_date }}
    {% elif plan.grain == 'week' %}
        {% set first, last = first - days(first.weekday()), last + days(6 - last.weekday()) %}
    {% elif plan.grain == 'month' %}
        {% set first, last = first.replace(day=1), (last.replace(day=28) + days(4)).replace(day=1) - days(1) %}
    {% endif %}
    {{ return((first, last)) }}
{% endmacro %}
