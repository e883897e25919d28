//! The settings that decide which tables a configuration covers, so that a baseline can keep them.

use discovery_core::settings::{RawSettings, is_given, section};
use discovery_core::{Engine, Source};
use schema_tools::baseline::Coverage;

/// Each is valid under `advanced`. No other setting is ever copied to a baseline, or taken from one.
const ENGINES_OWN: [&str; 4] = [
    "capture_as_partitions",
    "discover_only_enabled",
    "discover_unpublished_tables",
    "publicationName",
];
const SECTIONS: [&str; 2] = ["discoveryFilters", "advanced"];

pub(super) fn of(engine: &Engine, config: &RawSettings, source: &Source) -> Coverage {
    let setting = |name: &str| {
        let mut values = SECTIONS.iter().filter_map(|section| config.get(*section)?.get(name));
        let value = values.find(|&value| is_given(Some(value)) && value != false)?;
        engine.has_setting("advanced", name).then(|| (name.into(), value.clone()))
    };
    Coverage {
        filters: source.filter.settings(),
        database: source.implied_schema.clone(),
        advanced: ENGINES_OWN.into_iter().filter_map(setting).collect(),
        ..Coverage::default()
    }
}

/// Replaces the engine's own settings by those of `coverage`.
pub(super) fn impose(engine: &Engine, mut config: RawSettings, coverage: &Coverage) -> RawSettings {
    for name in ENGINES_OWN.into_iter().filter(|name| engine.has_setting("advanced", name)) {
        for place in SECTIONS {
            section(&mut config, place).map(|settings| settings.remove(name));
        }
        if let Some((value, advanced)) =
            coverage.advanced.get(name).zip(section(&mut config, "advanced"))
        {
            advanced.insert(name.into(), value.clone());
        }
    }
    config
}
