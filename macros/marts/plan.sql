{# A mapped mart. `columns`, `where` and `as_of` are SQL over the names in `paths`: see marts/paths.sql. A column may
   instead be an aggregate over one of `jumps`: see marts/aggregates.sql. `keys` are the refs of the anchor and life
   tables of each anchor that it reads, by default those with the usual names. `is_pure` promises that its SQL reads
   no clock, other row or other table. Without that, every load computes all of it. #}
{% macro mart(anchor, paths={}, columns={}, history='none', since=none, where=none,
              as_of=none, as_of_paths={}, backdate=false, jumps={}, keys=none, is_pure=false) %}
    {% do config(materialized='anchor_table', meta={'is_mapped': true}) %}
    {% for name in [anchor] + jumps.values() | map(attribute='anchor') | list if not keys %}
        {% do ref(dbt_anchor.anchor_table_name(name)) %}
        {% do ref(dbt_anchor.life_table_name(name)) %}
    {% endfor %}
    {% if not execute %}
        {{ return('') }}
    {% elif (as_of and history != 'none') or (backdate and not since) %}
        {% do dbt_anchor.refuse('In a mart, as_of needs a history of none, and backdate needs a since.') %}
    {% endif %}
    {% set is_backdated = backdate or as_of %}
    {% if is_backdated or dbt_anchor.is_planning() %}
        {% do dbt_anchor.open_for_compiling() %}
    {% endif %}

    {% set plan = {
        'anchor': dbt_anchor.anchor_table(anchor), 'life': dbt_anchor.resolved_life(anchor, is_backdated),
        'paths': dbt_anchor.resolved_paths(paths, is_backdated), 'as_of_paths': dbt_anchor.resolved_paths(as_of_paths),
        'history': history, 'calendar': dbt_anchor.mart_calendar(history),
        'where': where, 'as_of': as_of, 'backdate': backdate,
        'since': dbt_anchor.time_argument(since) if since else none, 'first_day': (since or '') | string,
        'is_pure': is_pure, 'columns': dict(columns), 'aggregates': {}, 'jumps': {}} %}
    {% for name, jump in jumps.items() %}
        {% do plan.jumps.update({name: dbt_anchor.resolved_jump(jump, is_backdated)}) %}
    {% endfor %}
    {% for name, column in columns.items() if column is mapping %}
        {% do plan.aggregates.update({name: column}) %}
        {% do plan.columns.update({name: dbt_anchor.aggregate_column(name, column)}) %}
    {% endfor %}

    {% set tables = dbt_anchor.core_parents(model) %}
    {% set spec = {'kind': 'mart', 'can_idle': true, 'plan': plan, 'zone': dbt_anchor.project_zone(),
        'tables': tables, 'reads': tables | map(attribute='relation') | list} %}
    {% set steps = dbt_anchor.mart_steps(plan, dict.fromkeys(columns, 'any'), dbt_anchor.load_time()) %}
    {{ return(dbt_anchor.declare(spec, dbt_anchor.with_clause(steps) ~ '\nselect * from wanted')) }}
{% endmacro %}


{% macro resolved_life(anchor, is_backdated) %}
    {{ return(dict(dbt_anchor.life_table(anchor), is_backdated=is_backdated)) }}
{% endmacro %}


{# Core tables in place of refs. A path that ends in 'valid_from' has that column of its last table as its value. #}
{% macro resolved_paths(paths, is_backdated=false) %}
    {% set resolved = {} %}
    {% for name, relations in paths.items() %}
        {% set tables = resolved.setdefault(name, []) %}
        {% for relation in relations if relation is not string %}
            {% set table = dbt_anchor.core_table(relation.identifier) %}
            {% do tables.append(dict(table, is_backdated=is_backdated and table.historized)) %}
        {% endfor %}
        {% if relations and relations[-1] is string %}
            {% do tables[-1].update(name=tables[-1].name ~ '_valid_from', value_column='valid_from') %}
        {% endif %}
    {% endfor %}
    {{ return(resolved) }}
{% endmacro %}


{# `crossed` is the tie as the jump crosses it, from the owner's `id_column` to the member's. The member's business
   key, which settles draws, is the path `_bk`. #}
{% macro resolved_jump(jump, is_backdated) %}
    {% set ties = dbt_anchor.resolved_paths({'ties': jump.ties}, is_backdated).ties %}
    {% set tie, member = ties[-1], dbt_anchor.anchor_table(jump.anchor) %}
    {% set reversed = dict(tie, id_column=tie.value_column, value_column=tie.id_column, is_reversed=true) %}
    {{ return({
        'via': ties[:-1], 'tie': tie, 'crossed': reversed if jump.is_reversed else tie,
        'owner': dbt_anchor.anchor_table(tie.anchor2 if jump.is_reversed else tie.anchor),
        'life': dbt_anchor.resolved_life(jump.anchor, is_backdated),
        'paths': dict(dbt_anchor.resolved_paths(jump.paths or {}, is_backdated), _bk=[member]),
        'owner_paths': dbt_anchor.resolved_paths(jump.owner_paths or {}, is_backdated)}) }}
{% endmacro %}
