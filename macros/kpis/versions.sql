{# What dim_kpi must gain to match the sheet. Nothing here runs a query.

   `kpis` are the sheet's rows, `stored` those of dim_kpi in the order of their versions, and `state` is
   dim_kpi's, which is ahead of a table that was restored from a backup. #}

{# The KPIs whose version in the sheet is not the actual one. #}
{% macro changed_kpis(kpis, stored, state) %}
    {% set actual, changed = {}, [] %}
    {% for row in stored if row.is_actual %}
        {% do actual.update({row.kpi_id | int: row}) %}
    {% endfor %}
    {% for kpi in kpis %}
        {% set row = actual.get(kpi.kpi_id) %}
        {% if not row or row.digest != kpi.digest
            or row.version < state.get('versions', {}).get(kpi.kpi_id | string, 0) %}
            {% do changed.append(kpi) %}
        {% endif %}
    {% endfor %}
    {{ return(changed) }}
{% endmacro %}


{# With sync on, the deployed files `may_be_behind` the analysts' edits. In production they bring back no version that
   has ended. #}
{% macro outdated_kpis(spec, stored, request) %}
    {% if not (spec.may_be_behind and request.is_production) %}
        {{ return([]) }}
    {% endif %}
    {% set actual = stored | selectattr('is_actual') | map(attribute='digest') | list %}
    {% set ended = stored | map(attribute='digest') | reject('in', actual) | list %}
    {{ return(spec.kpis | selectattr('digest', 'in', ended) | list) }}
{% endmacro %}


{# Those whose `actual` version ends. Files that may be behind can't tell a removed KPI from one that they lack. #}
{% macro ended_kpi_ids(spec, actual, changed) %}
    {% set in_sheet = spec.kpis | map(attribute='kpi_id') | list %}
    {% set changed_ids, ended = changed | map(attribute='kpi_id') | list, [] %}
    {% for id in actual | map(attribute='kpi_id') %}
        {% if id in changed_ids or (id not in in_sheet and not spec.may_be_behind) %}
            {% do ended.append(id) %}
        {% endif %}
    {% endfor %}
    {{ return(ended) }}
{% endmacro %}


{# The highest version that each id is known to have had. #}
{% macro last_kpi_versions(stored, state) %}
    {% set versions = dict(state.get('versions', {})) %}
    {% for row in stored %}
        {% set id = row.kpi_id | string %}
        {% do versions.update({id: [row.version | int, versions.get(id, 0)] | max}) %}
    {% endfor %}
    {{ return(versions) }}
{% endmacro %}


{# A number that no other definition has had. `in_values` is the highest among the KPI's values.
   A version that dim_kpi has lost, and that the state knows to be this one, gets its number back. #}
{% macro next_kpi_version(kpi, stored, state, in_values) %}
    {% set id = kpi.kpi_id | string %}
    {% set in_table = dbt_anchor.last_kpi_versions(stored, {}).get(id, 0) %}
    {% set in_state = state.get('versions', {}).get(id, 0) %}
    {% if state.get('digests', {}).get(id) == kpi.digest and in_state > in_table and in_state >= in_values %}
        {{ return(in_state) }}
    {% endif %}
    {{ return([in_table, in_state, in_values] | max + 1) }}
{% endmacro %}


{# An id may take a new name only as a rename: while its KPI is actual, and with the id written in the sheet. #}
{% macro taken_kpi_ids(kpis, stored) %}
    {% set refusals = [] %}
    {% for kpi in kpis %}
        {% set rows = stored | selectattr('kpi_id', 'eq', kpi.kpi_id) | list %}
        {% set is_rename = rows and rows[-1].is_actual and kpi.is_id_in_sheet %}
        {% if rows and not is_rename and not dbt_anchor.rows_of_kpi(rows, kpi.metric_name_en) %}
            {% do refusals.append(dbt_anchor.taken_kpi_id_message(kpi, rows[-1], stored)) %}
        {% endif %}
    {% endfor %}
    {{ return(refusals) }}
{% endmacro %}


{# Case and punctuation don't make another name. #}
{% macro rows_of_kpi(rows, name) %}
    {% set words = modules.re.compile('[^\\W_]+').findall %}
    {% set found = [] %}
    {% for row in rows if words(row.metric_name_en | lower) == words(name | lower) %}
        {% do found.append(row) %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{% macro taken_kpi_id_message(kpi, owner, stored) -%}
    {%- set own = dbt_anchor.rows_of_kpi(stored, kpi.metric_name_en) -%}
    The KPI "{{ kpi.metric_name_en }}" has the id {{ kpi.kpi_id }}, but that id and its values belong to
    {{- ' the removed KPI' if not owner.is_actual }} "{{ owner.metric_name_en }}". Restore kpi_ids.lock, or write
    {%- if own %} its own id, {{ own[-1].kpi_id }},
    {%- else %} an unused id, above {{ stored | map(attribute='kpi_id') | max }},
    {%- endif %} in its kpi_id cell.
    {%- if owner.is_actual and not own %} If it is that KPI renamed, write {{ kpi.kpi_id }} there.{% endif %}
{%- endmacro %}
