//! Asks the user for a password that is nowhere else.

use std::io::{self, IsTerminal};

use anyhow::Context;
use discovery_core::Engine;
use discovery_core::settings::RawSettings;
use outlet_pages::grid::printable;
use serde_json::Value;

/// Asks for the password, and returns whether there was anyone to ask.
pub fn prompt(config: &mut RawSettings) -> anyhow::Result<bool> {
    if !(io::stdin().is_terminal() && io::stderr().is_terminal()) {
        return Ok(false);
    }
    let question = format!(
        "Password for {}: ",
        printable(config.get("user").and_then(Value::as_str).unwrap_or_default())
    );
    let password = rpassword::prompt_password(question).context("cannot read the password")?;
    config.insert("password".into(), password.into());
    Ok(true)
}

pub fn where_to_put_one(engine: &Engine) -> String {
    let variable = engine.client.password_variable;
    format!("put it in the URL or the configuration, set {variable}, or use --password-command")
}
