{# Wide rows count only where they say what the core tables say, and a view checks that as it is read.

   Its state has what was `settled` when its model last ran: the `generations` of the tables, and the `batches` that
   they had all read. A key in a later batch is unsettled, and so is every key once a table is edited, erased from or
   computed again. The rows of unsettled keys come from the core tables. #}

{% macro settlement(source) %}
    {% set generations = [] %}
    {% for relation in source.tables %}
        {% do generations.append(dbt_anchor.generation_of(relation)) %}
    {% endfor %}
    {{ return({
        'generations': generations | join,
        'journals': source.journals | map(attribute='relation.identifier') | list,
        'batches': source.journals | map(attribute='batch') | list,
        'loaded_at': source.journals | map(attribute='loaded_at') | select | max | default(none)}) }}
{% endmacro %}


{% macro generation_of(relation) %}
    {% set state = dbt_anchor.state_of(relation) %}
    {{ return('({} {}{})'.format(dbt_anchor.state_name(relation), state.generation or '', state.content_token or '')) }}
{% endmacro %}


{# A query with one row, of each journal's `batch_<n>`, while the view's settlement holds. #}
{% macro settled_query(name, source) -%}
    {%- set states = dbt_anchor.dispatch('state_table')(dbt_anchor.log_relation()) -%}
    {%- set names = source.tables | map(attribute='identifier') | list -%}
    select *
    from (
        select settled ->> 'generations' as generations, cast(settled ->> 'loaded_at' as timestamptz) as loaded_at
            {%- for journal in source.journals %},
            cast(settled -> 'batches' ->> {{ loop.index0 }} as integer) as batch_{{ loop.index }}
            {%- endfor %}
        from (select cast(state as json) -> 'settled' as settled from {{ states }}
            where name = {{ dbt_anchor.text_literal(name) }}) as own
        {{ dbt_anchor.engine().fence }}
    ) as settlement
    where loaded_at <= current_timestamp
        {%- for journal in source.journals %}
        and batch_{{ loop.index }} <= (select max(_batch) from {{ journal.relation }})
        {%- endfor %}
        and {{ names | length }} = (
            select count(*)
            from (select name, cast(state as json) as state from {{ states }} where name in (
                {%- for relation in source.tables %}
                {{ dbt_anchor.text_literal(dbt_anchor.state_name(relation)) }}{{ ',' if not loop.last }}
                {%- endfor %}
            )) as tables
            where strpos(generations,
                concat('(', name, ' ', state ->> 'generation', state ->> 'content_token', ')')) > 0
                and {{ dbt_anchor.fragment('is_unedited', 'tables.name', "tables.state ->> 'signature'") }}
        )
{%- endmacro %}


{# A query of the unsettled ids, from the step `settled`. In `_now`, so are those with a statement in the future. #}
{% macro unsettled_query(view, source, is_now) -%}
    select {{ dbt_anchor.quoted(view.anchor.id_column) }} as _id from {{ view.anchor.relation }} as _anchor
    where not exists (select 1 from settled)
    {%- for journal in source.journals %}
    union all
    select _id from {{ journal.relation }} where _batch > (select batch_{{ loop.index }} from settled)
    {%- if is_now and journal.is_timed_by_source %}
    union all
    select _id from {{ journal.relation }} where {{ dbt_anchor.was_future() }} and _valid_from > current_timestamp
    {%- endif %}
    {%- endfor %}
{%- endmacro %}


{# The view's `query`, and the statements to run `before` and `after` it is defined. `kind` is now or history. #}
{% macro settled_view(view, source, kind, columns) %}
    {% set parts = dbt_anchor.dispatch('settled_parts')({
        'name': dbt_anchor.state_name(this), 'anchor': view.anchor, 'columns': columns, 'tables': source.tables,
        'batch_count': source.journals | length,
        'settled': dbt_anchor.settled_query(dbt_anchor.state_name(this), source),
        'unsettled': dbt_anchor.unsettled_query(view, source, kind == 'now'),
    }, view, dbt_anchor['core_' ~ kind]) %}
    {% set query -%}
-- The rows of the core tables, taken from {{ source.relation.identifier }} wherever that says the same.
{{ dbt_anchor.with_clause(parts.steps) if parts.steps -}}
select {{ dbt_anchor.column_list(columns, '_wide') }}
from (
    {{ dbt_anchor[source[kind]](view, source) }}
) as _wide
{{ parts.only_settled }}
union all
{{ parts.core_rows }}
    {%- endset %}
    {{ return({'query': query, 'before': parts.before, 'after': parts.after}) }}
{% endmacro %}


{# The models, by name, whose settlement ends when one of these tables gets a new generation. #}
{% macro views_settled_on(relations) %}
    {% set nodes = {} %}
    {% for node in graph.nodes.values() if node.config.materialized == 'anchor_view' %}
        {% set settled = dbt_anchor.state_of(dbt_anchor.own_relation_of(node)).settled %}
        {% for relation in relations
            if settled and '(' ~ dbt_anchor.state_name(relation) ~ ' ' in settled.generations %}
            {% do nodes.update({node.name: node}) %}
        {% endfor %}
    {% endfor %}
    {{ return(nodes) }}
{% endmacro %}


{# An undo's new token unsettles all of a view's keys, though only those from `first_batch` on can differ. #}
{% macro attempt_resettling(load) %}
    {% set undone, state = load.spec, dbt_anchor.copy_of(dbt_anchor.state_of(load.spec.relation)) %}
    {% set settled = state.settled or {} %}
    {% if undone.journal not in (settled.journals or []) %}
        {{ return(true) }}
    {% endif %}
    {% set batches = dict(zip(settled.journals, settled.batches)) %}
    {% do batches.update({undone.journal: [batches[undone.journal], undone.first_batch - 1] | min}) %}
    {% do settled.update({
        'generations': settled.generations.replace(undone.old_generation, undone.new_generation),
        'batches': batches.values() | list}) %}
    {{ return(dbt_anchor.commit_state(undone.relation, state) is not none) }}
{% endmacro %}
