{# The columns of a feed's table: which of them its SQL names, and which it had when that SQL last changed. #}

{# Their names. Empty if that can't be told, as of an ephemeral model. #}
{% macro column_names_of(table) %}
    {{ return([] if table.is_cte else dbt_anchor.dispatch('column_names')(table)) }}
{% endmacro %}


{# The names in some SQL, in lower case. Comments, strings, types and functions don't count. #}
{% macro names_in(sql) %}
    {% set skipped = "--[^\\n]*|'[^']*'|(?:\\bas\\s+|::\\s*)\\w+|\\w+\\(" %}
    {% set pattern = skipped ~ '|"((?:[^"]|"")*)"|`([^`]*)`|([\\w$]+)' %}
    {{ return(modules.re.findall(pattern, sql | lower) | map('join') | select | map('replace', '""', '"') | list) }}
{% endmacro %}


{# Those of the `columns` that some SQL names. #}
{% macro columns_named(sql, columns) %}
    {% set is_named, named = dict.fromkeys(dbt_anchor.names_in(sql)), [] %}
    {% for name in columns if name | lower in is_named %}
        {% do named.append(name) %}
    {% endfor %}
    {{ return(named) }}
{% endmacro %}


{# For a staging view's state. `plan` and `status` name the columns that have come since. #}
{% macro source_baseline(spec, state, columns) %}
    {% if state.source and state.source_hash == dbt_anchor.source_hash(spec) %}
        {% set columns = state.source.columns %}
    {% endif %}
    {{ return({'table': dbt_anchor.address_of(spec.table), 'columns': columns}) }}
{% endmacro %}


{# The columns that the feed names and its table lacks, each with what reads it. Only a column that the source is known
   to have had counts, as any other word may be SQL's own. #}
{% macro missing_columns(spec, state, columns) %}
    {% set is_edited = state.source_hash != dbt_anchor.source_hash(spec) %}
    {% set known = state.source.columns if state.source else [] %}
    {% if spec.feed.landing and is_edited %}
        {% set record = dbt_anchor.copy_records(spec.table).get(spec.table.identifier, {}) %}
        {% set known = known + (record.landed.details.columns if record.landed else []) %}
    {% endif %}
    {% set present, absent, missing = dict.fromkeys(columns | map('lower')), [], {} %}
    {% for name in known | unique if columns and name | lower not in present %}
        {% do absent.append(name) %}
    {% endfor %}
    {% for reader, sql in dbt_anchor.feed_expressions(spec) if absent %}
        {% for name in dbt_anchor.columns_named(sql, absent) %}
            {# An edit is the way on, should such a word be SQL's own all the same. #}
            {% if spec.feed.landing or not is_edited or dbt_anchor.quoted(name) in sql %}
                {% do missing.setdefault(name, []).append(reader) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(missing) }}
{% endmacro %}


{# Pairs of a cell, as a user would find it in the sheet, and its SQL. #}
{% macro feed_expressions(spec) %}
    {% set cells = [('sources!filter', spec.filter or '')] %}
    {% for name, output in spec.outputs.items() %}
        {% if name in spec.feed.attributes %}
            {% set cell = 'attributes!value of ' ~ dbt_anchor.shown_column(name) %}
        {% elif name in spec.feed.value_columns %}
            {% set cell = 'ties!value of ' ~ dbt_anchor.shown_column(name).removesuffix('_bk') %}
        {% else %}
            {% set cell = 'sources!' ~ name.strip('_0123456789').replace('is_end', 'deleted') %}
        {% endif %}
        {% do cells.append((cell, output.parts | map(attribute='sql') | join('\n'))) %}
    {% endfor %}
    {{ return(cells) }}
{% endmacro %}


{% macro missing_columns_refusal(spec, missing) %}
    {% set name, lines = spec.feed.name or spec.relation.identifier, [] %}
    {% if spec.feed.landing %}
        {{ return('The copy of ' ~ name ~ ' lacks ' ~ missing | join(', ') ~ ', which the sheet now names. '
            ~ dbt_anchor.extract_advice(name)) }}
    {% endif %}
    {% for column, readers in missing.items() %}
        {% do lines.append('  ' ~ column ~ ', named in ' ~ readers | join(' and ')) %}
    {% endfor %}
    {{ return('The table of the feed ' ~ name ~ ' has lost these columns:\n' ~ lines | join('\n')
        ~ "\nName others in those cells. To retire an attribute or a tie and keep its history, make its value null.") }}
{% endmacro %}


{# For `plan` and `status`: the `copies`, and the columns that each other feed's table had `before` and has `now`. #}
{% macro source_report() %}
    {% set tables = {} %}
    {% for state in dbt_anchor.run_memory().states.values()
        if state.source and state.feed.name and not state.feed.landing %}
        {% set table = dbt_anchor.relation_at(state.source.table) %}
        {% if state.source.columns and dbt_anchor.source_exists(table) %}
            {% do tables.update({state.feed.name: {
                'before': state.source.columns, 'now': dbt_anchor.column_names_of(table)}}) %}
        {% endif %}
    {% endfor %}
    {{ return({'tables': tables, 'copies': dbt_anchor.all_copy_records()}) }}
{% endmacro %}


{% macro give_source_report() %}
    {% do dbt_anchor.open_warehouse() %}
    {% do dbt_anchor.give_answer(dbt_anchor.source_report()) %}
{% endmacro %}


{# The attributes and ties whose `value` is null. Their source has lost them, and their past stays. #}
{% macro retired_columns(outputs, names) %}
    {% set retired = [] %}
    {% for name in names if outputs[name].parts | map(attribute='sql') | map('trim') | unique | list == ['null'] %}
        {% do retired.append(name) %}
    {% endfor %}
    {{ return(retired) }}
{% endmacro %}
