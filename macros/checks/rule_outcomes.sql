{# What a run does around the quality rules: it spares those that can't have changed, and explains those that fail.

   The state of the model `_rules` has, for each rule that passed, a `hash` of its query and its tables' states,
   and the time `until` which that stands: the next at which a future-dated row starts or ends. #}

{# dbt skips a model when a test fails whose parents are all upstream of it. No model reads `_rules`,
   so a broken rule stops none. #}
{% macro checked_rule(query, rule, tables) %}
    {% do ref('_rules') %}
    {% if not execute or not dbt_anchor.log_relation() %}
        {{ return(query) }}
    {% elif dbt_anchor.run_memory().request.is_trial %}
        {{ return(dbt_anchor.in_project_zone(query)) }}
    {% endif %}
    {% set hash = dbt_anchor.rule_hash(query, tables) %}
    {% set passed = dbt_anchor.state_of(dbt_anchor.rules_relation()).get('passed', {}).get(model.name) %}
    {% if flags.WHICH == 'build' and not flags.FULL_REFRESH
        and dbt_anchor.still_passes(passed, hash, dbt_anchor.clock()) %}
        {{ return('-- This rule passed, and its tables have not changed since. `dbt test` reads them all the same.\n'
            ~ dbt_anchor.empty_query({'business_key': 'text'})) }}
    {% endif %}
    {% set checked = dbt_anchor.run_memory().setdefault('rules', {}) %}
    {% do checked.update({model.unique_id: {'rule': rule, 'hash': hash, 'tables': tables}}) %}
    {{ return(dbt_anchor.in_project_zone(query)) }}
{% endmacro %}


{# dbt runs a test on the connection that compiled it, so this sets the zone in which the query takes days. #}
{% macro in_project_zone(query) %}
    {% if flags.WHICH in ('build', 'test') %}
        {% do dbt_anchor.dispatch('open_session')(dbt_anchor.project_zone()) %}
    {% endif %}
    {{ return(query) }}
{% endmacro %}


{% macro rules_relation() %}
    {{ return(dbt_anchor.beside_log('_rules')) }}
{% endmacro %}


{# None where the states can't vouch for the tables, as when those are deferred to another target's. #}
{% macro rule_hash(query, tables) %}
    {% set states = [] %}
    {% for name in tables %}
        {% do states.append(dbt_anchor.state_of(dbt_anchor.core_table(name).relation)) %}
    {% endfor %}
    {% if not states or states | reject | list or dbt_anchor.run_memory().request.is_deferring %}
        {{ return(none) }}
    {% endif %}
    {{ return(dbt_anchor.fingerprint([query, states, dbt_anchor.project_zone()])) }}
{% endmacro %}


{% macro still_passes(passed, hash, now) %}
    {% if not passed or not hash or passed.hash != hash %}
        {{ return(false) }}
    {% endif %}
    {{ return(not passed.until or now < modules.datetime.datetime.fromisoformat(passed.until)) }}
{% endmacro %}


{# For the end of a run. `dbt test` writes nothing, so that it needs only the right to read. #}
{% macro finish_rules(results) %}
    {% set checked = dbt_anchor.run_memory().get('rules', {}) %}
    {% set outcomes = {} %}
    {% for result in results if result.node.unique_id in checked %}
        {% set check = checked[result.node.unique_id] %}
        {% if result.status in ('fail', 'warn') %}
            {% set is_restricted = graph.nodes[result.node.attached_node].config.meta.access %}
            {% set keys = [] if is_restricted else dbt_anchor.read_breaking_keys(result) %}
            {% do log(dbt_anchor.broken_rule_message(result, check.rule, keys, is_restricted), info=true) %}
        {% endif %}
        {% if check.hash and flags.WHICH == 'build' %}
            {% do outcomes.update({result.node.name: check if result.status == 'pass' else none}) %}
        {% endif %}
    {% endfor %}
    {% if outcomes %}
        {% do dbt_anchor.remember_rules(outcomes) %}
    {% endif %}
{% endmacro %}


{% macro read_breaking_keys(result) %}
    {% set query = 'select * from (\n' ~ result.node.compiled_code ~ '\n) as broken order by 1 limit 5' %}
    {{ return(dbt_anchor.fetch_rows(dbt_anchor.in_project_zone(query)) | map('first') | list) }}
{% endmacro %}


{# That a key breaks a rule tells something of its values, so a restricted attribute's rule names none. #}
{% macro broken_rule_message(result, rule, keys, is_restricted) -%}
    {{ 'Failure' if result.status == 'fail' else 'Warning' }} in {{ result.node.name }}: {{ rule }}
    {{- ' It is broken by ' ~ result.failures ~ (' key' if result.failures == 1 else ' keys') }}
    {%- if is_restricted -%}
        . The rule reads restricted values, so only `dbt show --select {{ result.node.name }}` names keys.
    {%- else -%}
        : {{ keys | join(', ') }}{{ ' and others' if result.failures > keys | length }}.
    {%- endif %}
{%- endmacro %}


{# `outcomes` has the rules that were read, with none for those that did not pass. A lost race only costs a read. #}
{% macro remember_rules(outcomes) %}
    {% set relation, checks = dbt_anchor.rules_relation(), outcomes.values() | select | list %}
    {% set changes = dbt_anchor.read_next_changes(checks | sum(attribute='tables', start=[]) | unique | list) %}
    {% do dbt_anchor.claim(dbt_anchor.new_load({'relation': relation})) %}
    {% set before = dbt_anchor.state_of(relation).get('passed', {}) %}
    {% set passed = dbt_anchor.subset(before, before | reject('in', outcomes)) %}
    {% for name, check in outcomes.items() if check %}
        {% set times = dbt_anchor.subset(changes, check.tables | select('in', changes)).values() %}
        {% do passed.update({name: {'hash': check.hash, 'until': times | min | default(none)}}) %}
    {% endfor %}
    {% if passed != before %}
        {% do dbt_anchor.commit_state(relation, {'passed': passed}) %}
    {% endif %}
    {% do dbt_anchor.dispatch('commit_session')() %}
{% endmacro %}


{# For each of the tables that has one, the first time since the run began at which an interval starts or ends. #}
{% macro read_next_changes(names) %}
    {% set selects, changes = [], {} %}
    {% for name in names if dbt_anchor.core_table(name).historized %}
        {% do selects.append(
            dbt_anchor.next_change_query(name, dbt_anchor.core_table(name).relation, run_started_at)) %}
    {% endfor %}
    {% for batch in selects | batch((dbt_anchor.engine().most_stages or 600) // 3) %}
        {% for name, time in dbt_anchor.fetch_rows(batch | join('\nunion all\n')) if time %}
            {% do changes.update({name: time.astimezone(modules.pytz.utc).isoformat()}) %}
        {% endfor %}
    {% endfor %}
    {{ return(changes) }}
{% endmacro %}


{% macro next_change_query(name, relation, time) -%}
{%- set now, horizon = dbt_anchor.time_literal(time), dbt_anchor.time_literal('9000-01-01 00:00:00+00:00') -%}
select {{ dbt_anchor.text_literal(name) }} as table_name,
    min(least(case when valid_from > {{ now }} then valid_from else valid_to end, {{ horizon }})) as next_change
from {{ relation }}
where valid_from > {{ now }} or valid_to > {{ now }}
{%- endmacro %}
