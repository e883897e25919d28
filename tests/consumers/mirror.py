"""Reads a mirror with other people's readers, and prints JSON.

rows MIRROR          each table's rows as text, without the columns whose names start with k
distinct MIRROR      how many distinct rows each reader finds in each table, without the column k
values MIRROR PLAIN  each table's column v in each reader: its type, and how it differs from `read --plain`
"""

import base64
import json
import math
import re
import struct
import sys
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import duckdb

database = duckdb.connect(config={"threads": 1})


def rows(files):
    sql = "SELECT concat_ws('|', *COLUMNS('^[^k]')) FROM read_parquet(?, hive_partitioning = false)"
    return sorted(row for (row,) in database.execute(sql, [files]).fetchall())


def distinct(files):
    import polars
    import pyarrow.parquet

    tables = [
        database.sql("SELECT * FROM read_parquet(?)", params=[files]).to_arrow_table(),
        pyarrow.parquet.read_table(files),
        polars.read_parquet(files).to_arrow(),
    ]
    return [len({repr(row) for row in table.drop_columns("k").to_pylist()}) for table in tables]


def instant(text):
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def as_json(text):
    return json.loads(text, parse_float=Decimal, parse_int=Decimal)


def in_utc(text):
    return re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)?", lambda it: str(instant(it[0]).timestamp()), text)


def is_same_text(found, plain):
    if isinstance(plain, dict) and "$text" in plain:
        return found == plain["$text"]
    if isinstance(plain, str) and in_utc(found) == in_utc(plain):
        return True
    try:
        return as_json(found) == plain or isinstance(plain, list) and is_same(as_json(found), plain)
    except ValueError:
        return False


def is_same(found, plain):
    match found:
        case None:
            return plain is None
        case str():
            return is_same_text(found, plain)
        case list():
            return len(found) == len(plain) and all(map(is_same, found, plain))
        case float():
            double = float(plain)
            single = struct.unpack("f", struct.pack("f", double))[0] if abs(double) < 3.4028236e38 else double
            return repr(found) in [repr(double), repr(single)] or math.isnan(found) and math.isnan(double)
        case bytes():
            return found == base64.b64decode(plain)
        case datetime():
            return instant(found.isoformat()) == instant(plain)
        case date():
            return found == date.fromisoformat(plain)
        case time():
            return found == time.fromisoformat(plain.removesuffix("Z"))
        case _:
            return found == Decimal(plain)


def values(files, plain):
    import polars
    import pyarrow.parquet

    relation = database.sql("SELECT v FROM read_parquet(?)", params=[files])
    expected = as_json(plain.read_text())["v"]
    found = {
        "duckdb": relation.to_arrow_table()["v"].to_pylist(),
        "pyarrow": pyarrow.parquet.read_table(files)["v"].to_pylist(),
        "polars": polars.read_parquet(files)["v"].to_list(),
    }
    faults = [f"{reader} read {it!r:.200}" for reader, [it] in found.items() if not is_same(it, expected)]
    return [str(relation.types[0]), *faults]


def main(mode, mirror, plain=None):
    tables = {it.name: [str(file) for file in it.glob("*.parquet")] for it in Path(mirror).glob("[!.]*/")}
    if mode == "rows":
        return {name: rows(files) for name, files in tables.items() if files}
    database.execute("SET TimeZone = 'UTC'")
    if mode == "distinct":
        return {name: distinct(files) for name, files in tables.items()}
    return {name: values(files, Path(plain, f"{name}.jsonl")) for name, files in tables.items()}


print(json.dumps(main(*sys.argv[1:])))
