"""What is measured of `mirror` on one engine."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import SplitResult

from .catalogs import Catalog, Shape
from .delay import delayed
from .engines import Engine
from .measure import Run, run

Figures = Iterator[tuple[str, str]]


@dataclass(frozen=True)
class Mirror:
    engine: Engine
    binary: str
    data: Path
    scale: float
    runs: int

    def figures(self) -> Figures:
        for part in [self.one_large_table, self.many_small_tables]:
            with tempfile.TemporaryDirectory(dir=self.data) as folder:
                yield from part(Path(folder))

    def update(self, url: SplitResult, folder: Path) -> Run:
        return run([self.binary, "mirror", url.geturl(), "--output-dir", str(folder)])

    def one_large_table(self, folder: Path) -> Figures:
        rows = int(5_000_000 * self.scale)
        with self.engine.serve(Catalog(Shape.ROWS, rows), self.data) as server:
            update = partial(self.update, server.url, folder)

            def afresh() -> Run:
                shutil.rmtree(folder)
                return update()

            def after_changing(condition: str) -> tuple[Run, float]:
                """Also gives the share of the bytes that were written anew. The table ends as it began."""
                before, flip = files_in(folder), f"UPDATE s.t SET quantity = -1 - quantity WHERE {condition}"
                self.engine.run(server.url, [flip])
                outcome, after = update(), files_in(folder)
                self.engine.run(server.url, [flip])
                update()
                return outcome, sum(size for _, _, size in after - before) / sum(size for _, _, size in after)

            firsts = [afresh() for _ in range(self.runs)]
            first = median(it.seconds for it in firsts)
            yield f"`mirror`, {rows:,} rows", f"{first:.1f} s, {max(it.peak_mib for it in firsts):.0f} MiB"
            idle = median(update().seconds for _ in range(self.runs))
            yield "With no change, over the first run", f"{idle / first:.2f} ({idle:.1f} s)"
            with delayed(server.url) as proxy:
                self.update(proxy.url, folder)
            yield "Bytes that it then receives", f"{proxy.bytes_received:,}"
            _, share = after_changing(f"id > {rows - rows // 100}")
            yield "Share that is rewritten after changes to the newest 1% of keys", f"{share:.2f}"
            outcome, _ = after_changing("id % 1000 = 0")
            yield (
                "With changes everywhere, over the first run",
                f"{outcome.seconds / first:.2f} ({outcome.seconds:.1f} s)",
            )

    def many_small_tables(self, folder: Path) -> Figures:
        catalog = Catalog(Shape.ONE_ROW_EACH, int(10_000 * self.scale))
        with self.engine.serve(catalog, self.data) as server:
            first, idle = (self.update(server.url, folder) for _ in range(2))
            yield f"{catalog.size:,} tables of one row; with no change", f"{first.seconds:.1f} s; {idle.seconds:.1f} s"
            with delayed(server.url) as proxy:
                self.update(proxy.url, folder)
            yield "Round trips with no change", str(proxy.round_trips)


def files_in(folder: Path) -> set[tuple[Path, int, int]]:
    return {(path, path.stat().st_mtime_ns, path.stat().st_size) for path in folder.glob("*/*.parquet")}
