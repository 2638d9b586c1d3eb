{# What things are called, and the rule that a feed follows. The generator renders this same file, so it uses
   nothing of dbt but `return` and `local_md5`. #}

{# PostgreSQL would cut a longer name, and two might then be one. #}
{% macro short_name(name) %}
    {{ return(name if name | length <= 63 else name[:54] ~ '_' ~ local_md5(name)[:8]) }}
{% endmacro %}


{% macro anchor_table_name(anchor) %}
    {{ return(dbt_anchor.short_name(anchor[:2] ~ '_' ~ anchor)) }}
{% endmacro %}


{% macro life_table_name(anchor) %}
    {{ return(dbt_anchor.short_name('life_' ~ anchor)) }}
{% endmacro %}


{% macro links_table_name(anchor) %}
    {{ return(dbt_anchor.short_name('same_as_' ~ anchor)) }}
{% endmacro %}


{% macro wide_table_name(anchor) %}
    {{ return(dbt_anchor.short_name('_wide_' ~ anchor)) }}
{% endmacro %}


{% macro marts_schema(access=none) %}
    {{ return('marts_' ~ access if access else 'marts') }}
{% endmacro %}


{# `kind` is now, history, as_of or as_known. #}
{% macro perspective_name(anchor, kind) %}
    {{ return(dbt_anchor.short_name(anchor ~ '_' ~ kind)) }}
{% endmacro %}


{% macro id_column(anchor_or_role) %}
    {{ return(dbt_anchor.short_name(anchor_or_role ~ '_id')) }}
{% endmacro %}


{% macro business_key_column(anchor) %}
    {{ return(dbt_anchor.short_name(anchor ~ '_bk')) }}
{% endmacro %}


{# The columns of a staging view and a journal: the key's parts, an attribute, and a many-to-one tie. #}
{% macro key_columns(count) %}
    {% set names = [] %}
    {% for number in range(1, count + 1) %}
        {% do names.append('_key_' ~ number) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}


{% macro attribute_column(anchor, name) %}
    {{ return(dbt_anchor.short_name(anchor ~ '__' ~ name)) }}
{% endmacro %}


{% macro tie_column(anchor, role) %}
    {{ return(dbt_anchor.short_name(anchor ~ '__' ~ role ~ '_bk')) }}
{% endmacro %}


{# Such a feed's rows take effect when the source says. Any other feed is timed by the load. #}
{% macro is_timed_by_source(kind, has_valid_from) %}
    {{ return(kind == 'history' or (kind == 'changes' and has_valid_from is true)) }}
{% endmacro %}
