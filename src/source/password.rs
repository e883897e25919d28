//! Passwords from outside the configuration: the environment, a client's file or the terminal.

use std::env;
use std::io::{self, IsTerminal};

use anyhow::Context;
use discovery_core::Engine;
use discovery_core::settings::RawSettings;
use serde_json::Value;

use crate::grid::printable;

pub fn fill_from_environment(engine: &Engine, config: &mut RawSettings) {
    let is_set = |password: Option<&Value>| password.is_some_and(|it| !it.is_null() && it != "");
    if is_set(config.get("password"))
        || is_set(config.get("credentials").and_then(|it| it.get("password")))
    {
        return;
    }
    let from_variable =
        env::var(engine.password_variable).ok().filter(|password| !password.is_empty());
    if let Some(password) = from_variable.or_else(|| (engine.stored_password)(config)) {
        config.insert("password".into(), password.into());
    }
}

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
    format!("put it in the URL or the configuration, or set {}", engine.password_variable)
}
