//! Writes one file, from new row groups and from those of other files.

use std::fs::File;
use std::io;
use std::path::Path;

use parquet::basic::Compression;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue, ParquetMetaDataReader};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::{EncodedRow, Field, RowGroup};

/// A column with more distinct values does without a dictionary, which would cost more time than it saves bytes.
const DICTIONARY_BYTES: usize = 64 << 10;

pub struct FileWriter(SerializedFileWriter<File>);

impl FileWriter {
    pub fn create(path: &Path, fields: &[Field]) -> io::Result<Self> {
        // A copied row group would lose any index of its pages.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_page_size_limit(DICTIONARY_BYTES)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true);
        let schema = Field::schema(fields).map_err(as_io)?;
        SerializedFileWriter::new(File::create(path)?, schema, properties.build().into())
            .map(Self)
            .map_err(as_io)
    }

    pub fn row_groups(&self) -> usize {
        self.0.flushed_row_groups().len()
    }

    /// Leaves the row group empty.
    pub fn write(&mut self, rows: &mut RowGroup) -> io::Result<()> {
        let mut write = || -> Result<()> {
            let mut group = self.0.next_row_group()?;
            for column in &mut rows.columns {
                if let Some(mut writer) = group.next_column()? {
                    column.write(writer.untyped())?;
                    writer.close()?;
                }
            }
            group.close().map(drop)
        };
        write().map_err(as_io)?;
        rows.clear();
        Ok(())
    }

    /// The row gets a row group of its own.
    pub fn write_large(&mut self, row: &EncodedRow) -> io::Result<()> {
        let mut write = || -> Result<()> {
            let columns = self.0.schema_descr().columns().to_vec();
            let mut group = self.0.next_row_group()?;
            for (page, column) in row.pages().zip(columns) {
                group.append_column(&page, encoded_chunk(page.metadata(column)?, 1))?;
            }
            group.close().map(drop)
        };
        write().map_err(as_io)
    }

    /// Takes row groups, by their indexes, from a file of the same fields. They are not decoded.
    pub fn copy(&mut self, path: &Path, indexes: impl Iterator<Item = usize>) -> io::Result<()> {
        let source = File::open(path)?;
        let copy = || -> Result<()> {
            let metadata = ParquetMetaDataReader::new().parse_and_finish(&source)?;
            for old in indexes.filter_map(|index| metadata.row_groups().get(index)) {
                let mut group = self.0.next_row_group()?;
                for column in old.columns() {
                    group.append_column(&source, encoded_chunk(column.clone(), old.num_rows()))?;
                }
                group.close()?;
            }
            Ok(())
        };
        copy().map_err(as_io)
    }

    /// Puts a remark in the file's footer.
    pub fn label(&mut self, name: &str, value: String) {
        self.0.append_key_value_metadata(KeyValue::new(name.into(), value));
    }

    pub fn close(self) -> io::Result<()> {
        self.0.close().map(drop).map_err(as_io)
    }
}

fn encoded_chunk(metadata: ColumnChunkMetaData, rows: i64) -> ColumnCloseResult {
    ColumnCloseResult {
        bytes_written: metadata.compressed_size().unsigned_abs(),
        rows_written: rows.unsigned_abs(),
        metadata,
        bloom_filter: None,
        column_index: None,
        offset_index: None,
    }
}

/// The reader then knows it for a failure of the output, which the next table would meet too.
fn as_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => io::Error::other(other),
    }
}
