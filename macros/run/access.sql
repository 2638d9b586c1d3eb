{# Who may read what a model has built: dbt's `grants`, and row policies. #}

{# A state beside the model's own says that a config gave its grants. So they go when the config does, as they would
   from a table that dbt makes anew. #}
{% macro grants_marker(relation) %}
    {{ return(relation.incorporate(path={'identifier': relation.identifier ~ ' grants'})) }}
{% endmacro %}


{% macro has_configured_grants(relation) %}
    {% set marker = dbt_anchor.state_name(relation) ~ ' grants' %}
    {{ return(true if config.get('grants') or dbt_anchor.run_memory().states.get(marker) else false) }}
{% endmacro %}


{# Leaves the relation with the grants of its config, and no others. #}
{% macro apply_configured_grants(relation) %}
    {% set wanted, marker = config.get('grants') or {}, dbt_anchor.grants_marker(relation) %}
    {% set state = {'is_configured': true} if wanted else {} %}
    {% do dbt_anchor.dispatch('set_grants')(relation, wanted) %}
    {% if not dbt_anchor.is_same_state(state, dbt_anchor.state_of(marker)) %}
        {# Another run may have got there first. #}
        {% do dbt_anchor.read_states([marker]) %}
        {% do dbt_anchor.commit_state(marker, state) %}
    {% endif %}
{% endmacro %}


{# dbt takes an empty config for no wish at all, and a privilege with no roles for the wish to revoke. #}
{% macro default__set_grants(relation, wanted) %}
    {% do apply_grants(relation, wanted or {'select': []}, should_revoke=true) %}
{% endmacro %}


{# Why a model must not load, if a row policy hides rows from it or only seems to protect its own. #}
{% macro policy_refusals(spec) %}
    {% set memory, name, refusals = dbt_anchor.run_memory(), dbt_anchor.state_name(spec.relation), [] %}
    {% if spec.kind not in ('journal', 'core') and not spec.relation.identifier.startswith('_wide_') %}
        {{ return([]) }}
    {% endif %}
    {% if 'tables_with_policies' not in memory %}
        {% do memory.update({'tables_with_policies': dbt_anchor.dispatch('tables_with_policies')()}) %}
    {% endif %}
    {% if name in memory.tables_with_policies %}
        {% do refusals.append(('{0} has row-level security, which protects none of the views and marts that are made '
            ~ 'from it. Run `alter table {0} disable row level security`. To keep an attribute from some readers, '
            ~ 'give it an `access` in the sheet. To keep rows from them, put the policy on a mart.').format(name)) %}
    {% endif %}
    {{ return(refusals + dbt_anchor.thinned_source_refusals(spec)) }}
{% endmacro %}


{% macro thinned_source_refusals(spec) %}
    {% set refusals = [] %}
    {% if spec.kind == 'journal' %}
        {% for table, role in dbt_anchor.dispatch('thinned_tables')(spec.staging) %}
            {% do refusals.append(('A row policy may hide rows of {0} from the role {1}, and the feed {2} would take '
                ~ 'them for gone. Let that role see them all: `create policy load_all on {0} for select to {1} using '
                ~ '(true)`, with no restrictive policy. If only some rows are meant, make a view of the table, and '
                ~ 'name the view in the sheet.').format(table, role, spec.feed_name)) %}
        {% endfor %}
    {% endif %}
    {{ return(refusals) }}
{% endmacro %}


{# The names, as states have them, of the tables whose rows are under policies. #}
{% macro default__tables_with_policies() %}
    {{ return([]) }}
{% endmacro %}


{# Each table of which policies may hide rows from a view, with the role that the view reads as. #}
{% macro default__thinned_tables(view) %}
    {{ return([]) }}
{% endmacro %}
