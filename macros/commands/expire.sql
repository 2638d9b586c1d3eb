{# For the command `expire`. Each of `rules` has an `anchor`, its attribute's `name` and `table`, and `keep_for`, in
   `months` and `days`. What is due is listed first, so that no load brings it back. Each table is then blanked in a
   transaction of its own, and the answer names the models to be `rebuilt`. A second run finishes a killed one. #}
{% macro expire(rules, is_confirmed=false, is_scheduled=false) %}
    {% do dbt_anchor.open_built_warehouse(is_confirmed) %}
    {% set relation, now = dbt_anchor.expired_relation(), dbt_anchor.run_memory().now %}
    {% set state = dbt_anchor.state_of(relation) %}
    {% set answer = {'due': {}, 'unconfirmed': [], 'behind': [], 'is_unfinished': state.is_unfinished is true} %}
    {% set listings, confirmed = [], {} %}
    {% for rule in rules %}
        {% set name, cutoff = rule.anchor ~ '.' ~ rule.name, dbt_anchor.time_before(now, rule.keep_for) %}
        {% set before = (state.confirmed or {}).get(name) %}
        {% do confirmed.update({name: rule.keep_for}) %}
        {% if not before or cutoff > dbt_anchor.time_before(now, before) %}
            {% do answer.unconfirmed.append(name) %}
        {% elif is_scheduled %}
            {% do confirmed.update({name: before}) %}
        {% endif %}
        {% if dbt_anchor.is_caught_up(rule) %}
            {% for listing in dbt_anchor.due_listings(rule, cutoff) %}
                {% do listings.append(listing.query) %}
                {% do answer.due.update({name: answer.due.get(name, 0) + listing['count']}) %}
            {% endfor %}
        {% else %}
            {% do answer.behind.append(name) %}
        {% endif %}
    {% endfor %}
    {% if is_scheduled and answer.unconfirmed %}
        {% do dbt_anchor.refuse('The keep_for of ' ~ answer.unconfirmed | join(', ') ~ ' is new, or shorter than was '
            ~ 'confirmed, so nothing was removed. To confirm it, run `dbt-anchor expire` by hand.') %}
    {% endif %}

    {% set has_work = listings or answer.is_unfinished %}
    {% if is_confirmed %}
        {% set next_state = {'confirmed': confirmed, 'is_unfinished': true if has_work else false} %}
        {% do dbt_anchor.amend({'relation': relation, 'listings': listings, 'state': next_state},
            dbt_anchor.attempt_listing) %}
    {% endif %}
    {% set places = [] %}
    {% for rule in rules if answer.is_unfinished or rule.anchor ~ '.' ~ rule.name in answer.due %}
        {% set removal = dbt_anchor.expiry_removal(rule) %}
        {% do places.extend(dbt_anchor.places_of(removal)) %}
        {% for anchor in dbt_anchor.former_anchors(rule.anchor) %}
            {% do places.extend(dbt_anchor.places_of(dict(removal, anchor=anchor, holders=[]))) %}
        {% endfor %}
    {% endfor %}
    {% do dbt_anchor.give_answer(dict(answer, **dbt_anchor.remove_from(places, is_confirmed and has_work))) %}
{% endmacro %}


{# After the models are built again. #}
{% macro finish_expiry() %}
    {% do dbt_anchor.open_warehouse() %}
    {% set relation = dbt_anchor.expired_relation() %}
    {% set state = dict(dbt_anchor.state_of(relation), is_unfinished=false) %}
    {% do dbt_anchor.amend({'relation': relation, 'listings': [], 'state': state}, dbt_anchor.attempt_listing) %}
    {% do dbt_anchor.give_answer({}) %}
{% endmacro %}


{% macro attempt_listing(load) %}
    {% set relation, layout, statements = load.spec.relation, dbt_anchor.expired_layout(), [] %}
    {% for query in load.spec.listings %}
        {% do statements.append(dbt_anchor.insert_statement(relation, layout.columns, query)) %}
    {% endfor %}
    {% if statements %}
        {% do dbt_anchor.create_table(relation, layout) %}
        {% do dbt_anchor.note_existing(relation) %}
    {% endif %}
    {{ return(dbt_anchor.commit_state(relation, load.spec.state, statements) is not none) }}
{% endmacro %}


{# By the calendar. From a day that the earlier month lacks, it is that month's last. #}
{% macro time_before(time, span) %}
    {% set months, day = time.year * 12 + time.month - span.months, modules.datetime.timedelta(days=1) %}
    {% set month_end = time.replace(year=months // 12, month=months % 12 + 1, day=1) - day %}
    {{ return(month_end.replace(day=[time.day, month_end.day] | min) - span.days * day) }}
{% endmacro %}


{# What has stopped holding is told with the help of the core tables, so those must have read all of their journals. #}
{% macro is_caught_up(rule) %}
    {% for name in (rule.table, dbt_anchor.anchor_table_name(rule.anchor)) %}
        {% set node = dbt_anchor.models_by_alias().get(name) %}
        {% if not node %}
            {% do dbt_anchor.refuse('The project has no model ' ~ name ~ '. Run `dbt-anchor`, and build, first.') %}
        {% endif %}
        {% set relation = dbt_anchor.own_relation_of(node) %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% set is_built = dbt_anchor.existing(relation) if state.view else dbt_anchor.is_verified(relation) %}
        {% if not is_built or dbt_anchor.journal_ahead_of(node, state) %}
            {{ return(false) }}
        {% endif %}
        {% for input in state.inputs if not dbt_anchor.is_verified(dbt_anchor.relation_at(input.journal)) %}
            {{ return(false) }}
        {% endfor %}
    {% endfor %}
    {{ return(true) }}
{% endmacro %}


{# A removal, as in erase_places.sql, of an attribute's values from the keys that are listed. #}
{% macro expiry_removal(rule) %}
    {% set holders, columns = dbt_anchor.attribute_holders(rule), [] %}
    {% for holder in holders %}
        {% do columns.append(dbt_anchor.text_literal(holder.column)) %}
    {% endfor %}
    {% set ids = 'select _expired.id from {} as _expired where _expired.attribute in ({})'.format(
        dbt_anchor.expired_relation(), columns | unique | join(', ') or 'null') %}
    {% set links = dbt_anchor.links_read(dbt_anchor.anchor_table(rule.anchor)).get(rule.anchor) %}
    {% set ids = dbt_anchor.with_groups(ids, links) if links else ids %}
    {% set names = [rule.name] %}
    {% for holder in holders %}
        {% for column in holder.state.get('former_names', {}).get(holder.column, []) %}
            {% do names.append(column.partition('__')[2]) %}
        {% endfor %}
    {% endfor %}
    {{ return({'anchor': rule.anchor, 'only': names, 'kept': [], 'ids': ids, 'holders': holders}) }}
{% endmacro %}


{# The statements that make a journal heed the list. They change `state` to match. #}
{% macro journal_expiries(spec, state) %}
    {% set counts, statements = dbt_anchor.expired_counts(spec.relation), [] %}
    {% if not state.signature %}
        {% set expiry = {'listed': spec.column, 'column': spec.column, 'type': spec.type, 'ranks': spec.ranks} %}
        {{ return(dbt_anchor.expiry_statements(spec.relation, expiry)) }}
    {% endif %}
    {% for expiry in dbt_anchor.expiries_due(state, counts, dbt_anchor.new_token()) %}
        {% set ids = 'select id from ' ~ dbt_anchor.expired_rows(spec.relation, expiry.listed) %}
        {% do statements.extend(dbt_anchor.expiry_statements(spec.relation, expiry)) %}
        {% do statements.extend(dbt_anchor.marks_after_blanking(spec.relation, state, ids)) %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}
