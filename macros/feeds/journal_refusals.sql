{# The reasons for which a journal won't load, found before its source is read. Each macro returns a list. #}

{# Changes to the sheet that would give the stored past another meaning. #}
{% macro meaning_refusals(state, feed, known) %}
    {% set refusals = dbt_anchor.moved_refusals(state, feed, known) %}
    {% if state.batch %}
        {% do refusals.extend(dbt_anchor.identity_refusals(state, feed, known.request)) %}
        {% do refusals.extend(dbt_anchor.type_refusals(state, feed, known.request)) %}
        {% do refusals.extend(dbt_anchor.turned_tie_refusals(state, feed, known.request)) %}
    {% endif %}
    {{ return(refusals + dbt_anchor.lost_erasure_refusals(state, feed, known)
        + dbt_anchor.lost_expiry_refusals(feed, known)) }}
{% endmacro %}


{% macro identity_refusals(state, feed, request) %}
    {% if state.identity == feed.identity %}
        {{ return([]) }}
    {% endif %}
    {% set refusals = [] %}
    {% set key_parts = state.types | select('in', dbt_anchor.key_columns(32)) | list | length %}
    {% set is_acceptable = {
        'kind': false, 'key': key_parts == feed.key_columns | length, 'timezone': true,
        'valid_from': state.is_timed_by_source == feed.is_timed_by_source} %}
    {% for cell, can_accept in is_acceptable.items() if not dbt_anchor.means_the_same(cell, state, feed) %}
        {% if not (can_accept and feed.name in request.accept) %}
            {% set accept = 'If it means what it did before, build once with '
                ~ dbt_anchor.var_advice('accept', feed.name) ~ '. Otherwise change' if can_accept else 'Change' %}
            {% do refusals.append('The ' ~ cell ~ ' of the feed ' ~ feed.name ~ ' has changed, from '
                ~ (state.identity[cell] or 'none') ~ ' to ' ~ (feed.identity[cell] or 'none')
                ~ ', which would give its past another meaning. ' ~ accept ~ ' it back, or '
                ~ dbt_anchor.reset_advice(state, request)) %}
        {% endif %}
    {% endfor %}
    {{ return(refusals) }}
{% endmacro %}


{# Spacing and quotes don't count, nor does a zone that no stored value went through. #}
{% macro means_the_same(cell, state, feed) %}
    {% set old, new = state.identity[cell], feed.identity[cell] %}
    {% if cell == 'timezone' %}
        {% set is_utc = modules.re.compile('(Etc/)?(UTC|UCT|GMT|Universal|Zulu|Greenwich)').fullmatch %}
        {% set uses_zone = feed.uses_zone if state.uses_zone is none else state.uses_zone %}
        {{ return(old == new or (is_utc(old) and is_utc(new)) or not uses_zone) }}
    {% endif %}
    {% set noise = modules.re.compile("('[^']*')|[\\s\"`]") %}
    {{ return(noise.sub('\\1', old) == noise.sub('\\1', new)) }}
{% endmacro %}


{% macro type_refusals(state, feed, request) %}
    {% set refusals, renamed = [], dbt_anchor.renamed_columns(state, feed) %}
    {% for name in feed.key_columns + feed.value_columns %}
        {% set old, new = state.types.get(name) or state.types.get(renamed.get(name)), feed.types[name] %}
        {% set keeps_ids = name in feed.attributes or new in ('text', 'integer', 'bigint') %}
        {% if old and old != new and not (dbt_anchor.is_wider(new, old) and keeps_ids) %}
            {% do refusals.append('The type of ' ~ dbt_anchor.shown_column(name) ~ ' in the feed ' ~ feed.name
                ~ ' has changed, from ' ~ old ~ ' to ' ~ new ~ ", which can't hold all that was loaded. "
                ~ 'Change it back, use a new name, or ' ~ dbt_anchor.reset_advice(state, request)) %}
        {% endif %}
    {% endfor %}
    {{ return(refusals) }}
{% endmacro %}


{% macro turned_tie_refusals(state, feed, request) %}
    {% set refusals = [] %}
    {% for tie, new in feed.tie_targets.items() if state.tie_targets.get(tie, new) != new %}
        {% set old_anchor, new_anchor = state.tie_targets[tie].partition('_')[2], new.partition('_')[2] %}
        {% if feed.name not in request.accept %}
            {% do refusals.append('The tie ' ~ dbt_anchor.shown_column(tie).removesuffix('_bk') ~ ' in the feed '
                ~ feed.name ~ ' pointed to ' ~ old_anchor ~ ' and now points to ' ~ new_anchor ~ ', so each '
                ~ old_anchor ~ ' in its past would become the ' ~ new_anchor ~ ' with that key. Give it a new role. '
                ~ 'If the anchor was only renamed, build once with '
                ~ dbt_anchor.var_advice('accept', feed.name) ~ '.') %}
        {% endif %}
    {% endfor %}
    {{ return(refusals) }}
{% endmacro %}


{# The past of an attribute or a tie stays in the journal that loaded it, so that feed must still give it. #}
{% macro moved_refusals(state, feed, known) %}
    {% set refusals, request = [], known.request %}
    {% set others = known.journals.copy().values() | selectattr('has_statements')
        | rejectattr('feed', 'eq', feed.name) | list %}
    {% for name in feed.value_columns if name not in state.types and name not in (known.state.types or {}) %}
        {% set former = feed.renames.get(name) if feed.renames.get(name) not in state.types else none %}
        {% for other in others if name in other.types or former in other.types %}
            {% if other.feed not in feed.shared_with.get(name, []) + request.reset + request.accept %}
                {% do refusals.append(dbt_anchor.moved_message(dbt_anchor.shown_column(name), feed.name, other)) %}
            {% endif %}
        {% endfor %}
    {% endfor %}
    {{ return(refusals) }}
{% endmacro %}


{% macro moved_message(what, feed, former) %}
    {{ return(what ~ ' now comes from the feed ' ~ feed ~ ', but its past is in the journal of ' ~ former.feed
        ~ '. To keep that past, give it a row for each feed, with replaced_by ' ~ feed ~ ' in the row of ' ~ former.feed
        ~ '. To lose it, and with it ' ~ dbt_anchor.loaded_span(former) ~ ', build once with '
        ~ dbt_anchor.var_advice('accept', former.feed) ~ '.') }}
{% endmacro %}


{% macro time_refusals(feed, state, time, request) %}
    {% set last = state.loaded_at and dbt_anchor.stored_time(state.loaded_at) %}
    {% set limit = request.now + modules.datetime.timedelta(hours=1) %}
    {% if last and last > limit %}
        {{ return(['The last load of ' ~ feed.name ~ ' is dated ' ~ dbt_anchor.shown_time(state.loaded_at)
            ~ ', which is in the future, so a clock was wrong. Take it back with `dbt-anchor undo ' ~ feed.name
            ~ ' --since ' ~ request.now.isoformat(timespec='seconds') ~ '`.']) }}
    {% elif last and time < last and not feed.is_retired %}
        {{ return(['The var load_time, ' ~ time ~ ', is before the last load that wrote to ' ~ feed.name ~ ', at '
            ~ dbt_anchor.shown_time(state.loaded_at) ~ '. Replay extracts in order, or leave the var out.']) }}
    {% endif %}
    {{ return([]) }}
{% endmacro %}


{% macro reset_advice(state, request) %}
    {% set again = ', reset_number: ' ~ (state.resets + 1) if state.is_reset_spent else '' %}
    {{ return("start the feed afresh with --vars '{reset: [" ~ state.feed ~ ']' ~ again
        ~ "}', which sets its journal aside. " ~ dbt_anchor.reset_cost(state)) }}
{% endmacro %}


{% macro reset_cost(state) %}
    {% set columns = (state.mapped or []) | map('replace', '__', '.') | list %}
    {{ return('The tables would lose the history of its keys'
        ~ (' and of ' ~ dbt_anchor.some_of(columns) if columns else '')
        ~ ', but for what the source still has: ' ~ dbt_anchor.loaded_span(state) ~ '.') }}
{% endmacro %}


{% macro loaded_span(state) %}
    {% set first = (state.first_loaded_at or {}).get('_keys') %}
    {% set since = ' from ' ~ first[:10] if first else '' %}
    {% set until = ' until ' ~ state.loaded_at[:10] if state.loaded_at else '' %}
    {{ return((state.rows or 'its') ~ ' statements, loaded' ~ since ~ until) }}
{% endmacro %}
