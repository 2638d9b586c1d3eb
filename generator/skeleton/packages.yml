packages:
  # The generator keeps this copy of the macros at its own version.
  - local: vendor/dbt_anchor
