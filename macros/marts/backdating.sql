{# A feed that dates its rows by the load doesn't know their past. So in a table that `is_backdated`, a key's first
   statement in such a feed is taken to hold for all earlier time. #}

{# `rows` of the table, with each key's earliest interval stretched back if that statement began it. A first
   statement with no value began none, and so leaves the past empty. A life may have begun in another feed.
   If every feed dates its rows by the load, no interval is earlier, which spares a sort. #}
{% macro backdated(rows, table, keys) -%}
    {%- set own_key = ['_key', '_value'] if table.cardinality == 'many-to-many' else ['_key'] -%}
    {%- set skips_unchanged = dbt_anchor.has_one_timeline(table) -%}
    {%- set firsts = dbt_anchor.first_statements(table, own_key, keys, skips_unchanged) -%}
    {%- if not firsts -%}
        {{ return(rows) }}
    {%- endif -%}
    {%- set is_life = table.table_type == 'life' -%}
    {%- set may_be_earlier = dbt_anchor.state_of(table.relation).links
        or dbt_anchor.journals_read(table) | rejectattr('is_dated_by_load') | list -%}
    select versions._key{{ ', versions._value' if table.value_column }},
        case when {{ 'firsts._time is null or ' if skips_unchanged }}
            {{- dbt_anchor.covers('versions', 'firsts._time') if is_life else 'versions.valid_from = firsts._time' }}
            {{- ' and versions.valid_from = versions._earliest' if may_be_earlier }}
            then {{ dbt_anchor.earliest_time() }} else versions.valid_from end as valid_from,
        versions.valid_to
    from (
        select *{% if may_be_earlier %}, min(valid_from) over (partition by {{ own_key | join(', ') }}) as _earliest
            {%- endif %}
        from ({{ rows }}) as stored
    ) as versions
    left join ({{ firsts }}) as firsts on {{ dbt_anchor.same_columns(own_key, 'firsts', 'versions') }}
{%- endmacro %}


{# Whether each key's rows come from that key's statements in one journal, whose marks then tell if it has several. #}
{% macro has_one_timeline(table) %}
    {% set journals = dbt_anchor.journals_read(table) %}
    {{ return(journals | map(attribute='key') | list == ['_id'] and journals[0].has_marks
        and table.cardinality != 'many-to-many' and not dbt_anchor.state_of(table.relation).links) }}
{% endmacro %}


{# A query of the `_time` of those first statements for each `own_key`, or empty text if the table has none. If it
   `skips_unchanged`, it lacks the keys with only one statement, which as a rule are most. #}
{% macro first_statements(table, own_key, keys, skips_unchanged=false) -%}
    {%- set statements = table.is_backdated and dbt_anchor.statements_dated_by_load(table) -%}
    {%- if statements and skips_unchanged -%}
        {%- set statements = statements ~ ' and _superseded_at is not null' -%}
    {%- endif -%}
    {%- if statements and dbt_anchor.state_of(table.relation).links -%}
        {%- set statements = dbt_anchor.statements_of_groups(table, statements, own_key, keys) -%}
    {%- endif -%}
    {%- if statements %}
        select {{ own_key | join(', ') }}, min(_time) as _time
        from ({{ statements }}) as statements
        {{- '\n        where _key in (' ~ keys ~ ')' if keys }}
        group by {{ own_key | join(', ') }}
    {% endif -%}
{%- endmacro %}
