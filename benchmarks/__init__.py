"""Whole `dbt build` processes, timed side by side. The method is in docs/performance.md."""
