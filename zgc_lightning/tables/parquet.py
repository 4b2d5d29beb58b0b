"""Parquet files, in little more memory than their values take."""

from collections.abc import Iterator
from itertools import batched
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from zgc_lightning.tables.table import Table, from_frame

ROWS, COLUMNS = 2**21, 1_000  # at a time


def read_parquet(path: Path) -> Iterator[Table]:
    """A long file comes in pieces, since it is several times the size of its values."""
    with parquet.ParquetFile(path, pre_buffer=False) as file:
        if file.metadata.num_columns > COLUMNS:
            yield from_frame(_read_wide(file), str(path))
            return
        for rows in [file.read()] if file.metadata.num_rows <= ROWS else file.iter_batches(ROWS):
            yield from_frame(rows.to_pandas(date_as_object=False), str(path))


def _read_wide(file: parquet.ParquetFile) -> pd.DataFrame:
    """The numbers go straight into one array. The first columns may be times, and keep their types."""
    schema = file.schema_arrow
    about = [
        name for name in (schema.pandas_metadata or {}).get("index_columns", []) if isinstance(name, str)
    ]
    kinds = dict(zip(schema.names[3:], schema.types[3:], strict=True))
    numeric = {
        name: kind
        for name, kind in kinds.items()
        if (pa.types.is_floating(kind) or pa.types.is_integer(kind)) and name not in about
    }
    dtype = np.float32 if set(numeric.values()) == {pa.float32()} else np.float64
    values = np.empty((len(numeric), file.metadata.num_rows), dtype)
    for batch in batched(enumerate(numeric), COLUMNS, strict=False):
        places, names = zip(*batch, strict=True)
        for place, column in zip(places, file.read(list(names)).columns, strict=True):
            values[place] = column.to_numpy()
    rest = file.read([name for name in schema.names if name not in numeric]).to_pandas(date_as_object=False)
    labels = pd.Index(list(numeric)).astype(rest.columns.dtype)
    return pd.concat([rest, pd.DataFrame(values.T, rest.index, labels, copy=False)], axis=1)
