{# A subquery of what changed in an anchor's historized attributes and ties, from `start` until before `end`:
   the id, the business key, `attribute`, `changed_at`, and `old_value` and `new_value` as text. #}
{% macro changes(anchor, start, end) %}
    {% set members = dbt_anchor.referenced_members(anchor) %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% set keys = dbt_anchor.anchor_table(anchor) %}
    {% set id, bk = dbt_anchor.quoted_all([keys.id_column, keys.value_column]) %}
    {% set window = '{0} >= {1} and {0} < {2}' %}
    {% set start, end = dbt_anchor.time_argument(start), dbt_anchor.time_argument(end) %}
    {% set no_text = dbt_anchor.cast_to('null', 'text') %}
    {% set boundaries = [] %}
    {% for table_name in members if dbt_anchor.core_table(table_name).historized %}
        {% set table = dbt_anchor.core_table(table_name) %}
        {% set name = table.value_column %}
        {% set text = dbt_anchor.value_text(dbt_anchor.quoted(name), table.data_type or 'uuid') %}
        {% for time, old, new in [('valid_from', no_text, text), ('valid_to', text, no_text)] %}
            {% do boundaries.append('select {} as _key, {} as _attribute, {} as _time, {} as _old, {} as _new\n    '
                'from {} where {}'.format(
                dbt_anchor.quoted(table.id_column), dbt_anchor.text_literal(name),
                time, old, new, table.relation, window.format(time, start, end))) %}
        {% endfor %}
    {% endfor %}
    {% set query -%}
(
select anchor_keys.{{ id }}, anchor_keys.{{ bk }}, _attribute as attribute, _time as changed_at,
    max(_old) as old_value, max(_new) as new_value
from (
    {{ boundaries | join('\n    union all\n    ')
        or dbt_anchor.empty_query({'_key': 'uuid', '_attribute': 'text', '_time': 'timestamptz',
        '_old': 'text', '_new': 'text'}) }}
) as boundaries
join {{ keys.relation }} as anchor_keys on anchor_keys.{{ id }} = boundaries._key
group by 1, 2, 3, 4
)
    {%- endset %}
    {{ return(query) }}
{% endmacro %}


{# An instant's text is in UTC, so that it doesn't depend on the reader's connection. #}
{% macro value_text(value, type) %}
    {% if type == 'timestamptz' %}
        {{ return(dbt_anchor.as_text(dbt_anchor.fragment('local_time', value, "'UTC'"), 'timestamp') ~ " || '+00'") }}
    {% endif %}
    {{ return(dbt_anchor.as_text(value, type)) }}
{% endmacro %}
