"""What is measured of `mirror` on one engine."""

import shutil
import tempfile
from functools import partial
from pathlib import Path
from statistics import median
from urllib.parse import SplitResult

from . import rivet
from .catalogs import Catalog, Shape
from .delay import delayed
from .engines import Engine
from .measure import Run, medians, run
from .part import Figures, Part


class Mirror(Part[Engine]):
    def figures(self) -> Figures:
        for part in [self.one_large_table, self.wide_rows, self.many_small_tables]:
            with tempfile.TemporaryDirectory(dir=self.data) as folder:
                yield from part(Path(folder))

    def update(self, url: SplitResult, folder: Path, *flags: str) -> Run:
        return run([self.binary, "mirror", url.geturl(), "--output-dir", str(folder), *flags])

    def one_large_table(self, folder: Path) -> Figures:
        rows = int(5_000_000 * self.scale)
        with self.engine.serve(Catalog(Shape.ROWS, rows), self.data) as server:
            update = partial(self.update, server.url, folder)

            def afresh(*flags: str) -> Run:
                shutil.rmtree(folder)
                return update(*flags)

            def after_changing(condition: str) -> tuple[Run, float]:
                """Also gives the share of the bytes that were written anew. The table ends as it began."""
                before, flip = files_in(folder), f"UPDATE s.t SET quantity = -1 - quantity WHERE {condition}"
                self.engine.run(server.url, [flip])
                outcome, after = update(), files_in(folder)
                self.engine.run(server.url, [flip])
                update()
                return outcome, sum(size for _, _, size in after - before) / sum(size for _, _, size in after)

            if peers := self.engine.arrow_peers(server.url, rows, folder / "peer.parquet"):
                if shutil.which("rivet"):
                    peers["rivet-cli"] = partial(rivet.export, server.url, self.data)
                with_jobs = partial(afresh, "--jobs=2")
                ours, *theirs = medians(self.runs, with_jobs, *peers.values())
                yield "`mirror --jobs 2`", f"{ours:.1f} s, {with_jobs().peak_mib:.0f} MiB"
                for (name, peer), seconds in zip(peers.items(), theirs):
                    yield f"… over {name}", f"{ours / seconds:.2f} ({seconds:.1f} s, {peer().peak_mib:.0f} MiB)"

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

    def wide_rows(self, folder: Path) -> Figures:
        def of_text(rows: int, megabytes: float) -> list[str]:
            value = f"repeat(concat(n + 1000, 'wide'), {int(megabytes * 125_000)})"
            return [
                f"CREATE TABLE k (n int PRIMARY KEY, v {self.engine.long_text})",
                f"INSERT INTO k SELECT n, {value} FROM {self.engine.numbers(rows)}",
            ]

        columns, rows = range(1000), int(500_000 * self.scale)
        tables = {
            "200 rows of 3 MB": of_text(200, 3),
            "25 rows of 16 MB": of_text(25, 16),
            "2 rows of 400 MB": of_text(2, 400),
            f"{rows:,} rows of 1,000 columns, without a key": [
                f"CREATE TABLE k ({', '.join(f'c{n} int' for n in columns)})",
                f"INSERT INTO k SELECT {', '.join(f'n % {n + 2}' for n in columns)} FROM {self.engine.numbers(rows)}",
            ],
        }
        with self.engine.serve(Catalog(Shape.NORMAL, 0), self.data) as server:
            for name, statements in tables.items():
                self.engine.run(server.url, [self.engine.empty_schema, *statements])
                first = self.update(server.url, folder)
                yield f"`mirror`, {name}", f"{first.seconds:.1f} s, {first.peak_mib:.0f} MiB"
                shutil.rmtree(folder)
            self.engine.run(server.url, [self.engine.empty_schema])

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
