"""An XML file from anywhere as a tree of elements. Nothing outside it is read, and no entity is resolved."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.parsers import expat

from generator.faults import Refusal

MOST_BYTES = 10_000_000
MOST_ELEMENTS = 50_000
MOST_DEPTH = 50


@dataclass(eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    children: list["Element"] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)

    def get(self, name: str) -> str:
        return self.attributes.get(name, "").strip()

    def all(self, *tags: str) -> list["Element"]:
        return [child for child in self.children if child.tag in tags]

    def walk(self) -> Iterator["Element"]:
        yield self
        for child in self.children:
            yield from child.walk()


def broken(path: Path, line: int, problem: str) -> Refusal:
    return Refusal(f"{path}, line {line}: {problem} Nothing was written.")


def read_document(path: Path) -> Element:
    with open(path, "rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise Refusal(f"{path}: has more than {MOST_BYTES:,} bytes, which is the limit. Nothing was written.")
    reader = _Reader(path)
    try:
        reader.parser.Parse(content, True)
    except (expat.ExpatError, ValueError, LookupError) as error:  # the last two are for its encoding
        reason = expat.ErrorString(error.code) if isinstance(error, expat.ExpatError) else error
        problem = f"this can't be read as XML ({reason}). Save the model from Anchor Modeler again, as UTF-8."
        raise broken(path, reader.parser.CurrentLineNumber, problem) from None
    return reader.open[0].children[0]


class _Reader:
    def __init__(self, path: Path) -> None:
        self.path, self.count = path, 0
        self.open = [Element("", {}, 0)]
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartDoctypeDeclHandler = self._doctype
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = lambda _: self.open.pop()
        self.parser.CharacterDataHandler = lambda text: self.open[-1].texts.append(text)

    def _doctype(self, *_: object) -> None:
        """Entities can be declared only there, so this stops the parser before it sees one."""
        problem = "a DOCTYPE can declare entities, which are never resolved. Remove it: Anchor Modeler writes none."
        raise broken(self.path, self.parser.CurrentLineNumber, problem)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        element = Element(tag.rpartition(":")[2], attributes, self.parser.CurrentLineNumber)
        self.count += 1
        if self.count > MOST_ELEMENTS or len(self.open) > MOST_DEPTH:
            limit = f"a model has at most {MOST_ELEMENTS:,} elements, nested at most {MOST_DEPTH} deep."
            raise broken(self.path, element.line, limit)
        self.open[-1].children.append(element)
        self.open.append(element)
