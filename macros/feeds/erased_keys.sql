{# The table `_erased` lists the keys whose attributes must stay blank. A journal's state counts those that it has
   blanked, so that a journal from before an erasure is blanked again. Its column `anchor` holds a scope: the anchor's
   name, and after `erase --keep` also the attributes that are spared, as in `employee except grade pay`. #}

{% macro scope_of(anchor, kept) %}
    {{ return(anchor ~ ' except ' ~ kept | unique | sort | join(' ') if kept else anchor) }}
{% endmacro %}


{% macro parsed_scope(scope) %}
    {{ return({'anchor': scope.split()[0], 'kept': scope.split()[2:]}) }}
{% endmacro %}


{# A journal's columns with the attributes that a scope erases. One that is spared stays so under its other names. #}
{% macro erased_attributes(scope, state) %}
    {% set parsed, spared = dbt_anchor.parsed_scope(scope), [] %}
    {% for name in parsed.kept %}
        {% set column = dbt_anchor.attribute_column(parsed.anchor, name) %}
        {% do spared.append(column) %}
        {% for later, earlier in (state.former_names or {}).items() if column in earlier + [later] %}
            {% do spared.extend(earlier + [later]) %}
        {% endfor %}
    {% endfor %}
    {% set columns = dbt_anchor.attribute_columns_of(parsed.anchor, state.types, state.attributes) %}
    {{ return(columns | reject('in', spared) | list) }}
{% endmacro %}


{% macro erased_relation() %}
    {{ return(dbt_anchor.beside_log('_erased')) }}
{% endmacro %}


{% macro erased_layout() %}
    {% set columns = {'anchor': 'text', 'id': 'uuid', 'business_key': 'text', 'erased_at': 'timestamptz'} %}
    {{ return({'columns': columns, 'key': ['anchor', 'id']}) }}
{% endmacro %}


{# For each scope, how many keys are erased. #}
{% macro erased_counts(journal_state={}) %}
    {% set relation, counts = dbt_anchor.erased_relation(), {} %}
    {% if dbt_anchor.existing(relation)
        or (journal_state.erased and dbt_anchor.dispatch('relation_exists')(relation)) %}
        {% set query = 'select anchor, count(*) as erased from ' ~ relation ~ ' group by 1' %}
        {% for anchor, count in dbt_anchor.fetch_rows(query) %}
            {% do counts.update({anchor: count | int}) %}
        {% endfor %}
    {% endif %}
    {{ return(counts) }}
{% endmacro %}


{# Of a journal's `columns`, those with the attributes of `anchor`. A tie's column ends in _bk, as an attribute's
   may. #}
{% macro attribute_columns_of(anchor, columns, known_attributes) %}
    {% set found = [] %}
    {% for name in columns if name.startswith((anchor ~ '__')[:54]) and not name.startswith(anchor ~ '___') %}
        {% if name in known_attributes or not name.endswith('_bk') %}
            {% do found.append(name) %}
        {% endif %}
    {% endfor %}
    {{ return(found) }}
{% endmacro %}


{# Of a feed's `text_ranks`, those made from a column that an attribute reads too. They may name a person. #}
{% macro personal_ranks(spec, text_ranks) %}
    {% if not text_ranks %}
        {{ return([]) }}
    {% endif %}
    {% set attributes = dbt_anchor.parts_of(dbt_anchor.subset(spec.outputs, spec.feed.attributes)) %}
    {% set is_no_column = modules.re.compile('\\d+|case|when|then|else|end|and|or|not|is|null|true|false').fullmatch %}
    {% set read, personal = [], [] %}
    {% for name in dbt_anchor.names_in(attributes | map(attribute='sql') | join('\n')) if not is_no_column(name) %}
        {% do read.append(name) %}
    {% endfor %}
    {% for name in text_ranks if dbt_anchor.names_in(spec.outputs[name].parts[0].sql) | select('in', read) | list %}
        {% do personal.append(name) %}
    {% endfor %}
    {{ return(personal) }}
{% endmacro %}


{# The columns to blank for an erased key. Where it is not known which ranks are personal, any text may be. #}
{% macro erasable_columns(scope, state) %}
    {% set columns = dbt_anchor.erased_attributes(scope, state) %}
    {% if not columns %}
        {{ return([]) }}
    {% elif state.personal_ranks is none %}
        {{ return(columns + dbt_anchor.text_columns(state.rank_columns)) }}
    {% endif %}
    {{ return(columns + state.personal_ranks | select('in', state.rank_columns) | list) }}
{% endmacro %}


{# A renamed anchor is a new one with the same source rows. So when a feed's attributes leave one anchor for another,
   its erased keys go along. Returns the `alterations`, and the `counts` that there will then be at least. #}
{% macro carried_erasures(feed, known) %}
    {% set alterations, counts = [], dict(known.facts.erased or {}) %}
    {% set anchors = [] %}
    {% for name in feed.attributes if name.partition('__')[0] not in anchors %}
        {% do anchors.append(name.partition('__')[0]) %}
    {% endfor %}
    {% for former in (known.state.erased or {}) if former in counts and former.split()[0] not in anchors %}
        {% for name in anchors if not dbt_anchor.attribute_columns_of(name, known.state.mapped, []) %}
            {% set anchor = dbt_anchor.scope_of(name, dbt_anchor.parsed_scope(former).kept) %}
            {% set text = 'keep the erased keys of ' ~ former ~ ' erased in ' ~ anchor %}
            {% do alterations.append(dbt_anchor.alteration('carry_erasures', text, former=former, anchor=anchor)) %}
            {% do counts.update({anchor: [counts[former], counts.get(anchor, 0)] | max}) %}
        {% endfor %}
    {% endfor %}
    {{ return({'alterations': alterations, 'counts': counts}) }}
{% endmacro %}


{% macro alter_carry_erasures(relation, alteration, layout) %}
    {% set erased, literal = dbt_anchor.erased_relation(), dbt_anchor.text_literal %}
    {% do dbt_anchor.dispatch('lock')(dbt_anchor.state_name(erased)) %}
    {% set statement %}
insert into {{ erased }} (anchor, id, business_key, erased_at)
select {{ literal(alteration.anchor) }}, id, business_key, erased_at
from {{ erased }} as _former
where anchor = {{ literal(alteration.former) }} and not {{ dbt_anchor.is_erased('_former.id', alteration.anchor) }}
    {% endset %}
    {% do dbt_anchor.run_sql(statement) %}
{% endmacro %}


{% macro erasures_due(state, feed, known) %}
    {% set alterations = [] %}
    {% set types = dict(state, attributes=state.attributes + feed.attributes) %}
    {% for anchor, count in (known.facts.erased or {}).items() %}
        {% set columns = dbt_anchor.erasable_columns(anchor, types) %}
        {% if columns and state.batch and state.erased.get(anchor, 0) < count %}
            {% set text = 'blank the erased keys of ' ~ anchor %}
            {% do alterations.append(dbt_anchor.alteration('blank', text, anchor=anchor, columns=columns)) %}
            {% do state.update({'content_token': known.token}) %}
        {% endif %}
        {% if columns %}
            {% do state.erased.update({anchor: count}) %}
        {% endif %}
    {% endfor %}
    {% for anchor in state.erased | reject('in', known.facts.erased or {}) | list %}
        {% do state.erased.pop(anchor) %}
    {% endfor %}
    {{ return(alterations) }}
{% endmacro %}


{% macro alter_blank(relation, alteration, layout) %}
    {% do dbt_anchor.run_sql(dbt_anchor.blanking_statement(relation, alteration.columns, alteration.anchor)) %}
{% endmacro %}


{% macro blanking_statement(relation, columns, anchor, key='_id', listed_as='id') %}
    {% set names = dbt_anchor.quoted_all(columns) %}
    {{ return('update {} set {} = null\nwhere {} and ({} is not null)'.format(
        dbt_anchor.written_table(relation).target, names | join(' = null, '),
        dbt_anchor.is_erased(key, anchor, listed_as), names | join(' is not null or '))) }}
{% endmacro %}


{% macro is_erased(key, anchor, listed_as='id') %}
    {{ return(key ~ ' in (' ~ dbt_anchor.erased_keys(anchor, listed_as) ~ ')') }}
{% endmacro %}


{# SQL for whether some of the attributes of the key with this id are erased. #}
{% macro has_erasure(id, anchor) %}
    {{ return("{} in (select _erased.id from {} as _erased where strpos(concat(_erased.anchor, ' '), {}) = 1)".format(
        id, dbt_anchor.erased_relation(), dbt_anchor.text_literal(anchor ~ ' '))) }}
{% endmacro %}


{% macro erased_keys(anchor, listed_as='id') %}
    {{ return('select _erased.' ~ listed_as ~ ' from ' ~ dbt_anchor.erased_relation()
        ~ ' as _erased where _erased.anchor = ' ~ dbt_anchor.text_literal(anchor)) }}
{% endmacro %}


{% macro lost_erasure_refusals(state, feed, known) %}
    {% set refusals = [] %}
    {% for anchor, count in (known.state.erased or {}).items() if feed.name not in known.request.accept %}
        {% if known.facts.erased is mapping and known.facts.erased.get(anchor, 0) < count %}
            {% do refusals.append('The table _erased has lost keys of ' ~ anchor ~ ', so the feed ' ~ feed.name
                ~ ' would bring their values back. Restore that table, or erase them again. To let them come back, '
                ~ 'build once with ' ~ dbt_anchor.var_advice('accept', feed.name) ~ '.') %}
        {% endif %}
    {% endfor %}
    {{ return(refusals) }}
{% endmacro %}
