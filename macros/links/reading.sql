{# How a table reads the links of the anchors that its spec lists as `linked`. A link cursor has the `relation` of an
   anchor's links, the revision `after` which they are unread, and whether any `is_due`. #}

{% macro links_relation(anchor) %}
    {{ return(dbt_anchor.core_table(dbt_anchor.links_table_name(anchor)).relation) }}
{% endmacro %}


{# How far the links' own table has come. A reader's state keeps this, once it has read as far. #}
{% macro links_progress(relation, state) %}
    {{ return({'table': dbt_anchor.address_of(relation), 'generation': state.get('generation'),
        'revision': state.get('inputs', []) | map(attribute='last_batch_read') | sum}) }}
{% endmacro %}


{# The `cursors` by anchor, what the table's state will say that it has `read`, and what it `waits_for`. It goes on
   without links that have never been loaded. An attribute or a tie waits until the anchor has every survivor. #}
{% macro link_cursors(spec, known) %}
    {% set found = {'cursors': {}, 'read': {}, 'waits_for': none} %}
    {% for anchor in spec.linked %}
        {% set relation, keys = dbt_anchor.links_relation(anchor), dbt_anchor.anchor_table(anchor).relation %}
        {% set state = known.states.get(dbt_anchor.state_name(relation), {}) %}
        {% set before = (known.state.links or {}).get(anchor, {}) %}
        {% if state.generation %}
            {% set read = dbt_anchor.links_progress(relation, state) %}
            {% set after = before.revision if before.generation == read.generation else 0 %}
            {% do found.read.update({anchor: read}) %}
            {% do found.cursors.update({anchor: {'relation': relation, 'after': after, 'loaded_at': state.loaded_at,
                'is_due': read.revision > after, 'is_new': before.generation != read.generation}}) %}
            {% set by_anchor = known.states.get(dbt_anchor.state_name(keys), {}).get('links', {}).get(anchor) %}
            {% if spec.owners and by_anchor != read %}
                {% do found.update(waits_for=keys.identifier) %}
            {% endif %}
        {% elif before %}
            {% do found.update(waits_for=relation.identifier) %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Those of `anchors` that have links. #}
{% macro linked_among(anchors) %}
    {% set linked = [] %}
    {% for anchor in anchors | unique if dbt_anchor.anchor_table(anchor).has_links %}
        {% do linked.append(anchor) %}
    {% endfor %}
    {{ return(linked) }}
{% endmacro %}


{# A query of all the keys of each group that has changed, as it was and as it is. #}
{% macro relinked_ids(links) %}
    {{ return('select _id from ' ~ links.relation ~ ' where _revision > ' ~ links.after) }}
{% endmacro %}


{# A query of the `id` of each row of a table whose `column` leads to such a group. #}
{% macro pointing_ids(relation, id, column, links) %}
    {{ return('select {} as _id from {} as _pointing where _pointing.{} in ({})'.format(
        dbt_anchor.quoted(id), relation, dbt_anchor.quoted(column), dbt_anchor.relinked_ids(links))) }}
{% endmacro %}


{% macro is_in_groups(relation, ids) %}
    {{ return('_survivor_id in (select _survivor_id from ' ~ relation ~ ' where _id in (' ~ ids ~ '))') }}
{% endmacro %}


{# A query of `ids`, with the other keys of their groups. #}
{% macro with_groups(ids, links) %}
    {{ return(dbt_anchor.union_all(
        [ids, 'select _id from ' ~ links.relation ~ ' where ' ~ dbt_anchor.is_in_groups(links.relation, ids)])) }}
{% endmacro %}


{# Steps that end in `touched`: the `_id` of each of `queries` and, with `links`, whole groups and the changed ones. #}
{% macro touched_groups(queries, links) %}
    {% set queries = queries | select | list %}
    {% if not links %}
        {{ return([('touched', dbt_anchor.union_all(queries))]) }}
    {% elif links.is_due %}
        {% do queries.append(dbt_anchor.relinked_ids(links)) %}
    {% endif %}
    {{ return([('touched_keys', dbt_anchor.union_all(queries)),
        ('touched', dbt_anchor.with_groups('select _id from touched_keys', links))]) }}
{% endmacro %}


{# A query of `rows` with its `columns`, in which those that `ends` maps to link cursors have their survivors' ids.
   The column `ranked` also gives its `_rank`, which is null for a key with no link. #}
{% macro as_survivors(rows, columns, ends, ranked=none) -%}
    select
    {%- for name in columns %}
        {%- set column = '_rows.' ~ dbt_anchor.quoted(name) %}
        {%- if name in ends %}
        coalesce(_links_{{ loop.index }}._survivor_id, {{ column }}) as {{ dbt_anchor.quoted(name) }}
        {%- else %} {{ column }}
        {%- endif %}
        {{- ', _links_' ~ loop.index ~ '._rank' if name == ranked }}{{ ',' if not loop.last }}
    {%- endfor %}
    from {{ rows }} as _rows
    {%- for name in columns %}
    {%- if name in ends %}
    left join {{ ends[name].relation }} as _links_{{ loop.index }}
        on _links_{{ loop.index }}._id = _rows.{{ dbt_anchor.quoted(name) }}
    {%- endif %}
    {%- endfor %}
{%- endmacro %}
