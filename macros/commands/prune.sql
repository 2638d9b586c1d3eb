{# The tables and views that we made and that no model of the project is any longer. #}
{% macro left_behind() %}
    {% set memory, kinds, found = dbt_anchor.run_memory(), dbt_anchor.kinds(), [] %}
    {% set taken = dbt_anchor.nodes_by_table() %}
    {% for name, state in memory.states | dictsort if name not in taken %}
        {% set kind = kinds.get(state.kind, {}) %}
        {% set type = 'view' if state.view else kind.type %}
        {% if kind.is_pruned and dbt_anchor.existing(dbt_anchor.relation_named(name)) == type %}
            {% do found.append({'table': name, 'kind': state.kind, 'type': type}) %}
        {% endif %}
    {% endfor %}
    {% for relation in dbt_anchor.set_aside_tables() %}
        {% do found.append({'table': dbt_anchor.state_name(relation), 'kind': 'journal', 'type': 'table'}) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro set_aside_tables() %}
    {% set relations, is_set_aside = [], modules.re.compile('reset_\\d{8}_\\d{6}_\\d{3}_').match %}
    {% for relation in dbt_anchor.tables_beside_log() if is_set_aside(relation.identifier) %}
        {% do relations.append(relation) %}
    {% endfor %}
    {{ return(relations) }}
{% endmacro %}


{# For the command `prune`. It drops a journal only if `journals` names it, and nothing unless `is_confirmed`. #}
{% macro prune(journals=[], is_confirmed=false) %}
    {% do dbt_anchor.open_built_warehouse(is_confirmed) %}
    {% set left = dbt_anchor.left_behind() %}
    {% set named = dbt_anchor.named_journals(journals,
        left | selectattr('kind', 'eq', 'journal') | map(attribute='table') | list) %}
    {% set answer = {'dropped': [], 'kept_journals': [], 'not_ours': []} %}
    {# Views first, as they may read the tables, and of those the core's last. #}
    {% for item in left | sort(attribute='kind', reverse=true) | sort(attribute='type', reverse=true) %}
        {% if item.kind == 'journal' and item.table not in named %}
            {% do answer.kept_journals.append(item) %}
        {% else %}
            {% do answer['dropped' if dbt_anchor.is_as_we_left_it(item) else 'not_ours'].append(item) %}
        {% endif %}
    {% endfor %}
    {% if is_confirmed %}
        {% do dbt_anchor.drop_left_behind(answer.dropped) %}
    {% endif %}
    {% do dbt_anchor.give_answer(answer) %}
{% endmacro %}


{# A journal is named as a table, or by its feed. #}
{% macro named_journals(names, tables) %}
    {% set chosen, journals = [], dbt_anchor.run_memory().journals %}
    {% for name in names %}
        {% set found = [] %}
        {% for table in tables %}
            {% set feed = journals.get(table, {}).feed or '' %}
            {% if name | lower in (table, table.rpartition('.')[2], feed, feed.partition('.')[2]) %}
                {% do found.append(table) %}
            {% endif %}
        {% endfor %}
        {% if found | length != 1 %}
            {% do dbt_anchor.refuse('"' ~ name ~ '" fits ' ~ ('several' if found else 'none')
                ~ ' of the journals that are left behind: '
                ~ ((found or tables) | join(', ') or 'there are none') ~ '.') %}
        {% endif %}
        {% do chosen.extend(found) %}
    {% endfor %}
    {{ return(chosen) }}
{% endmacro %}


{# Someone may have made a table of their own under the name that ours had. #}
{% macro is_as_we_left_it(item) %}
    {% set relation = dbt_anchor.relation_named(item.table) %}
    {% set state = dbt_anchor.state_of(relation) %}
    {% if item.type == 'view' or item.kind == 'journal' %}
        {{ return(true) }}
    {% elif state.signature %}
        {{ return(state.signature == dbt_anchor.dispatch('signature')(relation)) }}
    {% endif %}
    {{ return(dbt_anchor.has_just_columns(relation, state.types)) }}
{% endmacro %}


{# In one transaction where there are any. A view of the user's on one of them stops it. #}
{% macro drop_left_behind(items) %}
    {% do dbt_anchor.dispatch('open_session')('UTC') %}
    {% for item in items %}
        {% set relation = dbt_anchor.relation_named(item.table) %}
        {% do dbt_anchor.claim(dbt_anchor.new_load({'relation': relation})) %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% do dbt_anchor.drop_functions(relation) %}
        {% do dbt_anchor.run_sql('drop ' ~ item.type ~ ' if exists ' ~ relation) %}
        {% if state %}
            {% do dbt_anchor.commit_state(relation, {}) %}
        {% endif %}
    {% endfor %}
    {% do dbt_anchor.dispatch('commit_session')() %}
{% endmacro %}
