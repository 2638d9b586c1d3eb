{# The grants of the tab `readers`. The record `_readers` has those that builds made, and no other is taken back.
   An engine that `has_roles` names the objects that a reader of a relation needs, and says who holds them. #}

{% macro readers_relation() %}
    {{ return(dbt_anchor.beside_log('_readers')) }}
{% endmacro %}


{% macro grant_to_readers() %}
    {% set readers = dbt_anchor.models_by_alias()._log.config.meta.readers or [] %}
    {% set is_used = readers or dbt_anchor.state_of(dbt_anchor.readers_relation()).granted %}
    {% if not (is_used and dbt_anchor.engine().has_roles and dbt_anchor.is_production()) %}
        {{ return(none) }}
    {% endif %}
    {% set load = dbt_anchor.new_load({'relation': dbt_anchor.readers_relation(), 'readers': readers}) %}
    {% do dbt_anchor.until_committed(load, dbt_anchor.attempt_grants) %}
    {% do dbt_anchor.dispatch('commit_session')() %}
    {# Last, so that one faulty role doesn't keep another's grants from being taken back. #}
    {% if load.warnings %}
        {% do dbt_anchor.raise_database_error(load.warnings | join('\n')) %}
    {% endif %}
{% endmacro %}


{# A grant is recorded before it is made, and forgotten after it is taken back, so a killed run loses track of none. #}
{% macro attempt_grants(load) %}
    {% set relation, readers = load.spec.relation, load.spec.readers %}
    {% set before = dict(dbt_anchor.blank_state('readers'), **dbt_anchor.state_of(relation)) %}
    {% set faults = dbt_anchor.dispatch('role_faults')(readers | map(attribute='role') | list) %}
    {% do load.update({'warnings': faults.values() | list}) %}
    {% set needs = dbt_anchor.readers_needs(readers | rejectattr('role', 'in', faults) | list) %}
    {% set held = dbt_anchor.dispatch('holders')(dict(before.granted, **needs.roles) | list) %}

    {% set granted, grants, revocations = {}, {}, {} %}
    {% for object, holders in held.items() %}
        {% set wanted = needs.roles.get(object, []) %}
        {% set ours = before.granted.get(object, []) | reject('in', needs.configured.get(object, [])) | list %}
        {% do grants.update({object: wanted | reject('in', holders) | list}) %}
        {% do revocations.update({object: ours | reject('in', wanted) | select('in', holders) | list}) %}
        {% set recorded = wanted | select('in', ours + grants[object]) | sort %}
        {% if recorded %}
            {% do granted.update({object: recorded}) %}
        {% endif %}
    {% endfor %}

    {% do dbt_anchor.change_grants('revoke', revocations) %}
    {% set authorized = dbt_anchor.dispatch('authorize_views')(needs.roles | select('in', held), before.authorized) %}
    {% set state = dict(before, granted=granted, authorized=authorized) %}
    {% if not dbt_anchor.is_same_state(state, before) and dbt_anchor.commit_state(relation, state) is none %}
        {{ return(false) }}
    {% endif %}
    {% do dbt_anchor.change_grants('grant', grants) %}
    {{ return(true) }}
{% endmacro %}


{# For each object, the `roles` that need it, and those that dbt's own `grants` have `configured` for it. A table that
   is left behind keeps its readers until `prune`. #}
{% macro readers_needs(readers) %}
    {% set roles_by_schema, needs, places = {}, {'roles': {}, 'configured': {}}, {} %}
    {% for reader in readers %}
        {% for access in [none] + (reader.access or []) | unique | list %}
            {% do roles_by_schema.setdefault(dbt_anchor.marts_schema(access), []).append(reader.role) %}
        {% endfor %}
    {% endfor %}
    {% set objects_of = dbt_anchor.dispatch('readable_objects') %}
    {% for node in dbt_anchor.nodes_by_table().values() if node.resource_type != 'source' %}
        {% set relation, roles = dbt_anchor.own_relation_of(node), roles_by_schema.get(node.config.schema) %}
        {% set is_misplaced = node.config.schema == 'marts' and node.config.meta.get('access', 'public') != 'public' %}
        {% if roles and not is_misplaced %}
            {% do places.update({(node.database, node.schema): roles}) %}
            {% do needs.roles.update(dict.fromkeys(objects_of(relation), roles)) %}
        {% endif %}
        {% if node.config.grants and node.config.grants.get('select') %}
            {% do needs.configured.update({objects_of(relation) | last: node.config.grants['select']}) %}
        {% endif %}
    {% endfor %}
    {% for item in dbt_anchor.left_behind() %}
        {% set relation = dbt_anchor.relation_named(item.table) %}
        {% if (relation.database, relation.schema) in places %}
            {% do needs.roles.update(dict.fromkeys(objects_of(relation), places[relation.database, relation.schema])) %}
        {% endif %}
    {% endfor %}
    {{ return(needs) }}
{% endmacro %}


{# `verb` is grant or revoke. #}
{% macro change_grants(verb, roles_by_object) %}
    {% for object, roles in roles_by_object.items() if roles %}
        {% do dbt_anchor.dispatch('change_grant')(verb, object, roles) %}
    {% endfor %}
{% endmacro %}


{# Lets the views among the `objects` read what their readers can't. Returns those that are `authorized` by now. #}
{% macro default__authorize_views(objects, authorized) %}
    {{ return(authorized) }}
{% endmacro %}
