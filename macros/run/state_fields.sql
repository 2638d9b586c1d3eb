{# The fields of a journal's state and of a core table's, each with its value before any load. Those that are `recorded`
   can't be worked out again: see records.sql. The others are `derived` from the rows. #}
{% macro state_fields() %}
    {{ return({
        'journal': dbt_anchor.journal_fields(), 'core': dbt_anchor.core_fields(),
        'readers': dbt_anchor.readers_fields()}) }}
{% endmacro %}


{% macro blank_state(kind) %}
    {% set fields = dbt_anchor.state_fields()[kind] %}
    {{ return(dict(fields.recorded, kind=kind, **fields.derived)) }}
{% endmacro %}


{# An aspect is a value's column, `_keys` for the keys themselves, or `_any` for anything. #}
{% macro journal_fields() %}
    {# What may not change: the key, kind, valid_from and zone, and the anchor that each tie points to. #}
    {% set meaning = {'feed': none, 'identity': none, 'is_timed_by_source': false, 'tie_targets': {}} %}
    {# All the columns that it has had, those that the sheet now maps, and which are attributes. For a renamed one,
       its earlier names, and for one that has left the sheet, its last batch. #}
    {% set columns = {'types': {}, 'mapped': [], 'attributes': [], 'former_names': {}, 'unmapped_after': {}} %}
    {# The columns that rank a stream's rows, a hash of how, and which of them hold an attribute's text, if known. #}
    {% set ranks = {'rank_columns': {}, 'ranking_hash': none, 'personal_ranks': []} %}
    {# When each aspect was first loaded, which is the time of a takeover, and by which run the first of them. #}
    {% set takeovers = {'first_loaded_at': {}, 'first_loaded_by': none, 'undone_first_loads': {}} %}
    {# `erased` and `expired` count the rows of those lists that it has heeded. A reset replaces `table_token`. #}
    {% set mending = {
        'undone_at': none, 'erased': {}, 'expired': {}, 'resets': 0, 'is_reset_spent': false, 'table_token': none} %}
    {# `changed_in` has each aspect's last two batches, and `historized` the columns that the slices follow. #}
    {% set progress = {
        'batch': 0, 'rows': 0, 'loaded_at': none, 'has_loaded': false, 'watermark': none, 'query_hash': none,
        'changed_in': {}, 'last_late_batch': 0, 'is_first_batch_flat': false, 'historized': none} %}
    {# `content_token` is replaced when stored statements change, `undo_token` when an undo or a redo did that, and a
       column's version when it alone changes. #}
    {% set tokens = {'content_token': none, 'undo_token': none, 'column_versions': {}} %}
    {% set recorded = dict(meaning, uses_zone=none, has_statements=false) %}
    {% for group in (columns, ranks, takeovers, mending) %}
        {% do recorded.update(group) %}
    {% endfor %}
    {{ return({'recorded': recorded, 'derived': dict(progress, **tokens)}) }}
{% endmacro %}


{# `joined_journals` names the journals of an attribute or a tie that has several, each of which holds part of its past.
   `generation` is replaced when the table is computed from the start, so that its marts are too. `links` has, by
   anchor, the generation and the revision of the same-as links that it has read. Only a view has a `view`, and
   `has_kept_keys` is there only if that keeps an anchor from being one: see core/view.sql. #}
{% macro core_fields() %}
    {{ return({
        'recorded': {'joined_journals': []},
        'derived': {
            'definition': none, 'types': {}, 'key': none, 'inputs': [], 'generation': none, 'loaded_at': none,
            'holds_values_of': [], 'links': {}}}) }}
{% endmacro %}


{# The roles that builds have `granted` each object to, and the schemas whose views they have `authorized`. #}
{% macro readers_fields() %}
    {{ return({'recorded': {'granted': {}, 'authorized': []}, 'derived': {}}) }}
{% endmacro %}
