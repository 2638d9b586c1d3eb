PYTHON ?= python3
OLDEST_PYTHON ?= $(firstword $(wildcard $(HOME)/.pyenv/versions/3.10*/bin/python) python3.10)
BIN := .venv/bin
export DO_NOT_TRACK := 1
export DBT_SEND_ANONYMOUS_USAGE_STATS := false

.PHONY: demo demo-lake docs edit test test-slow test-site test-bigquery test-trino test-airflow test-dbt-versions lint bench

demo: build
	@$(BIN)/dbt show --quiet --limit 50 --inline 'select * from {{ ref("fct_lead_time") }} order by team, finished_month'

# The same on a coordinator and a worker of Trino, from Hive tables into Iceberg's.
demo-lake: .venv/trino
	$(BIN)/python -m tools.trino --worker $(MAKE) -s demo DBT_TARGET=trino DBT_SCHEMA=main SEED_DATABASE=hive

docs: build
	$(BIN)/dbt docs generate
	@echo 'Now run: $(BIN)/dbt docs serve'

edit: build .venv/editor
	$(BIN)/dbt-anchor edit

test: .venv/dev
	$(BIN)/pytest -n auto

test-slow: .venv/dev
	$(BIN)/pytest -n auto -m slow

test-site: .venv/dev
	$(BIN)/pytest -m site

test-bigquery: .venv/dev .venv-bigquery/ready
	$(BIN)/pytest -n auto -m bigquery

test-trino: .venv/dev
	$(BIN)/python -m tools.trino $(BIN)/pytest -n 2 -m trino

test-airflow: .venv/dev .venv-airflow/ready .venv-airflow-oldest/ready
	$(BIN)/pytest -m airflow

# The example on the oldest and the newest dbt, each into a new DuckDB file.
test-dbt-versions: profiles.yml .venv-dbt-oldest/ready .venv-dbt-newest/ready
	set -e; for age in oldest newest; do \
		work=$(CURDIR)/target/dbt-$$age; rm -rf $$work; mkdir -p $$work; \
		DUCKDB_PATH=$$work/warehouse.duckdb .venv-dbt-$$age/bin/dbt build --target dev \
			--target-path $$work --log-path $$work; \
	done

lint: .venv/dev profiles.yml
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m generator --check
	$(BIN)/sqlfluff lint models

bench: .venv/dev
	@$(BIN)/python -m benchmarks --rows $(or $(ROWS),1000000) $(BENCH)

.PHONY: build
build: .venv/ready profiles.yml
	$(BIN)/python -m generator
	$(BIN)/dbt build

profiles.yml:
	cp profiles.yml.example $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev: .venv/ready
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

.venv/editor: .venv/ready
	$(BIN)/pip install --quiet --editable '.[editor]'
	touch $@

.venv/trino: .venv/ready
	$(BIN)/pip install --quiet --editable '.[trino]'
	touch $@

.venv-bigquery/ready: tools/bigquery/requirements.txt | .venv/dev
	$(BIN)/python -m tools.bigquery
	touch $@

# Airflow has an environment of its own, as it often does in production.
.venv-airflow/ready: pyproject.toml
	$(PYTHON) -m venv .venv-airflow
	.venv-airflow/bin/pip install --quiet $$($(PYTHON) -c "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['project']['optional-dependencies']['airflow'])")
	touch $@

# Its API server doesn't work with today's web libraries, so those are of its own time.
.venv-airflow-oldest/ready: Makefile
	$(OLDEST_PYTHON) -m venv .venv-airflow-oldest
	.venv-airflow-oldest/bin/pip install --quiet apache-airflow-core==3.0.0 apache-airflow-providers-standard==1.0.0 \
		fastapi==0.115.12 cadwyn==5.3.3 pydantic==2.11.3 structlog==25.2.0
	touch $@

.venv-dbt-oldest/ready: DBT := 'dbt-core>=1.10,<1.11'
# Later parsers download files as they install, and later releases of 1.12 need one of those.
.venv-dbt-newest/ready: DBT := dbt-core==1.12.0 dbt-core-experimental-parser==2.0.0a4
.venv-dbt-oldest/ready .venv-dbt-newest/ready: Makefile
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet $(DBT) 'dbt-duckdb>=1.12,<1.13' 'duckdb>=2.0,<3'
	touch $@
