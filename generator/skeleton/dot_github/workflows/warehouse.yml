# Checks each pull request, and builds it in schemas of its own: pr_<number>_staging and so on.
# In the repository's settings, set:
#   variables  DBT_ANCHOR_REQUIREMENT (what to give pip, such as git+https://…/dbt-anchor@v0.1.0),
#              DBT_TARGET (default postgres), PGHOST, PGPORT, PGUSER, PGDATABASE
#   secret     PGPASSWORD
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
      - name: Lint
        run: sqlfluff lint models
      - name: Build
        # Every push may change a feed's definition, so each starts from nothing.
        run: dbt run-operation dbt_anchor.drop_pull_request_schemas && dbt build
