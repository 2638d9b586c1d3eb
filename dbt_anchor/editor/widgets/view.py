"""One open page: what it must show again when the draft changes, and how it reports a refusal."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar
from urllib.parse import urlencode

from nicegui import background_tasks, ui

from dbt_anchor.editor.session import Session
from generator.api import Refusal

Result = TypeVar("Result")


class View:
    def __init__(self, session: Session) -> None:
        self.session, self.client = session, ui.context.client
        self._parts: list[Callable[[], None]] = []
        session.listeners.add(self.refresh)
        self.client.on_connect(self.refresh)
        self.client.on_delete(lambda: session.listeners.discard(self.refresh))

    def watch(self, update: Callable[[], None]) -> None:
        self._parts.append(update)

    def live(self, state: Callable[[], Result], draw: Callable[[Result], object], classes: str = "") -> ui.element:
        """A part that is drawn again whenever its `state` is another."""
        box, shown = ui.element().classes(classes or "contents"), list[Result]()

        def update() -> None:
            if [now := state()] != shown:
                shown[:] = [now]
                with box.clear():
                    draw(now)

        update()
        self.watch(update)
        return box

    def refresh(self) -> None:
        for update in self._parts if self.client.has_socket_connection else []:
            update()

    @contextmanager
    def editing(self) -> Iterator[None]:
        """A refused edit is said, and the page goes back to what the draft has."""
        try:
            yield
        except (Refusal, OSError) as refusal:
            self.say(str(refusal), is_bad=True)
        self.refresh()
        background_tasks.create(self.session.check())

    def say(self, *lines: str, is_bad: bool = False) -> None:
        if lines:
            with self.client:
                color = "negative" if is_bad else "dark"
                ui.notify(" ".join(lines), color=color, multi_line=True, timeout=8000, position="bottom-right")

    async def answer(self, box: ui.element, job: Awaitable[Result], draw: Callable[[Result], object]) -> None:
        """Fills `box` with what a job finds, or with why it finds nothing."""
        with box.clear(), ui.element().classes("line quiet") as waiting:
            ui.spinner(size="sm")
            ui.label("Asking the database…")
        try:
            result = await job
        except Refusal as refusal:
            if not waiting.is_deleted:
                with box.clear():
                    notice(str(refusal))
            return
        if not waiting.is_deleted:  # by a later question, or with the page
            with box.clear():
                draw(result)


def address(path: str, **query: str | None) -> str:
    given = {name: value for name, value in query.items() if value}
    return f"{path}?{urlencode(given)}" if given else path


def notice(text: str, kind: str = "warning") -> ui.label:
    return ui.label(text).classes(f"notice {kind}").props("role=status")


def heading(text: str, level: int = 2) -> ui.label:
    return ui.label(text).classes(f"heading-{level}").props(f"role=heading aria-level={level}")


def button(text: str, action: Callable[..., object], is_main: bool = False) -> ui.button:
    style = "unelevated" if is_main else "outline"
    return ui.button(text, on_click=action, color="primary" if is_main else "grey-8").props(f"{style} no-caps dense")


def text_input(label: str, value: str = "") -> ui.input:
    return ui.input(label, value=value).props("outlined dense")


def counted(count: int, word: str) -> str:
    return f"{count:,} {word}{'s' * (count != 1)}"
