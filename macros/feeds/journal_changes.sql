{# What happens to a journal when its feed's definition changes. #}

{% macro blank_journal_state(feed) %}
    {{ return({'born': dbt_anchor.new_token(), 'name': feed.name, 'identity': feed.identity, 'rule': feed.rule,
        'types': {}, 'epochs': {}, 'changed': {}, 'batch': 0, 'late': 0, 'rows': 0, 'loaded_at': none, 'mark': none, 'reading': none}) }}
{% endmacro %}


{# The stored state. If only that is lost, the journal's own rows say enough to go on. #}
{% macro journal_state(relation, feed, exists) %}
    {% set state = dbt_anchor.state_of(relation) %}
    {% if state.batch and not exists %}
        {% do dbt_anchor.refuse('The journal ' ~ relation.identifier ~ ' is gone, and with it the past of ' ~ feed.name
            ~ '. Restore it from a backup, or ' ~ dbt_anchor.reset_advice(feed.name)) %}
    {% endif %}
    {% if state or not exists %}
        {{ return(state if exists else {}) }}
    {% endif %}
    {% set state = dbt_anchor.blank_journal_state(feed) %}
    {% set batch, loaded_at, rows = dbt_anchor.fetch_rows(
        'select coalesce(max(_batch), 0), max(_loaded_at), count(*) from ' ~ relation)[0] %}
    {% for name, type in dbt_anchor.seam('columns_of')('select * from ' ~ relation).items()
        if name.startswith('_key_') or not name.startswith('_') %}
        {% do state.types.update({name: feed.types.get(name, type)}) %}
        {% do state.changed.update({name: [batch, batch], '_keys': [batch, batch]}) %}
    {% endfor %}
    {{ return(dict(state, batch=batch, late=batch, rows=rows, loaded_at=loaded_at and loaded_at.isoformat())) }}
{% endmacro %}


{% macro reset_advice(feed) %}
    {{ return("start the feed afresh with --vars '{reset: [" ~ feed ~ "]}', which sets its journal aside.") }}
{% endmacro %}


{# Checks the new definition against the journal. Returns the columns to rename, fill, widen and add, and the state after that. #}
{% macro journal_change(relation, feed, before, is_reset) %}
    {% set state = fromjson(tojson(before)) if before else dbt_anchor.blank_journal_state(feed) %}
    {% for cell, value in feed.identity.items() if state.batch and state.identity[cell] != value %}
        {% do dbt_anchor.refuse('The ' ~ cell ~ ' of the feed ' ~ feed.name ~ ' has changed, from ' ~ (state.identity[cell] or 'none')
            ~ ' to ' ~ (value or 'none') ~ ', which would give its past another meaning. Change it back, or '
            ~ dbt_anchor.reset_advice(feed.name)) %}
    {% endfor %}

    {% set change = {'renamed': {}, 'filled': {}, 'widened': {}, 'added': [], 'state': state} %}
    {% for name, old in feed.renames.items() if old in state.types and state.epochs.get(name, '').split(' ')[0] != old %}
        {% if name in state.types %}
            {% do change.filled.update({name: old}) %}
        {% else %}
            {% do change.renamed.update({name: old}) %}
            {% do state.types.update({name: state.types.pop(old)}) %}
            {% do state.epochs.pop(old, none) %}
        {% endif %}
        {% do state.epochs.update({name: old ~ ' ' ~ state.batch}) %}
        {% do state.changed.update({name: [state.batch, state.batch]}) %}
    {% endfor %}

    {% for name in feed.key_columns + feed.value_columns %}
        {% set old, new = state.types.get(name), feed.types[name] %}
        {% if name in feed.value_columns and name not in state.get('mapped', []) and not is_reset %}
            {% do dbt_anchor.refuse_if_moved(relation, feed, name) %}
            {# No batch was noted for a column while it was out of the sheet, so its readers start again. #}
            {% do state.epochs.update({name: state.epochs.get(name, '') ~ ' ' ~ state.batch}) %}
            {% do state.changed.update({name: [state.batch, state.batch]}) %}
        {% endif %}
        {% if not old %}
            {% do change.added.extend([name] if before else []) %}
            {% do state.epochs.update({name: state.batch | string}) %}
        {% elif old != new %}
            {% set keeps_ids = new in ('text', 'integer', 'bigint') %}
            {% if state.batch and not (dbt_anchor.is_wider(new, old) and (keeps_ids or name in feed.value_columns)) %}
                {% do dbt_anchor.refuse('The type of ' ~ ('the key' if name in feed.key_columns else name.replace('__', '.'))
                    ~ ' in the feed ' ~ feed.name ~ ' has changed, from ' ~ old ~ ' to ' ~ new
                    ~ ", which can't hold all that was loaded. Change it back, use a new name, or " ~ dbt_anchor.reset_advice(feed.name)) %}
            {% endif %}
            {% do change.widened.update({name: old}) %}
        {% endif %}
        {% do state.types.update({name: new}) %}
    {% endfor %}
    {% do state.update({'name': feed.name, 'identity': feed.identity, 'rule': feed.rule, 'mapped': feed.value_columns}) %}
    {{ return(change) }}
{% endmacro %}


{# The past of an attribute or a tie is in one journal, and can't follow it to another. #}
{% macro refuse_if_moved(relation, feed, name) %}
    {% set own = dbt_anchor.state_name(relation) %}
    {% for table, other in dbt_anchor.run_memory().states.copy().items()
        if table != own and other.batch and (name in other.types or feed.renames.get(name) in other.types) %}
        {% if not dbt_anchor.is_named_in('reset', other.name) %}
            {% do dbt_anchor.refuse(dbt_anchor.moved_message(name.replace('__', '.'), feed.name, other.name)) %}
        {% endif %}
    {% endfor %}
{% endmacro %}


{% macro moved_message(what, feed, former) %}
    {{ return(what ~ ' now comes from the feed ' ~ feed ~ ', but its past is in the journal of ' ~ former
        ~ '. Change its feed back, give it a new name, or ' ~ dbt_anchor.reset_advice(feed)) }}
{% endmacro %}


{% macro alter_journal(relation, feed, change) %}
    {% set types = change.state.types %}
    {% set alter = 'alter table ' ~ relation %}
    {# Where DDL can't be rolled back, a load that failed may have made some of these changes. #}
    {% set present = dbt_anchor.seam('columns_of')('select * from ' ~ relation) %}
    {% for name, old in change.renamed.items() if name not in present %}
        {% do dbt_anchor.run_sql(alter ~ ' rename column ' ~ dbt_anchor.quoted(old) ~ ' to ' ~ dbt_anchor.quoted(name)) %}
    {% endfor %}
    {% for name, old in change.widened.items() %}
        {% do dbt_anchor.widen_column(relation, name, old, types[name], feed.identity.timezone,
            dbt_anchor.journal_layout(feed, types), is_empty=not change.state.batch) %}
    {% endfor %}
    {% set additions = [] %}
    {% for name in change.added if name not in present %}
        {% do additions.append('add column ' ~ dbt_anchor.quoted(name) ~ ' ' ~ dbt_anchor.seam('stored_type')(types[name])) %}
    {% endfor %}
    {% for clauses in additions | batch(dbt_anchor.engine().clauses_per_alter) %}
        {% do dbt_anchor.run_sql(alter ~ ' ' ~ clauses | join(', ')) %}
    {% endfor %}
    {# `renamed_from` came late, after the new name had had a load of its own. #}
    {% for name, old in change.filled.items() %}
        {% set column = dbt_anchor.quoted(name) %}
        {% do dbt_anchor.run_sql('update ' ~ relation ~ ' set ' ~ column ~ ' = ' ~ dbt_anchor.cast_to(dbt_anchor.quoted(old), types[name])
            ~ ' where _batch < (select coalesce(min(_batch), ' ~ (change.state.batch + 1) ~ ') from ' ~ relation ~ ' where ' ~ column ~ ' is not null)') %}
    {% endfor %}
{% endmacro %}


{% macro widen_column(relation, name, old, new, zone, layout, is_empty=false) %}
    {% set conversion = dbt_anchor.cast_to('null', new) if is_empty
        else dbt_anchor.converted(dbt_anchor.quoted(name), old, new, zone, name) %}
    {% do dbt_anchor.seam('change_type')(relation, name, new, conversion, layout) %}
{% endmacro %}


{% macro set_aside(relation) %}
    {% set name = dbt_anchor.short_name('reset_' ~ dbt_anchor.clock().strftime('%Y%m%d_%H%M%S_%f')[:-3] ~ '_' ~ relation.identifier) %}
    {% do dbt_anchor.run_sql('alter table ' ~ relation ~ ' rename to ' ~ dbt_anchor.quoted(name)) %}
    {% do dbt_anchor.commit_load(relation, {}) %}
    {% do log('The old journal is now ' ~ relation.schema ~ '.' ~ name ~ '.', info=true) %}
{% endmacro %}
