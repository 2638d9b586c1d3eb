{# A staging view: one feed's rows, renamed and cast, and the feed's definition for its journal.
   The arguments are in docs/macros.md. With no `key`, the view has all of the table's columns. #}
{% macro stage(table, feed=none, kind=none, key=[], values={}, valid_from=none, valid_to=none, timezone=none,
               deleted=none, filter=none, choose=[], increment=none, lookback=none, max_loss=0.5, points_to={},
               replaced_by=none, is_landed=false) %}
    {% do config(materialized='anchor_view', schema='staging', meta={'feed': feed} if feed else {}) %}
    {% if not execute %}
        {{ return('') }}
    {% endif %}
    {% if key and (kind not in ('current', 'changes', 'history') or not feed) %}
        {% do dbt_anchor.refuse('A feed needs a `feed` name, and a `kind` of current, changes or history.') %}
    {% endif %}
    {% set table = dbt_anchor.unsampled(table) %}
    {% set zone = timezone or dbt_anchor.project_zone() %}
    {% set times = {'_valid_from': valid_from, '_valid_to': valid_to} %}
    {% set outputs = dbt_anchor.staged_outputs(key, times, deleted, choose, increment, values) %}
    {% set definition = dict(dbt_anchor.value_definitions(values), **{
        'name': feed,
        'identity': {
            'key': (key | map('first') | join(', ')).split() | join(' '), 'kind': kind, 'timezone': zone,
            'valid_from': (valid_from or '').split() | join(' ')},
        'is_timed_by_source': dbt_anchor.is_timed_by_source(kind, true if valid_from else false),
        'key_columns': dbt_anchor.key_columns(key | length),
        'types': dict(zip(outputs, outputs.values() | map(attribute='type'))),
        'choose': choose | map('last') | list,
        'retired_columns': dbt_anchor.retired_columns(outputs, values),
        'lookback': lookback,
        'max_loss': max_loss,
        'tie_targets': dbt_anchor.tie_targets(points_to),
        'successor': dbt_anchor.state_name(dbt_anchor.own_relation_of(dbt_anchor.models_by_alias()[replaced_by]))
            if replaced_by else none,
        'landing': dbt_anchor.address_of(table) if is_landed else none,
    }) %}
    {% set spec = {
        'kind': 'stage', 'feed_name': feed, 'zone': zone, 'feed': definition, 'table': table, 'outputs': outputs,
        'filter': filter, 'source_query': dbt_anchor.source_query(table, outputs, filter)} %}
    {{ return(dbt_anchor.declare(spec, dbt_anchor.shown_staging_query(spec))) }}
{% endmacro %}


{# The view's columns by name. Each has a `type`, and the `parts` that it is made from: several for a composite key. #}
{% macro staged_outputs(key, times, deleted, choose, increment, values) %}
    {% set cells = {} %}
    {% for name, part in zip(dbt_anchor.key_columns(key | length), key) %}
        {% do cells.update({name: {'key': [part]}}) %}
    {% endfor %}
    {% for name, expression in times.items() if expression %}
        {% do cells.update({name: {'sql': expression, 'type': 'timestamptz'}}) %}
    {% endfor %}
    {% if deleted %}
        {% do cells.update({'_is_end': {'sql': deleted, 'type': 'boolean'}}) %}
    {% endif %}
    {% if increment %}
        {% do cells.update({'_increment': {'sql': increment, 'type': none}}) %}
    {% endif %}
    {% for expression, order in choose %}
        {% do cells.update({'_choose_' ~ loop.index: {'sql': expression, 'type': none}}) %}
    {% endfor %}
    {% set outputs = {} %}
    {% for name, cell in dict(cells, **values).items() %}
        {% do outputs.update({name: dbt_anchor.staged_output(name, cell)}) %}
    {% endfor %}
    {{ return(outputs) }}
{% endmacro %}


{% macro staged_output(name, cell) %}
    {% set parts = [] %}
    {% for expression, type in cell.key or [(cell.sql, cell.type)] %}
        {% set part_name = name if loop.length == 1 else dbt_anchor.short_name('_part_' ~ loop.index ~ '_' ~ name) %}
        {% do parts.append({'name': part_name, 'sql': expression, 'type': type, 'is_key': 'key' in cell}) %}
    {% endfor %}
    {{ return({'parts': parts, 'type': dbt_anchor.business_key_type(parts | map(attribute='type') | list)}) }}
{% endmacro %}


{% macro value_definitions(values) %}
    {% set found = {
        'value_columns': values | list, 'attributes': [], 'historized': [], 'renames': {}, 'shared_with': {}} %}
    {% for name, value in values.items() %}
        {% do found.attributes.extend([] if value.key else [name]) %}
        {% if value.historized %}
            {% do found.historized.append(name) %}
        {% endif %}
        {% if value.renamed_from %}
            {% do found.renames.update({name: value.renamed_from}) %}
        {% endif %}
        {% if value.shared_with %}
            {% do found.shared_with.update({name: value.shared_with}) %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro tie_targets(points_to) %}
    {% set tables = {} %}
    {% for tie, anchor in points_to.items() %}
        {% do tables.update({tie: dbt_anchor.anchor_table_name(anchor)}) %}
    {% endfor %}
    {{ return(tables) }}
{% endmacro %}


{% macro parts_of(outputs) %}
    {{ return(outputs.values() | map(attribute='parts') | sum(start=[])) }}
{% endmacro %}
