{# Taking the values of erased keys out of landing tables, with no change in the rows that a load takes.
   feeds/erased_copies.sql has the staging view's side. #}

{# By feed, each landing table's `relation`, the `details` of its last copy, and the `state` of its staging view. #}
{% macro landing_tables() %}
    {% set tables, names = {}, {} %}
    {% for table, record in dbt_anchor.all_copy_records().items() if record.landed %}
        {% do names.update({table: record.landed.feed}) %}
        {% do tables.update({record.landed.feed: {
            'relation': dbt_anchor.landing_relation(table), 'details': record.landed.details,
            'state': dbt_anchor.state_from_copy(record.landed.details)}}) %}
    {% endfor %}
    {% for state in dbt_anchor.run_memory().states.values() if state.landing_key %}
        {% set relation = dbt_anchor.relation_at(state.feed.landing or state.landing_key.table) %}
        {% set feed = state.feed.name or names.get(relation.identifier) or relation.identifier %}
        {% do tables.setdefault(feed, {'relation': relation, 'details': {}}).update({'state': state}) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{# Stands in for the state of a staging view that is not built, or is lost, if the feed's key is plain columns. #}
{% macro state_from_copy(details) %}
    {% set slot, values, attributes = [], {}, [] %}
    {% for name, type in details.get('key', []) %}
        {% do slot.append(
            {'name': '_key_' ~ loop.index, 'sql': dbt_anchor.quoted(name), 'type': type, 'is_key': true}) %}
    {% endfor %}
    {% for anchor, columns in details['values'].items() if slot %}
        {% do values.update({anchor: dbt_anchor.column_list(columns)}) %}
        {% do attributes.append(anchor ~ '__value') %}
    {% endfor %}
    {{ return({
        'feed': {'attributes': attributes, 'identity': {'timezone': dbt_anchor.project_zone()}},
        'source': {'columns': details.columns}, 'landing_key': {'slot': slot, 'values': values}}) }}
{% endmacro %}


{% macro landing_amendments(removal) %}
    {% set tables, amendments = dbt_anchor.landing_tables(), [] %}
    {% set losses = [{'anchor': removal.anchor, 'scope': removal.scope}] if removal.scope else [] %}
    {% for holder in removal.holders or [] %}
        {% do losses.append({'anchor': removal.anchor, 'journal': holder.relation, 'listed': holder.column}) %}
    {% endfor %}
    {% for feed, table in tables.items() if dbt_anchor.existing(table.relation) %}
        {% if dbt_anchor.landing_blankings(tables, feed, losses) %}
            {% do amendments.append({'relation': table.relation, 'feed': feed}) %}
        {% endif %}
    {% endfor %}
    {{ return(amendments) }}
{% endmacro %}


{# The statements that blank all that is erased or expired in a feed's landing table. A new `copy` is not yet among the
   records. #}
{% macro landing_erasures(feed, copy=none) %}
    {% set losses = dbt_anchor.listed_losses() if dbt_anchor.log_relation() else [] %}
    {% set tables = dbt_anchor.landing_tables() if losses else {} %}
    {% if copy %}
        {% do tables.setdefault(feed, {'state': {}}).update(copy) %}
    {% endif %}
    {{ return(dbt_anchor.landing_blankings(tables, feed, losses) if losses else []) }}
{% endmacro %}


{# A loss is an erasure's `scope`, or a `journal` and the column that is `listed` as expired in it. #}
{% macro listed_losses() %}
    {% set losses, expired = [], dbt_anchor.expired_relation() %}
    {% for scope in dbt_anchor.erased_counts({'erased': true}) %}
        {% do losses.append({'anchor': scope.split()[0], 'scope': scope}) %}
    {% endfor %}
    {% if dbt_anchor.dispatch('relation_exists')(expired) %}
        {% for journal, column in dbt_anchor.fetch_rows('select distinct journal, attribute from ' ~ expired) %}
            {% do losses.append(
                {'anchor': column.partition('__')[0], 'journal': dbt_anchor.beside_log(journal), 'listed': column}) %}
        {% endfor %}
    {% endif %}
    {{ return(losses) }}
{% endmacro %}


{# The rows are found by the key of each feed that gives the attributes from the same source table. #}
{% macro landing_blankings(tables, feed, losses) %}
    {% set table, statements = tables[feed], [] %}
    {% for name, giver in tables.items() if giver.state %}
        {% set is_same_table = name == feed or name in table.details.siblings or feed in giver.details.siblings %}
        {% for loss in losses if is_same_table %}
            {% set lost = dbt_anchor.lost_attributes(loss, giver.state.feed) %}
            {% if lost %}
                {% set loss = dict(loss, columns=lost) %}
                {% do statements.extend(dbt_anchor.blankings_by(giver.state, table, loss, name == feed)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}


{% macro lost_attributes(loss, feed) %}
    {% if loss.scope %}
        {% set journal = dbt_anchor.run_memory().journals.values() | selectattr('feed', 'eq', feed.name) | first %}
        {{ return(dbt_anchor.erased_attributes(loss.scope,
            dict(journal or {}, types=feed.attributes, attributes=feed.attributes))) }}
    {% endif %}
    {% set journal = dbt_anchor.state_of(loss.journal) %}
    {% if journal.feed != feed.name %}
        {{ return([]) }}
    {% endif %}
    {{ return(dbt_anchor.expired_attributes(journal, loss.listed) | select('in', feed.attributes) | list) }}
{% endmacro %}
