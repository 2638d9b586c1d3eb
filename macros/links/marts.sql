{# What a mart takes from the journals of a core table that has links: see marts/stored.sql. #}

{% macro links_reading_name(table, anchor) %}
    {{ return(table.relation.identifier ~ ' from the links of ' ~ anchor) }}
{% endmacro %}


{# Link cursors by anchor, for what the table has read since the mart's `batches_read`. #}
{% macro links_read(table, batches_read={}) %}
    {% set cursors = {} %}
    {% for anchor, read in (dbt_anchor.state_of(table.relation).links or {}).items() %}
        {% set after = batches_read.get(dbt_anchor.links_reading_name(table, anchor), read.revision) %}
        {% do cursors.update({anchor: {
            'relation': dbt_anchor.relation_at(read.table), 'after': after, 'is_due': read.revision > after}}) %}
    {% endfor %}
    {{ return(cursors) }}
{% endmacro %}


{# As `changed_keys`, under survivors' ids. A changed group has changed for all time, and so has what points to it. #}
{% macro changed_groups(table, journals, batches_read) %}
    {% set links = dbt_anchor.links_read(table, batches_read) %}
    {% set own, far = links.get(table.anchor), links.get(table.anchor2) %}
    {% set stated, relinked = [], [] %}
    {% for journal in journals if journal.last_batch_read > batches_read[journal.name] %}
        {% set unread = dbt_anchor.unread_by_mart(journal, batches_read) %}
        {% set key = journal.target if table.is_reversed and table.cardinality == 'many-to-many' else journal.key %}
        {% do stated.append('select {} as _key, _valid_from as _time from {}'.format(key, unread)) %}
    {% endfor %}
    {% if table.is_reversed and table.cardinality != 'many-to-many' %}
        {% set stated = dbt_anchor.targets_of_groups(journals, stated, own) %}
    {% endif %}
    {% set near, other = (far, own) if table.is_reversed else (own, far) %}
    {% if near and near.is_due %}
        {% do relinked.append(dbt_anchor.relinked_ids(near)) %}
    {% endif %}
    {% if other and other.is_due %}
        {% set tie = dbt_anchor.core_table(table.relation.identifier) %}
        {% set far_column = tie.id_column if table.is_reversed else tie.value_column %}
        {% do relinked.append(dbt_anchor.pointing_ids(table.relation, table.id_column, far_column, other)) %}
    {% endif %}

    {% set queries = [] %}
    {% for query in stated %}
        {% do queries.append(
            dbt_anchor.as_survivors('(' ~ query ~ ')', ['_key', '_time'], {'_key': near}) if near else query) %}
    {% endfor %}
    {% for query in relinked %}
        {% do queries.append('select _id as _key, {} as _time from ({}) as _relinked'.format(
            dbt_anchor.earliest_time(), query)) %}
    {% endfor %}
    {{ return(queries) }}
{% endmacro %}


{# Queries of every target that a many-to-one tie has had for the keys of `stated`, for their groups and for changed
   groups. One key's statement can take the place of another's. #}
{% macro targets_of_groups(journals, stated, links) %}
    {% set ids, queries = [], [] %}
    {% for query in stated %}
        {% set keys = 'select _key from (' ~ query ~ ') as _stated' %}
        {% do ids.append(dbt_anchor.with_groups(keys, links) if links else keys) %}
    {% endfor %}
    {% if links and links.is_due %}
        {% do ids.append(dbt_anchor.relinked_ids(links)) %}
    {% endif %}
    {% for journal in journals if ids %}
        {% do queries.append('select {} as _key, _valid_from as _time from {} where _id in ({})'.format(
            journal.target, journal.relation, dbt_anchor.union_all(ids))) %}
    {% endfor %}
    {{ return(queries) }}
{% endmacro %}


{# The `statements` that `first_statements` reads, for the groups of `keys` and under survivors' ids. #}
{% macro statements_of_groups(table, statements, own_key, keys) %}
    {% set links, ends = dbt_anchor.links_read(table), {} %}
    {% for column, anchor in zip(own_key, [table.anchor, table.anchor2]) if anchor in links %}
        {% do ends.update({column: links[anchor]}) %}
    {% endfor %}
    {% if keys and '_key' in ends %}
        {% set statements = 'select * from ({}) as _statements where _key in ({})'.format(
            statements, dbt_anchor.with_groups(keys, ends._key)) %}
    {% endif %}
    {{ return(dbt_anchor.as_survivors('(' ~ statements ~ ')', own_key + ['_time'], ends)) }}
{% endmacro %}
