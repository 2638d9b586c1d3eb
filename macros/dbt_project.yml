name: dbt_anchor
version: "0.3.0"
config-version: 2
require-dbt-version: [">=1.10.0", "<1.99.0"]  # "<2.0.0" would admit the pre-releases of 2

macro-paths: ["."]

on-run-start: "{{ dbt_anchor.start_run() }}"
on-run-end: "{{ dbt_anchor.end_run(results) }}"
