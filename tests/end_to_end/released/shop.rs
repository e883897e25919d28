//! The database that releases were recorded on. It must never change, or the recordings would not fit it.

use std::path::Path;

use itertools::Itertools;
use libtest_mimic::Trial;
use serde_json::{Value, json};

use super::recording::Recordings;
use crate::sqlserver::stand_in::{self, StandIn};
use crate::support::database::Database;
use crate::support::on_servers;
use crate::support::run::{Run, sql_discover};
use crate::support::server::{Engine, Server};

/// More than a first page holds.
pub const LINES: usize = 1100;

const POSTGRES: &str = r#"
    CREATE TABLE customers (id bigint PRIMARY KEY, email varchar(20) NOT NULL UNIQUE, balance numeric(8,2),
        score float8, is_vip boolean, born date, seen timestamp, token uuid, photo bytea, tags text[], profile jsonb);
    COMMENT ON TABLE customers IS 'Who buys'; COMMENT ON COLUMN customers.email IS 'For receipts';
    INSERT INTO customers VALUES (1, 'ann@example.com', 19.90, 0.5, true, '2000-02-29', '2026-03-01 09:30:00',
        'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\xff', '{a,NULL}', '{"lang": "é"}');
    INSERT INTO customers (id, email) VALUES (2, 'bob@example.com');
    CREATE TABLE products (sku varchar(9) NOT NULL, barcode int, _meta int,
        CONSTRAINT by_sku UNIQUE (sku), CONSTRAINT by_barcode UNIQUE (barcode));
    INSERT INTO products VALUES ('tea', NULL, 7);
    CREATE TABLE visits (customer bigint, CONSTRAINT visitor FOREIGN KEY (customer) REFERENCES customers);
    INSERT INTO visits VALUES (1), (1);
    CREATE TABLE "Visits" (id int PRIMARY KEY, flow_published_at int);
    CREATE TABLE order_lines (n int, code varchar(9) COLLATE "C", PRIMARY KEY (n, code));
    CREATE VIEW emails AS SELECT email FROM customers"#;

const MYSQL: &str = r#"
    CREATE TABLE customers (id bigint PRIMARY KEY, email varchar(20) NOT NULL UNIQUE COMMENT 'For receipts',
        balance decimal(8,2), score double, is_vip tinyint(1), born date, seen datetime, tier enum('a','b'),
        photo varbinary(4), profile json) COMMENT 'Who buys';
    INSERT INTO customers VALUES (1, 'ann@example.com', 19.90, 0.5, 1, '2000-02-29', '2026-03-01 09:30:00',
        'b', X'ff', '{"lang": "en"}');
    INSERT INTO customers (id, email) VALUES (2, 'bob@example.com');
    CREATE TABLE products (sku varchar(9) NOT NULL, barcode int, _meta int,
        CONSTRAINT by_sku UNIQUE (sku), CONSTRAINT by_barcode UNIQUE (barcode));
    INSERT INTO products VALUES ('tea', NULL, 7);
    CREATE TABLE visits (customer bigint, CONSTRAINT visitor FOREIGN KEY (customer) REFERENCES customers (id));
    INSERT INTO visits VALUES (1), (1);
    CREATE TABLE Visits (id int PRIMARY KEY, flow_published_at int);
    CREATE TABLE order_lines (n int, code varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin, PRIMARY KEY (n, code));
    CREATE VIEW emails AS SELECT email FROM customers"#;

const SQL_SERVER: &str = "
    CREATE TABLE dbo.customers (id bigint NOT NULL, email nvarchar(20) NOT NULL, balance money);
    INSERT INTO dbo.customers VALUES (1, N'ann@example.com', 19.90), (2, N'bob@example.com', NULL);
    CREATE TABLE dbo.visits (customer bigint); INSERT INTO dbo.visits VALUES (1), (1);
    CREATE TABLE dbo.order_lines (n int NOT NULL, code nvarchar(9) NOT NULL)";

pub struct Shop {
    pub engine: Engine,
    pub config: Value,
    pub recordings: Recordings,
}

/// Runs a test on every engine. MySQL 5.7 spells its types in a way that was not recorded.
pub fn trials(name: &str, test: fn(&Shop)) -> Vec<Trial> {
    let is_recorded = |server: &Server| server.product != "mysql" || server.is_at_least(&[8]);
    let mut trials = on_servers(name, &[Engine::Postgres, Engine::Mysql], is_recorded, move |db| {
        test(&Shop::fill(db))
    });
    trials.push(stand_in::trial(name, move || {
        let (_server, shop) = Shop::on_stand_in();
        test(&shop);
    }));
    trials
}

impl Shop {
    pub fn fill(db: &Database) -> Self {
        if db.server.engine == Engine::Postgres {
            db.run(POSTGRES);
        } else {
            // The default collation depends on how a server was built, and the recordings show it.
            let recorded = if db.server.product == "mysql" {
                "utf8mb3_general_ci"
            } else {
                "latin1_swedish_ci"
            };
            db.run(&format!("ALTER DATABASE {} COLLATE {recorded}", db.name));
            db.run(MYSQL);
        }
        db.run(&insert_lines("order_lines", 0..LINES));
        Self {
            engine: db.server.engine,
            config: db.config(json!({"timezone": "+02:00", "advanced": {"source_tag": "eu"}})),
            recordings: Recordings::of(db.server.product).in_database(&db.name),
        }
    }

    fn on_stand_in() -> (StandIn, Self) {
        let text =
            |name, chars: u8| json!({"name": name, "type": "nvarchar", "max_length": chars * 2});
        let server = StandIn::from_json(json!([{"name": "dbo", "objects": [
            {"name": "customers", "primary_key": ["id"], "indexes": [{"name": "by_email", "key": ["email"]}], "columns": [
                {"name": "id", "type": "bigint"}, text("email", 20), {"name": "balance", "type": "money", "nullable": true},
            ]},
            {"name": "order_lines", "primary_key": ["n", "code"], "columns": [{"name": "n"}, text("code", 9)]},
            {"name": "visits", "columns": [{"name": "customer", "type": "bigint", "nullable": true}]},
        ]}]));
        let mut admin = server.connect();
        admin.run(SQL_SERVER);
        for lines in [0..LINES / 2, LINES / 2..LINES] {
            admin.run(&insert_lines("dbo.order_lines", lines));
        }
        let config = server.config(json!({"advanced": {"source_tag": "eu"}}));
        (
            server,
            Self { engine: Engine::SqlServer, config, recordings: Recordings::of("sqlserver") },
        )
    }

    /// Three tenants, `t1` to `t3`, whose `order_lines` are merged. Each has a third of the lines.
    pub fn of_tenants(db: &Database) -> Self {
        for n in 0..3 {
            db.run(&format!(
                "CREATE SCHEMA t{tenant}; CREATE TABLE t{tenant}.order_lines (n int, code text COLLATE \"C\", PRIMARY KEY (n, code));
                 INSERT INTO t{tenant}.order_lines SELECT i % 3, 'k' || i FROM generate_series(0, {LINES} - 1) i WHERE i / 3 % 3 = {n}",
                tenant = n + 1
            ));
        }
        let config = db.config(json!({"mergeSchemas": [{"pattern": "t.", "into": "all"}]}));
        Self { engine: Engine::Postgres, config, recordings: Recordings::of("merged") }
    }

    /// Like [`Self::run`], for a command that names files in a folder.
    pub fn run_in(&self, folder: &Path, command: &str) -> Run {
        let mut program = sql_discover();
        program.args(command.split(' ')).current_dir(folder);
        program.args(["--engine", self.engine.name(), "--config", "/dev/stdin"]);
        Run::of(&mut program, self.config.to_string().as_bytes())
    }

    /// Takes the command's words, which hold no spaces.
    pub fn run(&self, command: &str) -> Run {
        let words = command.split(' ').collect_vec();
        Run::with_config(self.engine, self.config.to_string().as_bytes(), &words)
    }
}

fn insert_lines(table: &str, lines: std::ops::Range<usize>) -> String {
    let rows = lines.map(|line| format!("({}, 'k{line}')", line % 3));
    format!("INSERT INTO {table} VALUES {}", rows.format(", "))
}
