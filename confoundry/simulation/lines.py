"""Write columns as delimited text, fast enough for a hundred million rows."""

from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def text(column: object) -> pa.Array | str:
    if isinstance(column, str):
        return column
    return (column if isinstance(column, pa.Array) else pa.array(column)).cast(pa.string())


def join(separator: str, *columns: object) -> pa.Array:
    """Each column is an array, or one text for every row."""
    return pc.binary_join_element_wise(*map(text, columns), separator, null_handling="replace")


def write(
    file: IO[bytes], separator: str, *columns: object, start: str = "", end: str = ""
) -> None:
    lines = join("", start, join(separator, *columns), f"{end}\n")
    if len(lines):
        _, offsets, data = lines.buffers()
        file.write(data[: np.frombuffer(offsets, np.int32)[len(lines)]])
