# The example: a Jira warehouse on made-up data. It has the package's name, so that `dbt_anchor.` finds macros/.
name: dbt_anchor
version: "0.3.0"
config-version: 2
require-dbt-version: [">=1.10.0", "<1.99.0"]
profile: dbt_anchor

asset-paths: ["assets"]
test-paths: ["data_tests"]  # tests/ is pytest's
clean-targets: ["target"]

on-run-start: "{{ dbt_anchor.start_run() }}"
on-run-end: "{{ dbt_anchor.end_run(results) }}"

flags:
  send_anonymous_usage_stats: false
  require_certificate_validation: true  # without it, dbt-trino trusts any server

vars:
  timezone: UTC

seeds:
  +schema: jira
  +database: "{{ env_var('SEED_DATABASE', target.database) }}"
  +docs: {show: false}  # they stand in for a source, and dbt's SQL on a seed's page names no table

models:
  dbt_anchor:
    intermediate:
      +schema: intermediate
      +materialized: ephemeral
    marts:
      +schema: marts
      +materialized: table
