"""All that a program needs to read, check, edit and render a sheet.

book = read(project.sheet)
edits = [Edit("anchors", None, before=None, after={"name": "client", "key_type": "integer"})]
faults = validate(edit(book, edits), project)  # all in memory
generate(project, None, edits=edits)  # writes the edits and the project's files, or raises and writes nothing
"""

from generator.faults import Fault, Refusal
from generator.generate import generate, render, validate
from generator.project import Project
from generator.sheet.cells import Book
from generator.sheet.editing import Conflict, Edit, edit
from generator.sheet.readers import read

__all__ = ["Book", "Conflict", "Edit", "Fault", "Project", "Refusal", "edit", "generate", "read", "render", "validate"]
