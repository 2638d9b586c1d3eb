{# The table `_expired` lists what `expire` has removed, so that it stays away. A row says that a journal's `attribute`,
   which is a column, is gone from a key's statements `through` a time. If the feed still gives the value, the row has
   when its key `ended_at`, or that the feed `is_replaced`. A row with no key is for the statements that didn't stand.
   A journal's state counts the rows that it has heeded, so that one from before an expiry is blanked again. #}

{% macro expired_relation() %}
    {{ return(dbt_anchor.beside_log('_expired')) }}
{% endmacro %}


{% macro expired_layout() %}
    {{ return({'columns': {
        'journal': 'text', 'table_token': 'text', 'attribute': 'text', 'id': 'uuid', 'business_key': 'text',
        'through': 'timestamptz', 'ended_at': 'timestamptz', 'is_replaced': 'boolean'}}) }}
{% endmacro %}


{# For each of a journal's columns, how many rows the list has. #}
{% macro expired_counts(journal, journal_state={}) %}
    {% set relation, counts = dbt_anchor.expired_relation(), {} %}
    {% if dbt_anchor.existing(relation)
        or (journal_state.expired and dbt_anchor.dispatch('relation_exists')(relation)) %}
        {% set query = 'select attribute, count(*) as listed from {} where journal = {} group by 1'.format(
            relation, dbt_anchor.text_literal(journal.identifier)) %}
        {% for column, count in dbt_anchor.fetch_rows(query) %}
            {% do counts.update({column: count | int}) %}
        {% endfor %}
    {% endif %}
    {{ return(counts) }}
{% endmacro %}


{% macro expired_rows(journal, column) %}
    {{ return('{} as _expired where _expired.journal = {} and _expired.attribute = {}'.format(
        dbt_anchor.expired_relation(), dbt_anchor.text_literal(journal.identifier), dbt_anchor.text_literal(column))) }}
{% endmacro %}


{# The alterations that make a journal heed the list, which `counts` describes. It changes `state` to match. #}
{% macro expiries_due(state, counts, token) %}
    {% set alterations = [] %}
    {% for listed, count in counts.items() if state.batch and state.expired.get(listed) != count %}
        {% set column = dbt_anchor.stored_column(state, listed) %}
        {% if column %}
            {% set text = 'blank the expired values of ' ~ dbt_anchor.shown_column(column) %}
            {% do alterations.append(dbt_anchor.alteration('expire', text,
                listed=listed, column=column, type=state.types[column], ranks=state.personal_ranks or [],
                token=none if state.is_timed_by_source else state.table_token)) %}
            {% do dbt_anchor.renew_column(state, column, token) %}
        {% endif %}
    {% endfor %}
    {% do state.update({'expired': counts}) %}
    {{ return(alterations) }}
{% endmacro %}


{% macro alter_expire(relation, alteration, layout) %}
    {% do dbt_anchor.run_all(dbt_anchor.expiry_statements(relation, alteration)) %}
{% endmacro %}


{# Times that loads gave mean nothing after a reset, so such an `expiry` has its own journal's `token`. #}
{% macro expiry_statements(journal, expiry) %}
    {% set rows, column = dbt_anchor.expired_rows(journal, expiry.listed), dbt_anchor.quoted(expiry.column) %}
    {% if expiry.token %}
        {% set rows = rows ~ ' and _expired.table_token = ' ~ dbt_anchor.text_literal(expiry.token) %}
    {% endif %}
    {% set stored = dbt_anchor.written_table(journal) %}
    {% set update = 'update {} set {} = null\nwhere {} is not null and '.format(
        stored.target, ([column] + expiry.ranks) | join(' = null, '), column) %}
    {% set statements = [update ~ 'exists (select 1 from ' ~ rows
        ~ ' and _expired.id = {0}._id and _expired.through >= {0}._valid_from)'.format(stored.name)] %}
    {% set cutoff = dbt_anchor.fetch_value('select max(through) from ' ~ rows ~ ' and id is null') %}
    {% if cutoff %}
        {% do statements.append(
            update ~ dbt_anchor.is_long_corrected(journal, expiry.column, expiry.type, cutoff, stored.name)) %}
    {% endif %}
    {{ return(statements) }}
{% endmacro %}


{# SQL for whether the statement `stored` was corrected, withdrawn or undone, with no word of its time since `cutoff`.
   `_as_known` would still show its value. That is no secret if the statement which stands has it too. #}
{% macro is_long_corrected(journal, column, type, cutoff, stored='_stored') -%}
{{ stored }}._superseded_at = {{ stored }}._valid_from and not exists (
    select 1 from {{ journal }} as _rival
    where _rival._id = {{ stored }}._id and _rival._valid_from = {{ stored }}._valid_from
        and (_rival._loaded_at >= {{ dbt_anchor.time_literal(cutoff) }}
            or _rival._superseded_at is distinct from _rival._valid_from
                and not ({{ dbt_anchor.any_differs({column: type}, '_rival', stored) }}))
)
{%- endmacro %}


{# The attributes that a listed column now is: by a later name of its own, or of its anchor. #}
{% macro expired_attributes(state, listed) %}
    {% set column = dbt_anchor.stored_column(state, listed) or listed %}
    {% set anchor, _, name = column.partition('__') %}
    {% if column in state.mapped or dbt_anchor.attribute_columns_of(anchor, state.mapped, state.attributes) %}
        {{ return([column]) }}
    {% endif %}
    {% set renamed = [] %}
    {% for other in state.mapped if other in state.attributes and other.partition('__')[2] == name %}
        {% do renamed.append(other) %}
    {% endfor %}
    {{ return(renamed) }}
{% endmacro %}


{# A query of the keys, as text in `_bk`, whose rows in the source are not to be read `_through` a time. A feed that is
   timed by the load gives only present values. Those count as expired once it is replaced, or while their key stays
   ended. #}
{% macro expired_in_source(journal, listed, is_timed) %}
    {% set query = 'select business_key as _bk, max(through) as _through from {} group by 1' %}
    {% set rows, anchor = dbt_anchor.expired_rows(journal, listed), listed.partition('__')[0] %}
    {% if is_timed %}
        {{ return(query.format(rows ~ ' and id is not null')) }}
    {% endif %}
    {% set keys, tests = dbt_anchor.beside_log(dbt_anchor.anchor_table_name(anchor)), ['ended_at is not null'] %}
    {% if dbt_anchor.existing(keys) %}
        {% set id = dbt_anchor.quoted(dbt_anchor.id_column(anchor)) %}
        {% do tests.append('exists (select 1 from ' ~ keys ~ ' as _keys where _keys.' ~ id ~ ' = _expired.id'
            ~ ' and _keys.deleted_ts = _expired.ended_at)') %}
    {% endif %}
    {% set select = 'select business_key, through from ' ~ rows ~ ' and ' %}
    {% set present = dbt_anchor.union_all([select ~ 'is_replaced', select ~ tests | join(' and ')]) %}
    {{ return(query.format('(' ~ present ~ ') as _present')) }}
{% endmacro %}


{% macro lost_expiry_refusals(feed, known) %}
    {% for listed, count in (known.state.expired or {}).items() if feed.name not in known.request.accept %}
        {% if known.facts.expired is mapping and known.facts.expired.get(listed, 0) < count %}
            {{ return(['The table _expired has lost rows of ' ~ dbt_anchor.shown_column(listed) ~ ', so the feed '
                ~ feed.name ~ ' may bring expired values back. Restore that table. Or build once with '
                ~ dbt_anchor.var_advice('accept', feed.name) ~ ', and then run `dbt-anchor expire`.']) }}
        {% endif %}
    {% endfor %}
    {{ return([]) }}
{% endmacro %}
