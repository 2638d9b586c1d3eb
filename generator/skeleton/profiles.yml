# Secrets come from the environment, so this file can be committed. DBT_TARGET or --target chooses a target.
# On a server, a build writes to dev_staging, dev_intermediate and dev_marts. DBT_SCHEMA gives another prefix.
# Production's schemas have no prefix: a job that loads them sets DBT_SCHEMA=main.
PROJECT_NAME:
  target: dev
  outputs:
    dev:
      type: duckdb
      path: "{{ env_var('DUCKDB_PATH', 'warehouse.duckdb') }}"
      schema: "{{ env_var('DBT_SCHEMA', 'main') }}"
      threads: 4

    postgres:
      type: postgres
      host: "{{ env_var('PGHOST', 'localhost') }}"
      port: "{{ env_var('PGPORT', '5432') | int }}"
      user: "{{ env_var('PGUSER', 'postgres') }}"
      password: "{{ env_var('DBT_ENV_SECRET_PGPASSWORD', '') }}"
      dbname: "{{ env_var('PGDATABASE', 'postgres') }}"
      schema: "{{ env_var('DBT_SCHEMA', 'dev') }}"
      threads: 4

    bigquery:
      type: bigquery
      method: service-account
      keyfile: "{{ env_var('BIGQUERY_KEYFILE') }}"
      project: "{{ env_var('BIGQUERY_PROJECT') }}"
      location: "{{ env_var('BIGQUERY_LOCATION', 'US') }}"  # where the source tables are
      dataset: "{{ env_var('DBT_SCHEMA', 'dev') }}"
      threads: 16

    trino:
      type: trino
      method: "{{ env_var('TRINO_METHOD', 'none') }}"  # or ldap, with the password
      host: "{{ env_var('TRINO_HOST', 'localhost') }}"
      port: "{{ env_var('TRINO_PORT', '8080') | int }}"
      user: "{{ env_var('TRINO_USER', 'loader') }}"
      password: "{{ env_var('DBT_ENV_SECRET_TRINO_PASSWORD', '') }}"
      database: "{{ env_var('TRINO_CATALOG', 'lake') }}"  # an Iceberg catalog
      schema: "{{ env_var('DBT_SCHEMA', 'dev') }}"
      threads: 4
