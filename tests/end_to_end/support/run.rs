//! Runs the binary.

use std::io::{Read, Write};
use std::process::{Child, Command, Output, Stdio};
use std::thread;

use serde_json::Value;

use super::bindings::Bindings;
use super::server::Engine;

/// The binary, with none of the developer's environment. `TEST_BINARY` names another build of it.
pub fn sql_discover() -> Command {
    let binary = std::env::var_os("TEST_BINARY");
    let mut command = Command::new(binary.unwrap_or(env!("CARGO_BIN_EXE_sql-discover").into()));
    command.env_clear().env("HOME", "/nonexistent");
    command
}

/// Runs `tables` with these arguments and environment variables.
pub fn tables(args: &[&str], variables: &[(&str, &str)]) -> Run {
    Run::of(sql_discover().arg("tables").args(args).envs(variables.iter().copied()), b"")
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        Self { code: output.status.code(), stdout: output.stdout, stderr }
    }
}

impl Run {
    pub fn of(command: &mut Command, input: &[u8]) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        thread::scope(|scope| {
            // A program that fails early does not read all of it.
            scope.spawn(move || stdin.write_all(input).ok());
            child.wait_with_output().unwrap().into()
        })
    }

    pub fn with_config(engine: Engine, config: &[u8], args: &[&str]) -> Self {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(config).unwrap();
        Self::of(
            sql_discover()
                .args(args)
                .args(["--engine", engine.name(), "--config"])
                .arg(file.path()),
            b"",
        )
    }

    #[track_caller]
    pub fn succeeded(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn text(&self) -> &str {
        str::from_utf8(&self.succeeded().stdout).unwrap()
    }

    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn bindings(&self) -> Bindings {
        let mut document: Value = serde_json::from_str(self.text()).unwrap();
        assert_eq!(document["formatVersion"], 1);
        Bindings(serde_json::from_value(document["bindings"].take()).unwrap())
    }

    /// The output of a run that found differences or violations.
    #[track_caller]
    pub fn findings(&self) -> &str {
        assert_eq!(self.code, Some(1), "{}", self.stderr);
        str::from_utf8(&self.stdout).unwrap()
    }

    /// The messages of a run that failed, whatever else it got done.
    #[track_caller]
    pub fn failure(&self) -> String {
        assert_eq!(self.code, Some(2), "{}", self.stderr);
        self.stderr.clone()
    }

    /// The messages of a run that failed and printed no result.
    #[track_caller]
    pub fn error(&self) -> &str {
        assert_eq!(self.code, Some(2), "{}", self.stderr);
        assert_eq!(String::from_utf8_lossy(&self.stdout), "");
        &self.stderr
    }
}

/// A run whose output is not read past its first byte, as if its reader had stopped for a while.
pub struct Paused {
    child: Child,
    taken: Vec<u8>,
}

impl Paused {
    pub fn start(command: &mut Command) -> Self {
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut paused = Self { child, taken: Vec::new() };
        paused.take(1);
        paused
    }

    /// Lets it write this many bytes more.
    pub fn take(&mut self, count: usize) {
        let mut bytes = vec![0; count];
        self.child.stdout.as_mut().unwrap().read_exact(&mut bytes).unwrap();
        self.taken.extend(bytes);
    }

    pub fn kill(&mut self) {
        self.child.kill().unwrap();
    }

    pub fn finish(self) -> Run {
        let mut run = Run::from(self.child.wait_with_output().unwrap());
        run.stdout.splice(..0, self.taken);
        run
    }
}
