{# A query with each row of `rows` once for each whole `_number` from its `_first` through its `_last`. #}

{% macro default__series(rows) -%}
    select *, unnest(generate_series(_first, _last)) as _number from {{ rows }} as _ranges
{%- endmacro %}


{% macro postgres__series(rows) -%}
    select *, generate_series(_first, _last) as _number from {{ rows }} as _ranges
{%- endmacro %}


{% macro bigquery__series(rows) -%}
    select * from {{ rows }} as _ranges cross join unnest(generate_array(_first, _last)) as _number
{%- endmacro %}
