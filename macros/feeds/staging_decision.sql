{# The kind `stage`. Its state carries the feed's definition, which is what the journal loads by. #}

{% macro observe_stage(spec, known) %}
    {% if dbt_anchor.is_retired(spec.feed, known) %}
        {{ return({'is_retired': true}) }}
    {% elif spec.feed.successor and (not known.request.is_production or dbt_anchor.has_lost_state(spec))
        and not dbt_anchor.source_exists(spec.table) %}
        {# The system is gone. Neither a fresh schema nor a journal with no state or record knows of the takeover. #}
        {{ return({'is_retired': true}) }}
    {% elif spec.feed.landing and not dbt_anchor.source_exists(spec.table) %}
        {{ return({'lacks_copy': true}) }}
    {% endif %}
    {% set columns = dbt_anchor.column_names_of(spec.table) %}
    {% set missing = dbt_anchor.missing_columns(spec, known.state, columns) %}
    {% if missing %}
        {{ return({'missing': missing}) }}
    {% endif %}
    {% set source_query = dbt_anchor.with_ephemerals(dbt_anchor.query_after_erasure(spec, columns), model) %}
    {% set given = dbt_anchor.dispatch('columns_of')(source_query) %}
    {% set key = dbt_anchor.exact_slot_columns(spec, given) %}
    {{ return({
        'given': given,
        'columns': columns,
        'source_query': source_query,
        'binding': dbt_anchor.dispatch('view_binding')(spec.relation),
        'unique_key': key if key and dbt_anchor.dispatch('is_unique_in')(spec.table, key) else none,
    }) }}
{% endmacro %}


{# Whether the journal that reads this view is there without its state. #}
{% macro has_lost_state(spec) %}
    {% set journals = dbt_anchor.models_by_alias().values() | selectattr('config.meta.table_type', 'eq', 'journal') %}
    {% for node in journals if spec.node.unique_id in node.depends_on.nodes %}
        {% set journal = dbt_anchor.own_relation_of(node) %}
        {{ return(dbt_anchor.existing(journal) and not dbt_anchor.state_of(journal)) }}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{% macro source_exists(table) %}
    {{ return(table.is_cte or dbt_anchor.dispatch('relation_exists')(table)) }}
{% endmacro %}


{# A replaced feed is read for the last time in the run in which its successor first loads. #}
{% macro is_retired(feed, known) %}
    {% set successor = known.states.get(feed.successor, {}) %}
    {% set has_taken_over = successor.first_loaded_at and successor.first_loaded_by != known.request.id %}
    {% set own = known.journals.copy().values() | selectattr('feed', 'eq', feed.name) | selectattr('has_statements') %}
    {{ return(true if has_taken_over and own | list else false) }}
{% endmacro %}


{# The source's expressions for a slot that stay unique when cast. Some casts can make two values one. #}
{% macro exact_slot_columns(spec, given) %}
    {% set expressions = [] %}
    {% for name in dbt_anchor.slot_columns(spec.feed) if name in spec.outputs %}
        {% set part = spec.outputs[name].parts | first %}
        {% set family = dbt_anchor.type_family(given[name]) %}
        {% set is_padded = given[name].startswith('bpchar') %}
        {% if family in ('integer', 'bigint', 'uuid', 'date') or (family == part.type and not is_padded) %}
            {% do expressions.append(part.sql) %}
        {% endif %}
    {% endfor %}
    {{ return(expressions) }}
{% endmacro %}


{% macro decide_stage(spec, known) %}
    {% set facts = known.facts %}
    {% if facts.lacks_copy %}
        {% set refusal = 'The feed {0} is in another database, and this target has no copy of it. '
            ~ 'Run `dbt-anchor extract {0}`, and build again.' %}
        {{ return(dbt_anchor.decision('wait', 'it has no copy', refusals=[refusal.format(spec.feed.name)])) }}
    {% elif facts.missing %}
        {% set refusal = dbt_anchor.missing_columns_refusal(spec, facts.missing) %}
        {{ return(dbt_anchor.decision('wait', 'its table lacks columns', refusals=[refusal])) }}
    {% elif not facts.given %}
        {{ return(dbt_anchor.unread_stage_decision(spec, known)) }}
    {% endif %}
    {% set source_hash = dbt_anchor.source_hash(spec) %}
    {% set feed = dict(spec.feed,
        query_hash=dbt_anchor.fingerprint([source_hash, facts.given._increment or none]),
        increment_type=dbt_anchor.type_family(facts.given._increment) if facts.given._increment else none,
        ranking=dbt_anchor.ranking_of(spec, facts.given),
        uses_zone=dbt_anchor.uses_zone(spec, facts.given)) %}
    {% set state = {
        'feed': feed,
        'given': facts.given,
        'source_hash': source_hash,
        'definition': dbt_anchor.fingerprint([dbt_anchor.macros_hash(), facts.source_query, spec.outputs]),
        'file_hash': spec.node.checksum.checksum,
        'landing_key': dbt_anchor.landing_key(spec, facts.given, facts.columns),
        'source': dbt_anchor.source_baseline(spec, known.state, facts.columns),
        'binding': facts.binding,
        'unique_key': facts.unique_key and {'table': dbt_anchor.address_of(spec.table), 'key': facts.unique_key},
    } %}
    {% set view = {'query': facts.source_query, 'columns': feed.types or facts.given} %}
    {% set decision = dbt_anchor.view_decision(known, state, view) %}
    {% if decision.view and spec.outputs %}
        {% do decision.view.update({'query': dbt_anchor.staging_query(spec, facts.given, facts.source_query)}) %}
    {% endif %}
    {{ return(dict(decision, refusals=dbt_anchor.increment_refusals(feed))) }}
{% endmacro %}


{# The source is not looked at: its feed is retired, or `plan` finds that the build has yet to make it. #}
{% macro unread_stage_decision(spec, known) %}
    {% set before = known.state.feed or {} %}
    {% set is_same = known.state.source_hash == dbt_anchor.source_hash(spec) %}
    {% set feed = dict(spec.feed, is_retired=known.facts.is_retired is true, uses_zone=true,
        query_hash=before.query_hash if is_same else none, increment_type=none, ranking=none) %}
    {% set columns = dbt_anchor.subset(feed.types, feed.key_columns + feed.value_columns) or {'_key_1': 'text'} %}
    {% set query = '-- Another feed has replaced this one, so its table is not read.\n'
        ~ dbt_anchor.empty_query(columns) %}
    {{ return(dbt_anchor.view_decision(known, {'feed': feed}, {'query': query, 'columns': columns})) }}
{% endmacro %}


{% macro load_stage(spec, decision, known) %}
    {{ return({}) }}
{% endmacro %}


{# What orders the rows of a `changes` feed that compete: the `columns` with the engine's types, their `orders`, and
   those that are `personal`. #}
{% macro ranking_of(spec, given) %}
    {% set orders = {} %}
    {% for order in spec.feed.choose %}
        {% do orders.update({'_choose_' ~ loop.index: order}) %}
    {% endfor %}
    {% if '_increment' in given %}
        {% do orders.update({'_increment': 'desc nulls last'}) %}
    {% endif %}
    {% set expressions = dbt_anchor.parts_of(dbt_anchor.subset(spec.outputs, orders)) | map(attribute='sql') | list %}
    {% set columns = dbt_anchor.subset(given, orders) %}
    {{ return({
        'orders': orders.items() | map('list') | list,
        'columns': dict(columns, _ranked_at='timestamptz') if orders and spec.feed.identity.kind == 'changes' else {},
        'hash': dbt_anchor.fingerprint([expressions, orders, columns]),
        'personal': dbt_anchor.personal_ranks(spec, dbt_anchor.text_columns(columns)),
    }) }}
{% endmacro %}


{# Whether the feed's zone can change a value. An expression might, as it runs in that zone. #}
{% macro uses_zone(spec, given) %}
    {% for part in dbt_anchor.parts_of(spec.outputs) if part.type %}
        {% set family = dbt_anchor.type_family(given[part.name]) %}
        {% set is_column = modules.re.fullmatch('["`]?[\\w ]+["`]?', part.sql | trim) %}
        {% set has_time = [family, part.type] | select('in', ['date', 'timestamp', 'timestamptz']) | list %}
        {% if not is_column or (has_time and family != part.type) or family == 'other' %}
            {{ return(true) }}
        {% endif %}
    {% endfor %}
    {{ return(false) }}
{% endmacro %}


{# Whether a constraint still keeps conflicting rows out of the source, so that none need be looked for.
   Reading the view first locks the table against a change of that until the load is done. #}
{% macro is_still_unique(staging) %}
    {% set state = dbt_anchor.state_of(staging) %}
    {% if not state.unique_key %}
        {{ return(false) }}
    {% endif %}
    {% do dbt_anchor.run_sql('select 1 from ' ~ staging ~ ' where false') %}
    {{ return(dbt_anchor.dispatch('view_binding')(staging) == state.binding
        and dbt_anchor.dispatch('is_unique_in')(state.unique_key.table, state.unique_key.key)) }}
{% endmacro %}
