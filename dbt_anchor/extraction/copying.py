"""Copies feeds from their connections to their landing tables."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from dbt_anchor.connection import plain_error
from dbt_anchor.extraction.cells import new_columns_line
from dbt_anchor.extraction.dialects import dialect_of
from dbt_anchor.extraction.landing import Copy, Landing
from dbt_anchor.extraction.records import Details, Record, ValueRefusal
from dbt_anchor.extraction.remote import ConnectionFailure, Remote
from dbt_anchor.extraction.selection import Selection, select
from dbt_anchor.extraction.spool import spooled
from generator.faults import Refusal
from generator.model.entities import Feed

PROGRESS_SECONDS = 5
UNQUOTED = "A database refused a statement. Its message may quote a source's value, so only extract's output has it."


@dataclass(frozen=True, eq=False)
class Job:
    feed: Feed
    since: str | None = None  # the bound, if only the rows from there on are needed
    last: Details = field(default_factory=Details)


class Copier:
    def __init__(self, landing: Landing, feeds: list[Feed], folder: Path, say: Callable[[str], None]) -> None:
        """`feeds` are all of the sheet's."""
        self.landing, self.feeds, self.folder, self.say = landing, feeds, folder, say
        self.failed: list[Feed] = []

    def copy(self, connection: str, jobs: list[Job]) -> None:
        """Reads all of a connection's feeds in one transaction, and so as of one moment."""
        with ExitStack() as stack:
            try:
                remote = Remote(connection, self.folder)
                link = stack.enter_context(remote.connect())
                started_at = self.landing.now()
                with remote.explained():
                    dialect = dialect_of(link)
            except Refusal as refusal:
                for job in jobs:
                    self._fail(job.feed, refusal, str(refusal), self.landing.now())
                return

            @contextmanager
            def reading() -> Iterator[None]:
                with remote.explained(), dialect.attempt():
                    yield

            # Every table is looked at before any is read, which keeps them all from being truncated meanwhile.
            selections = {}
            for job in jobs:
                with self._alone(job.feed, started_at, may_quote=False), reading():
                    selections[job] = select(dialect, job.feed, self.feeds, job.last, self.landing)
            for job, selection in selections.items():
                with self._alone(job.feed, started_at, may_quote=True), ExitStack() as files:
                    start = time.monotonic()
                    with reading():
                        copy = self._read(job, selection, started_at, files)
                    self._land(job.feed, copy, selection, start)
            link.invalidate()  # a connection that has broken can't even roll back

    def _read(self, job: Job, selection: Selection, started_at: str, files: ExitStack) -> Copy:
        rows, last_said = selection.rows, time.monotonic()

        def progress(count: int) -> None:
            nonlocal last_said
            if time.monotonic() - last_said >= PROGRESS_SECONDS:
                last_said = time.monotonic()
                self.say(f"{job.feed.full_name}: read {count:,} rows so far")

        condition = None
        if selection.increment and job.since is not None:
            condition = rows.from_bound(selection.increment, job.since)
        since = None if condition is None else job.since
        spool = files.enter_context(spooled(rows.schema, rows.batches(condition), progress))
        # A partial copy says that it is one in its rows, so it can't be empty.
        if since is not None and not spool.count:
            spool, since = files.enter_context(spooled(rows.schema, rows.batches(), progress)), None
        record = Record(job.feed.full_name, started_at, spool.count, details=selection.details)
        return Copy(job.feed.landing, [(column.name, column.type) for column in rows.columns], spool, since, record)

    def _land(self, feed: Feed, copy: Copy, selection: Selection, start: float) -> None:
        notes: list[str] = []
        if not self.landing.publish(copy, notes.append):
            self.say(f"{feed.full_name}: a newer copy has landed meanwhile, and stays.")
            return
        bound = "" if copy.since is None else f" from {copy.since} on"
        rows = "1 row" if copy.spool.count == 1 else f"{copy.spool.count:,} rows"
        self.say(f"{feed.full_name}: copied {rows}{bound} in {time.monotonic() - start:.1f} s")
        if selection.secrets:
            notes.append(f"left out, as secrets: {', '.join(selection.secrets)}. To copy one, list it in `columns`.")
        if new := selection.details.new_columns:
            notes.append(new_columns_line(feed, new))
        for note in notes:
            self.say(f"{feed.full_name}: {note}")

    @contextmanager
    def _alone(self, feed: Feed, started_at: str, may_quote: bool) -> Iterator[None]:
        """One feed's failure stops no other. Once rows are read, a database's message `may_quote` them."""
        try:
            yield
        except ValueRefusal as refusal:
            self._fail(feed, refusal, refusal.recorded, started_at)
        except Exception as error:
            is_ours = isinstance(error, Refusal) and not isinstance(error, ConnectionFailure)
            self._fail(feed, error, str(error) if is_ours or not may_quote else UNQUOTED, started_at)

    def _fail(self, feed: Feed, error: Exception, recorded: str, started_at: str) -> None:
        self.failed.append(feed)
        self.say(f"{feed.full_name}: FAILED. {error if isinstance(error, Refusal) else plain_error(str(error))}")
        with suppress(Exception):  # the warehouse may be what failed, and the command fails either way
            self.landing.note_failure(feed.landing, Record(feed.full_name, started_at, failure=recorded))
