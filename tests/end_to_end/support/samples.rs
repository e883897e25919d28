//! The files in `tests/values`.

use itertools::Itertools;

use super::database::Database;
use super::server::{Engine, Server};

/// A column type, and pairs of SQL and JSON.
pub type Sample = (&'static str, Vec<(&'static str, &'static str)>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    Flow,
    Plain,
}

fn samples(server: &Server, spelling: Spelling) -> Vec<Sample> {
    let text = match server.engine {
        Engine::Postgres => include_str!("../../values/postgres.txt"),
        Engine::Mysql => include_str!("../../values/mysql.txt"),
        Engine::SqlServer => include_str!("../../values/sqlserver.txt"),
    };
    let lines = text.lines().collect_vec();
    let sample = |lines: &[&'static str]| {
        let values = lines[1..].iter().map(|line| {
            let parts = line.trim_start().split(" => ").collect_vec();
            (parts[0], parts[if spelling == Spelling::Plain { parts.len() - 1 } else { 1 }])
        });
        Some((server.if_it_has(lines[0])?, values.chain([("NULL", "null")]).collect()))
    };
    lines.chunk_by(|_, next| next.starts_with(' ')).filter_map(sample).collect()
}

/// Makes the types that the samples need, and returns those that the server has.
pub fn prepare(db: &Database, spelling: Spelling) -> Vec<Sample> {
    // Every setting of the server's that shapes a value's text is set against us.
    db.run(&match db.server.engine {
        Engine::Postgres => format!(
            r#"CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('so "so"'); CREATE TYPE pair AS (n numeric, s text);
               CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE DOMAIN words AS text[];
               ALTER DATABASE {0} SET TimeZone = 'Asia/Kolkata'; ALTER DATABASE {0} SET DateStyle = 'German';
               ALTER DATABASE {0} SET IntervalStyle = iso_8601; ALTER DATABASE {0} SET bytea_output = escape;
               ALTER DATABASE {0} SET extra_float_digits = -5; ALTER DATABASE {0} SET lc_monetary = 'C'"#,
            db.name
        ),
        Engine::Mysql => "SET NAMES utf8mb4, sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+02:00'".into(),
        Engine::SqlServer => "SET NOCOUNT ON".into(),
    });
    samples(&db.server, spelling)
}
