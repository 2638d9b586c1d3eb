"""Where a project's files are. It imports nothing of Airflow, as the command `sync` uses it too."""

import os
from pathlib import Path

SHEET_LOCK = "sheet.lock"
SYNC_FOLDER = ".sync"
CURRENT = f"{SYNC_FOLDER}/current"


def project_folder() -> Path:
    """The project as it was deployed, also when this file is in one of its synced copies."""
    above_dags = Path(__file__).resolve().parents[2]
    deployed = above_dags.parents[1] if above_dags.parent.name == SYNC_FOLDER else above_dags
    return Path(os.environ.get("DBT_ANCHOR_PROJECT_DIR") or deployed).resolve()


def files_in_force(project: Path) -> Path:
    """The link is followed once, so that a build keeps to one copy though `sync` switches meanwhile."""
    is_synced = (project / SHEET_LOCK).exists() and (project / CURRENT).exists()
    return (project / CURRENT).resolve() if is_synced else project
