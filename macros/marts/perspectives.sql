{# Every anchor's wide views. `tables` are its attributes and many-to-one ties. #}

{# The view `<anchor>_now`. Its model also keeps the table function `<anchor>_as_of(time)`. #}
{% macro now_view(anchor, tables=[]) %}
    {% set view = dbt_anchor.perspective(anchor, tables) %}
    {% if execute %}
        {% set argument = dbt_anchor.engine().function_argument %}
        {% do dbt_anchor.planned('load_perspective', dict(view, function={
            'name': dbt_anchor.short_name(anchor ~ '_as_of'), 'arguments': (view.anchor, view.life, view.paths, argument)})) %}
        {{ return(dbt_anchor.values_at(view.anchor, view.life, view.paths, 'current_timestamp', includes_future=true, is_lazy=true)) }}
    {% endif %}
{% endmacro %}


{# The view `<anchor>_history`. Each of its tables is folded already, so every slice differs from the last. #}
{% macro history_view(anchor, tables=[]) %}
    {% set view = dbt_anchor.perspective(anchor, tables) %}
    {% if execute %}
        {% do dbt_anchor.planned('load_perspective', view) %}
        {{ return(dbt_anchor.with_clause(dbt_anchor.slice_steps('slices', view.life, view.paths)) ~ '\nselect * from slices') }}
    {% endif %}
{% endmacro %}


{% macro perspective(anchor, tables) %}
    {% do config(materialized='anchor_view', schema='marts') %}
    {% do dbt_anchor.anchor_and_life(anchor) %}
    {% if execute %}
        {{ return(dbt_anchor.perspective_of(anchor, tables | map(attribute='identifier') | list)) }}
    {% endif %}
{% endmacro %}


{% macro anchor_and_life(anchor) %}
    {{ return([ref(dbt_anchor.anchor_table_name(anchor)), ref(dbt_anchor.short_name('life_' ~ anchor))]) }}
{% endmacro %}


{% macro perspective_of(anchor, table_names) %}
    {% set keys = dbt_anchor.core_table(dbt_anchor.anchor_table_name(anchor)) %}
    {% set paths = {keys.columns[1]: [keys]} %}
    {% for name in table_names %}
        {% set table = dbt_anchor.core_table(name) %}
        {% do paths.update({table.columns[1]: [table]}) %}
    {% endfor %}
    {{ return({'anchor': keys, 'life': dbt_anchor.core_table(dbt_anchor.short_name('life_' ~ anchor)), 'paths': paths}) }}
{% endmacro %}


{% macro load_perspective(relation, plan) %}
    {% set columns = {plan.anchor.columns[0]: 'uuid'} %}
    {% set lives = [dbt_anchor.state_of(plan.life.relation).born] %}
    {% for name, tables in plan.paths.items() %}
        {% do columns.update({name: tables[0].data_type or 'uuid'}) %}
        {% do lives.append(dbt_anchor.state_of(tables[0].relation).born) %}
    {% endfor %}
    {% set state = {'view': dbt_anchor.fingerprint([sql, columns, lives])} %}
    {% if dbt_anchor.is_current(relation, state) %}
        {{ return(none) }}
    {% endif %}
    {% do dbt_anchor.claim(relation) %}
    {% if plan.function %}
        {% set function = relation.incorporate(path={'identifier': plan.function.name}) %}
        {% do dbt_anchor.seam('redefine')(function, dbt_anchor.fragment('function', function,
            dbt_anchor.column_definitions(columns) | join(', '), dbt_anchor.values_at(*plan.function.arguments, is_lazy=true)), 'function') %}
    {% endif %}
    {% do dbt_anchor.write_view(relation, sql, columns | list + ([] if plan.function else ['valid_from', 'valid_to']), state) %}
{% endmacro %}


{# The perspective of an anchor for a user's model, which then depends on `<anchor>_now`. #}
{% macro referenced_perspective(anchor) %}
    {% set view = ref(dbt_anchor.short_name(anchor ~ '_now')) %}
    {% if execute %}
        {% set tables = dbt_anchor.core_parents(dbt_anchor.models_by_alias()[view.identifier]) %}
        {{ return(dbt_anchor.perspective_of(
            anchor, tables | selectattr('table_type', 'in', ['attr', 'tie']) | map(attribute='relation.identifier') | list)) }}
    {% endif %}
{% endmacro %}


{# A subquery with the columns of `<anchor>_now`, as they were at `time`: a date, a time or an SQL expression. #}
{% macro as_of(anchor, time) %}
    {% set view = dbt_anchor.referenced_perspective(anchor) %}
    {% if execute %}
        {{ return('(\n' ~ dbt_anchor.values_at(view.anchor, view.life, view.paths, dbt_anchor.time_argument(time), is_lazy=true) ~ '\n)') }}
    {% endif %}
{% endmacro %}
