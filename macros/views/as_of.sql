{# An anchor's attribute and many-to-one tables by name, for a user's model, which then depends on `<anchor>_now`. #}
{% macro referenced_members(anchor) %}
    {% set name = dbt_anchor.perspective_name(anchor, 'now') %}
    {% do ref(name) %}
    {% if execute %}
        {% set tables = dbt_anchor.core_parents(dbt_anchor.models_by_alias()[name]) %}
        {% set members = tables | selectattr('table_type', 'in', ['attr', 'tie']) %}
        {{ return(members | map(attribute='relation.identifier') | list) }}
    {% endif %}
{% endmacro %}


{# A subquery with the columns of `<anchor>_now`, as they were at `time` and, if it is given, by the loads up to
   `known_at`. Each is a date, a time or an SQL expression. In a unit test it is the rows given for `<anchor>_now`. #}
{% macro as_of(anchor, time, known_at=none) %}
    {% if model.resource_type == 'unit_test' %}
        {{ return('(select * from ' ~ ref(dbt_anchor.perspective_name(anchor, 'now')) ~ ')') }}
    {% endif %}
    {% set members = dbt_anchor.referenced_members(anchor) %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% set time, models = dbt_anchor.time_argument(time), dbt_anchor.models_by_alias() %}
    {% set history = models.get(dbt_anchor.perspective_name(anchor, 'history')) %}
    {% set now = models[dbt_anchor.perspective_name(anchor, 'now')] %}
    {% if known_at is none and history and history.unique_id in now.depends_on.nodes %}
        {% set outline = dbt_anchor.outline_of(anchor, members) %}
        {{ return('(\n' ~ dbt_anchor.as_of_select(outline, dbt_anchor.relation_of(history), time) ~ '\n)') }}
    {% endif %}
    {% do dbt_anchor.open_for_compiling() %}
    {% set outline = dbt_anchor.outline_of(anchor, members) %}
    {% if outline.waits_for and dbt_anchor.is_building() and not dbt_anchor.run_memory().request.is_trial %}
        {% do dbt_anchor.refuse('Build ' ~ outline.waits_for ~ ' first: as_of needs to know its feeds.') %}
    {% endif %}
    {% set known_at = dbt_anchor.time_argument('9999-01-01 00:00:00+00:00' if known_at is none else known_at) %}
    {% set query = dbt_anchor.as_known_select(outline, dbt_anchor.outlined_states(outline), time, known_at) %}
    {{ return('(\n' ~ query ~ '\n)') }}
{% endmacro %}
