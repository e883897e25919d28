//! The endpoint configuration, as Flow has it but without Flow's conventions.

use anyhow::Context;
use discovery_core::backend::Caller;
use discovery_core::settings::{self, RawSettings};
use discovery_core::{Engine, FailureKind, Session};
use serde_json::{Value, json};

const SCHEMA_IN_NAME: &str = "schemaInStreamName";
/// These mean nothing outside Flow, or need its runtime.
const FOR_FLOW_ALONE: [&str; 5] =
    ["credentials", "historyMode", "skip_backfills", "source_tag", "discover_unpublished_tables"];

pub struct Endpoint {
    pub session: Session,
    /// For hosts and targets that would mix up same-named tables of different schemas.
    pub has_schema_in_name: bool,
}

impl Endpoint {
    pub fn new(engine: &Engine, config: RawSettings) -> anyhow::Result<Self> {
        Self::configure(engine, config).context("invalid configuration")
    }

    fn configure(engine: &Engine, config: RawSettings) -> anyhow::Result<Self> {
        // With its near misses, which are then refused.
        let is_own = |(name, _): &(String, _)| name.to_lowercase().contains("stream");
        let (own, config): (RawSettings, RawSettings) = config.into_iter().partition(is_own);
        let schema = json!({"type": "object", "properties": {SCHEMA_IN_NAME: {"type": "boolean"}}});
        let own: Value = settings::parse_with(&schema, own.into())
            .map_err(|it| FailureKind::Configuration.because(it))?;

        let mut source = engine.configure(config.into(), &Caller::of_rows())?;
        if source.capture_rules.are_any() {
            return Err(FailureKind::Configuration.with_fix(
                "skip_backfills, min_backfill_xid and feature_flags are for Flow, and cannot be honoured here",
                "remove them from advanced",
            ));
        }
        source.filter.include_flows_tables();
        Ok(Self { session: Session::new(source), has_schema_in_name: own[SCHEMA_IN_NAME] == true })
    }
}

/// The JSON Schema of the settings. `adapt` changes each setting's keywords to the host's.
pub fn form(engine: &Engine, adapt: fn(&mut RawSettings)) -> Value {
    let mut schema = (engine.config_schema)();
    let order = schema["properties"].as_object().map_or(0, RawSettings::len);
    schema["properties"][SCHEMA_IN_NAME] = json!({
        "title": "Schema in Stream Name",
        "description": "Name each stream schema__table, so that tables of the same name stay apart.",
        "type": "boolean",
        "default": false,
        "order": order,
    });
    if let Some(Value::Object(publication)) =
        schema.pointer_mut("/properties/advanced/properties/publicationName")
    {
        publication.shift_remove("default");
        publication["description"] = "Discover only the tables of this publication.".into();
    }
    tidy(&mut schema, adapt);
    schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    schema
}

fn tidy(schema: &mut Value, adapt: fn(&mut RawSettings)) {
    let Value::Object(keywords) = schema else { return };
    // A closed section would make the host refuse the settings that are left out here.
    keywords.retain(|keyword, _| {
        !keyword.starts_with("x-") && !["advanced", "additionalProperties"].contains(&&**keyword)
    });
    if let Some(Value::Object(properties)) = keywords.get_mut("properties") {
        properties.retain(|name, property| {
            !FOR_FLOW_ALONE.contains(&&**name) && property.get("x-superseded-by").is_none()
        });
        properties.values_mut().for_each(|property| tidy(property, adapt));
    }
    adapt(keywords);
}
