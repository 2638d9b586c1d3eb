{# Every model keeps a small JSON state: what it was built from, and how far it has read. It changes in
   the same transaction as the table's rows. The format is in docs/architecture.md. #}

{% macro state_name(relation) %}
    {{ return((relation.database ~ '.' if relation.database != target.database else '') ~ relation.schema ~ '.' ~ relation.identifier) }}
{% endmacro %}


{% macro state_of(relation) %}
    {{ return(dbt_anchor.run_memory().states.get(dbt_anchor.state_name(relation), {})) }}
{% endmacro %}


{# A lower revision is from before a load that another thread has under way. #}
{% macro read_states(relations=none) %}
    {% set memory = dbt_anchor.run_memory() %}
    {% set names = [] %}
    {% for relation in relations or [] %}
        {% do names.append(dbt_anchor.text_literal(dbt_anchor.state_name(relation))) %}
    {% endfor %}
    {% set query = 'select name, revision, state from ' ~ dbt_anchor.seam('state_table')(memory.home)
        ~ (' where name in (' ~ names | unique | join(', ') ~ ')' if names else '') %}
    {% for name, revision, text in dbt_anchor.fetch_rows(query) if revision >= memory.revisions.get(name, 0) %}
        {% set state = fromjson(text) %}
        {% if state.get('format', 1) > 1 %}
            {% do dbt_anchor.refuse(name ~ ' was written by a newer dbt-anchor. Upgrade, and generate the project again.') %}
        {% endif %}
        {% do memory.update({'has_edits': true} if name.startswith('edited ') else {}) %}
        {% do memory.states.update({name: state}) %}
        {% do memory.revisions.update({name: revision}) %}
    {% endfor %}
{% endmacro %}


{# Call before any write: waits for other writers of the table, then learns what they did. #}
{% macro claim(relation, inputs=[], zone=none) %}
    {% set load = dbt_anchor.this_load() or {} %}
    {% if not load.is_claimed %}
        {% do dbt_anchor.seam('open_session')(zone or dbt_anchor.project_zone(), dbt_anchor.state_name(relation)) %}
        {% if dbt_anchor.engine().has_locks or load.must_reread %}
            {% do dbt_anchor.read_states([relation] + inputs) %}
        {% endif %}
        {% do load.update({'is_open': true, 'is_claimed': true}) %}
    {% endif %}
{% endmacro %}


{# Runs the statements and stores `state`, all or nothing. Returns the rows that each wrote, or none if
   another run got there first, in which case the loader should return and is run again. #}
{% macro commit_load(relation, state, statements=[]) %}
    {% set memory = dbt_anchor.run_memory() %}
    {% set name = dbt_anchor.state_name(relation) %}
    {% set revision = memory.revisions.get(name, 0) %}
    {% set text = tojson(dict(state, format=1) if state else {}, sort_keys=true) %}
    {% set counts = dbt_anchor.seam('write_atomically')(statements, memory.home, name, revision, dbt_anchor.text_literal(text)) %}
    {% set load = dbt_anchor.this_load() or {} %}
    {% if counts is none %}
        {% do load.update({'lost_race': true}) %}
    {% else %}
        {% do memory.states.update({name: fromjson(text)}) %}
        {% do memory.revisions.update({name: revision + 1}) %}
        {% set rows = (counts | sum if statements[0].startswith('merge') else counts[-1]) if counts else 0 %}
        {% do load.update({'rows': rows, 'message': rows ~ (' row' if rows == 1 else ' rows') if counts else 'defined'}) %}
    {% endif %}
    {{ return(counts) }}
{% endmacro %}


{# Tells one life of a table from the next, so that its readers notice when it has been made anew. #}
{% macro new_token() %}
    {{ return(dbt_anchor.fingerprint([invocation_id, dbt_anchor.clock()])) }}
{% endmacro %}
