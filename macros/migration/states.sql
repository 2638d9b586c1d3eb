{# States of older formats as those of this one. #}

{% macro migrated(rows) %}
    {% set targets = dbt_anchor.format_1_tie_targets(rows) %}
    {% set migrated = [] %}
    {% for row in rows %}
        {% set state = row.state %}
        {% if state.format == 1 %}
            {% set state = dbt_anchor.format_1_state(row.name, state, targets.get(row.name, {})) %}
        {% elif state.format == 2 %}
            {% set state = dbt_anchor.format_2_state(row.name, state) %}
        {% endif %}
        {% do migrated.append(dict(row, state=state)) %}
    {% endfor %}
    {{ return(migrated) }}
{% endmacro %}


{# A view is defined again, and the wide table, which was a mart, is checked against its journals. #}
{% macro format_2_state(name, old) %}
    {% if old.kind == 'journal' %}
        {{ return(dbt_anchor.format_2_journal(old)) }}
    {% elif name.rpartition('.')[2].startswith('_wide_') and old.kind == 'mart' %}
        {{ return(dict(dbt_anchor.blank_state('core'), types=old.types, key=old.key)) }}
    {% endif %}
    {{ return(old) }}
{% endmacro %}


{# One that lacks marks of succession, as on BigQuery, or the text of a composite key, is checked against its rows,
   which adds them. #}
{% macro format_2_journal(old) %}
    {% set state = dbt_anchor.blank_state('journal') %}
    {% do state.update(dbt_anchor.subset(old, (state | list + ['signature', 'docs', 'format']) | select('in', old))) %}
    {% do state.changed_in.update({'_any': [old.batch, old.batch]}) %}
    {% do state.update({'has_statements': old.batch > 0, 'personal_ranks': none}) %}
    {% if 'historized' not in old or target.type == 'bigquery' or '_key_2' in old.types %}
        {% do state.update({'signature': none, 'historized': none}) %}
    {% endif %}
    {{ return(state) }}
{% endmacro %}


{# It has no signature, so each table's next load checks it against its inputs, and each journal's gives it the new
   columns. A view is defined again. #}
{% macro format_1_state(name, old, tie_targets) %}
    {% if old.identity %}
        {{ return(dbt_anchor.migrated_journal(old, tie_targets)) }}
    {% elif old.reads is defined %}
        {{ return(dbt_anchor.migrated_core_table(name, old)) }}
    {% endif %}
    {{ return(dbt_anchor.migrated_other(old)) }}
{% endmacro %}


{# Its count of rows included duplicates that were never stored, so they are counted again. #}
{% macro migrated_journal(old, tie_targets) %}
    {% set former_names = {} %}
    {% for name, epoch in old.epochs.items() if '__' in epoch %}
        {% do former_names.update({name: epoch.split()[:1]}) %}
    {% endfor %}
    {% set feed = {'name': old.name, 'identity': old.identity, 'is_timed_by_source': old.rule == 'B'} %}
    {{ return(dict(
        dbt_anchor.blank_journal_state(feed, old.born),
        types=old.types, mapped=old.mapped or [], former_names=former_names, tie_targets=tie_targets,
        batch=old.batch, has_statements=old.batch > 0, loaded_at=old.loaded_at)) }}
{% endmacro %}


{# An input was named `<journal>:<columns>`, and its lineage began with the journal's token. #}
{% macro migrated_core_table(name, old) %}
    {% set inputs = [] %}
    {% for input_name, read in old.reads.items() %}
        {% set journal = dbt_anchor.relation_named(input_name.rpartition(':')[0]) %}
        {% do inputs.append({
            'name': dbt_anchor.input_name(journal, read.ids), 'journal': dbt_anchor.address_of(journal),
            'ids': read.ids, 'last_batch_read': read.mark, 'table_token': read.lineage.split()[0]}) %}
    {% endfor %}
    {% set anchor = (old.key or ['']) | first %}
    {% set is_attribute = old.parents | length == 1 %}
    {{ return({
        'kind': 'core', 'types': old.types, 'key': old.key, 'inputs': inputs, 'loaded_at': old.loaded_at,
        'holds_values_of': [anchor] if is_attribute else []}) }}
{% endmacro %}


{% macro migrated_other(old) %}
    {% if old.kpi_table or old.digests is defined %}
        {{ return({'kind': 'kpi'}
            if old.kpi_table else {'kind': 'kpi_registry', 'digests': old.digests, 'versions': old.versions}) }}
    {% elif old.types %}
        {{ return({'kind': 'mart' if old.marks is defined else 'cached', 'types': old.types, 'key': old.key,
            'batches_read': old.marks or {}}) }}
    {% endif %}
    {{ return({'kind': 'stage' if old.feed else 'view'} if old.view else {}) }}
{% endmacro %}


{# For each journal, the anchor that each of its ties points to: the one that reads the tie's column. #}
{% macro format_1_tie_targets(rows) %}
    {% set targets = {} %}
    {% for row in rows if row.state.format == 1 and 'is_inferred' in (row.state.types or {}) and row.state.reads %}
        {% for input_name, read in row.state.reads.items() if not read.ids[0].startswith('_') %}
            {% set journal = input_name.rpartition(':')[0] %}
            {% do targets.setdefault(journal, {}).update({read.ids[0]: row.name.rpartition('.')[2]}) %}
        {% endfor %}
    {% endfor %}
    {{ return(targets) }}
{% endmacro %}
