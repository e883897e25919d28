//! An engine's settings, with the one that these hosts add.

use anyhow::Context;
use discovery_core::backend::Caller;
use discovery_core::settings::{self, RawSettings};
use discovery_core::{Engine, Session};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct StreamSettings {
    /// # Schema in Stream Name
    /// Name each stream with its schema in front, so that tables of the same name stay apart.
    #[serde(default)]
    schema_in_stream_name: bool,
}

pub struct Endpoint {
    pub session: Session,
    /// For hosts and targets that would mix up same-named tables of different schemas.
    pub has_schema_in_name: bool,
}

impl Endpoint {
    pub fn new(engine: &Engine, config: RawSettings) -> anyhow::Result<Self> {
        let configure = || {
            let config = settings::check(&settings_schema(engine), config.into())?;
            let own: StreamSettings = settings::from_checked(config.clone())?;
            let session = Session::new(engine.configure_checked(config, &Caller::of_rows())?);
            anyhow::Ok(Self { session, has_schema_in_name: own.schema_in_stream_name })
        };
        configure().context("invalid configuration")
    }
}

/// The JSON Schema of the settings. `adapt` changes each setting's keywords to the host's.
pub fn form(engine: &Engine, adapt: fn(&mut RawSettings)) -> Value {
    let mut schema = settings_schema(engine);
    tidy(&mut schema, adapt);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema
}

fn settings_schema(engine: &Engine) -> Value {
    let mut schema = (engine.config_schema)();
    settings::add_to_form::<StreamSettings>(&mut schema, "");
    schema
}

fn tidy(schema: &mut Value, adapt: fn(&mut RawSettings)) {
    let Value::Object(keywords) = schema else { return };
    // A closed section would make the host refuse the settings that are left out here.
    keywords.retain(|keyword, _| {
        !keyword.starts_with("x-") && !["advanced", "additionalProperties"].contains(&&**keyword)
    });
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        properties
            .retain(|_, it| it.get("x-superseded-by").or(it.get("x-needs-runtime")).is_none());
        properties.values_mut().for_each(|property| tidy(property, adapt));
    }
    adapt(keywords);
}
