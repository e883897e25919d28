//! Decrypts a configuration that sops encrypted, as Flow does.

use std::io::{self, Write};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use discovery_core::settings::RawSettings;
use serde_json::Value;

/// `config` is what `text` holds. If it is not encrypted, it is returned as it is.
pub fn decrypt(text: &str, config: RawSettings) -> anyhow::Result<RawSettings> {
    let Some(stanza @ Value::Object(_)) = config.get("sops") else { return Ok(config) };
    let format = if text.trim_start().starts_with('{') { "json" } else { "yaml" };
    let output = Command::new("sops")
        .args(["--decrypt", "--output-type", "json", "--input-type", format, "/dev/stdin"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .and_then(|mut sops| {
            // It reads all of this before it writes, unless it fails, which its status then shows.
            let _ = sops.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
            sops.wait_with_output()
        });
    let output = match output {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            bail!(
                "it is encrypted with sops, which is not installed; install sops, or give a decrypted copy"
            )
        }
        other => other.context("it is encrypted with sops, which cannot be run")?,
    };
    ensure!(
        output.status.success(),
        "it is encrypted, and sops could not decrypt it; check that you have its key:\n{}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    let decrypted =
        serde_json::from_slice(&output.stdout).ok().context("sops did not print a mapping")?;
    Ok(strip_suffix(decrypted, stanza["encrypted_suffix"].as_str().unwrap_or_default()))
}

/// A suffix, as in `password_sops`, marks the fields that were to be encrypted.
fn strip_suffix(config: RawSettings, suffix: &str) -> RawSettings {
    let strip = |(name, value): (String, Value)| {
        let value = match value {
            Value::Object(section) => strip_suffix(section, suffix).into(),
            other => other,
        };
        (name.strip_suffix(suffix).unwrap_or(&name).to_owned(), value)
    };
    config.into_iter().map(strip).collect()
}
