//! `spec` and `check`: the form, and whether what was entered in it works.

use std::io::Write;

use discovery_core::settings::RawSettings;
use discovery_core::{Coverage, Engine};
use outlet_streams::{Endpoint, form};
use serde_json::json;

use crate::messages::Messages;

const PROTOCOL_VERSION: &str = "0.2.0";

pub fn spec(engine: &Engine, messages: &mut Messages<impl Write>) -> anyhow::Result<()> {
    let mut form = form(engine, mark_secret);
    // Airbyte folds optional settings away.
    for name in ["password", "database"] {
        form["properties"][name]["always_show"] = true.into();
    }
    let spec = json!({"protocol_version": PROTOCOL_VERSION, "connectionSpecification": form});
    messages.send(&json!({"type": "SPEC", "spec": spec}))
}

fn mark_secret(setting: &mut RawSettings) {
    if let Some(is_secret) = setting.shift_remove("secret") {
        setting.insert("airbyte_secret".into(), is_secret);
    }
}

/// A refusal is an answer, and so no failure of this command.
pub async fn check(
    engine: &Engine,
    config: anyhow::Result<RawSettings>,
    messages: &mut Messages<impl Write>,
) -> anyhow::Result<()> {
    let attempt = async {
        let Endpoint { session, .. } = Endpoint::new(engine, config?)?;
        let tally = session.list(Coverage::IncludedSchemas).await?.tally().clone();
        session.close().await;
        anyhow::ensure!(
            tally.included() > 0,
            "the login works, but no table is selected ({tally}); check the database, the login's \
             grants and discoveryFilters"
        );
        Ok(tally.to_string())
    };
    let status = match attempt.await {
        Ok(tally) => json!({"status": "SUCCEEDED", "message": tally}),
        Err(error) => json!({"status": "FAILED", "message": messages.describe(&error)}),
    };
    messages.send(&json!({"type": "CONNECTION_STATUS", "connectionStatus": status}))
}
