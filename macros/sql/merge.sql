{# Makes the rows of the step `existing` into those of the step `wanted`, writing only what differs.
   `layout.columns` maps names to types. The column `layout.stamp` is never compared, and is replaced only
   when one of `layout.restamped_by` changes.

   BigQuery takes a bare name for a table before a column. So wherever users name the columns, here and
   elsewhere, those are qualified or the table's alias starts with `_`. #}
{% macro merge_statements(relation, steps, layout) %}
    {% set others = layout.columns | reject('in', layout.key) | list %}
    {% set compared = dbt_anchor.subset(layout.columns, others | reject('eq', layout.stamp)) %}
    {% set first_key = dbt_anchor.quoted(layout.key[0]) %}
    {% set delta -%}
{{ dbt_anchor.with_clause(dbt_anchor.in_pieces(steps)) }}
select
    {%- for name in layout.key %}
    {%- set column = dbt_anchor.quoted(name) %}
    coalesce(wanted.{{ column }}, existing.{{ column }}) as {{ column }},
    {%- endfor %}
    {%- for name in others %}
    {%- if name == layout.stamp %}
    case when existing.{{ first_key }} is null
        or {{ dbt_anchor.any_differs(dbt_anchor.subset(layout.columns, layout.restamped_by), 'wanted', 'existing') }}
        then wanted.{{ name }} else existing.{{ name }} end as {{ name }},
    {%- else %}
    wanted.{{ dbt_anchor.quoted(name) }},
    {%- endif %}
    {%- endfor %}
    wanted.{{ first_key }} is null as _is_gone
from wanted
full join existing on {{ dbt_anchor.same_columns(layout.key, 'wanted', 'existing') }}
where wanted.{{ first_key }} is null or existing.{{ first_key }} is null
        or {{ dbt_anchor.any_differs(compared, 'wanted', 'existing') }}
    {%- endset %}
    {% set clauses = ['when matched and delta._is_gone then delete'] %}
    {% if compared %}
        {% do clauses.append('when matched then update set ' ~ dbt_anchor.assignments(others, 'delta')) %}
    {% endif %}
    {% do clauses.append('when not matched and not delta._is_gone then insert ({})\n    values ({})'.format(
        dbt_anchor.column_list(layout.columns), dbt_anchor.column_list(layout.columns, 'delta'))) %}
    {% if dbt_anchor.fits_one_merge(layout.columns, clauses | length) %}
        {% set clauses = [clauses | join('\n')] %}
    {% else %}
        {% set delta = 'select * from ' ~ dbt_anchor.dispatch('scratch_table')('_delta', delta) %}
    {% endif %}
    {% set head, statements = dbt_anchor.merge_head(relation, '_stored', delta, 'delta'), [] %}
    {% for clause in clauses %}
        {% do statements.append(
            head ~ '\non ' ~ dbt_anchor.same_columns(layout.key, '_stored', 'delta') ~ '\n' ~ clause) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}


{# A merge up to its `on`. The `query` may read `relation`, and sees it as it was before the merge. #}
{% macro merge_head(relation, alias, query, query_alias) %}
    {{ return(dbt_anchor.fragment('merge', relation, alias, query, query_alias)) }}
{% endmacro %}


{# Trino compiles a whole row for each of a merge's clauses, and one more, into a method of limited size. #}
{% macro fits_one_merge(columns, clause_count) %}
    {% set most = dbt_anchor.engine().most_merged_values %}
    {{ return(not most or columns | length * (clause_count + 1) <= most) }}
{% endmacro %}


{% macro assignments(names, table) %}
    {% set pairs = zip(dbt_anchor.quoted_all(names), dbt_anchor.quoted_all(names, table)) %}
    {{ return(pairs | map('join', ' = ') | join(', ')) }}
{% endmacro %}


{% macro wanted_query(steps, columns) %}
    {{ return(dbt_anchor.with_clause(steps) ~ '\nselect ' ~ dbt_anchor.column_list(columns, 'wanted')
        ~ ' from wanted') }}
{% endmacro %}


{% macro insert_statement(relation, columns, query) %}
    {{ return(dbt_anchor.dispatch('insert_rows')(relation, columns, query)) }}
{% endmacro %}


{# `rows` are mappings that have every one of `columns`. #}
{% macro values_statement(relation, columns, rows) %}
    {# A log has thousands of cells, so plain ones are filled into a pattern with no macro call. #}
    {% set is_plain = modules.re.compile('[\\w .:+-]*').fullmatch %}
    {% set cells = [] %}
    {% for name, type in columns.items() %}
        {% set before, after = dbt_anchor.typed_literal('?', type).split('?') %}
        {% set null, literals = dbt_anchor.typed_literal(none, type), [] %}
        {% for value in rows | map(attribute=name) %}
            {% do literals.append(null if value is none else before ~ value ~ after
                if is_plain(value | string) else dbt_anchor.typed_literal(value, type)) %}
        {% endfor %}
        {% do cells.append(literals) %}
    {% endfor %}
    {{ return(dbt_anchor.insert_statement(relation, columns,
        'values\n    (' ~ zip(*cells) | map('join', ', ') | join('),\n    (') ~ ')')) }}
{% endmacro %}


{% macro empty_query(columns) %}
    {% set nulls = [] %}
    {% for name, type in columns.items() %}
        {% do nulls.append(dbt_anchor.cast_to('null', type) ~ ' as ' ~ dbt_anchor.quoted(name)) %}
    {% endfor %}
    {{ return('select\n    ' ~ nulls | join(',\n    ') ~ '\nfrom (select 1 as one) as nothing_yet\nwhere false') }}
{% endmacro %}


{% macro subset(mapping, names) %}
    {% set picked = {} %}
    {% for name in names %}
        {% do picked.update({name: mapping[name]}) %}
    {% endfor %}
    {{ return(picked) }}
{% endmacro %}


{# A select list of `columns`, in which those that are not `present` are nulls of their `types`. #}
{% macro columns_or_nulls(columns, present, types) %}
    {% set selected = [] %}
    {% for name, column in zip(columns, dbt_anchor.quoted_all(columns)) %}
        {% set null = '' if name in present else dbt_anchor.cast_to('null', types[name]) ~ ' as ' %}
        {% do selected.append(null ~ column) %}
    {% endfor %}
    {{ return(selected | join(', ')) }}
{% endmacro %}


{# A table as the `target` of an update or a delete, and the `name` by which a subquery then knows its row. #}
{% macro written_table(relation) %}
    {% if dbt_anchor.engine().has_write_aliases %}
        {{ return({'target': relation ~ ' as _stored', 'name': '_stored'}) }}
    {% endif %}
    {{ return({'target': relation, 'name': dbt_anchor.quoted(relation.identifier)}) }}
{% endmacro %}
