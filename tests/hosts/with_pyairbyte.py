"""Loads cache/rows.duckdb. It takes the source's program, the streams to follow and the streams to replace."""

import json
import sys
from pathlib import Path

import airbyte

program, followed, replaced = sys.argv[1:]
Path("cache").mkdir(exist_ok=True)
config = json.loads(Path("config.json").read_text())
source = airbyte.get_source("source-sql-discover", local_executable=program, config=config)
source.check()
cache = airbyte.DuckDBCache(db_path="cache/rows.duckdb", cache_dir=Path("cache"))
source.read(cache, streams=followed.split())
if replaced:
    source.read(cache, streams=replaced.split(), force_full_refresh=True, write_strategy="replace")
