"""A new project."""

from pathlib import Path

from generator.files.writer import write_all
from generator.generate import generate
from generator.model.names import slug
from generator.project import Project
from generator.sheet.template import empty_csvs, empty_workbook

SKELETON = Path(__file__).resolve().parent / "skeleton"
# All that a dbt project which is there already gets. It keeps its own schema naming.
FOR_AN_EXISTING_PROJECT = ("packages.yml", ".gitattributes")


def init(folder: Path, workbook: bool) -> list[str]:
    """Writes the files that are missing, and returns their names."""
    name = slug(folder.resolve().name)
    if not name[0].isalpha() or name.startswith("dbt"):
        name = f"warehouse_{name}"
    contents = {}
    for path in sorted(path for path in SKELETON.rglob("*") if path.is_file()):
        # Packaging tools leave out hidden files, and git would heed a .gitignore here.
        target = path.relative_to(SKELETON).as_posix().replace("dot_", ".")
        contents[target] = path.read_text(encoding="utf-8").replace("PROJECT_NAME", name).encode()
    if (folder / "dbt_project.yml").exists():
        contents = {target: contents[target] for target in FOR_AN_EXISTING_PROJECT}
        if (folder / "dependencies.yml").exists():
            del contents["packages.yml"]
    if not any((folder / sheet).exists() for sheet in ("sheet", "sheet.xlsx", "sheet.ods")):
        csvs = {f"sheet/{file}": text.encode() for file, text in empty_csvs().items()}
        contents |= {"sheet.xlsx": empty_workbook()} if workbook else csvs

    missing = {target: content for target, content in contents.items() if not (folder / target).exists()}
    write_all({folder / target: content for target, content in missing.items()})
    generate(Project(folder), None)
    return list(missing)
