"""For each engine: its server, how to fill it, its floor and its peers."""

import json
import os
import platform
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import ClassVar
from urllib.parse import SplitResult, urlsplit

from .catalogs import Catalog, Shape, Table
from .measure import Run, run

SERVE = Path(__file__).parent.parent / "scripts" / "serve"
ARROW_PEERS = Path(__file__).with_name("arrow_peers.py")
Command = list[str]
# The first nine columns of row number n.
ROW = """n, concat('code-', n), concat('The title of item ', n), nullif(repeat('A "note". ', n % 8), ''),
    n % 1000, n % 100, n % 100000 / 100.0, sqrt(n), n % 2 = 0"""


@dataclass(frozen=True)
class Server:
    url: SplitResult
    pid: int
    folder: Path

    def config(self) -> dict[str, str | None]:
        """An endpoint configuration."""
        return {
            "address": f"{self.url.hostname}:{self.url.port}",
            "user": self.url.username,
            "password": self.url.password,
        }


class Engine(ABC):
    name: str
    connector: str
    full_size: int
    options: tuple[str, ...]
    reader_sql: str
    """Makes the login `reader`, who may select from everything and nothing more."""
    all_rows: str
    """The quickest way for the client to print the table of a catalog of rows."""
    empty_schema: str
    """Makes an empty schema, and has the statements after it use that."""
    analyze: str
    long_text: str
    awkward_keys: ClassVar[dict[str, tuple[str, str]]]
    """Keys that are easy to page slowly. Each has a table `k`, and the values of its row number n."""

    def __init__(self, programs: Path) -> None:
        self.programs = programs

    @abstractmethod
    def client(self, url: SplitResult) -> Command:
        """A client that reads SQL on its input and prints bare rows."""

    @abstractmethod
    def create(self, table: Table) -> str: ...

    @abstractmethod
    def numbers(self, rows: int) -> str:
        """What follows FROM to count n from 1."""

    @abstractmethod
    def insert(self, table: Table, rows: int) -> str: ...

    @abstractmethod
    def rows_examined(self, url: SplitResult) -> int:
        """By the whole server, since it started."""

    @abstractmethod
    def floor(self) -> str:
        """One unchunked scan each of the columns, unique indexes and comments."""

    @abstractmethod
    def peers(self, server: Server, catalog: Catalog) -> dict[str, Command]: ...

    def arrow_peers(self, url: SplitResult, rows: int, parquet: Path | None = None) -> dict[str, Callable[[], Run]]:
        """Each reads the table of rows to Arrow in memory, or else to a file of Parquet."""
        return {}

    def program(self, name: str) -> Command:
        root, machine = str(self.programs).partition("/usr/")[0], f"{platform.machine()}-linux-gnu"
        return ["env", f"LD_LIBRARY_PATH={root}/usr/lib/{machine}:{root}/lib/{machine}", str(self.programs / name)]

    def run(self, url: SplitResult, statements: Iterable[str]) -> None:
        with subprocess.Popen(self.client(url), stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as client:
            assert client.stdin
            client.stdin.writelines(f"{statement};\n" for statement in statements)
        if client.returncode:
            raise RuntimeError(f"{self.name} refused a statement")

    def ask(self, url: SplitResult, sql: str) -> str:
        return subprocess.check_output(self.client(url), input=sql, text=True)

    def version(self, server: Server) -> str:
        sql = "SHOW server_version" if self.connector == "postgres" else "SELECT version()"
        return self.ask(server.url, sql).split()[0].partition("-")[0]

    def fill(self, url: SplitResult, catalog: Catalog) -> None:
        self.run(url, [self.reader_sql, *(f"CREATE SCHEMA {schema}" for schema in catalog.schemas())])
        workers = min(os.cpu_count() or 1, 4)
        with ThreadPoolExecutor(workers) as pool:
            shares = [islice(catalog.tables(), worker, None, workers) for worker in range(workers)]
            list(pool.map(lambda share: self.run(url, map(self.create, share)), shares))
        if catalog.shape is Shape.OBJECTS:
            self.run(url, (table.objects() for table in catalog.tables()))
        if catalog.rows_each:
            self.run(url, (self.insert(table, catalog.rows_each) for table in catalog.tables()))

    @contextmanager
    def serve(self, catalog: Catalog, data: Path) -> Iterator[Server]:
        """A freshly started server that holds the catalog and nothing else."""
        folder = data / f"{self.name}_{catalog.name}"
        if not (folder / "filled").exists():
            with self._start(folder) as server:
                self.fill(server.url, catalog)
            (folder / "filled").touch()
        with self._start(folder) as server:
            yield server

    @contextmanager
    def _start(self, folder: Path) -> Iterator[Server]:
        command = [str(SERVE), self.connector, str(self.programs), *self.options]
        environment = {**os.environ, "KEEP_DATA": str(folder)}
        with subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as script:
            assert script.stdout
            url = script.stdout.readline().strip()
            if not url:
                raise RuntimeError(f"{self.name} did not start")
            yield Server(urlsplit(url), script.pid, folder)


class Postgres(Engine):
    name = connector = "postgres"
    full_size = 100_000
    # pg_dump locks every table.
    options = ("--autovacuum=off", "--full-page-writes=off", "--max-wal-size=4GB", "--max-locks-per-transaction=2048")
    # Grants on single tables make the binary read every table's privileges.
    reader_sql = """
        CREATE USER reader PASSWORD 'throwaway';
        CREATE PUBLICATION flow_publication FOR ALL TABLES;
        ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO reader;
        ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO reader
    """
    all_rows = "COPY s.t TO STDOUT"
    empty_schema = (
        "SET client_min_messages = warning; DROP SCHEMA IF EXISTS k CASCADE; CREATE SCHEMA k; SET search_path = k"
    )
    analyze = "ANALYZE {}"
    long_text = "text"
    awkward_keys: ClassVar = {
        "`(a, b DESC)`": (
            "CREATE TABLE k (a int NOT NULL, b int NOT NULL); CREATE UNIQUE INDEX ON k (a, b DESC)",
            "1, n",
        ),
        "`(enum, int)`": (
            "CREATE TYPE e AS ENUM ('x', 'y'); CREATE TABLE k (a e, b int, PRIMARY KEY (a, b))",
            "'x', n",
        ),
        "`text_pattern_ops`": ("CREATE TABLE k (a text NOT NULL); CREATE UNIQUE INDEX ON k (a text_pattern_ops)", "n"),
    }

    def __init__(self, programs: Path, tap_postgres: Path, arrow_python: Path, atlas: Path | None) -> None:
        super().__init__(programs)
        self.tap_postgres, self.arrow_python, self.atlas = tap_postgres, arrow_python, atlas

    def client(self, url: SplitResult) -> Command:
        return [*self.program("psql"), "-XqAt", "--set=ON_ERROR_STOP=1", url.geturl()]

    def create(self, table: Table) -> str:
        name = f"{table.schema}.{table.name}"
        comments = f"; COMMENT ON TABLE {name} IS 'A table.'; COMMENT ON COLUMN {name}.code IS 'A column.'"
        return table.definition("timestamptz", "bytea") + (comments if table.has_comments else "")

    def numbers(self, rows: int) -> str:
        return f"generate_series(1, {rows}) n"

    def insert(self, table: Table, rows: int) -> str:
        name = f"{table.schema}.{table.name}"
        return f"""
            INSERT INTO {name} SELECT {ROW}, date '2000-01-01' + n % 9000,
                timestamptz '2024-01-01' + n * interval '1.001 seconds', decode(md5(n::text), 'hex')
            FROM {self.numbers(rows)};
            VACUUM ANALYZE {name}
        """

    def rows_examined(self, url: SplitResult) -> int:
        # A session reports its counts as it ends, which is just after its client has.
        sql = "SELECT FROM pg_sleep(1); SELECT sum(seq_tup_read) FROM pg_stat_user_tables"
        return sum(map(int, self.ask(url, f"{sql}; SELECT sum(idx_tup_read) FROM pg_stat_user_indexes").split()))

    def arrow_peers(self, url: SplitResult, rows: int, parquet: Path | None = None) -> dict[str, Callable[[], Run]]:
        def read_with(tool: str) -> Run:
            address = url._replace(scheme="postgresql").geturl()
            outcome = run([str(self.arrow_python), str(ARROW_PEERS), tool, address, str(parquet or "")])
            seconds, count = outcome.errors.split()[-2:]
            if int(count) != rows:
                raise RuntimeError(f"{count} rows of {rows}")
            return replace(outcome, seconds=float(seconds))

        return {tool: partial(read_with, tool) for tool in ["ADBC", "DuckDB" if parquet else "ConnectorX"]}

    def fill(self, url: SplitResult, catalog: Catalog) -> None:
        super().fill(url, catalog)
        # What autovacuum would have done, had it not been off to speed the filling up.
        self.run(
            url, ["VACUUM ANALYZE pg_class, pg_attribute, pg_index, pg_description, pg_namespace, pg_type, pg_depend"]
        )

    def floor(self) -> str:
        return """
            SELECT attrelid, attnum, attname, atttypid, atttypmod, attnotnull
            FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
            WHERE relkind = 'r' AND attnum > 0 AND NOT attisdropped;
            SELECT indrelid, i.relname, indkey, indisprimary, indisvalid, indpred IS NOT NULL
            FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_class t ON t.oid = indrelid
            WHERE indisunique AND t.relkind = 'r';
            SELECT objoid, objsubid, description FROM pg_description WHERE classoid = 'pg_class'::regclass;
        """

    def peer_tap(self, server: Server) -> Command:
        config = server.folder / "tap.json"
        config.write_text(json.dumps({"sqlalchemy_url": server.url._replace(scheme="postgresql").geturl()}))
        return [str(self.tap_postgres), "--config", str(config)]

    def peers(self, server: Server, catalog: Catalog) -> dict[str, Command]:
        return {
            "pg_dump": [*self.program("pg_dump"), "--schema-only", server.url.geturl()],
            "tap-postgres": [*self.peer_tap(server), "--discover"],
        }


class Mysql(Engine):
    name = connector = "mysql"
    full_size = 20_000
    options: tuple[str, ...] = ("--innodb-stats-persistent=0", "--innodb-file-per-table=0", "--max-allowed-packet=1G")
    reader_sql = "CREATE USER reader IDENTIFIED BY 'throwaway'; GRANT SELECT ON *.* TO reader"
    dump = "mysqldump"
    all_rows = "SELECT * FROM s.t"
    empty_schema = "DROP SCHEMA IF EXISTS k; CREATE SCHEMA k; USE k"
    analyze = "ANALYZE TABLE {}"
    long_text = "longtext"
    awkward_keys: ClassVar = {
        "`(a, b DESC)`": ("CREATE TABLE k (a int, b int, PRIMARY KEY (a, b DESC))", "1, n"),
        "`(enum, int)`": ("CREATE TABLE k (a enum('x', 'y'), b int, PRIMARY KEY (a, b))", "'x', n"),
        "`(enum, text)`": ("CREATE TABLE k (a enum('x', 'y'), b varchar(9), PRIMARY KEY (a, b))", "1 + n % 2, n"),
        "a prefix of a `text`": ("CREATE TABLE k (a text, PRIMARY KEY (a(20)))", "n"),
    }

    def login(self, program: str, url: SplitResult) -> Command:
        options = (f"--host={url.hostname}", f"--port={url.port}", f"--user={url.username}")
        return ["env", f"MYSQL_PWD={url.password}", *self.program(program), "--no-defaults", *options]

    def client(self, url: SplitResult) -> Command:
        return [*self.login(self.name, url), "--batch", "--quick", "--skip-column-names"]

    def create(self, table: Table) -> str:
        if table.has_comments:
            return table.definition("datetime", "blob", " COMMENT 'A column.'") + " COMMENT 'A table.'"
        return table.definition("datetime", "blob")

    def numbers(self, rows: int) -> str:
        digits = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))
        places = range(len(str(rows - 1)))
        number = " + ".join(f"p{place}.d * {10**place}" for place in places)
        tables = ", ".join(f"({digits}) p{place}" for place in places)
        return f"(SELECT {number} + 1 AS n FROM {tables}) numbers WHERE n <= {rows} ORDER BY n"

    def insert(self, table: Table, rows: int) -> str:
        return f"""
            INSERT INTO {table.schema}.{table.name} SELECT {ROW}, '2000-01-01' + INTERVAL n % 9000 DAY,
                '2024-01-01' + INTERVAL n SECOND, UNHEX(LEFT(SHA2(n, 256), 32))
            FROM {self.numbers(rows)}
        """

    def rows_examined(self, url: SplitResult) -> int:
        return sum(map(int, self.ask(url, "SHOW GLOBAL STATUS LIKE 'Handler_read%'").split()[1::2]))

    def floor(self) -> str:
        users = "table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')"
        return f"""
            SELECT table_schema, table_name, ordinal_position, column_name, column_type, is_nullable,
                   privileges, column_comment, generation_expression, column_key
            FROM information_schema.columns WHERE {users};
            SELECT table_schema, table_name, index_name, seq_in_index, column_name
            FROM information_schema.statistics WHERE {users} AND non_unique = 0;
            SELECT table_schema, table_name, table_type, engine, table_comment
            FROM information_schema.tables WHERE {users};
        """

    def peers(self, server: Server, catalog: Catalog) -> dict[str, Command]:
        options = ("--no-data", "--skip-triggers", "--skip-lock-tables", "--databases", *catalog.schemas())
        return {self.dump: [*self.login(self.dump, server.url), *options]}


class MariaDb(Mysql):
    name = "mariadb"
    options = (*Mysql.options, "--skip-sync-frm", "--debug-no-sync")
    dump = "mariadb-dump"
