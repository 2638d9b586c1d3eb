{# The model `_wide_<anchor>`: the rows of `_history`, for an anchor that no one journal serves. It is a core table.
   `keys` are the refs of the anchor and life tables, and `tables` those of its attributes and many-to-one ties. #}
{% macro wide_table(anchor, keys, tables=[]) %}
    {% set meta = {'table_type': 'wide', 'anchor': anchor} %}
    {% if not execute %}
        {{ return(dbt_anchor.core_model({}, meta)) }}
    {% endif %}
    {% do dbt_anchor.open_for_compiling() %}
    {% set outline = dbt_anchor.outline_of(anchor, tables | map(attribute='identifier') | list) %}
    {% set states = dbt_anchor.outlined_states(outline) %}
    {% set layout = {
        'columns': dbt_anchor.outline_columns(outline, true), 'key': [outline.id, 'valid_from'],
        'indexes': [[outline.bk]], 'parents': {}, 'is_signed': true} %}
    {% if dbt_anchor.is_timed(states) %}
        {% do layout.indexes.append(['valid_from']) %}
    {% endif %}
    {% for member in outline.members if member.linked %}
        {% do layout.indexes.append([member.name]) %}
    {% endfor %}
    {% set versions = [] %}
    {% for state in states.values() %}
        {% do versions.append([state.column_versions or none, state.erased or none]) %}
    {% endfor %}
    {{ return(dbt_anchor.core_model({
        'steps': 'wide_table_steps', 'outline': outline, 'definition': [outline, versions], 'layout': layout,
        'inputs': [] if outline.waits_for else dbt_anchor.wide_inputs(outline), 'waits_for': outline.waits_for,
        'linked': (outline.links or {}) | list, 'reads_all_when_relinked': anchor if not outline.has_own_feed,
        'reads_all_when_late': not outline.has_own_feed}, meta)) }}
{% endmacro %}


{# A journal with the anchor's key is read for any change, and another for the keys that its tie names. #}
{% macro wide_inputs(outline) %}
    {% set inputs = {} %}
    {% for input in outline.life %}
        {% set aspect = '_any' if input.ids == ['_id'] else dbt_anchor.aspect_of(input.ids) %}
        {% do inputs.update({(input.journal, input.ids | join): {
            'journal': dbt_anchor.outlined_journal(outline, input.journal), 'ids': input.ids, 'parts': input.ids,
            'aspect': aspect, 'types': {}}}) %}
    {% endfor %}
    {% for member in outline.members %}
        {% for input in member.inputs %}
            {% set journal = dbt_anchor.outlined_journal(outline, input.journal) %}
            {% set keyed = {'journal': journal, 'ids': ['_id'], 'aspect': '_any', 'types': {}} %}
            {% do inputs.setdefault((input.journal, '_id'), keyed).types.update({member.column: member.type}) %}
        {% endfor %}
    {% endfor %}
    {{ return(inputs.values() | list) }}
{% endmacro %}


{% macro wide_table_steps(spec, decision) %}
    {% set outline, states = spec.outline, dbt_anchor.outlined_states(spec.outline) %}
    {% if decision.mode not in ('touched', 'appended') %}
        {{ return(dbt_anchor.wide_steps(outline, states)) }}
    {% endif %}
    {% set id, bk = dbt_anchor.quoted_all([outline.id, outline.bk]) %}
    {% set touched, mentions = [], [] %}
    {% for cursor in decision.cursors if cursor.is_due %}
        {% if cursor.ids == ['_id'] %}
            {% do touched.append(dbt_anchor.unread_ids([cursor])) %}
        {% else %}
            {% do mentions.append(dbt_anchor.named_keys(
                cursor, outline.key_type, '_valid_from', cursor.journal ~ ' where ' ~ dbt_anchor.is_unread(cursor))) %}
        {% endif %}
    {% endfor %}
    {% for member in outline.members if member.linked and decision.links[member.linked].is_due %}
        {% do touched.append(
            dbt_anchor.pointing_ids(spec.relation, outline.id, member.name, decision.links[member.linked])) %}
    {% endfor %}
    {% set steps, named = [], none %}
    {% if not outline.has_own_feed %}
        {# Nothing came late, so a stored row stands in for its key's earlier mentions. #}
        {% set named = 'select ' ~ id ~ ' as _id, ' ~ bk ~ ' as _bk, valid_from as _earliest from existing' %}
        {% if mentions %}
            {% do steps.append(('named_keys', dbt_anchor.union_all(mentions))) %}
            {% do touched.append('select _id from named_keys') %}
            {% set named = dbt_anchor.union_all([named, 'select * from named_keys']) %}
        {% endif %}
    {% endif %}
    {% do steps.extend(dbt_anchor.touched_groups(touched, decision.links.get(outline.linked))) %}
    {% set ids = 'select _id from touched' %}
    {% do steps.append(('existing', 'select * from ' ~ spec.relation ~ ' where ' ~ id ~ ' in (' ~ ids ~ ')')) %}
    {{ return(steps + dbt_anchor.wide_steps(outline, states, ids, named)) }}
{% endmacro %}
