{# The model `same_as_<anchor>`: a core table with a row for each key that links join to another, survivors too. It has
   the key's survivor, and its `_rank` in their group. A load gives the groups that it touches a new `_revision`, by
   which readers find them. So a key that has left its group keeps a row, as its own survivor. #}
{% macro same_as(anchor, key_type, journal) %}
    {% set bk_type, column = dbt_anchor.business_key_type(key_type), dbt_anchor.tie_column(anchor, 'same_as') %}
    {% set columns = {'_id': 'uuid', '_bk': bk_type, '_survivor_id': 'uuid', '_survivor_bk': bk_type,
        '_rank': 'bigint', '_revision': 'bigint'} %}
    {% set layout = {'columns': columns, 'key': ['_id'], 'indexes': [['_survivor_id'], ['_bk'], ['_revision']],
        'parents': {}, 'is_signed': true, 'is_always_analyzed': true} %}
    {% set types = dict(zip(dbt_anchor.key_columns(key_type | length) + [column], key_type + [bk_type])) %}
    {% set spec = {
        'steps': 'same_as_steps', 'definition': key_type, 'layout': layout,
        'inputs': dbt_anchor.own_inputs(journal, {'ids': ['_id'], 'aspect': column, 'types': types}) if execute,
        'anchor': anchor, 'key_type': key_type, 'column': column} %}
    {{ return(dbt_anchor.core_model(spec, {'table_type': 'links', 'anchor': anchor, 'id_column': '_id'})) }}
{% endmacro %}


{% macro same_as_steps(spec, decision) %}
    {% set is_partial, statements = decision.mode in ('touched', 'appended'), [] %}
    {% for cursor, age in zip(decision.cursors, dbt_anchor.takeovers_since(decision.cursors)) %}
        {% set columns = dbt_anchor.link_columns(spec, loop.index, age) %}
        {% set query = dbt_anchor.standing(cursor, columns, 'touched' if is_partial else 'all',
            'select _id from touched') %}
        {% if cursor.takeover_at %}
            {% set query = query ~ ' and _valid_from <= ' ~ dbt_anchor.time_literal(cursor.takeover_at) %}
        {% endif %}
        {% do statements.append(query) %}
    {% endfor %}
    {% set steps = dbt_anchor.touched_links(spec, decision.cursors) if is_partial else [] %}
    {% set chains = dbt_anchor.chain_steps('chains', dbt_anchor.union_all(statements)) %}
    {% if decision.action %}
        {% set query = dbt_anchor.with_clause(steps + chains) ~ '\nselect * from chains' %}
        {% set stored = dbt_anchor.dispatch('scratch_table')('_chains', query) %}
        {% do dbt_anchor.refuse_endless_chains(spec, stored) %}
        {% set chains = [('chains', 'select * from ' ~ stored, true)] %}
    {% endif %}
    {% set revision = decision.cursors | map(attribute='upto', default=0) | sum %}
    {% set wanted = ['select *, ' ~ revision ~ ' as _revision from linked_keys'] %}
    {% if is_partial %}
        {% do steps.append(('existing',
            'select * from ' ~ spec.relation ~ ' where _id in (select _id from touched)')) %}
        {% do wanted.append('select _id, _bk, _id, _bk, 1, ' ~ revision ~ ' from existing\n'
            '    where not exists (select 1 from linked_keys where linked_keys._id = existing._id)') %}
    {% endif %}
    {{ return(steps + chains + [
        ('linked_keys', dbt_anchor.linked_keys('chains', spec.key_type)), ('wanted', dbt_anchor.union_all(wanted))]) }}
{% endmacro %}


{# Steps that end in `touched`: each key with an unread statement, all that it has ever been linked to, as an earlier
   link may now hold, and the rest of their stored groups. #}
{% macro touched_links(spec, cursors) %}
    {% set ends, column = [dbt_anchor.unread_ids(cursors)], dbt_anchor.quoted(spec.column) %}
    {% for cursor in cursors if ends[0] %}
        {% do ends.append('select {} from {} where _id in ({}) and {} is not null'.format(
            dbt_anchor.id_of([column], spec.key_type), cursor.journal, ends[0], column)) %}
    {% endfor %}
    {{ return(dbt_anchor.touched_groups(ends, {'relation': spec.relation})) }}
{% endmacro %}


{# A chain that has not ended has run into a cycle, and stopped at one of the cycle's own keys. #}
{% macro refuse_endless_chains(spec, chains) %}
    {% set limits, text = dbt_anchor.link_limits(), dbt_anchor.key_text('_target', spec.layout.columns._bk) %}
    {% set query = 'select {} from {} where {} group by _target having count(*) >= {} order by _target limit 1000' %}
    {% set endless = dbt_anchor.fetch_rows(query.format(text, chains, 'not _is_ended', 1)) | map('first') | list %}
    {% if endless %}
        {% do dbt_anchor.refuse('The same-as links of ' ~ spec.anchor ~ ' form a cycle, or a chain of more than '
            ~ 2 ** limits.doublings ~ ', at ' ~ dbt_anchor.some_of(endless, 20) ~ '. So no key survives. '
            ~ 'Remove one of those links from the source, and build again.') %}
    {% endif %}
    {% set crowded = dbt_anchor.fetch_rows(query.format(text, chains, 'true', limits.group)) | map('first') | list %}
    {% if crowded %}
        {% do dbt_anchor.refuse('The same-as links of ' ~ spec.anchor ~ ' make one of more than ' ~ limits.group
            ~ ' keys, under ' ~ dbt_anchor.some_of(crowded) ~ '. If that stands for "unknown", make it null in the '
            ~ "tie's value.") %}
    {% endif %}
{% endmacro %}


{# The view `<anchor>_aliases`: each merged key, and the id under which it is shown. `links` is a ref. #}
{% macro aliases_view(anchor, links) %}
    {% do config(materialized='anchor_view', schema='marts') %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% set keys = dbt_anchor.anchor_table(anchor) %}
    {% set types = {keys.value_column: keys.data_type, keys.id_column: 'uuid'} %}
    {% set query = 'select _bk as {}, _survivor_id as {}\nfrom {} as _links\nwhere _rank > 1'.format(
        dbt_anchor.quoted(keys.value_column), dbt_anchor.quoted(keys.id_column), dbt_anchor.unsampled(links)) %}
    {{ return(dbt_anchor.declare({
        'kind': 'view', 'can_idle': true, 'columns': types, 'definition': dbt_anchor.fingerprint([query, types]),
        'rendered': {'query': query}}, query)) }}
{% endmacro %}


{# For `erase`: `keys`, which maps business keys to their ids, with the other keys of their groups. #}
{% macro with_linked_keys(anchor, keys) %}
    {% set keys, table = dict(keys), dbt_anchor.beside_log(dbt_anchor.links_table_name(anchor)) %}
    {% if table.identifier not in dbt_anchor.models_by_alias() or not dbt_anchor.existing(table) %}
        {{ return(keys) }}
    {% endif %}
    {% set ids, bk_type = [], dbt_anchor.anchor_table(anchor).data_type %}
    {% for id in keys.values() %}
        {% do ids.append(dbt_anchor.typed_literal(id, 'uuid')) %}
    {% endfor %}
    {% set query = 'select {}, {} from {} where {} order by _survivor_id, _rank'.format(
        dbt_anchor.key_text('_bk', bk_type), dbt_anchor.cast_to('_id', 'text'), table,
        dbt_anchor.is_in_groups(table, ids | join(', '))) %}
    {% for key, id in dbt_anchor.fetch_rows(query) %}
        {% do keys.update({key: id}) %}
    {% endfor %}
    {{ return(keys) }}
{% endmacro %}
