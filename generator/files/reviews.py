"""Marks generated files for git, so that a review folds them and shows the sheet's own change."""

from collections.abc import Collection
from pathlib import PurePosixPath

from generator.project import DAGS, Project

FOLDED = "linguist-generated gitlab-generated"


def attribute_files(generated: Collection[PurePosixPath], project: Project) -> dict[PurePosixPath, str]:
    """Hand-written models and DAGs lie among ours, and no pattern tells them apart. So these files name each of ours.

    The project's own .gitattributes, which `init` writes, has the files whose places never change.
    """
    files = {}
    for folder in (project.model_paths[0], DAGS):
        path = folder / ".gitattributes"
        is_the_users = path not in project.generated and (project.root / path).exists()
        names = sorted(str(item.relative_to(folder)) for item in generated if item.is_relative_to(folder))
        if names and not is_the_users:
            files[path] = "".join(f"/{name} {FOLDED}\n" for name in [path.name, *names])
    return files
