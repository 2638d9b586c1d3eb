{# SQL for a wide row's life and values at a cut. Each macro notes in `wide` the marks and joins that it needs. #}

{# SQL for whether a key lives at a cut. Another feed's word counts until an own feed's first. #}
{% macro wide_life(wide) %}
    {% if not wide.outline.has_own_feed %}
        {{ return('true') }}
    {% endif %}
    {% set tests, numbers = [], [] %}
    {% for input in wide.outline.life if input.is_own %}
        {% set statement = dbt_anchor.in_force(wide, input) %}
        {% do tests.append('(' ~ (['not ' ~ statement.alias ~ '._is_end'] + statement.tests) | join(' and ') ~ ')') %}
        {% do numbers.append(wide.feeds[input.journal].number) %}
    {% endfor %}
    {% if numbers and numbers | length < wide.feeds | length %}
        {% do wide.marks.update({'_own_from': ('min', '_feed in (' ~ numbers | join(', ') ~ ')', 'lifetime')}) %}
        {% do tests.append('_cuts._time < _cuts._own_from') %}
    {% endif %}
    {{ return('coalesce(' ~ (tests | join(' or ') or 'false') ~ ', false)') }}
{% endmacro %}


{# Joins an input's latest statement at each cut. Returns its `alias`, and the `tests` of whether it still holds. #}
{% macro in_force(wide, input) %}
    {% set feed = wide.feeds[input.journal] %}
    {% set alias, mark, tests = '_then_' ~ feed.number, '_from_' ~ feed.number, [] %}
    {% do wide.marks.update({mark: ('max', '_feed = ' ~ feed.number, 'timeline')}) %}
    {% do wide.joins.then.update({alias: {'feed': feed.number, 'mark': mark}}) %}
    {% if feed.state.is_timed_by_source %}
        {% do tests.append('coalesce(' ~ alias ~ '._valid_to > _cuts._time, true)') %}
    {% endif %}
    {% if input.takeover_at %}
        {% do tests.append(dbt_anchor.unless_replaced(wide, input, '_cuts._time < ')) %}
    {% endif %}
    {{ return({'alias': alias, 'tests': tests}) }}
{% endmacro %}


{# SQL that compares a time with the input's takeover, and is true if that was not yet known. #}
{% macro unless_replaced(wide, input, comparison) %}
    {% set takeover = dbt_anchor.time_literal(input.takeover_at) %}
    {% set is_unknown = ' or ' ~ takeover ~ ' > ' ~ wide.moment.known_at if wide.moment else '' %}
    {{ return('(' ~ comparison ~ takeover ~ is_unknown ~ ')') }}
{% endmacro %}


{# SQL for the member's value in each of its inputs. #}
{% macro historized_choices(wide, member) %}
    {% set choices = [] %}
    {% for input in member.inputs %}
        {% do choices.append(dbt_anchor.in_force(wide, input)) %}
    {% endfor %}
    {{ return(dbt_anchor.chosen_values(member, choices)) }}
{% endmacro %}


{# The same, from the last statement. A replaced feed's counts only for a key that no later feed names. #}
{% macro static_choices(wide, member) %}
    {% set choices = [] %}
    {% for input in member.inputs %}
        {% set number = wide.feeds[input.journal].number %}
        {% set name, condition = number | string, '_feed = ' ~ number ~ ' and not _is_end' %}
        {% if input.takeover_at %}
            {% set name = name ~ '_' ~ local_md5(input.takeover_at)[:6] %}
            {% set condition = condition ~ ' and ' ~ dbt_anchor.unless_replaced(wide, input, '_time <= ') %}
        {% endif %}
        {% do wide.marks.update({'_last_from_' ~ name: ('max', condition, 'lifetime')}) %}
        {% do wide.joins.last.update({'_last_' ~ name: {'feed': number, 'mark': '_last_from_' ~ name}}) %}
        {% do choices.append({'alias': '_last_' ~ name, 'tests': [], 'input': input}) %}
    {% endfor %}
    {% for choice in choices if choice.input.age %}
        {% for later in choices if later.input.age < choice.input.age %}
            {% set is_unknown = dbt_anchor.time_literal(choice.input.takeover_at) ~ ' > ' ~ wide.moment.known_at
                if wide.moment else 'false' %}
            {% do choice.tests.append('(' ~ later.alias ~ '._id is null or ' ~ is_unknown ~ ')') %}
        {% endfor %}
    {% endfor %}
    {{ return(dbt_anchor.chosen_values(member, choices)) }}
{% endmacro %}


{% macro chosen_values(member, choices) %}
    {% set values = [] %}
    {% for choice in choices %}
        {% set value = choice.alias ~ '.' ~ dbt_anchor.quoted(member.name) %}
        {% do values.append('case when ' ~ choice.tests | join(' and ') ~ ' then ' ~ value ~ ' end'
            if choice.tests else value) %}
    {% endfor %}
    {{ return(values) }}
{% endmacro %}


{% macro first_value_of(member, values) %}
    {% if values | length > 1 %}
        {{ return('coalesce(' ~ values | join(', ') ~ ')') }}
    {% endif %}
    {{ return(values | first | default(dbt_anchor.cast_to('null', member.type))) }}
{% endmacro %}
