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


{# A sequence has 10,000 entries at most. #}
{% macro trino__series(rows) -%}
    select _ranges.*, _number
    from (select * from {{ rows }} where _last >= _first) as _ranges
    cross join unnest(sequence(_first, _last, 10000)) as _blocks (_block)
    cross join unnest(sequence(_block, least(_block + 9999, _last))) as _numbers (_number)
{%- endmacro %}
