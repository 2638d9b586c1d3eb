{# All that leans on what dbt doesn't document. Check this file first when dbt's version moves. #}

{# dbt gives every node the same `graph` mapping. #}
{% macro run_memory() %}
    {{ return(graph.get('dbt_anchor') or graph.setdefault('dbt_anchor', {
        'loads': {}, 'states': {}, 'revisions': {}, 'record_numbers': {}, 'journals': {}, 'verified': {}, 'schemas': {},
        'tables': {}, 'state_fields': dbt_anchor.state_fields()})) }}
{% endmacro %}


{% macro forget_run() %}
    {% do graph.pop('dbt_anchor', none) %}
{% endmacro %}


{# The command `plan` puts this in the graph: `attempt` calls a macro and catches its error, and `report` takes a
   result. In any other run it is none. #}
{% macro planning_command() %}
    {{ return(graph.get('dbt_anchor_plan')) }}
{% endmacro %}


{# A hash of the package's macros. If dbt doesn't show their text, it is new in every run. #}
{% macro macros_hash() %}
    {% set memory = dbt_anchor.run_memory() %}
    {% if 'macros_hash' not in memory %}
        {% set texts = dbt_anchor.values() | map(attribute='macro.macro_sql') | select | sort(case_sensitive=true) %}
        {% do memory.update({'macros_hash': local_md5(texts | join or invocation_id)}) %}
    {% endif %}
    {{ return(memory.macros_hash) }}
{% endmacro %}


{# The engine's macro of this name. dbt's parser can't read `adapter.dispatch` with a name that is not a constant. #}
{% macro dispatch(name) %}
    {% set find = adapter.dispatch %}
    {{ return(find(name, 'dbt_anchor')) }}
{% endmacro %}


{# dbt gives the ephemeral models that a model reads to its materialization. #}
{% macro with_ephemerals(query, node) %}
    {% set ctes = (node.extra_ctes or []) | map(attribute='sql') | select | list %}
    {{ return('with ' ~ ctes | join(',\n') ~ '\n' ~ query if ctes else query) }}
{% endmacro %}


{# A gate orders marts and passes them no data, but the docs site draws every dependency as lineage. So when
   `dbt docs generate` compiles a gate, its links are taken out of the manifest that is about to be written.
   dbt has saved its parse and fixed its order by then, so no build is affected. #}
{% macro hide_from_lineage() %}
    {% set nodes = ref.manifest.nodes %}
    {% do nodes[model.unique_id].depends_on.nodes.clear() %}
    {% for node in nodes.values() if model.unique_id in node.depends_on_nodes %}
        {% do node.depends_on.nodes.remove(model.unique_id) %}
    {% endfor %}
{% endmacro %}


{# Any other error would have dbt print the stack of macros after the message. #}
{% macro raise_database_error(message) %}
    {% do exceptions.raise_database_error(message) %}
{% endmacro %}


{# The driver's description of a query's columns. #}
{% macro result_columns(query) %}
    {{ return(adapter.add_query(query)[1].description) }}
{% endmacro %}


{# Google's own object for a table, or none. #}
{% macro bigquery_table(relation) %}
    {{ return(adapter.get_bq_table(relation)) }}
{% endmacro %}


{# A relation without the limit that --empty and --sample put on it. #}
{% macro unsampled(relation) %}
    {% if relation.limit is none and not relation.event_time_filter %}
        {{ return(relation) }}
    {% endif %}
    {{ return(relation.replace(limit=none, event_time_filter=none)) }}
{% endmacro %}
