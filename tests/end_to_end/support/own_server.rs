//! A database server that one test starts for itself, with `scripts/serve`.

use std::env;
use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use libtest_mimic::Trial;

use super::server::{Engine, Server};
use super::skipped;
use super::timing::timed;

/// An installation of a server.
#[derive(Clone)]
pub struct Programs {
    pub engine: Engine,
    pub folder: String,
}

/// One trial for each installation of the engines, or a skipped one if there is none.
pub fn trials(name: &str, engines: &[Engine], test: fn(&Programs)) -> Vec<Trial> {
    let mut trials = Vec::new();
    for &engine in engines {
        let variable = if engine == Engine::Postgres {
            "TEST_POSTGRES_PROGRAMS"
        } else {
            "TEST_MYSQL_PROGRAMS"
        };
        let folders = env::var(variable).unwrap_or_default();
        for folder in folders.split_whitespace() {
            let programs = Programs { engine, folder: folder.into() };
            let label =
                Path::new(folder).iter().rfind(|part| *part != "bin" && *part != "usr").unwrap();
            trials.push(timed(format!("{name}@{}", label.display()), move || test(&programs)));
        }
        if folders.trim().is_empty() {
            trials.push(skipped(format!("{name}@{}", engine.name()), variable));
        }
    }
    trials
}

pub struct OwnServer {
    pub server: Server,
    script: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl OwnServer {
    pub fn start(programs: &Programs, options: &[&str]) -> Self {
        let mut script = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/serve"))
            .args([programs.engine.name(), &programs.folder])
            .args(options)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(script.stdout.take().unwrap()).lines();
        let url = lines.next().expect("the server did not start").unwrap();
        Self { server: Server::at(programs.engine, url.parse().unwrap()), script, lines }
    }

    /// Kills the server, and returns when it is ready again.
    pub fn restart(&mut self) {
        self.order("restart");
    }

    fn order(&mut self, order: &str) -> String {
        writeln!(self.script.stdin.as_mut().unwrap(), "{order}").unwrap();
        self.lines.next().expect("the order failed").unwrap()
    }
}

impl Drop for OwnServer {
    /// Waiting closes the script's input, at which it cleans up.
    fn drop(&mut self) {
        self.script.wait().ok();
    }
}
