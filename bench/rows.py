"""What is measured of `read` on one engine."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from urllib.parse import SplitResult

from .catalogs import Catalog, Shape
from .delay import delayed
from .engines import Command, Engine
from .measure import Run, medians, memory_growth, run
from .rules import cost_of

Figures = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Rows:
    engine: Engine
    binary: str
    data: Path
    scale: float
    runs: int

    def figures(self) -> Figures:
        yield from self.one_large_table()
        yield from self.many_small_tables()
        yield from self.awkward_keys()

    def read(self, url: SplitResult, rows: int, stall: float = 0) -> Run:
        outcome = run([self.binary, "read", url._replace(query="timezone=UTC").geturl()], stall=stall)
        if outcome.lines != rows:
            raise RuntimeError(f"{outcome.lines} rows of {rows}: {outcome.errors[:2000]}")
        return outcome

    def one_large_table(self) -> Figures:
        rows = int(5_000_000 * self.scale)
        with self.engine.serve(Catalog(Shape.ROWS, rows), self.data) as server:
            url = server.url
            others = {"the engine's own client": partial(run, self.engine.client(url), self.engine.all_rows.encode())}
            others |= {name: partial(to_arrow, it, rows) for name, it in self.engine.arrow_peers(url).items()}
            ours, *theirs = medians(self.runs, partial(self.read, url, rows), *others.values())
            yield f"`read`, {rows:,} rows", f"{ours:.1f} s, {self.read(url, rows, stall=5).peak_mib:.0f} MiB"
            for name, seconds in zip(others, theirs):
                yield f"`read` over {name}", f"{ours / seconds:.2f} ({seconds:.1f} s)"

            read = [self.binary, "read", url._replace(query="timezone=UTC").geturl()]
            hashing = cost_of([{"tables": "s.t", "hash": ["title"]}], read, server, self.runs)
            yield "`read` with a hashed column, over none", hashing

            config = {**server.config(), "timezone": "UTC"}
            capture = {"config": config, "bindings": [{"resourceConfig": {"namespace": "s", "stream": "t"}}]}
            request = json.dumps({"open": {"capture": capture}}).encode()
            snapshot = run([self.binary, "connector", self.engine.connector], request)
            yield "The connector's snapshot of them", f"{snapshot.seconds:.1f} s, {snapshot.peak_mib:.0f} MiB"

    def many_small_tables(self) -> Figures:
        few, many = (Catalog(Shape.ONE_ROW_EACH, size) for size in [500, int(10_000 * self.scale)])
        with self.engine.serve(few, self.data) as server, delayed(server.url) as proxy:
            self.read(proxy.url, few.size)
        yield f"Round trips to read {few.size} tables of one row", str(proxy.round_trips)

        with self.engine.serve(many, self.data) as server:
            read = partial(self.read, server.url, many.size)
            ours = memory_growth(server.pid, read)
            yield f"`read`, {many.size:,} such", f"{medians(self.runs, read)[0]:.1f} s"
        with self.engine.serve(many, self.data) as server:
            selects = (f"SELECT * FROM {table.schema}.{table.name}" for table in many.tables())
            theirs = memory_growth(server.pid, partial(self.engine.run, server.url, selects))
        yield "Growth of the server's memory meanwhile; under its own client", f"{ours:.0f}; {theirs:.0f} MiB"

    def awkward_keys(self) -> Figures:
        sizes = [int(size * self.scale) for size in [25_000, 250_000]]
        with self.engine.serve(Catalog(Shape.NORMAL, 0), self.data) as server:
            url = server.url

            def cost(table: str, values: str, rows: int) -> float:
                fill = f"INSERT INTO k SELECT {values} FROM {self.engine.numbers(rows)}"
                self.engine.run(url, [self.engine.empty_schema, table, fill, self.engine.analyze.format("k")])
                before = self.engine.rows_examined(url)
                self.read(url, rows)
                return (self.engine.rows_examined(url) - before) / rows

            for key, (table, values) in self.engine.awkward_keys.items():
                costs = ", then ".join(f"{cost(table, values, rows):.2f}" for rows in sizes)
                yield f"Rows examined for each of {sizes[0]:,}, then {sizes[1]:,}: {key}", costs


def to_arrow(command: Command, rows: int) -> Run:
    outcome = run(command)
    seconds, count = outcome.errors.split()[-2:]
    if int(count) != rows:
        raise RuntimeError(f"{count} rows of {rows}")
    return replace(outcome, seconds=float(seconds))
