//! `--about`: what the tap can do, and its settings.

use discovery_core::Engine;
use discovery_core::settings::RawSettings;
use outlet_streams::form;
use serde_json::{Value, json};

pub fn about(engine: &Engine) -> Value {
    json!({
        "name": format!("tap-sql-discover-{}", engine.name),
        "description": format!("Reads the tables of a {} database, however many it has", engine.title),
        "version": env!("CARGO_PKG_VERSION"),
        "capabilities": ["about", "activate-version", "catalog", "discover", "state"],
        "settings": form(engine, mark_secret),
    })
}

fn mark_secret(setting: &mut RawSettings) {
    if setting.contains_key("secret") {
        setting.insert("writeOnly".into(), true.into());
    }
}
