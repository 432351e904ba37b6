"""Check the keys of a source that has an `engine`."""

import re
from collections.abc import Mapping
from typing import Any

from confoundry.errors import ConfigError
from confoundry.spark.cluster import ADDRESS, is_on_this_machine

_SCHEMA = r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`))*"
_FOLDER = r"\w\w+:/\S.*"


def check(options: Mapping[str, Any], at: str) -> None:
    engine, scratch = str(options["engine"]), options.get("scratch")
    if not re.fullmatch(ADDRESS, engine):
        raise ConfigError(
            f'{at}.engine must be a Spark address, such as "local[*]", "spark://HOST:7077" or '
            '"sc://HOST:15002". For DuckDB, leave it out.'
        )
    if re.search("(?i)token=|^[^;]*@", engine):
        raise ConfigError(f"{at}.engine holds a login. Use SPARK_CONNECT_AUTHENTICATE_TOKEN.")
    if "url" in options or ("path" in options) == ("schema" in options):
        raise ConfigError(f"{at} needs one place to find its tables: path or schema.")
    schemas = options.get("schema", [])
    for schema in schemas if isinstance(schemas, list) else [schemas]:
        if not re.fullmatch(_SCHEMA, str(schema)):
            raise ConfigError(f'{at}.schema cannot be {schema!r}. Write it like "catalog.cdm".')
    if not re.fullmatch(r"(%[YmdbBHMS]|[^%a-zA-Z'])*", str(options.get("date_format", ""))):
        raise ConfigError(
            f"{at}.date_format may have only %Y, %m, %d, %b, %B, %H, %M and %S on Spark. Store the "
            "column as dates instead."
        )
    usable = re.fullmatch(f"{_SCHEMA}|{_FOLDER}", str(scratch or ""))
    if not usable and (scratch or not is_on_this_machine(engine)):
        raise ConfigError(
            f"{at}.scratch must say where the workers may keep prepared tables: a schema, such as "
            '"catalog.scratch", or a folder that they all see, such as "s3a://bucket/scratch" or '
            '"file:/shared/scratch".'
        )


def check_shared(sources: Mapping[str, Any]) -> None:
    sections = (each for each in sources.values() if isinstance(each, dict))
    if len({str(each["engine"]) for each in sections if "engine" in each}) > 1:
        raise ConfigError("the sources have different engines. Give each its own workspace.")
