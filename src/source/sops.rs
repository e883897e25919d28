//! Decrypts a configuration that sops encrypted, as Flow does.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use serde_json::Value;

use super::Config;

/// Returns any other configuration as it is. `is_json` tells sops how to read the file.
pub fn decrypt(path: &Path, is_json: bool, config: Config) -> anyhow::Result<Config> {
    let Some(stanza @ Value::Object(_)) = config.get("sops") else { return Ok(config) };
    let output = Command::new("sops")
        .args([
            "--decrypt",
            "--output-type",
            "json",
            "--input-type",
            if is_json { "json" } else { "yaml" },
        ])
        // Being absolute, it cannot pass for an option.
        .arg(std::path::absolute(path)?)
        .stdin(Stdio::null())
        .output();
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
fn strip_suffix(config: Config, suffix: &str) -> Config {
    let strip = |(name, value): (String, Value)| {
        let value = match value {
            Value::Object(section) => strip_suffix(section, suffix).into(),
            other => other,
        };
        (name.strip_suffix(suffix).unwrap_or(&name).to_owned(), value)
    };
    config.into_iter().map(strip).collect()
}
