//! Rules that withhold some of a table's rows or columns. Doc comments on settings are the titles and
//! help texts of forms.

use std::fmt;
use std::sync::Arc;

use anyhow::ensure;
use itertools::Itertools;
use regex::Regex;
use schemars::JsonSchema;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use super::Table;
use super::structure::is_default;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("additionalProperties" = false, "x-never-blank" = true))]
pub struct TableRule {
    /// # Tables
    /// The tables that the rule is for, with * for any text. A dot separates the schema from the table. Example: shop.events
    pub tables: String,

    /// # Where
    /// Read only the rows for which this SQL condition holds. Example: created >= '2025-01-01'
    #[serde(rename = "where", skip_serializing_if = "is_default")]
    pub condition: Option<String>,

    /// # Exclude
    /// Never read these columns, by exact name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exclude: Vec<String>,

    /// # Only
    /// Read only these columns, by exact name, so that a new column stays out.
    #[schemars(length(min = 1))]
    #[serde(default, skip_serializing_if = "is_default")]
    pub only: Vec<String>,

    /// # Hash
    /// Replace the values of these columns by their HMAC-SHA256 under the Hash Key.
    #[serde(default, skip_serializing_if = "is_default")]
    pub hash: Vec<String>,

    // A flag names one column, so the `only` lists of flags add up. Those of rules each set a limit.
    #[serde(default, rename = "isFlag", skip_serializing_if = "is_default")]
    #[schemars(skip)]
    pub is_flag: bool,

    // Where the user wrote it, if that is not `tableRules`.
    #[serde(skip)]
    pub setting: Option<&'static str>,
}

impl TableRule {
    pub const SETTING: &str = "tableRules";

    /// How a message starts that is about this rule.
    pub fn label(&self) -> String {
        format!("{} for `{}`", self.setting.unwrap_or(Self::SETTING), self.tables)
    }

    pub fn leaves_out_columns(&self) -> bool {
        !(self.exclude.is_empty() && self.only.is_empty())
    }

    /// The columns that it excludes or hashes.
    pub fn withheld(&self) -> impl Iterator<Item = &String> {
        self.exclude.iter().chain(&self.hash)
    }

    pub fn check(&self) -> anyhow::Result<()> {
        let mut entries = self.withheld().chain(&self.only).chain(&self.condition).peekable();
        ensure!(
            entries.peek().is_some(),
            "{} withholds nothing; give it where, exclude, only or hash, or remove it",
            self.label()
        );
        ensure!(
            entries.all(|entry| !entry.trim().is_empty()),
            "{} has a blank entry; check that the variable which holds it is set",
            self.label()
        );
        Ok(())
    }
}

/// Shows `shop.users: where id > 9; exclude ssn, pin`.
impl fmt::Display for TableRule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = [
            ("where", self.condition.as_slice()),
            ("exclude", &self.exclude),
            ("only", &self.only),
            ("hash", &self.hash),
        ];
        let parts = parts.into_iter().filter(|(_, entries)| !entries.is_empty());
        let parts = parts.map(|(name, entries)| format!("{name} {}", entries.join(", ")));
        write!(f, "{}: {}", self.tables, parts.format("; "))
    }
}

/// The rules that apply to one table.
#[derive(Clone, Debug, Default)]
pub struct AppliedRules {
    /// Those that have the same glob are shared as one.
    pub(crate) groups: Vec<Arc<[TableRule]>>,
    /// `None` if none of its columns is hashed.
    pub hashing: Option<Arc<Hashing>>,
}

impl AppliedRules {
    pub fn iter(&self) -> impl Iterator<Item = &TableRule> + Clone {
        self.groups.iter().flat_map(|rules| rules.iter())
    }

    pub fn add(&mut self, rule: TableRule) {
        self.groups.push([rule].into());
    }

    pub fn have_conditions(&self) -> bool {
        self.iter().any(|rule| rule.condition.is_some())
    }

    /// All their conditions as one. It is the same in whatever order they were written.
    pub fn condition(&self) -> Option<String> {
        let all = self.iter().filter_map(|rule| rule.condition.as_deref()).map(str::trim);
        let joined = all.sorted().dedup().map(|it| format!("({it})")).join(" AND ");
        (!joined.is_empty()).then_some(joined)
    }
}

#[derive(Debug)]
pub struct Hashing {
    pub key: HashKey,
    /// Indexes into the table's columns.
    pub columns: Vec<usize>,
    /// The table with the types that the server has.
    pub stored: Table,
}

#[derive(Clone, Debug)]
pub struct HashKey(Arc<SecretString>);

impl HashKey {
    pub const VARIABLE: &str = "SQL_DISCOVER_HASH_KEY";
    const LEAST_BYTES: usize = 16;

    /// Without a long key, anyone could hash likely values and look them up.
    pub fn new(secret: Option<SecretString>) -> anyhow::Result<Self> {
        let text = secret.as_ref().map_or("", |it| it.expose_secret().trim());
        let variable =
            Regex::new(r"\$\{\w.*\}|\{\{.*\}\}|^(\$[A-Z0-9_]+|\$\(.*\)|%\w+%|[A-Z_]*HASH_KEY)$")?;
        ensure!(
            !variable.is_match(text),
            "the hash key is the name of a variable, which nothing has replaced by its value; remove hashKey, and set {}",
            Self::VARIABLE
        );
        let secret = secret.filter(|it| it.expose_secret().trim().len() >= Self::LEAST_BYTES);
        secret.map(|it| Self(it.into())).ok_or_else(|| {
            anyhow::anyhow!(
                "a hashed column needs a key of at least {} bytes; set hashKey or {} to a long random secret",
                Self::LEAST_BYTES,
                Self::VARIABLE
            )
        })
    }

    pub fn expose(&self) -> &[u8] {
        self.0.expose_secret().as_bytes()
    }
}
