{# A KPI's one table, `kpi_<id>_history`: every value that it has shown. Nothing here runs a query. #}

{% macro kpi_layout() %}
    {% set columns = {'date': 'date', 'value': 'numeric(38,9)', 'kpi_id': 'integer', 'version': 'integer',
        'computed_at': 'timestamptz', 'replaced_at': 'timestamptz', 'dimensions': 'json'} %}
    {{ return({'columns': columns, 'indexes': [['date']], 'clusters': ['date']}) }}
{% endmacro %}


{# Those of the present values. #}
{% macro kpi_columns() %}
    {% set names = ['date', 'value', 'kpi_id', 'version', 'dimensions'] %}
    {{ return(dbt_anchor.subset(dbt_anchor.kpi_layout().columns, names)) }}
{% endmacro %}


{% macro kpi_history_table(view) %}
    {{ return(view.incorporate(path={'identifier': view.identifier ~ '_history'}, type='table')) }}
{% endmacro %}


{% macro within_window(window, table) -%}
{{ table }}.{{ dbt_anchor.quoted('date') }} between {{ dbt_anchor.typed_literal(window.first, 'date') }}
    and {{ dbt_anchor.typed_literal(window.last, 'date') }}
{%- endmacro %}


{# A row's dimensions as text that is never null, for joins. #}
{% macro dimensions_key(table) -%}
coalesce({{ dbt_anchor.as_text(table ~ '.dimensions', 'json') }}, '')
{%- endmacro %}


{# Makes `values` the present ones in `window`: those that it lacks end at `time`, and its new ones begin then.
   With `keeps_other_dates`, only its own dates are replaced. #}
{% macro kpi_merge(history, values, window, time, keeps_other_dates=false) -%}
{%- set day, columns = dbt_anchor.quoted('date'), dbt_anchor.kpi_columns() -%}
{%- set time = dbt_anchor.time_literal(time) -%}
{%- set delta %}
    with computed as (
        select {{ dbt_anchor.column_list(columns, '_given') }}, {{ dbt_anchor.dimensions_key('_given') }} as _key
        from {{ values }} as _given
    ),
    shown as (
        select {{ dbt_anchor.column_list(columns, '_kept') }}, {{ dbt_anchor.dimensions_key('_kept') }} as _key
        from {{ history }} as _kept
        where replaced_at is null and {{ dbt_anchor.within_window(window, '_kept') }}
        {%- if keeps_other_dates %}
            and {{ day }} in (select {{ day }} from computed)
        {%- endif %}
    )
    {%- for side, other, is_ended in [('shown', 'computed', 'true'), ('computed', 'shown', 'false')] %}
    select {{ side }}.*, {{ is_ended }} as _is_ended
    from {{ side }}
    left join {{ other }} on {{ dbt_anchor.same_columns(['date', '_key', 'version'], 'shown', 'computed') }}
        and not ({{ dbt_anchor.any_differs({'value': 'numeric'}, 'shown', 'computed') }})
    where {{ other }}.{{ day }} is null
    {{ 'union all' if loop.first }}
    {%- endfor %}
{% endset -%}
{{ dbt_anchor.merge_head(history, '_stored', delta, 'delta') }}
on delta._is_ended and _stored.replaced_at is null and {{ dbt_anchor.within_window(window, '_stored') }}
    and _stored.{{ day }} = delta.{{ day }} and {{ dbt_anchor.dimensions_key('_stored') }} = delta._key
when matched then update set replaced_at = {{ time }}
when not matched and not delta._is_ended then insert ({{ dbt_anchor.column_list(columns) }}, computed_at)
    values ({{ dbt_anchor.column_list(columns, 'delta') }}, {{ time }})
{%- endmacro %}
