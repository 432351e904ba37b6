"""One run of one loader: where its tables go, and the account of every row that it read."""

import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

import pyarrow as pa

from confoundry import durable, sql, tables
from confoundry.errors import SourceError
from confoundry.loaders.reading.files import File, fingerprint
from confoundry.loaders.source import Source

# In a short table one slip is a large share, so this many never fail a source by share alone.
_FEW_ROWS = 5


@dataclass
class Account:
    """Rows read = kept + rejected + skipped. Skipped rows are sound, but not wanted."""

    read: int = 0
    rejected: dict[str, int] = field(default_factory=dict)
    skipped: dict[str, int] = field(default_factory=dict)
    figures: dict[str, int] = field(default_factory=dict)

    @property
    def rows_rejected(self) -> int:
        return sum(self.rejected.values())

    @property
    def kept(self) -> int:
        return self.read - self.rows_rejected - sum(self.skipped.values())

    def add(self, other: "Account") -> None:
        self.read += other.read
        self.rejected = dict(Counter(self.rejected) + Counter(other.rejected))
        self.skipped = dict(Counter(self.skipped) + Counter(other.skipped))


@dataclass
class Load:
    source: Source
    files: Sequence[File]
    folder: Path
    scratch: Path
    cache: Path
    db: sql.Database
    account: Account = field(default_factory=Account)
    cached: set[Path] = field(default_factory=set)
    holds_notes: bool = False
    _read: Counter[str] = field(default_factory=Counter)
    _faults: Counter[tuple[str, str]] = field(default_factory=Counter)

    def write(self, table: tables.Table, query: str) -> int:
        """Add a query's rows to one of the record's tables."""
        return sql.append(self.db, self.folder / table.name, table.conform(query))

    def count_read(self, file: File, rows: int) -> None:
        self.account.read += rows
        self._read[str(file)] += rows

    def stage(
        self, view: str, batches: Iterable[pa.Table], columns: Sequence[str], where: str = "true"
    ) -> None:
        """Put batches of text on disk, and show them as `view`.

        Lines that fail `where` are not data, and do not count as read.
        """
        folder = self.scratch / view
        shutil.rmtree(folder, ignore_errors=True)
        staged = tables.Table(view, ",".join(f"{name} VARCHAR" for name in (*columns, "file")))
        for batch in batches:
            self.db.register("batch", batch)
            rows = f"FROM ({staged.conform('FROM batch')}) WHERE {where}"
            self.account.read -= len(batch) - sql.append(self.db, folder, rows)
            self.db.unregister("batch")
        self.db.execute(f"CREATE OR REPLACE VIEW {view} AS FROM {staged.scan(self.scratch)}")

    def keep(
        self, view: str, rows: str, faults: Mapping[str, str], *, expected: bool = False
    ) -> None:
        """Show as `view` the `rows` that meet none of the conditions in `faults`.

        The others are set aside under the first reason that fits. `expected` faults are found in
        sound files too, so no number of them fails the source.
        """
        cases = " ".join(f"WHEN {test} THEN {sql.literal(why)}" for why, test in faults.items())
        judged = f"(SELECT *, CASE WHEN false THEN '' {cases} END AS reason FROM {rows})"
        names = [name for name in self.db.sql(f"FROM {rows} LIMIT 0").columns if name != "file"]
        shown = _ids_only if self.holds_notes else str
        values = ", ".join(f"{sql.literal(name)}: {shown(sql.quoted(name))}" for name in names)
        faulty = f"""SELECT file, reason, to_json({{{values}}}) AS "row" FROM {judged}
                     WHERE reason NOTNULL"""
        # Most batches have no fault, and are spared a second look.
        if self.set_aside(faulty, expected=expected):
            rows = f"(SELECT * EXCLUDE (reason) FROM {judged} WHERE reason IS NULL)"
        self.db.execute(f"CREATE OR REPLACE VIEW {view} AS FROM {rows}")

    def set_aside(self, query: str, *, expected: bool = False) -> int:
        """Keep and count the rows of a query with the columns `file`, `reason` and `row`."""
        self.db.execute(f"CREATE OR REPLACE TEMP TABLE set_aside AS {query}")
        counts = self.db.sql("SELECT file, reason, count(*) FROM set_aside GROUP BY ALL").fetchall()
        for file, reason, rows in counts:
            self.account.add(Account(rejected={reason: rows}))
            if not expected:
                self._faults[file, reason] += rows
        return self.write(tables.REJECTED, "FROM set_aside") if counts else 0

    def set_aside_lines(self, file: File, lines: Sequence[str], reason: str) -> None:
        """Keep and count lines that never became rows."""
        if lines:
            self.count_read(file, len(lines))
            if self.holds_notes:
                lines = [f"({len(line)} characters, withheld)" for line in lines]
            self.db.register("odd_lines", pa.table({"row": lines}))
            self.set_aside(
                f"SELECT {sql.literal(file)} AS file, {sql.literal(reason)} AS reason, "
                "row FROM odd_lines"
            )

    def skip(self, rows: int, reason: str) -> None:
        self.account.add(Account(skipped={reason: rows}))

    def check(self) -> None:
        """Fail if so much of any one file was rejected that the rest cannot be trusted."""
        for file, read in self._read.items():
            faults = Counter({why: n for (name, why), n in self._faults.items() if name == file})
            bad = faults.total()
            few = self.source.max_rejected > 0 and bad <= _FEW_ROWS and 2 * bad <= read
            if bad > self.source.max_rejected * read and not few:
                reasons = "; ".join(f"{why} ({n:,})" for why, n in faults.most_common(3))
                raise SourceError(
                    f"{file}: {bad:,} of {read:,} rows are unusable: {reasons}. Check that it is "
                    f"of the kind {self.source.kind!r} and mend those rows, or raise max_rejected "
                    "to load the rest."
                )

    def parse_once(self, files: Sequence[File], parse: Callable[["Load"], None]) -> Path:
        """The folder of tables that `parse` makes of `files`, reused while they are unchanged."""
        folder = self.cache / fingerprint(files, self.source.max_rejected)
        receipt = folder / "account.json"
        if not receipt.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir(parents=True)
            piece = Load(self.source, files, folder, self.scratch, self.cache, self.db)
            try:
                parse(piece)
                piece.check()
            except SourceError:
                self._take_rejected(folder)
                raise
            durable.replace(receipt, json.dumps(asdict(piece.account)))
        self.account.add(Account(**json.loads(receipt.read_text())))
        self._take_rejected(folder)
        self.cached.add(folder)
        return folder

    def _take_rejected(self, folder: Path) -> None:
        for part in sql.parts(folder / tables.REJECTED.name):
            shutil.copyfile(part, sql.next_part(self.folder / tables.REJECTED.name))


def _ids_only(column: str) -> str:
    """A stray separator can put a note's words in any column, and people pass rejected rows on."""
    text = f"{column}::VARCHAR"
    return rf"if({text} NOT SIMILAR TO '[\w:./+-]*\d[\w:./+-]*', '(withheld)', {text})"
