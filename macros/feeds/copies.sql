{# What a journal asks of the copy that `extract` has made of its source. #}

{# How far back the last copy of another database's table goes: 'the start', a bound, or 'unknown' if it has no rows. #}
{% macro copied_since(feed) %}
    {% if not feed.landing or feed.is_retired or not dbt_anchor.source_exists(dbt_anchor.relation_at(feed.landing)) %}
        {{ return('the start') }}
    {% endif %}
    {% set rows = dbt_anchor.fetch_rows('select _copied_since from '
        ~ dbt_anchor.relation_at(feed.landing) ~ ' limit 1') %}
    {{ return((rows[0][0] or 'the start') if rows else 'unknown') }}
{% endmacro %}


{# A copy from another database must reach back as far as this load reads. #}
{% macro copy_refusals(feed, state, bound, known) %}
    {% set since = known.facts.copied_since or 'the start' %}
    {% if since in ('the start', 'unknown') or (bound is not none and not dbt_anchor.is_above(since, bound, feed)) %}
        {{ return([]) }}
    {% endif %}
    {% set option = ' --full-refresh' if known.request.is_full_refresh or feed.name in known.request.reset else '' %}
    {{ return(['The copy of ' ~ feed.name ~ ' has only the rows from ' ~ since ~ ' on, and this load must read '
        ~ ('them all' if bound is none else 'from ' ~ bound) ~ '. Run `dbt-anchor extract' ~ option ~ ' ' ~ feed.name
        ~ '`, and build again.']) }}
{% endmacro %}
