"""Read `confoundry.toml`. Every mistake is reported with its key."""

import re
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from confoundry import tables
from confoundry.errors import ConfigError, one_line, suggest
from confoundry.loaders import LOADERS
from confoundry.loaders.source import Source
from confoundry.spark import settings as spark_settings

FILE_NAME = "confoundry.toml"
# A relationship's sources are held as the bits of one integer.
MAX_SOURCES = 60

_EVERY_SOURCE = ("kind", "path", "url", "sha256", "max_rejected")
_EVERY_TABLE = ("columns", "systems", "only", "encoding")
_ENDLESS_KEY = re.compile(r"""(?m)^[ \t\[]*+(?:(?:[\w \t-]|"[^"\n]*+"|'[^'\n]*+')++\.){100}""")
_PASTED = re.compile("[\u00a0\u2018\u2019\u201c\u201d]")


@dataclass(frozen=True)
class Config:
    sources: dict[str, Source]
    concept_sets: dict[str, tuple[str, ...]]
    uri: str | None
    database: str | None
    simulated: bool
    cooccurrence_per: str

    @property
    def engine(self) -> str | None:
        """The Spark address, which the sources that have one share."""
        return next((source.engine for source in self.sources.values() if source.engine), None)


def init(folder: Path, *, open_data: bool = False) -> Path:
    path = folder / FILE_NAME
    if path.exists():
        raise ConfigError(f"{path} already exists. Edit it, or choose another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    template = resources.files(__package__) / ("open_data.toml" if open_data else "template.toml")
    path.write_bytes(template.read_bytes())
    return path


def read(folder: Path) -> Config:
    path = folder / FILE_NAME
    try:
        return _config(_document(path.read_text(encoding="utf-8-sig")), folder)
    except (FileNotFoundError, NotADirectoryError):
        raise ConfigError(
            f"{folder} has no {FILE_NAME}. Run `confoundry init` there, or name another folder "
            "with --workspace."
        ) from None
    except UnicodeDecodeError:
        raise ConfigError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read ({error.strerror}). Check the file.") from None
    except ConfigError as error:
        raise ConfigError(f"{path}: {error}") from None


def _document(text: str) -> dict[str, Any]:
    try:
        # tomllib takes memory by the square of a dotted key's length.
        if not _ENDLESS_KEY.search(text):
            return tomllib.loads(text)
    except ValueError as error:
        advice = "Put text in quotes, and Windows paths in single quotes."
        if _PASTED.search(text):
            advice = "Retype any curly quotes and no-break spaces, which come with pasted text."
        raise ConfigError(f"this is not valid TOML: {one_line(error)}. {advice}") from None
    except RecursionError:
        pass
    raise ConfigError("keys or lists are nested deeper than any setting. Remove them.")


def _config(document: Mapping[str, Any], folder: Path) -> Config:
    _section(document, "", ("graph", "sources", "concept_sets", "cooccurrence", "simulated"))
    per = _section(document.get("cooccurrence", {}), "cooccurrence", ("per",)).get("per", "patient")
    graph = _section(document.get("graph", {}), "graph", ("uri", "database"))
    if graph and "@" in _text(graph.get("uri"), "graph.uri"):
        raise ConfigError("graph.uri holds a login. Use NEO4J_USERNAME and NEO4J_PASSWORD instead.")
    sources = _section(document.get("sources", {}), "sources")
    if len(sources) > MAX_SOURCES:
        raise ConfigError(f"there are over {MAX_SOURCES} sources. Give one source several paths.")
    spark_settings.check_shared(sources)
    sets = _section(document.get("concept_sets", {}), "concept_sets")
    return Config(
        sources={name: _source(name, options, folder) for name, options in sources.items()},
        concept_sets={name: _texts(each, f"concept_sets.{name}") for name, each in sets.items()},
        uri=graph.get("uri"),
        database=_text(graph["database"], "graph.database") if "database" in graph else None,
        simulated=_flag(document.get("simulated", False), "simulated"),
        cooccurrence_per=_choice(per, "cooccurrence.per", ("patient", "note")),
    )


def _source(name: str, options: Any, folder: Path) -> Source:
    at = f"sources.{name}"
    if "kind" not in _section(options, at):
        every_key = (
            *_EVERY_SOURCE,
            *_EVERY_TABLE,
            *(o for k in LOADERS.values() for o in k.options),
        )
        _section(options, at, every_key)
        raise ConfigError(f"{at}.kind is missing. Choose from: {', '.join(LOADERS)}.")
    kind = _choice(options["kind"], f"{at}.kind", LOADERS)
    loader = LOADERS[kind]
    columns = loader.columns.names if loader.columns else ()
    _section(options, at, (*_EVERY_SOURCE, *loader.options, *(_EVERY_TABLE if columns else ())))
    if "engine" in options:
        spark_settings.check(options, at)
    elif "scratch" in options:
        raise ConfigError(f"{at}.scratch is for a source with an engine. Remove it.")
    elif ("path" in options) == ("url" in options or "quarters" in options):
        where = "path, or url or quarters" if "quarters" in loader.options else "path or url"
        raise ConfigError(f"{at} needs one place to find its files: {where}.")
    ids = [column for column in columns if column.endswith("id") and column != "pmid"]
    readers: dict[str, Any] = {
        "kind": lambda value, key: kind,
        "path": _texts if "engine" in options else _paths,
        "url": lambda value, key: _urls(value, key, postgresql=kind == "omop"),
        "population": lambda value, key: _text(value, key).strip().lower(),
        "schema": _texts,
        "total": _count,
        "file_pattern": _file_pattern,
        "join": lambda value, key: _text_table(value, key, None),
        "evidence_levels": _texts,
        "quarters": _quarters,
        "max_rejected": _share,
        "encoding": _encoding,
        "relation": lambda value, key: _choice(value, key, tables.RELATIONS),
        "columns": lambda value, key: _text_table(value, key, columns),
        "systems": lambda value, key: _text_table(value, key, ids),
        "only": lambda value, key: _text_table(value, key, None),
    }
    values = {key: readers.get(key, _text)(value, f"{at}.{key}") for key, value in options.items()}
    if "sha256" in values and (len(values.get("url", ())) != 1 or "quarters" in values):
        raise ConfigError(f"{at}.sha256 is for a source with one url. Remove it.")
    return Source(name=name, root=folder, **values)


def _section(value: Any, at: str, keys: Collection[str] | None = None) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise ConfigError(f"{at} must be a table. Write it as [{at}] with its keys below.")
    for key in value:
        if keys is not None and key not in keys:
            raise ConfigError(
                f"{f'{at}.{key}'.lstrip('.')} is not a known key. {suggest(key, keys)}"
            )
    return value


def _text(value: Any, at: str) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ConfigError(f"{at} must be some text in quotes.")
    return value


def _texts(value: Any, at: str) -> tuple[str, ...]:
    return tuple(
        _text(item, at) for item in (value if value and isinstance(value, list) else [value])
    )


def _text_table(value: Any, at: str, keys: Collection[str] | None) -> dict[str, str]:
    return {key: _text(item, f"{at}.{key}") for key, item in _section(value, at, keys).items()}


def _choice(value: Any, at: str, choices: Collection[str]) -> str:
    if _text(value, at).lower() not in choices:
        raise ConfigError(f"{at} cannot be {value!r}. {suggest(value, choices)}")
    return value.lower()


def _paths(value: Any, at: str) -> tuple[str, ...]:
    if any("://" in path for path in _texts(value, at)):
        raise ConfigError(f"{at} holds an address. Give it as url instead.")
    if any(re.search("[\b\t\n\f\r]", path) for path in _texts(value, at)):
        raise ConfigError(f"{at} has a backslash that TOML took for a code. Use single quotes.")
    return _texts(value, at)


def _flag(value: Any, at: str) -> bool:
    if isinstance(value, int):
        return bool(value)
    return _choice(value, at, ("true", "false", "yes", "no")) in ("true", "yes")


def _count(value: Any, at: str) -> int:
    if type(value) is not int or not 0 < value < 2**63:
        raise ConfigError(f"{at} must be a whole number above 0, with no quotes.")
    return value


def _file_pattern(value: Any, at: str) -> str:
    try:
        groups = set(re.compile(_text(value, at)).groupindex)
    except (re.error, OverflowError, RecursionError):
        groups = set()
    if not groups or groups - {"patient", "date"}:
        raise ConfigError(
            f"{at} must be a regular expression with the groups patient, date or both, such as "
            r"'(?P<patient>\d+)_(?P<date>\d{8})'."
        )
    return value


def _urls(value: Any, at: str, *, postgresql: bool) -> tuple[str, ...]:
    urls = _texts(value, at)
    if postgresql and len(urls) == 1 and re.match("postgres(ql)?://", urls[0]):
        return urls
    if not all(re.fullmatch(r"https?://[^\s\[\]]+", url) for url in urls):
        raise ConfigError(f"{at} must start with https:// or http://. For a local file, use path.")
    return urls


def _quarters(value: Any, at: str) -> tuple[str, str]:
    text = " ".join(" ".join(_texts(value, at)).upper().split())
    match = re.fullmatch(r"(20\d\dQ[1-4])(?:\s*(?:-|\.\.|:|TO|)\s*(20\d\dQ[1-4]))?", text)
    if not match or not "2004Q1" <= match[1] <= (match[2] or match[1]):
        raise ConfigError(f'{at} must be a range from 2004Q1 on, such as "2020Q1-2022Q4".')
    return match[1], match[2] or match[1]


def _share(value: Any, at: str) -> float:
    if type(value) not in (int, float) or not 0 <= value <= 1:
        raise ConfigError(f"{at} must be a share from 0 to 1, such as 0.1, with no quotes.")
    return value


def _encoding(value: Any, at: str) -> str:
    try:
        "a".encode(_text(value, at))
    except (LookupError, UnicodeError):
        raise ConfigError(f'{at} cannot be {value!r}. Try "utf-8", "cp1252" or "utf-16".') from None
    return value
