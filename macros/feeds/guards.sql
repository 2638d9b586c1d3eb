{# Checks of the rows that arrived. A load that fails one writes nothing. It calls each only if its survey of the rows
   gives cause, and `allow_shrink` doesn't excuse that. #}

{# A loss of this many keys or fewer passes, unless it is all of them. #}
{% macro small_loss() %}
    {{ return(20) }}
{% endmacro %}


{% macro some_keys(feed, table, condition) %}
    {% set rows = dbt_anchor.fetch_rows('select distinct ' ~ dbt_anchor.feed_key_text(feed, 'arrived') ~ ' as bk from '
        ~ table ~ ' as arrived where ' ~ condition ~ ' order by bk limit 5') %}
    {{ return('"' ~ rows | map('first') | map('truncate', 100) | join('", "') ~ '"' if rows else '') }}
{% endmacro %}


{% macro refuse_untimed(feed, table, count) %}
    {% set keys = dbt_anchor.some_keys(feed, table, dbt_anchor.has_key(feed) ~ ' and _valid_from is null') %}
    {% do dbt_anchor.refuse(count ~ ' rows of the feed ' ~ feed.name ~ ' have no valid_from, such as those of '
        ~ keys ~ '. Mend the source, or give them a time or a filter in the sheet.') %}
{% endmacro %}


{# The journal's latest statements that meet a condition. Counting stops at `most`. #}
{% macro count_latest(journal, condition, most) %}
    {{ return(dbt_anchor.fetch_value('select count(*) from (select 1 as one from ' ~ journal.relation
        ~ ' as _journal where _is_latest and ' ~ condition ~ ' limit ' ~ most ~ ') as known') | int) }}
{% endmacro %}


{% macro refuse_if_shrunk(journal, table, lost) %}
    {% set feed = journal.feed %}
    {% set enough = (lost / feed.max_loss) | int + 2 if feed.max_loss else journal.state.rows %}
    {% set had = dbt_anchor.count_latest(journal, 'true' if feed.is_timed_by_source else 'not _is_end', enough) %}
    {% if had == lost or (lost > feed.max_loss * had and lost > dbt_anchor.small_loss()) %}
        {% set loss = 'The feed ' ~ feed.name ~ ' has lost ' ~ lost ~ ' of its ' ~ had
            ~ (' versions' if feed.is_timed_by_source else ' keys') %}
        {% set keys, advice = dbt_anchor.some_keys(feed, table, '_is_missing'), dbt_anchor.shrink_advice(feed) %}
        {# The keys are only a sample, and a search of the log for one should find its own faults. #}
        {% do dbt_anchor.refuse(loss ~ ', such as ' ~ keys ~ advice, logged=loss ~ advice) %}
    {% endif %}
{% endmacro %}


{# `lost` counts the values of the column `name`, which has this `number`, that have gone. #}
{% macro refuse_if_blanked(journal, rows, name, number, lost) %}
    {% set feed, column = journal.feed, dbt_anchor.quoted(name) %}
    {% if dbt_anchor.count_latest(journal, column ~ ' is not null', lost + 1) == lost %}
        {% set keys = dbt_anchor.some_keys(feed, rows, '_changes_' ~ number ~ ' and ' ~ column ~ ' is null') %}
        {% do dbt_anchor.refuse('In the feed ' ~ feed.name ~ ', ' ~ dbt_anchor.shown_column(name)
            ~ ' has turned null in all ' ~ lost ~ ' keys that had a value, such as ' ~ keys
            ~ dbt_anchor.shrink_advice(feed)) %}
    {% endif %}
{% endmacro %}


{% macro shrink_advice(feed) %}
    {{ return('. That looks like a broken extract. If it is true, build once with '
        ~ dbt_anchor.var_advice('allow_shrink', feed.name) ~ '.') }}
{% endmacro %}
