{# The kind `core`: anchors, lives, attributes and ties. A spec has its `layout`, its `inputs`, and the name of the
   macro whose `steps` compute it. That macro gets the spec and a decision, with its `cursors` and a `mode`:

   all       every key, from the whole journals
   first     the same, when the one journal has one row a key and so needs no sorting
   touched   the keys in the unread batches, from all their statements
   appended  the same keys, from the unread batches and the table's own rows, when nothing came late

   A spec with its anchor's choice as `materialized` may become a view: see view.sql. #}

{% macro core_model(spec, meta) %}
    {% do config(materialized='anchor_table', schema='intermediate', meta=meta) %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% set successors = spec.inputs | selectattr('successor') | map(attribute='successor.journal') | list %}
    {% set anchors = spec.layout.parents.values() | map(attribute='relation') | list %}
    {% for anchor in spec.linked or [] %}
        {% do anchors.append(dbt_anchor.links_relation(anchor)) %}
    {% endfor %}
    {% set spec = dict(spec, kind='core', can_idle=true, relation=dbt_anchor.unsampled(this), node=model,
        may_be_view=dbt_anchor.may_be_view(spec),
        reads=spec.inputs | map(attribute='journal') | list + successors + anchors,
        feed_name=spec.inputs and dbt_anchor.state_of((spec.inputs | first).journal).feed) %}
    {% if dbt_anchor.is_planning() %}
        {{ return(dbt_anchor.declare(spec, '')) }}
    {% endif %}
    {% set unrendered = dbt_anchor.state_of(spec.relation) and dbt_anchor.unrendered_query() %}
    {{ return(dbt_anchor.declare(spec, unrendered or dbt_anchor.defining_query(spec))) }}
{% endmacro %}


{% macro defining_query(spec) %}
    {% set cursors = [] %}
    {% for input in spec.inputs %}
        {% if input.successor %}
            {% do dbt_anchor.open_for_compiling() %}
        {% endif %}
        {% do cursors.append(
            dict(input, takeover_at=dbt_anchor.takeover_time(input.successor, dbt_anchor.run_memory().states))) %}
    {% endfor %}
    {% if not cursors %}
        {{ return('-- No feed names its keys yet.\n' ~ dbt_anchor.empty_query(spec.layout.columns)) }}
    {% endif %}
    {% set links = {} %}
    {% for anchor in spec.linked or [] %}
        {% do links.update({anchor: {'relation': dbt_anchor.links_relation(anchor)}}) %}
    {% endfor %}
    {% set steps = dbt_anchor[spec.steps](spec, {'cursors': cursors, 'links': links, 'mode': 'all'}) %}
    {{ return(dbt_anchor.wanted_query(steps, spec.layout.columns)) }}
{% endmacro %}


{% macro observe_core(spec, known) %}
    {% set is_view = known.exists and dbt_anchor.existing(spec.relation) == 'view' %}
    {% set is_altered = not is_view and dbt_anchor.is_altered(spec.relation, known) %}
    {% set unsure, names = [], [] %}
    {% for input in spec.inputs %}
        {% do names.append(dbt_anchor.input_name(input.journal, input.ids)) %}
    {% endfor %}
    {% for input, name in zip(spec.inputs, names) if not dbt_anchor.is_verified(input.journal) %}
        {% do unsure.append(name) %}
    {% endfor %}
    {# A view would lose such keys when it loses an input, and a table when it becomes a view. #}
    {% if is_view %}
        {% set may_lose_keys = not known.state.view or known.state.inputs | rejectattr('name', 'in', names) | list %}
    {% else %}
        {% set may_lose_keys = spec.may_be_view and (known.request.is_full_refresh or not known.state.has_kept_keys) %}
    {% endif %}
    {% set is_asked = spec.keeps_keys and known.exists and may_lose_keys %}
    {% set types = dbt_anchor.stored_types(spec.relation, [known.state.types or {}, spec.layout.columns])
        if is_altered %}
    {% set may_be_ahead = is_altered and spec.owners and (spec.owners | first).name in types and 'insert_ts' in types %}
    {{ return({
        'is_altered': is_altered, 'unsure': unsure, 'types': types, 'is_view': is_view,
        'has_kept_keys': dbt_anchor.has_kept_keys(spec) if is_asked else known.state.has_kept_keys is true,
        'unexplained_load': dbt_anchor.unexplained_load(spec, known) if may_be_ahead}) }}
{% endmacro %}


{# Whether a journal is as its state describes. One that this run has loaded was checked then. #}
{% macro is_verified(journal) %}
    {% set verified, name = dbt_anchor.run_memory().verified, dbt_anchor.state_name(journal) %}
    {% if name not in verified %}
        {% set signature = dbt_anchor.state_of(journal).signature %}
        {% set is_trial = dbt_anchor.run_memory().request.is_trial %}
        {% do verified.update({name: is_trial or (dbt_anchor.existing(journal) and signature
            and signature == dbt_anchor.dispatch('signature')(journal))}) %}
    {% endif %}
    {{ return(verified[name]) }}
{% endmacro %}


{# A table's columns with the sheet's names for their types, by those of the `layouts` that it is likely to have. #}
{% macro stored_types(relation, layouts) %}
    {% set types = {} %}
    {% for name, type in dbt_anchor.table_columns(relation).items() %}
        {% do types.update({name: dbt_anchor.sheet_type(type, layouts | map(attribute=name) | list)}) %}
    {% endfor %}
    {{ return(types) }}
{% endmacro %}


{# The time of a load whose rows a table holds, though neither its state nor its journals know of it. #}
{% macro unexplained_load(spec, known) %}
    {% set owner, loads = spec.owners | first, [] %}
    {% set anchor = spec.layout.parents[owner.name] %}
    {% for input in spec.inputs %}
        {% do loads.append('select _loaded_at from ' ~ input.journal) %}
    {% endfor %}
    {% for relation in spec.inputs | map(attribute='journal') | list + [anchor.relation]
        if not dbt_anchor.existing(relation) %}
        {{ return(none) }}
    {% endfor %}
    {% set query %}
select max(insert_ts) from {{ spec.relation }} as _stored
where insert_ts > {{ dbt_anchor.time_literal(known.state.loaded_at or '1900-01-01 00:00:00+00:00') }}
    and insert_ts not in ({{ dbt_anchor.union_all(loads) }})
    and _stored.{{ dbt_anchor.quoted(owner.name) }}
        in (select {{ dbt_anchor.quoted(anchor.id) }} from {{ anchor.relation }})
    {% endset %}
    {{ return(dbt_anchor.time_text(dbt_anchor.fetch_value(query))) }}
{% endmacro %}


{% macro load_core(spec, decision, known) %}
    {% if decision.state.view %}
        {{ return(dbt_anchor.load_core_view(spec, decision, known)) }}
    {% elif not decision.cursors or not decision.mode %}
        {{ return({}) }}
    {% endif %}
    {% set steps, columns = dbt_anchor[spec.steps](spec, decision), decision.layout.columns %}
    {% if dbt_anchor.is_emptied(decision) %}
        {% set query = dbt_anchor.wanted_query(dbt_anchor.in_pieces(steps), columns) %}
        {{ return(dbt_anchor.replaced_rows(spec.relation, decision, query)) }}
    {% elif 'existing' not in steps | map('first') %}
        {% do steps.append(('existing', 'select * from ' ~ spec.relation)) %}
    {% endif %}
    {{ return({'statements': dbt_anchor.merge_statements(spec.relation, steps, decision.layout)}) }}
{% endmacro %}
