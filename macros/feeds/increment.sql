{# The mark is the highest `increment` loaded, as text. Its bound is a constant of the column's own type,
   so that it reaches an index, a partition or a remote server. #}

{% macro mark_literal(feed, value) %}
    {% set type = feed.increment_type %}
    {% if type in ('integer', 'bigint') %}
        {{ return(value) }}
    {% endif %}
    {{ return(dbt_anchor.fragment('exact', dbt_anchor.text_literal(value)) if type == 'numeric' else dbt_anchor.typed_literal(value, type)) }}
{% endmacro %}


{% macro increment_bound(feed, mark) %}
    {% if feed.increment_type in ('date', 'timestamp', 'timestamptz') %}
        {% set time = modules.datetime.datetime.fromisoformat(mark) - modules.datetime.timedelta(hours=feed.lookback) %}
        {{ return(dbt_anchor.mark_literal(feed, time.date() if feed.increment_type == 'date' else time)) }}
    {% endif %}
    {{ return(dbt_anchor.mark_literal(feed, mark) ~ (' - ' ~ feed.lookback if feed.lookback else '')) }}
{% endmacro %}


{# The aggregate that gives the new mark, or null if it doesn't move. #}
{% macro next_mark(journal, mark) %}
    {% set feed = journal.feed %}
    {% set type = feed.increment_type %}
    {% if type in ('other', 'json', 'boolean', 'uuid') or (type == 'text' and feed.lookback) %}
        {% do dbt_anchor.refuse('The increment of the feed ' ~ feed.name ~ ' must be a number, a date or a time, or text with no lookback. Cast it in the sheet.') %}
    {% endif %}
    {% set local = journal.time.astimezone(dbt_anchor.time_zone(feed.identity.timezone)) %}
    {% set present = {'date': local.date(), 'timestamp': local.replace(tzinfo=none), 'timestamptz': journal.time}.get(type) %}
    {% set limits = ['_increment > ' ~ dbt_anchor.mark_literal(feed, mark)] if mark is not none else [] %}
    {% do limits.extend(['_increment <= ' ~ dbt_anchor.mark_literal(feed, present)] if present else []) %}
    {{ return('max(case when ' ~ (limits | join(' and ') or 'true') ~ ' then _increment end)') }}
{% endmacro %}
