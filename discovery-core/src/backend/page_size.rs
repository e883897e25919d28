//! How many rows one query asks for, and how often a scan reports its position.

/// The most rows that a page asks for. Between two pages the server waits for us, and we for it.
const PAGE_ROWS: u64 = 100_000;
/// The most rows between two reports of progress.
const STRIDE_ROWS: u64 = 10_000;
/// Pages of large rows are shortened to about this.
pub const PAGE_BYTES: u64 = 32 << 20;
/// Small, because the size of the rows is not yet known.
pub const FIRST_PAGE_ROWS: u64 = 1_000;

#[derive(Clone, Copy, Debug)]
pub struct PageSize {
    most_rows: u64,
}

impl Default for PageSize {
    fn default() -> Self {
        Self { most_rows: PAGE_ROWS }
    }
}

impl PageSize {
    /// Zero sets no limit beyond our own.
    pub fn at_most(rows: u64) -> Self {
        if rows == 0 { Self::default() } else { Self { most_rows: rows.min(PAGE_ROWS) } }
    }

    pub fn most_rows(self) -> u64 {
        self.most_rows
    }

    pub fn stride(self) -> u64 {
        STRIDE_ROWS.min(self.most_rows)
    }

    pub fn first(self) -> u64 {
        FIRST_PAGE_ROWS.min(self.most_rows)
    }

    pub fn after_rows_of(self, bytes: u64) -> u64 {
        (PAGE_BYTES / bytes).clamp(1, self.most_rows)
    }
}
