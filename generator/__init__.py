"""dbt-anchor's generator, a one-way street: cells → rows → model → files."""
