"""From the sheet to a checked copy of the project, which builds use from then on."""

from dataclasses import dataclass, field

from dbt_anchor.connection import Connection
from dbt_anchor.sync.access import refuse_restricted_reads, with_deployed_access
from dbt_anchor.sync.copies import Copies, one_at_a_time
from dbt_anchor.sync.fit import Misfit, check_fit, dbt_on
from generator.faults import Faults, Refusal
from generator.files.project_files import Files
from generator.files.writer import compare
from generator.generate import read_lock, render
from generator.model.kpis import KpiIds
from generator.model.warehouse import Warehouse
from generator.sheet.lock import edited_places, edits
from generator.sheet.rows import Records, read_records
from generator.sheet.schema import TABS, KpiRow, MappingRow, MartRow, Place, Row

ANALYSTS_TABS = ("marts", "mappings", "kpis", "tables", "fields")
SQL_COLUMNS = {MartRow: ("source", "where", "as_of"), MappingRow: ("value", "choose", "filter"), KpiRow: ("sql_query",)}
MOST_LISTED = 20


@dataclass
class Report:
    done: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)


def sync(connection: Connection, sheet: str | None) -> Report:
    project = connection.project
    if not project.sync_cron:
        raise Refusal(
            "sync is off, as it runs the sheet's SQL and Jinja unreviewed, with the loader's rights. To turn it on, "
            "set the var `sync: true` in dbt_project.yml, run the generator, and deploy."
        )
    with one_at_a_time(project):
        return Sync(connection).run(sheet or project.sheet)


class Sync:
    def __init__(self, connection: Connection) -> None:
        self.connection, self.project, self.report = connection, connection.project, Report()
        self.deployed = read_lock(self.project)
        stale = compare(self._render(self.deployed, Faults())[1], self.project, Faults())
        if stale:
            advice = "Run the generator with this version of dbt-anchor, and deploy its files. It would have"
            raise Refusal(f"The deployed files are stale, so sync can't start from them. {advice}\n{stale.summary()}")
        self.copies = Copies(self.project)
        self.current = self.copies.current
        self.last_good = read_lock(self.current) if self.current else self.deployed
        if self.current:
            self.project.kpi_ids = _merged_ids(KpiIds(*self.project.kpi_ids), KpiIds(*self.current.kpi_ids))

    def run(self, sheet: str) -> Report:
        try:
            self._take_up(sheet)
        except (Refusal, OSError) as refusal:
            self.report.left_out.append(f"No edit was taken up, and the last good files stay:\n{refusal}")
            self._keep_last_good()
        return self.report

    def _take_up(self, sheet: str) -> None:
        faults = Faults()
        live = read_records(sheet, faults)
        self._render(live, faults)
        for tab in (tab for tab in TABS if tab not in ANALYSTS_TABS):
            if places := list(edits(self.deployed[tab], live[tab])):
                self.report.left_out.append(f"Edits of {tab} wait for an engineer to deploy them: {_listed(places)}.")
        if places := with_deployed_access(self.deployed, live)[1]:
            problem = "Edits of marts with an access wait for an engineer to deploy them"
            self.report.left_out.append(f"{problem}: {_listed(places)}.")
        records = self._with_deployed_core(live)
        warehouse, files = self._render(records, Faults())
        if self.copies.is_current(files):
            self.report.done.append("There is nothing new to take up.")
            return
        places = [place for tab in ANALYSTS_TABS for place in edits(self.last_good[tab], records[tab])]
        try:
            with self.copies.draft(files) as copy, dbt_on(self.connection, copy) as dbt:
                dbt.parse()
                refuse_restricted_reads(dbt.manifest, self._undeployed_models(files))
                marts = [mart.name for mart in warehouse.marts]
                kpis = {kpi.model: ["date", *kpi.row.dimensions, "value"] for kpi in warehouse.kpis}
                needed = check_fit(dbt, self._edited_models(files) & {*marts, *kpis}, marts, kpis)
        except Misfit as misfit:
            raise Refusal(_explained(misfit, warehouse, edited_places(self.last_good, records), places)) from None
        self.report.done.append(f"Took up {_listed(places) or 'the deployed files'}.")
        if needed:
            self._build(needed)

    def _keep_last_good(self) -> None:
        """A deployment takes effect even while the sheet has a fault."""
        for records in (self._with_deployed_core(self.last_good), self.deployed):
            try:
                files = self._render(records, Faults())[1]
                if not self.copies.is_current(files):
                    with self.copies.draft(files) as copy, dbt_on(self.connection, copy) as dbt:
                        dbt.parse()
                        refuse_restricted_reads(dbt.manifest, self._undeployed_models(files))
                    self.report.done.append("Took up the deployed files.")
                return
            except (Refusal, Misfit) as error:
                what = "The deployed files" if records is self.deployed else "The edits taken up before"
                why = "\n".join(error.problems.values()) if isinstance(error, Misfit) else error
                self.report.left_out.append(f"{what} can't be used with this deployment:\n{why}")

    def _build(self, models: list[str]) -> None:
        """Otherwise what reads them would fail until their own schedule came round."""
        try:
            with dbt_on(self.connection, self.copies.link.resolve()) as dbt:
                dbt.run("run", "--select", *models)
            self.report.done.append(f"Built {_listed(models)}, which the edits read.")
        except Misfit as misfit:
            why = "\n".join(misfit.problems.values())
            self.report.left_out.append(f"The edits read {_listed(models)}, whose first build failed:\n{why}")

    def _render(self, records: Records, faults: Faults) -> tuple[Warehouse, Files]:
        warehouse, files = render(records, self.project, faults)
        compare(files, self.project, faults)
        faults.raise_if_any()
        return warehouse, files

    def _with_deployed_core(self, records: Records) -> Records:
        records = with_deployed_access(self.deployed, records)[0]
        return self.deployed | {tab: records[tab] for tab in ANALYSTS_TABS}

    def _undeployed_models(self, files: Files) -> set[str]:
        """An edit that was taken up may read an attribute that a deployment has since restricted."""
        return {path.stem for path, text in files.items() if self.project.generated.get(path) != text}

    def _edited_models(self, files: Files) -> set[str]:
        """Those that were neither deployed nor checked before."""
        known = [self.project.generated, self.current.generated if self.current else {}]
        return {path.stem for path, text in files.items() if all(old.get(path) != text for old in known)}


def _merged_ids(deployed: KpiIds, synced: KpiIds) -> tuple[dict[str, int], int, frozenset[str]]:
    """The ids that this server has loaded values under win."""
    in_use = set(synced.by_name.values())
    others = {name: number for name, number in deployed.by_name.items() if number not in in_use}
    removed = synced.removed | (deployed.removed - synced.by_name.keys())
    return others | synced.by_name, max(deployed.highest, synced.highest), removed


def _explained(misfit: Misfit, warehouse: Warehouse, edited_rows: set[Place], edited_cells: list[str]) -> str:
    """dbt's problems by the cells that hold each model's SQL, the edited ones if it has any."""
    rows: dict[str, list[Row]] = {kpi.model: [kpi.row] for kpi in warehouse.kpis}
    rows |= {mart.name: [mart.row, *mart.mappings] for mart in warehouse.marts}
    lines = []
    for model, message in misfit.problems.items():
        places = []
        for row in (row for row in rows.get(model, []) if row.at in edited_rows):
            places += [cell for cell in _sql_cells(row) if cell in edited_cells] or _sql_cells(row)
        problem = f"the SQL of {model} fails" if places else f"the edits break {model or 'the project'}"
        places = places or (_sql_cells(rows[model][0]) if model in rows else edited_cells)
        lines.append(f"{_listed(places) or 'dbt'}: {problem}. {message.strip()}")
    return "\n".join(lines)


def _sql_cells(row: Row) -> list[str]:
    columns = SQL_COLUMNS[type(row)]
    return [row.at.cell(column) for column in columns if getattr(row, column)] or [row.at.cell("name")]


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - MOST_LISTED} more" if len(items) > MOST_LISTED else ""
    return ", ".join(items[:MOST_LISTED]) + more
