//! Runs `--password-command`. No error quotes the command or what it printed.

use std::io::{self, Write};
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use discovery_core::FailureKind;
use discovery_core::backend::PasswordCommand;
use secrecy::SecretString;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, Command};

use crate::Address;

/// The longest tokens, Azure's, are a few KiB.
const MAX_KIB: usize = 64;
/// The shell starts its own complaints with this. They quote the command.
const SHELL_NAME: &str = "sql-discover-shell";
const NOT_FOUND: i32 = 127;

pub(super) async fn run(
    command: &PasswordCommand,
    address: &Address,
    user: &str,
    limit: Duration,
) -> anyhow::Result<SecretString> {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &command.0, SHELL_NAME]).env("SQL_DISCOVER_USER", user);
    match address {
        Address::Tcp { host, port } => {
            shell.env("SQL_DISCOVER_HOST", host).env("SQL_DISCOVER_PORT", port.to_string())
        }
        Address::Unix(path) => shell.env("SQL_DISCOVER_HOST", path),
    };
    let outcome = tokio::time::timeout(limit, line_from(shell)).await.unwrap_or_else(|_| {
        Err(anyhow!(
            "did not end within {}; if it needs longer, raise advanced.connect_timeout",
            humantime::format_duration(limit)
        ))
    });
    outcome.map_err(|it| FailureKind::Configuration.because(format!("--password-command {it:#}")))
}

/// Standard error is where such commands ask the user to sign in.
async fn relay(pipe: ChildStderr) {
    let mut lines = BufReader::new(pipe).split(b'\n');
    while let Ok(Some(line)) = lines.next_segment().await {
        // The complaints of two commands that run at once can be mixed.
        if !line.starts_with(SHELL_NAME.as_bytes()) && !line.ends_with(b" not found") {
            let _ = io::stderr().write_all(&[&line[..], b"\n"].concat());
        }
    }
}

async fn line_from(mut shell: Command) -> anyhow::Result<SecretString> {
    shell.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).kill_on_drop(true);
    let mut child = shell.spawn().context("cannot be started")?;
    let relaying = tokio::spawn(relay(child.stderr.take().context("has no standard error")?));
    let mut output = Vec::new();
    if let Some(pipe) = child.stdout.take() {
        pipe.take((MAX_KIB as u64) << 10).read_to_end(&mut output).await?;
    }
    ensure!(
        output.len() < MAX_KIB << 10,
        "printed {MAX_KIB} KiB or more; make it print only the password or token"
    );
    let status = child.wait().await?;
    // A helper that it leaves running keeps the pipe open.
    let _ = tokio::time::timeout(Duration::from_millis(200), relaying).await;
    ensure!(
        status.code() != Some(NOT_FOUND),
        "names a program that is not installed; give a command that prints the password, not the password itself"
    );
    ensure!(status.success(), "failed ({status}); run it yourself to see why");

    let text = str::from_utf8(&output).ok().context("printed something other than UTF-8 text")?;
    let line = text.trim_end_matches(['\r', '\n']);
    ensure!(!line.is_empty(), "printed nothing; make it print the password or token");
    ensure!(
        !line.contains(['\n', '\0']),
        "printed more than one line; make it print only the password or token"
    );
    Ok(line.into())
}
