"""Exports the table of rows with rivet-cli, set up for speed on two connections."""

import json
import tempfile
from pathlib import Path
from urllib.parse import SplitResult

from .measure import Run, run


def export(url: SplitResult, parent: Path) -> Run:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        source = {"type": "postgres", "url": url._replace(scheme="postgresql").geturl(), "tuning": {"profile": "fast"}}
        table = {"name": "t", "table": "s.t", "mode": "chunked", "chunk_column": "id", "parallel": 2}
        files = {"format": "parquet", "compression": "snappy", "destination": {"type": "local", "path": folder}}
        config = Path(folder) / "rivet.yaml"
        config.write_text(json.dumps({"source": source, "exports": [table | files]}))
        return run(["rivet", "run", "--config", str(config)])
