{# For the command `status`. With a `feed`, the answer has that feed's loads too. #}
{% macro give_status(feed=none) %}
    {% do dbt_anchor.open_built_warehouse() %}
    {% set name = feed and dbt_anchor.feed_named(feed, 'The command') %}
    {% set runs, feeds, failed = dbt_anchor.last_runs(), [], [] %}
    {% for node in dbt_anchor.models_by_alias().values() %}
        {% set run = runs.get(node.alias, {}) %}
        {% if node.config.meta.table_type == 'journal' %}
            {% do feeds.append(dbt_anchor.feed_status(node, run)) %}
        {% elif run.failure %}
            {% do failed.append({'table': node.alias, 'failure': run.failure}) %}
        {% endif %}
    {% endfor %}
    {% set journal = name and dbt_anchor.journal_of(name) %}
    {% do dbt_anchor.give_answer({
        'now': dbt_anchor.time_text(dbt_anchor.run_memory().now),
        'feeds': (feeds | selectattr('feed', 'eq', name) if name else feeds) | sort(attribute='feed') | list,
        'loads': dbt_anchor.loads_of(journal) if journal and dbt_anchor.existing(journal) else [],
        'only': name or none,
        'sources': dbt_anchor.source_report(),
        'failed': [] if name else failed,
        'behind': [] if name else dbt_anchor.tables_behind(),
        'left_behind': [] if name else dbt_anchor.left_behind()}) %}
{% endmacro %}


{# Each table's last row in the log. #}
{% macro last_runs() %}
    {% set query %}
select name, finished_at, {{ dbt_anchor.quoted('rows') }}, rows_skipped, {{ dbt_anchor.quoted('exception') }}
from (
    select *, row_number() over (partition by name order by finished_at desc) as _age
    from {{ dbt_anchor.log_relation() }}
) as runs
where _age = 1
    {% endset %}
    {% set runs = {} %}
    {% for name, finished_at, rows, skipped, failure in dbt_anchor.fetch_rows(query) %}
        {% do runs.update({name: {
            'last_run': dbt_anchor.time_text(finished_at), 'rows': rows | int,
            'rows_skipped': skipped | int, 'failure': failure}}) %}
    {% endfor %}
    {{ return(runs) }}
{% endmacro %}


{% macro feed_status(node, run) %}
    {% set staging = graph.nodes[node.depends_on.nodes | first] %}
    {% set state = dbt_anchor.state_of(dbt_anchor.own_relation_of(node)) %}
    {% set feed = dbt_anchor.state_of(dbt_anchor.own_relation_of(staging)).feed %}
    {{ return(dict({
        'feed': staging.config.meta.feed, 'last_load': state.loaded_at or none, 'statements': state.rows or 0,
        'is_retired': feed is mapping and dbt_anchor.is_retired(feed, dbt_anchor.run_memory()),
        'last_run': none, 'rows': 0, 'rows_skipped': 0, 'failure': none}, **run)) }}
{% endmacro %}


{# A journal's batches that meet a `condition`, with how many keys each brought, changed and ended. #}
{% macro loads_of(relation, condition='true') %}
    {% set has_undo = '_void_reason' in dbt_anchor.table_columns(relation) %}
    {% set reason = '_void_reason' if has_undo else dbt_anchor.cast_to('null', 'text') %}
    {% set query %}
select _batch, max(_loaded_at) as loaded_at, count(*) as statements,
    count(distinct case when _is_first and not _is_gone then _id end) as new_keys,
    count(distinct case when not _is_first and not _is_gone then _id end) as changed_keys,
    count(distinct case when _is_gone then _id end) as ended_keys,
    count(case when _reason = 'undone' then 1 end) as undone
from (
    select _id, _batch, _loaded_at, _is_end or _is_withdrawn as _is_gone, {{ reason }} as _reason,
        _batch <= coalesce(min(case when {{ reason }} is null then _batch end) over by_key, min(_batch) over by_key)
            as _is_first
    from {{ relation }}
    window by_key as (partition by _id)
) as statements
where {{ condition }}
group by _batch
order by _batch
    {% endset %}
    {% set loads = [] %}
    {% for batch, loaded_at, statements, new, changed, ended, undone in dbt_anchor.fetch_rows(query) %}
        {% do loads.append({
            'batch': batch | int, 'loaded_at': dbt_anchor.time_text(loaded_at), 'statements': statements | int,
            'new': new | int, 'changed': changed | int, 'ended': ended | int, 'is_undone': undone > 0}) %}
    {% endfor %}
    {{ return(loads) }}
{% endmacro %}


{# The tables that a build would change though no source had changed, each with what it is behind. #}
{% macro tables_behind() %}
    {% set behind = [] %}
    {% for name, node in dbt_anchor.models_by_alias() | dictsort if node.config.materialized == 'anchor_table' %}
        {% set relation = dbt_anchor.own_relation_of(node) %}
        {% set state = dbt_anchor.state_of(relation) %}
        {% set find_cause = dbt_anchor.kinds().get(state.kind, {}).behind %}
        {% if not dbt_anchor.existing(relation) %}
            {% do behind.append({'table': name, 'behind': 'the sheet (not built yet)'}) %}
        {% elif find_cause %}
            {% do behind.append({'table': name, 'behind': dbt_anchor[find_cause](node, state)}) %}
        {% endif %}
    {% endfor %}
    {{ return(behind | selectattr('behind') | list) }}
{% endmacro %}


{% macro journal_ahead_of(node, state) %}
    {% for input in state.inputs %}
        {% set journal = dbt_anchor.state_of(dbt_anchor.relation_at(input.journal)) %}
        {% if journal and (not dbt_anchor.compared_tokens(input, journal).is_same
            or dbt_anchor.read_in_effect(journal, input.aspect, input.last_batch_read) < journal.batch) %}
            {{ return(input.journal.identifier) }}
        {% endif %}
    {% endfor %}
    {% for read in (state.links or {}).values() %}
        {% set relation = dbt_anchor.relation_at(read.table) %}
        {% if dbt_anchor.links_progress(relation, dbt_anchor.state_of(relation)) != read %}
            {{ return(relation.identifier) }}
        {% endif %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}


{% macro table_ahead_of(node, state) %}
    {% for table in dbt_anchor.core_parents(node) %}
        {% set is_recomputed = dbt_anchor.state_of(table.relation).generation not in (state.generations or []) %}
        {% if dbt_anchor.links_read(table, state.batches_read or {}).values() | selectattr('is_due') | list %}
            {{ return(table.relation.identifier) }}
        {% endif %}
        {% for journal in dbt_anchor.journals_read(table) %}
            {% if is_recomputed
                or state.batches_read.get(journal.name, journal.last_batch_read) < journal.last_batch_read %}
                {{ return(table.relation.identifier) }}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(none) }}
{% endmacro %}
