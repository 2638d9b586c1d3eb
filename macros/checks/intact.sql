{# Finds damage done by hand to an anchor and its `tables`: ids that the anchor lacks, and intervals that
   overlap or are empty. A load causes neither, so `dbt build` reads only what the engine makes it worth
   reading, and `dbt test` reads everything. #}
{% test intact(model, tables=[]) %}
    {% set checks = [] %}
    {% if execute %}
        {% set policy = dbt_anchor.engine().checks_on_build if flags.WHICH == 'build' else 'always' %}
        {% set may_be_damaged = policy == 'always' or policy == 'after edits' and dbt_anchor.run_memory().has_edits %}
        {% for relation in tables if may_be_damaged and dbt_anchor.existing(relation) %}
            {% set table = dbt_anchor.core_table(relation.identifier) %}
            {% set anchors = {} if table.table_type == 'life' else dict(zip(table.columns, [table.anchor, table.anchor2] | select)) %}
            {% for id, name in anchors.items() %}
                {% set anchor = dbt_anchor.core_table(dbt_anchor.anchor_table_name(name)) %}
                {% if (policy == 'always' or dbt_anchor.is_edited(table) or dbt_anchor.is_edited(anchor)) and dbt_anchor.existing(anchor.relation) %}
                    {% do checks.append(dbt_anchor.orphans(table, id, anchor)) %}
                {% endif %}
            {% endfor %}
            {% if table.historized and (policy == 'always' or dbt_anchor.is_edited(table)) %}
                {% do checks.append(dbt_anchor.collisions(
                    table, table.columns[:2 if table.cardinality == 'many-to-many' else 1], 'intervals overlap or are empty')) %}
            {% endif %}
        {% endfor %}
        {{ checks | join('\nunion all\n') or dbt_anchor.empty_query({'table_name': 'text', 'problem': 'text', 'id': 'uuid'}) }}
    {% endif %}
{% endtest %}


{# Finds a key at a tie's second end that two keys at its first hold at once. #}
{% test one_to_one(model) %}
    {% if execute %}
        {% set table = dbt_anchor.core_table(model.identifier) %}
        {{ dbt_anchor.collisions(table, table.columns[1:], 'tied to more than one') }}
    {% endif %}
{% endtest %}


{% macro is_edited(table) %}
    {{ return('edited ' ~ dbt_anchor.state_name(table.relation) in dbt_anchor.run_memory().states) }}
{% endmacro %}


{% macro orphans(table, id, anchor) -%}
select '{{ table.relation.identifier }}' as table_name, 'not in {{ anchor.relation.identifier }}' as problem,
    child.{{ dbt_anchor.quoted(id) }} as id
from {{ table.relation }} as child
where not exists (
    select 1 from {{ anchor.relation }} as parent
    where parent.{{ dbt_anchor.quoted(anchor.columns[0]) }} = child.{{ dbt_anchor.quoted(id) }}
)
{%- endmacro %}


{# Rows that share `keys` at some instant. #}
{% macro collisions(table, keys, problem) -%}
{%- set listed = dbt_anchor.column_list(keys) -%}
select '{{ table.relation.identifier }}' as table_name, '{{ problem }}' as problem, {{ dbt_anchor.quoted(keys[0]) }} as id
{%- if table.historized %}
from (
    select {{ listed }}, valid_from, valid_to, lead(valid_from) over (partition by {{ listed }} order by valid_from) as _next_from
    from {{ table.relation }}
) as intervals
where valid_to <= valid_from or (_next_from is not null and coalesce(valid_to > _next_from, true))
{%- else %}
from {{ table.relation }}
group by {{ listed }}
having count(*) > 1
{%- endif %}
{%- endmacro %}
