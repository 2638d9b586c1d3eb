from dbt_anchor.cli import main

main()
