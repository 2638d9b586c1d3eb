"""Whole copies of the project under `.sync/`, and the link to the one in force.

dbt reads a project file by file, so only a copy that never changes gives a build all old files or all new ones.
"""

import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from dbt_anchor.airflow_support.places import CURRENT, SYNC_FOLDER
from generator.faults import Faults
from generator.files.project_files import Files
from generator.files.writer import apply, compare, write_all
from generator.project import Project

KEPT_SECONDS = 2 * 24 * 3600  # for builds that are still reading an old copy
# Tells the copy's dim_kpi from the deployed one, which lacks the analysts' edits.
SYNCED = "{{ config(meta={'is_synced': true}) }}\n"


class Copies:
    def __init__(self, project: Project) -> None:
        self.folder, self.link = project.root.resolve() / SYNC_FOLDER, project.root.resolve() / CURRENT
        self._deployed = {path: (project.root / path).read_bytes() for path in project.source_files()}

    @property
    def current(self) -> Project | None:
        return Project(self.link.resolve()) if self.link.exists() else None

    def is_current(self, files: Files) -> bool:
        return self.link.exists() and self.link.resolve().name.startswith(self._fingerprint(files))

    @contextmanager
    def draft(self, files: Files) -> Iterator[Path]:
        """The deployed project with these generated files. It is put in force unless the block raises."""
        draft = Path(tempfile.mkdtemp(prefix=f"{self._fingerprint(files)}-", dir=self.folder))
        try:
            shutil.copymode(self.folder, draft)
            write_all({draft / path: content for path, content in self._deployed.items()})
            files = {path: text + SYNCED * (path.name == "dim_kpi.sql") for path, text in files.items()}
            apply(compare(files, Project(draft), Faults()), files, Project(draft))
            yield draft
        except BaseException:
            shutil.rmtree(draft)
            raise
        self._switch(draft)

    def _switch(self, copy: Path) -> None:
        if self.link.exists():
            os.utime(self.link)  # its age counts from now
        new_link = self.folder / "next"
        new_link.unlink(missing_ok=True)
        new_link.symlink_to(copy.name)
        new_link.replace(self.link)
        for other in self.folder.glob("*-*"):
            if other != copy and time.time() - other.stat().st_mtime > KEPT_SECONDS:
                shutil.rmtree(other, ignore_errors=True)

    def _fingerprint(self, files: Files) -> str:
        contents: dict[PurePosixPath, bytes] = {path: text.encode() for path, text in files.items()}
        fingerprint = hashlib.sha256()
        for path, content in [*sorted(self._deployed.items()), *sorted(contents.items())]:
            fingerprint.update(os.fsencode(path) + hashlib.sha256(content).digest())
        return fingerprint.hexdigest()[:16]


@contextmanager
def one_at_a_time(project: Project) -> Iterator[None]:
    import fcntl  # Windows lacks it, and the other commands work there

    folder = project.root / SYNC_FOLDER
    write_all({} if (folder / ".gitignore").exists() else {folder / ".gitignore": b"*\n"})
    with (folder / ".gitignore").open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
