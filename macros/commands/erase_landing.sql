{# Taking the values of erased keys out of landing tables. #}

{# For a staging view's state: the business key as `sql` over the landing table, and the words of every cell that is
   not an attribute's, among which are the columns that a load still `needs` of an erased key. #}
{% macro landing_key(spec, given) %}
    {% set parts, types, needed = [], [], [spec.filter or ''] %}
    {% for part in dbt_anchor.parts_of(dbt_anchor.subset(spec.outputs, spec.feed.key_columns)) %}
        {% do parts.append(dbt_anchor.converted('(' ~ part.sql ~ ')', given[part.name],
            part.type, spec.zone, {'label': 'The key'}, true)) %}
        {% do types.append(part.type) %}
    {% endfor %}
    {% for name, output in spec.outputs.items() if name not in spec.feed.attributes %}
        {% do needed.extend(output.parts | map(attribute='sql')) %}
    {% endfor %}
    {% set key = dbt_anchor.key_text(dbt_anchor.business_key(parts, types), dbt_anchor.business_key_type(types)) %}
    {{ return({'sql': key, 'needs': needed | join(' ') | lower}) }}
{% endmacro %}


{% macro landed_states() %}
    {{ return(dbt_anchor.run_memory().states.values() | selectattr('landing_key') | list) }}
{% endmacro %}


{% macro landing_amendments(anchor) %}
    {% set amendments = [] %}
    {% for state in dbt_anchor.landed_states()
        if dbt_anchor.attribute_columns_of(anchor, state.feed.attributes, state.feed.attributes) %}
        {% set relation = dbt_anchor.relation_at(state.feed.landing) %}
        {% do amendments.extend([{'relation': relation, 'feed': state.feed.name}]
            if dbt_anchor.existing(relation) else []) %}
    {% endfor %}
    {{ return(amendments) }}
{% endmacro %}


{# Blanks the erased keys in a feed's landing table, in every column that its loads don't need. #}
{% macro landing_erasures(feed) %}
    {% set statements = [] %}
    {% for state in dbt_anchor.landed_states() if state.feed.name == feed %}
        {% set relation, attributes = dbt_anchor.relation_at(state.feed.landing), state.feed.attributes %}
        {% for anchor in dbt_anchor.erased_counts()
            if dbt_anchor.attribute_columns_of(anchor, attributes, attributes) %}
            {% set columns = [] %}
            {% for name in dbt_anchor.dispatch('columns_of')('select * from ' ~ relation) if name != '_copied_since' %}
                {% set is_needed = modules.re.search('(?<!\\w)' ~ modules.re.escape(name | lower) ~ '(?!\\w)',
                    state.landing_key.needs) %}
                {% do columns.extend([] if is_needed else [name]) %}
            {% endfor %}
            {% set blanking = dbt_anchor.blanking_statement(relation, columns, anchor,
                state.landing_key.sql, 'business_key') %}
            {% do statements.extend([blanking] if columns else []) %}
        {% endfor %}
    {% endfor %}
    {{ return(statements) }}
{% endmacro %}
