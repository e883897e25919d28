//! Fetches the sizes of one chunk of tables.

use std::sync::LazyLock;

use discovery_core::ListedTable;
use discovery_core::structure::Size;
use itertools::Itertools;

use crate::batch::Batch;
use crate::link::{Link, Row};
use crate::types::Types;

const PAGE_BYTES: u64 = 8192;

static BATCH: LazyLock<Batch<Size>> = LazyLock::new(|| {
    Batch::<Size>::new(&[
        (include_str!("../sql/row_counts.sql"), |size, row, _| add(&mut size.rows, row, 1)),
        (include_str!("../sql/pages.sql"), |size, row, _| add(&mut size.bytes, row, PAGE_BYTES)),
    ])
});

pub(crate) async fn chunk(
    link: &Link,
    types: &Types,
    tables: &[ListedTable],
) -> anyhow::Result<Vec<Size>> {
    BATCH.run(link, &tables.iter().collect_vec(), types).await
}

fn add(total: &mut Option<u64>, row: &Row, unit: u64) -> anyhow::Result<()> {
    if let Some(count) = row.optional::<i64>(1)?.and_then(|count| u64::try_from(count).ok()) {
        *total.get_or_insert(0) += count * unit;
    }
    Ok(())
}
