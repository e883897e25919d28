//! Reads what `discover` writes, in either JSON format, one binding at a time.

use std::fmt;
use std::io::Read;

use serde::Deserialize;
use serde::de::{self, DeserializeOwned, Deserializer, SeqAccess, Visitor};

use super::write::FORMAT_VERSION;

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("it ends early, as the output of a failed discovery does; discover again")]
    Truncated,
    #[error("it is empty; discover again, with --format json")]
    Empty,
    #[error("it has format version {0}, which is newer than this program; upgrade sql-discover")]
    TooNew(u32),
    /// Serde's own message would quote the file, which might be a configuration with a password.
    #[error(
        "line {0} is not what `sql-discover discover` writes; for a configuration, use --config"
    )]
    Foreign(usize),
    #[error("cannot hold it in a temporary file ({0}); make room there, or set TMPDIR")]
    NoRoom(std::io::Error),
    #[error(transparent)]
    Io(std::io::Error),
}

impl From<serde_json::Error> for ReadError {
    fn from(error: serde_json::Error) -> Self {
        match error.classify() {
            serde_json::error::Category::Eof => Self::Truncated,
            serde_json::error::Category::Io => Self::Io(error.into()),
            _ => Self::Foreign(error.line()),
        }
    }
}

/// Keeps what its user needs of each binding, since a whole file may not fit in memory.
pub(crate) trait Gather: Default {
    type Schema: DeserializeOwned;

    /// Returns false if the table was already there.
    fn gather(&mut self, path: [String; 2], key: &[String], schema: Self::Schema) -> bool;
}

pub(crate) fn read<G: Gather>(input: impl Read) -> Result<G, ReadError> {
    let mut gathered = None;
    for (index, entry) in
        serde_json::Deserializer::from_reader(input).into_iter::<Entry<G>>().enumerate()
    {
        match entry? {
            Entry { format_version: Some(version), .. } if version > FORMAT_VERSION => {
                return Err(ReadError::TooNew(version));
            }
            Entry { bindings: Some(Bindings(whole)), .. } if index == 0 => gathered = Some(whole),
            binding => binding
                .add_to(gathered.get_or_insert_default())
                .ok_or(ReadError::Foreign(index + 1))?,
        }
    }
    gathered.ok_or(ReadError::Empty)
}

/// A top-level object: a whole document, or one binding.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", bound = "")]
struct Entry<G: Gather> {
    format_version: Option<u32>,
    bindings: Option<Bindings<G>>,
    resource_path: Option<[String; 2]>,
    key: Option<Vec<String>>,
    document_schema: Option<G::Schema>,
}

impl<G: Gather> Entry<G> {
    /// `None` if it is not a binding, or if its table already has one.
    fn add_to(self, gathered: &mut G) -> Option<()> {
        gathered.gather(self.resource_path?, &self.key?, self.document_schema?).then_some(())
    }
}

/// Folds each binding in as it is parsed.
struct Bindings<G>(G);

impl<'de, G: Gather> Deserialize<'de> for Bindings<G> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(G::default()))
    }
}

impl<'de, G: Gather> Visitor<'de> for Bindings<G> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of bindings")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut bindings: A) -> Result<Self, A::Error> {
        while let Some(binding) = bindings.next_element::<Entry<G>>()? {
            binding.add_to(&mut self.0).ok_or_else(|| de::Error::custom("not a binding"))?;
        }
        Ok(self)
    }
}
