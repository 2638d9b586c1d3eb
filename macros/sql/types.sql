{# Types go by the sheet's names: text, integer, bigint, numeric(p,s), float, boolean, date, timestamp,
   timestamptz, uuid and json. Any other name is the engine's own, from a catalogue. #}

{% macro cast_to(value, type) %}
    {% set stored = dbt_anchor.dispatch('stored_type')(type) %}
    {% if dbt_anchor.engine().casts_drop_scale and 'numeric(' in stored %}
        {% set stored = stored.split('(')[0] %}
    {% endif %}
    {{ return('cast(' ~ value ~ ' as ' ~ stored ~ ')') }}
{% endmacro %}


{% macro numeric_digits(type) %}
    {% set found = modules.re.fullmatch('(?:numeric|decimal)\\((\\d+), ?(\\d+)\\)', type) %}
    {% if found %}
        {{ return({'whole': found[1] | int - found[2] | int, 'scale': found[2] | int}) }}
    {% endif %}
    {{ return(none) }}
{% endmacro %}


{# The sheet's name, without digits, for the type of a column; 'other' if there is none. #}
{% macro type_family(type) %}
    {% set name = modules.re.sub('\\(.*?\\)', '', dbt_anchor.engine().reported_types.get(type, type)) | lower %}
    {{ return({
        'text': 'text', 'character varying': 'text', 'character': 'text', 'bpchar': 'text',
        'varchar': 'text', 'string': 'text', 'citext': 'text',
        'tinyint': 'integer', 'utinyint': 'integer', 'smallint': 'integer',
        'usmallint': 'integer', 'integer': 'integer',
        'uinteger': 'bigint', 'bigint': 'bigint', 'int64': 'bigint',
        'ubigint': 'numeric', 'hugeint': 'numeric', 'numeric': 'numeric', 'decimal': 'numeric', 'bignumeric': 'numeric',
        'real': 'float', 'float': 'float', 'double': 'float', 'double precision': 'float', 'float64': 'float',
        'boolean': 'boolean', 'bool': 'boolean', 'date': 'date', 'uuid': 'uuid', 'json': 'json', 'jsonb': 'json',
        'timestamp': 'timestamp', 'timestamp without time zone': 'timestamp', 'datetime': 'timestamp',
        'timestamp_s': 'timestamp', 'timestamp_ms': 'timestamp', 'timestamp_ns': 'timestamp',
        'timestamptz': 'timestamptz', 'timestamp with time zone': 'timestamptz',
    }.get(name, 'other')) }}
{% endmacro %}


{# The sheet's name for the type of a stored column. One of `likely` goes first, as an engine may store two alike. #}
{% macro sheet_type(stored, likely) %}
    {% set family, digits = dbt_anchor.type_family(stored), dbt_anchor.numeric_digits(stored | lower) %}
    {% for type in likely if type %}
        {% set is_alike = dbt_anchor.type_family(dbt_anchor.dispatch('stored_type')(type) | upper) == family %}
        {% if is_alike and (not digits or digits == dbt_anchor.numeric_digits(type)) %}
            {{ return(type) }}
        {% endif %}
    {% endfor %}
    {% set digits = digits or {'whole': 29, 'scale': 9} %}
    {{ return('numeric({},{})'.format(digits.whole + digits.scale, digits.scale) if family == 'numeric' else family) }}
{% endmacro %}


{# Whether every value of `old` is kept exactly by `new`. #}
{% macro is_wider(new, old) %}
    {% set whole_numbers = {'integer': {'whole': 10, 'scale': 0}, 'bigint': {'whole': 19, 'scale': 0}} %}
    {% set had = whole_numbers.get(old) or dbt_anchor.numeric_digits(old) %}
    {% set has = dbt_anchor.numeric_digits(new) %}
    {{ return(
        new == 'text'
        or (old, new) in [('integer', 'bigint'), ('date', 'timestamp'), ('date', 'timestamptz'),
        ('timestamp', 'timestamptz')]
        or had and has and has.whole >= had.whole and has.scale >= had.scale
        or had and new == 'float' and had.whole + had.scale <= 15
        or had and had.scale == 0 and had.whole <= {'integer': 9, 'bigint': 18}.get(new, 0)
    ) }}
{% endmacro %}


{% macro differs(left, right, type) %}
    {% if type | lower in ('json', 'any') %}
        {{ return(dbt_anchor.fragment('json_differs', left, right)) }}
    {% endif %}
    {{ return(left ~ ' is distinct from ' ~ right) }}
{% endmacro %}


{# True where two rows differ in any of `columns`, a mapping of names to types. #}
{% macro any_differs(columns, left, right) %}
    {% set tests = [] %}
    {% for name, type in columns.items() %}
        {% set column = dbt_anchor.quoted(name) %}
        {% do tests.append(dbt_anchor.differs(left ~ '.' ~ column, right ~ '.' ~ column, type)) %}
    {% endfor %}
    {{ return(tests | join('\n        or ') or 'false') }}
{% endmacro %}


{% macro text_columns(types) %}
    {% set names = [] %}
    {% for name, type in types.items() if dbt_anchor.type_family(type) == 'text' %}
        {% do names.append(name) %}
    {% endfor %}
    {{ return(names) }}
{% endmacro %}
