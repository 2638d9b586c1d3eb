{# Trino's fragments and types, for an Iceberg catalog. The files beside this have its state, snapshots and DDL. #}

{% macro trino__engine() %}
    {% set digest = "sha1(from_hex('" ~ '00' * 16 ~ "') || to_utf8({0}))" %}
    {% set half = 'to_big_endian_64(bitwise_or(bitwise_and(from_big_endian_64(substr(DIGEST, {}, 8)), {}), {}))' %}
    {% set version_5 = half.format(1, -61441, 20480) ~ ' || ' ~ half.format(9, 2 ** 62 - 1, 0 - 2 ** 63) %}
    {% set digits = "lower(regexp_replace({0}, '[-{{}}]'))" %}
    {# json_parse reads a long number as a double, so each passes through it as a marked string. #}
    {% set tokens = '("(?:[^"\\\\]|\\\\.)*")|(-?\\d[\\d.]{{15,}}(?:[eE][-+]?\\d+)?)' %}
    {% set marked = "regexp_replace({0}, '" ~ tokens ~ "', _m -> coalesce(_m[1], '\"\\u0001#' || _m[2] || '\"'))" %}
    {% set normal = 'json_format(json_parse(' ~ marked ~ '))' %}
    {{ return(dbt_anchor.standard_engine({
        'has_transactions': false,
        'has_transactional_ddl': false,
        'has_temporary_tables': false,
        'has_table_functions': false,
        'has_write_aliases': false,
        'has_unicode_literals': true,
        'reads_text_as_dates': false,
        'recomputes_steps': true,
        'clauses_per_alter': 1,
        'most_stages': 150,
        'most_merged_values': 540,
        'compaction': 'with erasure',
        'type_names': {
            'text': 'varchar', 'json': 'varchar', 'JSON': 'varchar', 'character': 'varchar', 'unknown': 'varchar',
            'tinyint': 'integer', 'smallint': 'integer', 'float': 'double', 'numeric': 'decimal(38,18)',
            'timestamp': 'timestamp(6)', 'timestamptz': 'timestamp(6) with time zone'},
        'id': 'cast(' ~ version_5.replace('DIGEST', digest) ~ ' as uuid)',
        'uuid': 'cast(from_hex(' ~ digits ~ ') as uuid)',
        'text': 'cast({0} as varchar)',
        'date_text': 'cast({0} as varchar)',
        'texts': dbt_anchor.trino_texts(),
        'spellings': dbt_anchor.trino_spellings(),
        'json': 'regexp_replace(' ~ normal ~ ", '\"\\\\u0001#([-+.\\deE]+)\"', '$1')",
        'is_json': 'try(json_parse({0})) is not null',
        'to_json': 'json_format(cast({0} as json))',
        'can_cast': 'try_cast({0} as {1}) is not null',
        'has_digits': 'try_cast({3} as {4}) is not null',
        'exact': 'try_cast({0} as decimal(38, 18))',
        'instant': 'with_timezone(cast({0} as timestamp(6)), {1})',
        'local_time': 'cast(at_timezone({0}, {1}) as timestamp(6))',
        'days_after': "date_add('day', {1}, {0})",
        'matches': 'regexp_like({0}, {1})',
        'group_mark': '$',
        'fail': 'cast(fail({0}) as {1})',
        'numbers': '(values {0}) as numbers ({1})',
        'replace_rows': dbt_anchor.trino_replace_rows(),
        'advice': {
            'ICEBERG_COMMIT_ERROR': dbt_anchor.trino_overtaken(),
            'COMPILER_ERROR': 'It has more columns than Trino can merge, which is about 320. '
                ~ 'Split the feed, the anchor or the mart.',
            'QUERY_HAS_TOO_MANY_STAGES': 'It reads more tables than one query of Trino may. '
                ~ "Split the model, or raise the server's query.max-stage-count."},
    })) }}
{% endmacro %}


{# Values as the other engines write them. Trino's own cast gives 1.02E1, and pads a time's fraction. #}
{% macro trino_texts() %}
    {% set time = "regexp_replace(cast(cast(TIME as timestamp(6)) as varchar), '[.]?0+$')" %}
    {% set local = 'at_timezone({0}, current_timezone())' %}
    {% set offset = 'regexp_replace(format_datetime(' ~ local ~ ", 'ZZ'), ':00$')" %}
    {% set plain = "rtrim(cast(cast(cast({0} as varchar) as decimal(38, 21)) as varchar), '0')" %}
    {% set exponent = "regexp_replace(regexp_replace(cast({0} as varchar), '([.]0)?E', 'e'), 'e(?=\\d)', 'e+')" %}
    {{ return({
        'JSON': 'json_format({0})',
        'character': 'rtrim(cast({0} as varchar))',
        'varbinary': "('\\x' || lower(to_hex({0})))",
        'timestamp': time.replace('TIME', '{0}'),
        'timestamptz': '(' ~ time.replace('TIME', local) ~ ' || ' ~ offset ~ ')',
        'float': 'case when abs({0}) >= 1e-4 and abs({0}) < 1e16 then ' ~ plain
            ~ ' else regexp_replace(' ~ exponent ~ ", '(?<=e.)(?=\\d$)', '0') end",
    }) }}
{% endmacro %}


{# Text that the other engines read, as Trino's casts need it. Its cast of a real to text drops digits. #}
{% macro trino_spellings() %}
    {% set truth = "regexp_replace(lower(trim({0})), '^(y|yes|on)$', 'true')" %}
    {% set infinity = "regexp_replace(trim({0}), '(?i)inf(inity)?$', 'Infinity')" %}
    {{ return({
        'boolean': 'regexp_replace(' ~ truth ~ ", '^(n|no|off)$', 'false')",
        'float': 'regexp_replace(' ~ infinity ~ ", '(?i)^nan$', 'NaN')",
        'numeric': 'trim({0})',
        'real': "if({0} is not null, cast(format('%s', {0}) as double))",
        'timestamptz': "replace({0}, 'T', ' ')",
    }) }}
{% endmacro %}


{# There is no `not matched by source`, so the source names each of the table's files for deleting. #}
{% macro trino_replace_rows() -%}
merge into {0} as _stored
using (
    select _rows.*, _files._file
    from (select *, true as _is_new from (
{2}
    ) as _given) as _rows
    full join (select distinct "$path" as _file, false as _is_new from {0}) as _files on _rows._is_new = _files._is_new
) as _new
on _stored."$path" = _new._file
when matched then delete
when not matched then insert ({1}) values ({3})
{%- endmacro %}


{% macro trino__stored_type(type) %}
    {{ return(dbt_anchor.default__stored_type(type).replace('numeric(', 'decimal(')) }}
{% endmacro %}


{# Iceberg keeps neither a text's length nor a time's precision. Trino's own JSON is not the sheet's stored text. #}
{% macro trino__columns_of(query) %}
    {% set columns = {} %}
    {% for column in dbt_anchor.result_columns('select * from (\n' ~ query ~ '\n) where false limit 0') %}
        {% set type = modules.re.sub('^(varchar|char)\\(\\d+\\)', '\\1', column[1]) %}
        {% set type = modules.re.sub('^(time|timestamp)\\(\\d+\\)', '\\1(6)', type) %}
        {% do columns.update({column[0]: {'json': 'JSON', 'char': 'character'}.get(type, type)}) %}
    {% endfor %}
    {{ return(columns) }}
{% endmacro %}


{% macro trino__open_session(zone) %}
    {% do adapter.execute('set time zone ' ~ dbt_anchor.text_literal(zone)) %}
{% endmacro %}


{% macro trino__commit_session() %}
{% endmacro %}
