//! The settings of Estuary's connectors that withhold rows or change encodings. Doc comments on
//! them are the titles and help texts of forms.

use anyhow::ensure;
use discovery_core::backend::CaptureRules;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

/// Each feature flag that decides an encoding, and whether it is on when values are written as ours are.
const ENCODING_FLAGS: [(&str, bool); 5] = [
    ("multidimensional_arrays", false),
    ("flatten_arrays", true),
    ("date_as_date", true),
    ("time_as_time", true),
    ("tinyint1_as_bool", false),
];

#[derive(Default, Deserialize, JsonSchema)]
pub struct EstuarySettings {
    /// # Skip Backfills
    /// Tables whose rows are not captured, each as schema.table, with commas between them. *.* is all.
    skip_backfills: Option<String>,

    // These are read only to be refused, so no form offers them.
    #[serde(default)]
    #[schemars(skip)]
    min_backfill_xid: Value,
    #[serde(default)]
    #[schemars(skip)]
    feature_flags: Value,
}

impl EstuarySettings {
    pub fn rules(&self) -> anyhow::Result<CaptureRules> {
        let skipped = || list(self.skip_backfills.as_deref().unwrap_or_default());
        ensure!(
            skipped().all(|name| name.contains('.')),
            "advanced.skip_backfills: write each table as schema.table, with commas between them"
        );
        let mut rules = CaptureRules::skipping(skipped());
        rules.unmet_row_filter =
            (!self.min_backfill_xid.is_null()).then(|| "advanced.min_backfill_xid".into());
        rules.unmet_encoding =
            self.unusual_flag().map(|it| format!("{it} in advanced.feature_flags"));
        Ok(rules)
    }

    /// `no_` in front turns a flag off, and the last mention of it counts.
    fn unusual_flag(&self) -> Option<&str> {
        let flags = self.feature_flags.as_str()?;
        ENCODING_FLAGS.iter().find_map(|&(name, is_usually_on)| {
            let last =
                list(flags).rfind(|flag| flag.strip_prefix("no_").unwrap_or(flag) == name)?;
            ((last == name) != is_usually_on).then_some(last)
        })
    }
}

fn list(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}
