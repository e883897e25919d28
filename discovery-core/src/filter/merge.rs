//! Which schemas hold the same tables, and under what name those are one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::compile::Compiler;
use super::rules::{BUDGET_MIB, FilterError, Rules, Usage};

const SETTING: &str = "mergeSchemas";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("additionalProperties" = false))]
pub struct MergeSetting {
    /// # Pattern
    /// A regular expression for the whole name of a schema. Example: tenant_\d+
    pub pattern: String,

    /// # Into
    /// The name that stands for all of those schemas. Example: tenants
    pub into: String,
}

/// A schema follows the first rule that matches it.
#[derive(Debug)]
pub struct MergeRules {
    patterns: Rules,
    names: Vec<String>,
}

impl MergeRules {
    pub fn new(settings: Vec<MergeSetting>) -> Result<Self, FilterError> {
        let (patterns, names) = settings.into_iter().map(|it| (it.pattern, it.into)).unzip();
        Ok(Self {
            patterns: Rules::regexes(SETTING, patterns, &mut Compiler::with_mib(BUDGET_MIB))?,
            names,
        })
    }

    pub(super) fn settings(&self) -> Vec<MergeSetting> {
        let pairs = self.patterns.entries.iter().cloned().zip(self.names.iter().cloned());
        pairs.map(|(pattern, into)| MergeSetting { pattern, into }).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    /// Whether some rule merges into this name.
    pub fn has_target(&self, name: &str) -> bool {
        self.names.iter().any(|it| it == name)
    }

    pub fn target_of(&self, schema: &str) -> Option<&str> {
        self.patterns.matches(schema.as_bytes()).min().map(|index| &*self.names[index])
    }

    pub(crate) fn unused_rules<'s>(&self, schemas: impl Iterator<Item = &'s str>) -> Vec<String> {
        let mut usage = Usage::new(&self.patterns);
        for schema in schemas {
            usage.observe(schema.as_bytes(), || format!("{schema:?}"));
        }
        let advice = "; it is a regular expression for the whole name, so write .* for any text";
        usage.warnings("selected schema").map(|warning| warning + advice).collect()
    }
}
