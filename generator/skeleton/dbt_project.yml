name: PROJECT_NAME
version: "1.0.0"
config-version: 2
profile: PROJECT_NAME

asset-paths: ["assets"]
clean-targets: ["target"]

flags:
  send_anonymous_usage_stats: false
  require_certificate_validation: true  # without it, dbt-trino trusts any server

vars:
  timezone: UTC  # where days begin

# For the models that you write by hand. Generated ones set their own.
models:
  PROJECT_NAME:
    staging:
      +schema: staging
    intermediate:
      +schema: intermediate
      +materialized: ephemeral
    marts:
      +schema: marts
      +materialized: table
