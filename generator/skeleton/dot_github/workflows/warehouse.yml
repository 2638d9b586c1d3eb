# Checks each pull request, and builds it in schemas of its own: pr_<number>_staging and so on.
# In the repository's settings, set:
#   variables  DBT_ANCHOR_REQUIREMENT (what to give pip, such as git+https://…/dbt-anchor@v0.3.0),
#              DBT_TARGET (default postgres)
#   PostgreSQL variables PGHOST, PGPORT, PGUSER and PGDATABASE, and the secret PGPASSWORD
#   BigQuery   variables BIGQUERY_PROJECT and BIGQUERY_LOCATION, and the secret BIGQUERY_KEY (a key file's text)
# For feeds in other databases, require the extra `extract`, and add each DBT_ENV_SECRET_SOURCE_<NAME> to `env` below.
# To see what a pull request would do to production, add an account that may only read it:
#   PostgreSQL the variable PLAN_PGUSER, and the secret PLAN_PGPASSWORD
#   BigQuery   the secret PLAN_BIGQUERY_KEY
name: warehouse

on: pull_request

permissions:
  contents: read

concurrency: warehouse-${{ github.event.number }}

jobs:
  build:
    runs-on: ubuntu-latest
    env:
      DBT_SCHEMA: pr_${{ github.event.number }}
      DBT_TARGET: ${{ vars.DBT_TARGET || 'postgres' }}
      PGHOST: ${{ vars.PGHOST }}
      PGPORT: ${{ vars.PGPORT || '5432' }}
      PGUSER: ${{ vars.PGUSER }}
      PGDATABASE: ${{ vars.PGDATABASE }}
      DBT_ENV_SECRET_PGPASSWORD: ${{ secrets.PGPASSWORD }}
      BIGQUERY_PROJECT: ${{ vars.BIGQUERY_PROJECT }}
      BIGQUERY_LOCATION: ${{ vars.BIGQUERY_LOCATION || 'US' }}
      BIGQUERY_KEYFILE: /tmp/bigquery-key.json
      CAN_PLAN: ${{ vars.PLAN_PGUSER != '' || secrets.PLAN_BIGQUERY_KEY != '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install
        env:
          REQUIREMENT: ${{ vars.DBT_ANCHOR_REQUIREMENT }}
        run: pip install "${REQUIREMENT:?Set the variable DBT_ANCHOR_REQUIREMENT}" sqlfluff-templater-dbt
      - name: Check the generated files
        run: dbt-anchor --check
      - name: Link the packages
        run: dbt deps
      - name: Plan against production
        if: env.CAN_PLAN == 'true'
        env:
          DBT_SCHEMA: main
          PGUSER: ${{ vars.PLAN_PGUSER }}
          DBT_ENV_SECRET_PGPASSWORD: ${{ secrets.PLAN_PGPASSWORD }}
          BIGQUERY_KEY: ${{ secrets.PLAN_BIGQUERY_KEY }}
        run: printf %s "$BIGQUERY_KEY" > "$BIGQUERY_KEYFILE" && dbt-anchor plan
      - name: Give BigQuery its key
        env:
          BIGQUERY_KEY: ${{ secrets.BIGQUERY_KEY }}
        run: printf %s "$BIGQUERY_KEY" > "$BIGQUERY_KEYFILE"
      - name: Lint
        run: sqlfluff lint models
      - name: Build
        # Every push may change a feed's definition, so each starts from nothing.
        run: dbt run-operation dbt_anchor.drop_pull_request_schemas && dbt-anchor extract && dbt build
