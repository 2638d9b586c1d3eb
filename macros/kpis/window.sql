{# Which days a KPI computes. Only `requested_window` looks beyond its arguments. #}

{# The days that this run asks for. A var wins over the environment, which a scheduler uses because
   a new value of a var makes dbt parse the whole project again. Call it only at execution. #}
{% macro requested_window() %}
    {% set request = {'today': dbt_anchor.day_of(dbt_anchor.load_time())} %}
    {% for name in ('start_date', 'end_date') %}
        {% set variable = 'DBT_ANCHOR_' ~ name | upper %}
        {% set text = var(name, env_var(variable, '') or none) %}
        {% set what = variable if var(name, none) is none else 'The var ' ~ name %}
        {% do request.update({name: none if text is none else dbt_anchor.day_of(dbt_anchor.parsed_time(text, what))}) %}
    {% endfor %}
    {% set is_given = request.start_date or request.end_date %}
    {{ return(dict(request, looks_back=not is_given or env_var('DBT_ANCHOR_SCHEDULED', '') == '1')) }}
{% endmacro %}


{# The first and last day of the day, week or month that has `day`. #}
{% macro period_of(day, grain) %}
    {% set days = modules.datetime.timedelta %}
    {% if grain == 'week' %}
        {{ return({'first': day - days(day.weekday()), 'last': day + days(6 - day.weekday())}) }}
    {% elif grain == 'month' %}
        {{ return({'first': day.replace(day=1), 'last': (day.replace(day=28) + days(4)).replace(day=1) - days(1)}) }}
    {% endif %}
    {{ return({'first': day, 'last': day}) }}
{% endmacro %}


{% macro next_period(day, grain) %}
    {{ return(dbt_anchor.period_of(dbt_anchor.period_of(day, grain).last + modules.datetime.timedelta(1), grain)) }}
{% endmacro %}


{% macro periods_of(window, grain) %}
    {% set periods = [dbt_anchor.period_of(window.first, grain)] %}
    {% for _ in range((window.last - window.first).days) if periods[-1].last < window.last %}
        {% do periods.append(dbt_anchor.next_period(periods[-1].last, grain)) %}
    {% endfor %}
    {{ return(periods) }}
{% endmacro %}


{# The window in whole periods, before any lookback. There is none until the KPI starts. #}
{% macro kpi_window(kpi, request, last_loaded) %}
    {% set last = request.end_date or request.today %}
    {% set first = request.start_date or ([last_loaded, last] | min if last_loaded else kpi.start_date) %}
    {% if first > last %}
        {{ return(none) }}
    {% endif %}
    {{ return({
        'first': dbt_anchor.period_of(first, kpi.grain).first,
        'last': dbt_anchor.period_of(last, kpi.grain).last,
    }) }}
{% endmacro %}


{# The whole periods before the window that the KPI's lookback reaches, if there are any. #}
{% macro lookback_of(window, kpi) %}
    {% set days = modules.datetime.timedelta %}
    {% set reach = [kpi.lookback, (window.first - kpi.start_date).days] | min %}
    {% if reach <= 0 %}
        {{ return(none) }}
    {% endif %}
    {{ return({'first': dbt_anchor.period_of(window.first - days(reach), kpi.grain).first,
        'last': window.first - days(1)}) }}
{% endmacro %}
