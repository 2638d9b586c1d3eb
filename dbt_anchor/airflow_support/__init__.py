"""What the generated DAG files share. The generator copies this package into `dags/`."""
