"""Prints, as JSON, what a host has put in a DuckDB file or at a PostgreSQL URL.

The table `extremes` becomes a report for each type in samples.json: the type of its column in the
destination, and each value that is not the one that `read` gives.
"""

import datetime
import json
import sys
import uuid
from decimal import Decimal
from pathlib import Path

UTC = datetime.UTC


def connect(place):
    if "://" not in place:
        import duckdb

        connection = duckdb.connect(place, read_only=True)
        return connection, "SELECT column_name, column_type FROM (DESCRIBE extremes)"
    import psycopg2.extras

    psycopg2.extras.register_default_jsonb(loads=parse)
    types = "SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'extremes'::regclass"
    return psycopg2.connect(place).cursor(), types


def parse(text):
    return json.loads(text, parse_float=Decimal)


def is_same(expected, found):
    match found:
        case list():
            return isinstance(expected, list) and len(expected) == len(found) and all(map(is_same, expected, found))
        case None | bool() | dict():
            return expected == found
        case _ if expected is None:
            return False
        case int() | Decimal():
            return Decimal(expected) == found
        case datetime.datetime():
            return datetime.datetime.fromisoformat(expected) == found.replace(tzinfo=found.tzinfo or UTC)
        case datetime.time():
            return datetime.time.fromisoformat(expected) == found.replace(tzinfo=UTC)
        case datetime.date() | uuid.UUID():
            return expected == str(found)
        # JSON that the destination keeps as text. A range has a bracket too, but is a string already.
        case str() if expected != found and found[:1] in ('"' if isinstance(expected, str) else "[{"):
            return is_same(expected, parse(found))
    return expected == found


def report(source_type, samples, column_type, values):
    lines = [f"{source_type} => {column_type}"]
    for (sql, expected), found in zip(samples, values):
        length = expected.removeprefix("LENGTH ")
        if not (len(str(found)) == int(length) if length != expected else is_same(parse(expected), found)):
            lines.append(f"  {sql} => {found!s:.80}".encode("unicode_escape").decode())
    return "\n".join(lines)


def main(place):
    cursor, types_query = connect(place)

    def ask(sql):
        cursor.execute(sql)
        return cursor.fetchall()

    cursor.execute("SET TimeZone = 'UTC'")
    types = dict(ask(types_query))
    found = {
        table: [f"{id} {note}" for id, note in ask(f"SELECT id, note FROM {table} ORDER BY id")]
        for table in ["orders", "items", "keyless"]
    }
    found["extremes"] = [
        report(
            source_type, samples, types[f"c{n}"], [value for (value,) in ask(f"SELECT c{n} FROM extremes ORDER BY id")]
        )
        for n, (source_type, samples) in enumerate(json.loads(Path("samples.json").read_text()))
    ]
    print(json.dumps(found))


main(sys.argv[1])
