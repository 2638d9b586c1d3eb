{# `dbt clone`. dbt's own would make views of production's tables, and drop a journal that stood in their way.
   dbt heeds this only in the root project, so the generator writes a file there that calls `clone_node`. #}
{% materialization clone, default %}
    {{ return(dbt_anchor.clone_node()) }}
{% endmaterialization %}


{% macro clone_node() %}
    {% if model.config.materialized not in ('anchor_table', 'anchor_view') %}
        {{ return(dbt.materialization_clone_default()) }}
    {% endif %}
    {% set relation = dbt_anchor.own_relation_of(model) %}
    {% set original = defer_relation and adapter.get_relation(
        defer_relation.database, defer_relation.schema, defer_relation.identifier) %}
    {% set is_own_original = original and dbt_anchor.state_name(original) == dbt_anchor.state_name(relation) %}
    {% set is_there = dbt_anchor.existing(relation) %}
    {% set may_be_table = model.config.materialized == 'anchor_table' %}
    {% if not original or is_own_original or model.alias == '_log' or (is_there and not flags.FULL_REFRESH) %}
        {{ return({'relations': []}) }}
    {% elif is_there and dbt_anchor.is_production() and may_be_table %}
        {% do dbt_anchor.refuse('dbt clone would replace ' ~ relation.identifier ~ " in production's own schemas. "
            ~ 'Clone into a schema of your own: set DBT_SCHEMA, or choose another target.') %}
    {% endif %}

    {% if model.config.meta.holds_kpi and original.is_view %}
        {% set own = dbt_anchor.kpi_history_table(relation) %}
        {% do dbt_anchor.clone_table(dbt_anchor.kpi_history_table(original), own, dbt_anchor.existing(own)) %}
    {% endif %}
    {% if original.is_view %}
        {% do dbt_anchor.dispatch('redefine')(
            relation, 'create or replace view ' ~ relation ~ ' as select * from ' ~ original, 'view') %}
        {% if is_there and may_be_table and not model.config.meta.holds_kpi %}
            {% do dbt_anchor.forget_cloned_state(relation) %}
        {% endif %}
    {% else %}
        {% do dbt_anchor.clone_table(original, relation, is_there) %}
    {% endif %}
    {% do dbt_anchor.dispatch('commit_session')() %}
    {% do store_raw_result('main', message='copied', code='CLONE', rows_affected=0) %}
    {{ return({'relations': [relation]}) }}
{% endmacro %}


{# A copy has no state, so its first load finds out what it holds. Erased keys stay erased in it. #}
{% macro clone_table(original, relation, is_there) %}
    {% set meta = model.config.meta %}
    {% set log_relation = dbt_anchor.own_relation_of(dbt_anchor.models_by_alias()._log) %}
    {% do dbt_anchor.run_memory().update({'log_relation': log_relation}) %}
    {% if is_there == 'table' and (meta.table_type == 'journal' or meta.is_irreplaceable) %}
        {% do dbt_anchor.alter_set_aside(relation, {}, {}) %}
    {% elif is_there %}
        {% do adapter.drop_relation(relation.incorporate(type=is_there)) %}
    {% endif %}
    {% do dbt_anchor.run_sql(dbt_anchor.fragment('copy_table', relation, original)) %}
    {% if meta.table_type == 'journal' %}
        {% do dbt_anchor.clone_bookkeeping(original, relation) %}
    {% endif %}
    {% if is_there %}
        {% do dbt_anchor.forget_cloned_state(relation) %}
    {% endif %}
{% endmacro %}


{% macro forget_cloned_state(relation) %}
    {% set log_relation = dbt_anchor.own_relation_of(dbt_anchor.models_by_alias()._log) %}
    {% do dbt_anchor.run_memory().update({'log_relation': log_relation}) %}
    {% if dbt_anchor.dispatch('has_state')(log_relation) %}
        {% do dbt_anchor.read_states([relation]) %}
        {% do dbt_anchor.remember_state(relation, {}) %}
        {% do dbt_anchor.commit_state(relation, {}) %}
    {% endif %}
{% endmacro %}


{# The first journal to be cloned copies the records, and what is erased or expired, for them all. #}
{% macro clone_bookkeeping(original, relation) %}
    {% if dbt_anchor.run_memory().setdefault('bookkeeping_copied_by', model.unique_id) != model.unique_id %}
        {{ return(none) }}
    {% endif %}
    {% set erased = original.incorporate(path={'identifier': '_erased'}) %}
    {% if dbt_anchor.existing(erased) %}
        {% set own = dbt_anchor.erased_relation() %}
        {% do dbt_anchor.create_table(own, dbt_anchor.erased_layout()) %}
        {% do dbt_anchor.run_sql('insert into ' ~ own ~ ' select * from ' ~ erased ~ ' as theirs where not exists ('
            ~ 'select 1 from ' ~ own ~ ' as ours where ours.anchor = theirs.anchor and ours.id = theirs.id)') %}
    {% endif %}
    {% set expired = original.incorporate(path={'identifier': '_expired'}) %}
    {% if dbt_anchor.existing(expired) %}
        {% do dbt_anchor.create_table(dbt_anchor.expired_relation(), dbt_anchor.expired_layout()) %}
        {% do dbt_anchor.run_sql('insert into ' ~ dbt_anchor.expired_relation() ~ ' select * from ' ~ expired) %}
    {% endif %}
    {% do dbt_anchor.clone_records(original) %}
{% endmacro %}


{# Each journal that this run copies gets production's last record as its own next one. #}
{% macro clone_records(original) %}
    {% set records = dbt_anchor.records_relation() %}
    {% set own = dbt_anchor.stored_records(records) %}
    {% set originals = dbt_anchor.stored_records(original.incorporate(path={'identifier': records.identifier})) %}
    {% set rows = [] %}
    {% for name, node in dbt_anchor.models_by_alias().items() if node.config.meta.table_type == 'journal' %}
        {% set is_there = dbt_anchor.existing(dbt_anchor.own_relation_of(node)) %}
        {% if node.unique_id in selected_resources and (flags.FULL_REFRESH or not is_there) %}
            {% set record = fromjson(originals.get(name, {}).get('text', '{}')) %}
            {% do rows.append(dbt_anchor.record_row(name, own.get(name, {}).get('number', 0) + 1, record)) %}
        {% endif %}
    {% endfor %}
    {% do dbt_anchor.create_table(records, dbt_anchor.records_layout()) %}
    {% do dbt_anchor.run_sql(dbt_anchor.records_statement(rows)) %}
{% endmacro %}
