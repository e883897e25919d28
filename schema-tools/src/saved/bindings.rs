//! Saved bindings, whole and by table. They wait in a temporary file, since there may be gigabytes.

use std::collections::BTreeMap;
use std::io::{self, Read, Seek, SeekFrom, Write};

use discovery_core::TableName;
use discovery_core::settings::has_more_values;
use serde_json::Value;
use serde_json::value::RawValue;
use tempfile::SpooledTempFile;

use super::{Gather, ReadError, read};

const MAX_BYTES_IN_MEMORY: usize = 16 << 20;
const MAX_SCHEMA_VALUES: usize = 2_000_000;

pub struct SavedBindings {
    /// The offset and length of each table's key and schema.
    index: BTreeMap<TableName, (u64, usize)>,
    spool: SpooledTempFile,
    failure: Option<io::Error>,
}

impl Default for SavedBindings {
    fn default() -> Self {
        Self {
            index: BTreeMap::new(),
            spool: SpooledTempFile::new(MAX_BYTES_IN_MEMORY),
            failure: None,
        }
    }
}

impl Gather for SavedBindings {
    type Schema = Box<RawValue>;

    fn gather(
        &mut self,
        [schema, table]: [String; 2],
        key: &[String],
        document_schema: Self::Schema,
    ) -> bool {
        if has_more_values(document_schema.get().as_bytes(), MAX_SCHEMA_VALUES) {
            return false;
        }
        let mut store = || {
            let json = serde_json::to_vec(&(key, &document_schema))?;
            let offset = self.spool.stream_position()?;
            self.spool.write_all(&json).map(|()| (offset, json.len()))
        };
        let extent = store().map_err(|error| self.failure = Some(error)).unwrap_or_default();
        self.index.insert(TableName::new(schema, table), extent).is_none()
    }
}

impl SavedBindings {
    pub fn read(input: impl Read) -> Result<Self, ReadError> {
        let mut bindings: Self = read(input)?;
        bindings.failure.take().map_or(Ok(bindings), |error| Err(ReadError::NoRoom(error)))
    }

    /// Removes a table's binding, and returns its key and schema.
    pub fn take(&mut self, table: &TableName) -> io::Result<Option<(Vec<String>, Value)>> {
        let Some((offset, length)) = self.index.remove(table) else { return Ok(None) };
        let mut json = vec![0; length];
        self.spool.seek(SeekFrom::Start(offset))?;
        self.spool.read_exact(&mut json)?;
        // Serde's message would give a line of the temporary file.
        let unreadable = |_| {
            io::Error::other(format!(
                "the saved schema of {table} is not one that discover writes; discover again"
            ))
        };
        serde_json::from_slice(&json).map(Some).map_err(unreadable)
    }

    pub fn into_tables(self) -> impl Iterator<Item = TableName> {
        self.index.into_keys()
    }
}
