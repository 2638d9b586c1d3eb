{# A mart with a calendar has a row for the last day of each period. A period is so many days or months, and periods are
   numbered from a day that begins a week and a year. #}

{# None for a mart with no calendar. #}
{% macro mart_calendar(history) %}
    {% set periods = {'daily': ('day', 1), 'weekly': ('day', 7),
        'monthly': ('month', 1), 'quarterly': ('month', 3), 'yearly': ('month', 12)} %}
    {% if history in periods %}
        {{ return({'unit': periods[history][0], 'length': periods[history][1], 'origin': '2001-01-01'}) }}
    {% elif history not in ('none', 'period') %}
        {% do dbt_anchor.refuse(history ~ ' is no history. Choose from: none, period, ' ~ periods | join(', ') ~ '.') %}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{# The last day of the period that `day` is in. #}
{% macro period_end(calendar, day) %}
    {% if calendar.unit == 'day' %}
        {% set days_in = (day - day.fromisoformat(calendar.origin)).days % calendar.length %}
        {{ return(day + modules.datetime.timedelta(calendar.length - 1 - days_in)) }}
    {% endif %}
    {% set months = day.month + -day.month % calendar.length %}
    {{ return(modules.datetime.date(day.year + months // 12, months % 12 + 1, 1) - modules.datetime.timedelta(1)) }}
{% endmacro %}


{# SQL for the number of the period that `day` is in. #}
{% macro period_number(calendar, day) %}
    {% set units = dbt.datediff(dbt_anchor.typed_literal(calendar.origin, 'date'), day, calendar.unit) | trim %}
    {{ return(dbt_anchor.cast_to('floor((' ~ units ~ ') / ' ~ calendar.length ~ '.0)', 'integer')) }}
{% endmacro %}


{# Steps that end in `wanted`: each row of the query `bounds`, once for each period that ends on or after its
   `_first_day` and before its `_day_after`. #}
{% macro calendar_steps(plan, bounds) %}
    {% set calendar, columns = plan.calendar, dbt_anchor.column_list([plan.anchor.id_column] + plan.columns | list) %}
    {% set ranges %}
    select {{ columns }},
        {{ dbt_anchor.period_number(calendar, '_first_day') }} as _first,
        {{ dbt_anchor.period_number(calendar, '_day_after') }} - 1 as _last
    from (
    {{ bounds | trim }}
    ) as _bounds
    {% endset %}
    {% set origin = dbt_anchor.typed_literal(calendar.origin, 'date') %}
    {% set next_start = dbt.dateadd(calendar.unit, '((_number + 1) * ' ~ calendar.length ~ ')', origin) | trim %}
    {% set dated %}
    select {{ dbt_anchor.quoted(plan.anchor.id_column) }},
        {{ dbt_anchor.fragment('days_after', dbt_anchor.cast_to(next_start, 'date'), -1) }}
            as {{ dbt_anchor.quoted('date') }}
        {{- ', ' ~ dbt_anchor.column_list(plan.columns) if plan.columns }}
    from ({{ dbt_anchor.dispatch('series')('period_ranges') }}) as _periods
    {% endset %}
    {{ return([('period_ranges', ranges), ('wanted', dated)]) }}
{% endmacro %}
