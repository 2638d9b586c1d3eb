{# The sheet's quality rules, as data tests on an anchor's `_now` view. Each gives the keys that break it.

   `key` is the view's business key. `tables` names the core tables whose rows alone decide the outcome; with
   none, the rule is read in every build. `rule` is what a failure says. #}

{% test required(model, key, column, rule, tables=[]) %}
    {% set query = dbt_anchor.keys_where(model, key,
        dbt_anchor.unless_erased(dbt_anchor.quoted(column) ~ ' is null')) %}
    {{ dbt_anchor.checked_rule(query, rule, tables) }}
{% endtest %}


{# For a many-to-many tie, which is no column of the view. `id` is the view's, and `tie_id` the same in the tie. #}
{% test required_tie(model, key, id, tie, tie_id, historized, rule, tables=[]) %}
    {% set has_none -%}
    not exists (
        select 1 from (select * from {{ tie }}) as pairs
        where pairs.{{ dbt_anchor.quoted(tie_id) }} = living_keys.{{ dbt_anchor.quoted(id) }}
        {%- if historized %}
            and pairs.valid_from <= current_timestamp and coalesce(pairs.valid_to > current_timestamp, true)
        {%- endif %}
    )
    {%- endset %}
    {% set query = dbt_anchor.keys_where(model, key, dbt_anchor.unless_erased(has_none)) %}
    {{ dbt_anchor.checked_rule(query, rule, tables) }}
{% endtest %}


{% test unique_value(model, key, column, rule, tables=[]) %}
    {% set value = dbt_anchor.quoted(column) %}
    {% set counted -%}
    (
        select {{ dbt_anchor.quoted(key) }}, count(*) over (partition by {{ value }}) as _holders
        from {{ model }}
        where {{ value }} is not null
    ) as counted
    {%- endset %}
    {{ dbt_anchor.checked_rule(dbt_anchor.keys_where(counted, key, '_holders > 1'), rule, tables) }}
{% endtest %}


{% test accepted(model, key, column, type, values, rule, tables=[]) %}
    {% set literals = [] %}
    {% for value in values if execute %}
        {% do literals.append(dbt_anchor.cast_to(dbt_anchor.text_literal(value), type)) %}
    {% endfor %}
    {% set is_other = dbt_anchor.quoted(column) ~ ' not in (' ~ literals | join(', ') ~ ')' %}
    {{ dbt_anchor.checked_rule(dbt_anchor.keys_where(model, key, is_other), rule, tables) }}
{% endtest %}


{% test holds(model, key, condition, rule, tables=[]) %}
    {% set query = dbt_anchor.keys_where(model, key, dbt_anchor.unless_erased('not (' ~ condition ~ ')')) %}
    {{ dbt_anchor.checked_rule(query, rule, tables) }}
{% endtest %}


{# No source can give an erased key its values back, so a rule that it broke would fail every build. #}
{% macro unless_erased(condition) %}
    {% if not (execute and dbt_anchor.log_relation() and dbt_anchor.existing(dbt_anchor.erased_relation())) %}
        {{ return(condition) }}
    {% endif %}
    {% set table = dbt_anchor.core_parents(graph.nodes[model.attached_node]) | first %}
    {% set is_erased = dbt_anchor.has_erasure('living_keys.' ~ dbt_anchor.quoted(table.id_column), table.anchor) %}
    {{ return(condition ~ '\n    and not ' ~ is_erased) }}
{% endmacro %}


{% macro keys_where(rows, key, condition) -%}
select {{ dbt_anchor.quoted(key) }}
from (select * from {{ rows }}) as living_keys
where {{ condition }}
{%- endmacro %}
