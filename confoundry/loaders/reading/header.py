"""Find the columns that a loader wants in a table's header."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from confoundry.errors import SourceError, suggest
from confoundry.loaders.reading.files import File


def _key(title: object) -> str:
    return re.sub(r"[\W_]", "", str(title).lower())


@dataclass
class Header:
    """`titles` is what each wanted column should be called. Reading fills `found` and `others`."""

    titles: Mapping[str, str]
    required: Sequence[str]
    published: bool
    configured: bool = True
    found: dict[str, str] = field(default_factory=dict)
    others: list[str] = field(default_factory=list)

    def score(self, row: Sequence[object]) -> tuple[int, int]:
        """How much a row looks like the header."""
        return len(set(map(_key, row)) & set(map(_key, self.titles.values()))), len(row)

    def fits(self, row: Sequence[object]) -> bool:
        needed = {_key(self.titles[name]) for name in self.required}
        return needed <= set(map(_key, row)) and self.score(row)[0] > 0

    def locate(self, file: File, row: Sequence[object]) -> dict[str, int]:
        keys = [_key(cell) for cell in row]
        positions = {k: keys.index(_key(v)) for k, v in self.titles.items() if _key(v) in keys}
        others = [str(cell).strip() for at, cell in enumerate(row) if at not in positions.values()]
        # A file with no header may start with a patient's row, which must not be quoted.
        if positions or all(re.fullmatch(r"([^\W\d].{0,40})?", cell) for cell in others):
            self.others = others[:40]
        for name, title in self.titles.items():
            if keys.count(_key(title)) > 1:
                raise SourceError(f"{file} has two columns called {title!r}. Rename one of them.")
            if name in self.required and name not in positions:
                raise self.missing(file, name)
        if not positions:
            raise self.missing(file, next(iter(self.titles)))
        self.found |= {name: str(row[at]) for name, at in positions.items()}
        return positions

    def missing(self, file: File, name: str) -> SourceError:
        problem = f"{file} has no column {self.titles[name]!r}."
        if self.published:
            return SourceError(f"{problem} Export it again with its header row and every column.")
        if any(self.others):
            problem += f" {suggest(self.titles[name], filter(None, self.others))}"
        if not self.configured:
            return SourceError(f"{problem} Correct the name, or the file's header row.")
        if name.startswith("only_"):
            return SourceError(f"{problem} Correct `only` in confoundry.toml.")
        return SourceError(
            f'{problem} Name the right one in confoundry.toml: columns = {{ {name} = "..." }}.'
        )
