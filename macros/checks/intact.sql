{# Finds damage done by hand to an anchor and its `tables`: ids that the anchor lacks, and intervals that overlap or
   are empty. A load causes neither and mends both, so only `dbt test` reads the tables. A view shows a load before
   its anchors do, and is passed over until then. #}
{% test intact(model, tables=[]) %}
    {% set checks = [] %}
    {% for relation in tables if execute and flags.WHICH != 'build' and dbt_anchor.existing(relation) %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% if not (state.view and dbt_anchor.journal_ahead_of(none, state)) %}
            {% do checks.extend(dbt_anchor.damage_queries(dbt_anchor.core_table(relation.identifier))) %}
        {% endif %}
    {% endfor %}
    {% set most = (dbt_anchor.engine().most_stages or 0) // 6 if execute %}
    {% if most and checks | length > most %}
        {# One query can't hold them all, so it gets the first group that finds anything. #}
        {% set failing = [] %}
        {% for group in checks | batch(most) if not failing %}
            {% set found = dbt_anchor.fetch_rows(group | join('\nunion all\n') ~ '\nlimit 1') %}
            {% do failing.extend(group if found else []) %}
        {% endfor %}
        {% set checks = failing %}
    {% endif %}
    {% if execute %}
        {{ checks | join('\nunion all\n')
            or dbt_anchor.empty_query({'table_name': 'text', 'problem': 'text', 'id': 'uuid'}) }}
    {% endif %}
{% endtest %}


{% macro damage_queries(table) %}
    {% set queries = [] %}
    {% set anchors = [(table.id_column, table.anchor), (table.value_column, table.anchor2)] %}
    {% for id, name in anchors if name and table.table_type != 'life' %}
        {% set anchor = dbt_anchor.anchor_table(name) %}
        {% if dbt_anchor.existing(anchor.relation) %}
            {% do queries.append(dbt_anchor.orphans(table, id, anchor)) %}
        {% endif %}
    {% endfor %}
    {% set keys = [table.id_column] + ([table.value_column] if table.cardinality == 'many-to-many' else []) %}
    {% if table.historized %}
        {% do queries.append(dbt_anchor.collisions(table, keys, 'intervals overlap or are empty')) %}
    {% endif %}
    {{ return(queries) }}
{% endmacro %}


{# Finds a key at a tie's second end that two keys at its first hold at once. #}
{% test one_to_one(model) %}
    {% if execute %}
        {% set table = dbt_anchor.core_table(model.identifier) %}
        {{ dbt_anchor.collisions(table, [table.value_column], 'tied to more than one') }}
    {% endif %}
{% endtest %}


{% macro orphans(table, id, anchor) -%}
select '{{ table.relation.identifier }}' as table_name, 'not in {{ anchor.relation.identifier }}' as problem,
    child.{{ dbt_anchor.quoted(id) }} as id
from {{ table.relation }} as child
where not exists (
    select 1 from {{ anchor.relation }} as parent
    where parent.{{ dbt_anchor.quoted(anchor.id_column) }} = child.{{ dbt_anchor.quoted(id) }}
)
{%- endmacro %}


{# Rows that share `keys` at some instant. #}
{% macro collisions(table, keys, problem) -%}
{%- set listed = dbt_anchor.column_list(keys) -%}
select '{{ table.relation.identifier }}' as table_name, '{{ problem }}' as problem,
    {{ dbt_anchor.quoted(keys | first) }} as id
{%- if table.historized %}
from (
    select {{ listed }}, valid_from, valid_to,
        lead(valid_from) over (partition by {{ listed }} order by valid_from) as _next_from
    from {{ table.relation }}
) as intervals
where valid_to <= valid_from or (_next_from is not null and coalesce(valid_to > _next_from, true))
{%- else %}
from {{ table.relation }}
group by {{ listed }}
having count(*) > 1
{%- endif %}
{%- endmacro %}
