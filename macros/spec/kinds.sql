{# The kinds of model. The generator renders this same file. Each kind has:

   models      the macros that a model of this kind is a call of
   type        what it is in the database
   is_pruned   `prune` drops one that has left the project. A removed KPI's table stays, as fct_dm_kpi shows it.
   runs_sql    its decision tries the user's own SQL, so `plan` needs what that reads to be built
   behind      the macro that tells `status` what it is behind, given its node and its state
   erasure     the macro that gives `erase` an anchor's places in tables of this kind #}
{% macro kinds() %}
    {{ return({
        'stage': {'models': ['stage'], 'type': 'view', 'is_pruned': true, 'runs_sql': true,
            'erasure': 'landing_amendments'},
        'journal': {'models': ['journal'], 'type': 'table', 'is_pruned': true, 'erasure': 'journal_erasures'},
        'core': {'models': ['anchor', 'life', 'attribute', 'tie', 'same_as', 'wide_table'], 'type': 'table',
            'is_pruned': true, 'behind': 'journal_ahead_of', 'erasure': 'core_erasures'},
        'view': {'models': ['now_view', 'history_view', 'pairs_view', 'aliases_view', 'knot', 'freshness'],
            'type': 'view', 'is_pruned': true},
        'mart': {'models': ['mart'], 'type': 'table', 'is_pruned': true, 'runs_sql': true,
            'behind': 'table_ahead_of', 'erasure': 'mart_erasures'},
        'cached': {'models': ['cached'], 'type': 'table', 'is_pruned': true, 'runs_sql': true,
            'erasure': 'cached_erasures'},
        'kpi': {'models': ['kpi'], 'type': 'table', 'runs_sql': true, 'erasure': 'kpi_erasures'},
        'kpi_registry': {'models': ['kpi_registry'], 'type': 'table'},
        'kpi_view': {'models': ['kpi_facts', 'defined_kpi_facts', 'kpi_history', 'kpi_by_dimensions'],
            'type': 'view', 'is_pruned': true},
        'registry': {'models': ['registry'], 'type': 'table'},
        'log': {'models': ['load_log'], 'type': 'table'},
    }) }}
{% endmacro %}
