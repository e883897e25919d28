//! Table rules, and tables that are selected by name.

mod columns;
mod conditions;
mod hashes;
mod marker;
mod slips;

use aws_lc_rs::hmac;
use itertools::Itertools;
use serde_json::{Value, json};

use crate::support::database::Database;
use crate::support::on_one_version;
use crate::support::run::Run;

const KEY: &str = "sixteen bytes ok";

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        columns::trials(),
        conditions::trials(),
        hashes::trials(),
        on_one_version(marker::trials()),
        slips::trials(),
    ])
}

fn with_rules(rules: &Value) -> Value {
    json!({"tableRules": rules, "hashKey": KEY, "timezone": "UTC"})
}

/// By another library than the product's.
fn hash(text: &str) -> String {
    let tag = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, KEY.as_bytes()), text.as_bytes());
    format!("{:02x}", tag.as_ref().iter().format(""))
}

/// Runs `read --plain`, with a key for hashes.
fn read(db: &Database, flags: &[&str]) -> Run {
    db.configured(with_rules(&json!([])), &[&["read", "--plain"], flags].concat())
}

/// Creates `orders`, whose `id` counts from 1 to 9, and whose `total` is ten times that.
fn create_orders(db: &Database) {
    let rows = (1..=9).map(|id| format!("({id}, {id}0, 'note {id}')")).join(", ");
    db.run("CREATE TABLE orders (id int NOT NULL PRIMARY KEY, total int, note varchar(30))");
    db.run(&format!("INSERT INTO orders VALUES {rows}"));
}
