//! What differs between a terminal and a pipe.

use std::process::Command;

use crate::support::assert_contains;
use crate::support::database::Database;
use crate::support::run::{Run, sql_discover};
use crate::support::server::Engine;

pub fn trials() -> Vec<libtest_mimic::Trial> {
    itertools::concat([
        on_servers!([Engine::Postgres], [a_terminal_gets_a_fitted_table_and_a_summary]),
        offline![help_has_examples_and_shells_have_completions],
    ])
}

/// Runs a command on a terminal of 50 columns, which `script` provides.
fn on_terminal(variables: &str, args: &str) -> String {
    let line = format!(
        "stty cols 50 rows 20; {variables} '{}' {args}",
        sql_discover().get_program().display()
    );
    let mut command = Command::new("/usr/bin/script");
    command.env_clear().env("TERM", "xterm").args([
        "--quiet",
        "--return",
        "--command",
        &line,
        "/dev/null",
    ]);
    Run::of(&mut command, b"").text().into()
}

fn a_terminal_gets_a_fitted_table_and_a_summary(db: &Database) {
    db.run("CREATE TABLE a_name_that_is_far_too_long_for_this_terminal (id int PRIMARY KEY); CREATE TABLE loose ()");
    let discover = format!("discover {} --include-schema public", db.url);
    let screen = on_terminal("", &discover);
    assert_contains(
        &screen,
        &[
            "\x1b[1mTABLE",
            " tables, ",
            " left",
            "2 listed, 0 filtered out, 2 discovered, 1 keyless, ",
        ],
    );
    assert!(!on_terminal("NO_COLOR=1", &discover).contains("\x1b[1m"));

    let quiet = on_terminal("NO_COLOR=1", &format!("{discover} -q"));
    assert!(quiet.contains('…') && !quiet.contains(['\x1b', '{']), "{quiet}");
    let name = "public.a_name_that_is_far_too_long_for_this_terminal";
    assert_eq!(quiet.lines().filter(|line| line.chars().count() > 50).collect::<Vec<_>>(), [name]);

    let piped = db.command(&["discover", "--format", "table"]);
    assert!(!piped.text().contains(['\x1b', '…']) && piped.stderr.is_empty());
}

fn help_has_examples_and_shells_have_completions() {
    let run = |args: &[&str]| Run::of(sql_discover().args(args), b"").text().to_owned();
    for command in ["discover", "tables", "describe", "diff", "migrate-config"] {
        assert_contains(
            &run(&[command, "--help"]),
            &[&format!("Examples:\n  sql-discover {command} ")],
        );
    }
    assert_contains(&run(&["completions", "bash"]), &["--exclude-table-pattern"]);
    assert_eq!(run(&["--version"]), format!("sql-discover {}\n", env!("CARGO_PKG_VERSION")));
}
