//! A server's own dump of a schema.

use std::path::PathBuf;
use std::process::Command;

use regex::Regex;

use super::database::Database;
use super::run::Run;
use super::server::{Engine, Server};
use super::{is_complete_run, tools};

fn tool(verb: &str, server: &Server) -> PathBuf {
    tools::folder().join(format!("{verb}-{}-{}", server.product, server.version[0]))
}

/// In a complete run, a missing tool fails the test.
pub fn is_possible(server: &Server) -> bool {
    is_complete_run() || tool("dump", server).is_file()
}

fn command(verb: &str, db: &Database) -> Command {
    let mut command = Command::new(tool(verb, &db.server));
    if db.server.engine == Engine::Postgres {
        command.arg(db.url.as_str());
    } else {
        let words = db.fill(
            "--no-defaults --default-character-set=utf8mb4 -h127.0.0.1 -P<PORT> -u<USER> <DB>",
        );
        command.args(words.split(' ')).env("MYSQL_PWD", db.url.password().unwrap());
    }
    command
}

/// Without what changes by itself: a random key, the time at which an event was made, and MySQL's tablespaces.
pub fn of(db: &Database) -> String {
    let flags = match db.server.engine {
        Engine::Postgres => "--schema-only",
        _ => "--no-data --routines --events --skip-comments --skip-lock-tables",
    };
    let run = Run::of(command("dump", db).args(flags.split(' ')), b"");
    let incidental = Regex::new(
        r"\\(un)?restrict \w+| STARTS '[^']*'| /\*!50100 TABLESPACE `\w+` \*/| TABLESPACE = `\w+`",
    )
    .unwrap();
    incidental.replace_all(run.text(), "").into()
}

pub fn load(db: &Database, dump: &str) {
    let mut command = command("load", db);
    command.args((db.server.engine == Engine::Postgres).then_some("--set=ON_ERROR_STOP=1"));
    Run::of(&mut command, dump.as_bytes()).succeeded();
}
