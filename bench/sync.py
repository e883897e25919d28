"""Times the job on a catalog with a binding, a collection and a destination for each table."""

import json
import tempfile
from pathlib import Path

from .engines import Engine, Server
from .measure import Run, run

CATALOG = """
captures:
  acme/source:
    endpoint:
      connector: {image: sql-discover-ENGINE, config: config.json}
    autoDiscover: {addNewBindings: true}
    bindings: []
materializations:
  acme/sink:
    endpoint:
      connector: {image: estuary/materialize-postgres, config: {}}
    source: acme/source
    bindings: []
"""


def sync_runs(binary: str, engine: Engine, server: Server, flags: list[str]) -> dict[str, Run]:
    """The first run, one with nothing to do, and one after a column is added."""
    with tempfile.TemporaryDirectory() as folder:
        catalog = Path(folder, "flow.yaml")
        catalog.write_text(CATALOG.replace("ENGINE", engine.connector))
        Path(folder, "config.json").write_text(json.dumps(server.config()))
        command = [binary, "sync", str(catalog), *flags]

        runs = {"first run": run(command), "no change": run(command)}
        engine.run(server.url, ["ALTER TABLE s00000.t000000 ADD added int"])
        try:
            runs["a new column"] = run(command)
        finally:
            engine.run(server.url, ["ALTER TABLE s00000.t000000 DROP added"])
    if [outcome.lines for outcome in runs.values()][1:] != [1, 1]:
        raise RuntimeError("a later run did more than one thing")
    return runs
