"""What table rules add to a discovery and to a read."""

import json
from functools import partial
from itertools import cycle, islice

from .catalogs import Catalog
from .engines import Server
from .measure import medians, run

Rule = dict[str, str | list[str]]
KINDS: list[Rule] = [{"where": "quantity > 1"}, {"exclude": ["notes"]}, {"only": ["id", "code"]}, {"hash": ["title"]}]


def cost_of(rules: list[Rule], command: list[str], server: Server, runs: int) -> str:
    path = server.folder / "rules.json"
    path.write_text(json.dumps({"tableRules": rules, "hashKey": "no secret, but long enough"}))
    plain, ruled = medians(runs, partial(run, command), partial(run, [*command, "--config", str(path)]))
    return f"{ruled / plain:.2f} ({ruled:.2f} s)"


def spread_over(catalog: Catalog, count: int) -> list[Rule]:
    """Rules of all kinds, each for another table."""
    tables = islice(catalog.tables(), 0, None, max(catalog.size // count, 1))
    return [{"tables": f"*.{table.name}", **kind} for table, kind in zip(tables, cycle(KINDS))]
