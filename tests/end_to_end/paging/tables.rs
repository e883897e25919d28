//! Makes tables with random keys, from the files in `tests/keys`.

use itertools::Itertools;

use super::random::Random;
use crate::support::database::Database;
use crate::support::server::Engine;

const ATTEMPTED_ROWS: usize = 30;

/// A column type, and the forms of its values.
pub struct Kind {
    ty: &'static str,
    prefix: Option<&'static str>,
    values: Vec<&'static str>,
    may_be_refused: bool,
}

/// Also returns the server's collations.
pub fn prepare(db: &Database) -> (Vec<Kind>, Vec<String>) {
    let (kinds, collations) = match db.server.engine {
        Engine::Postgres => {
            db.run(&format!(
                "CREATE EXTENSION citext; CREATE DOMAIN email AS citext;
                 CREATE TYPE size AS ENUM ('small', 'it''s', '', 'Large'); CREATE DOMAIN sized AS size;
                 CREATE TYPE words AS RANGE (subtype = text);
                 ALTER DATABASE {} SET TimeZone = 'Europe/Amsterdam'",
                db.name
            ));
            let blind = "(provider = icu, locale = 'und-u-ks-level1', deterministic = false)";
            if db.try_run(&format!("CREATE COLLATION blind {blind}")).is_err() {
                db.run("CREATE COLLATION blind FROM \"C\"");
            }
            // A server that was built without ICU still lists one of its collations.
            let collations = "SELECT quote_ident(collname) FROM pg_collation
                              WHERE collencoding IN (-1, pg_char_to_encoding('UTF8')) AND (collprovider <> 'i'
                                 OR collprovider IN (SELECT collprovider FROM pg_collation WHERE collname = 'blind'))
                              ORDER BY 1";
            (include_str!("../../keys/postgres.txt"), collations)
        }
        Engine::Mysql => {
            db.run("SET NAMES utf8mb4, time_zone = '+00:00', sql_mode = 'ALLOW_INVALID_DATES,NO_BACKSLASH_ESCAPES'");
            let collations = "SELECT /*M!101001 full_collation_name, */ collation_name
                              FROM information_schema.collation_character_set_applicability ORDER BY 1";
            (include_str!("../../keys/mysql.txt"), collations)
        }
        Engine::SqlServer => {
            let collations = "SELECT name FROM sys.fn_helpcollations()
                              WHERE CAST(COLLATIONPROPERTY(name, 'CodePage') AS int) > 0 ORDER BY 1";
            (include_str!("../../keys/sqlserver.txt"), collations)
        }
    };
    let kind = |line: &'static str| {
        let (ty, values) = line.split_once(" => ").unwrap();
        let ty = db.server.if_it_has(ty)?;
        let (ty, prefix) = ty.rfind(" (").map_or((ty, None), |at| (&ty[..at], Some(&ty[at..])));
        Some(Kind {
            ty: ty.trim_start_matches('!'),
            prefix,
            values: values.split(" | ").collect(),
            may_be_refused: ty.starts_with('!'),
        })
    };
    (kinds.lines().filter_map(kind).collect(), db.run(collations))
}

pub struct KeyedTable {
    pub name: String,
    pub definition: String,
    pub may_be_refused: bool,
}

impl KeyedTable {
    /// Each kind is a part of one table's key, at any place among up to two others.
    pub fn one_for_each(kinds: &[Kind], db: &Database, random: &mut Random<'_>) -> Vec<Self> {
        let create = |(number, kind)| {
            let others = random.rng.usize(..3);
            let mut parts = (0..others).map(|_| random.rng.choice(kinds).unwrap()).collect_vec();
            parts.insert(random.rng.usize(..=others), kind);
            Self::create(format!("t{number:02}"), &parts, db, random)
        };
        kinds.iter().enumerate().map(create).collect()
    }

    fn create(name: String, parts: &[&Kind], db: &Database, random: &mut Random<'_>) -> Self {
        let (mut columns, mut key) = (Vec::new(), Vec::new());
        for (number, part) in parts.iter().enumerate() {
            columns.push(format!("k{number} {} NOT NULL", random.fill(part.ty)));
            let direction = if random.rng.u8(..5) == 0 { " DESC" } else { "" };
            key.push(format!("k{number}{}{direction}", part.prefix.unwrap_or_default()));
        }
        let definition = format!(
            "CREATE TABLE {name} (n int, {}); CREATE UNIQUE INDEX {name}_key ON {name} ({})",
            columns.join(", "),
            key.join(", ")
        );
        db.run(&format!("DROP TABLE IF EXISTS {name}; {definition}"));

        // With few values for each part, many rows tie on the first parts.
        let choices = ATTEMPTED_ROWS / parts.len().pow(2) + 2;
        let mut values = |part: &&Kind| (0..choices).map(|_| random.one_of(&part.values)).collect();
        let pools: Vec<Vec<String>> = parts.iter().map(&mut values).collect();
        for n in 0..ATTEMPTED_ROWS {
            let values = pools.iter().map(|pool| random.rng.choice(pool).unwrap()).join(", ");
            // The server refuses a key that is taken, and a value that is out of range.
            db.try_run(&format!("INSERT INTO {name} VALUES ({n}, {values})")).ok();
        }
        Self { name, definition, may_be_refused: parts.iter().any(|part| part.may_be_refused) }
    }
}
