//! How many rows one query asks for, and how often a scan reports its position.

use std::iter;

/// The most rows that a page asks for. Between two pages the server waits for us, and we for it.
pub const PAGE_ROWS: u64 = 100_000;
/// The most rows between two reports of progress.
const STRIDE_ROWS: u64 = 10_000;
/// Pages of large rows are shortened to about this.
pub const PAGE_BYTES: u64 = 32 << 20;
/// Or to this, where several connections read ahead.
pub const WAITING_PAGE_BYTES: u64 = 16 << 20;
/// A row that is larger waits on the disk, if its sink has room there.
pub const LARGE_ROW_BYTES: u64 = 4 << 20;
/// Small, because the size of the rows is not yet known.
pub const FIRST_PAGE_ROWS: u64 = 1_000;

#[derive(Clone, Copy, Debug)]
pub struct PageSize {
    most_rows: u64,
    most_bytes: u64,
}

impl Default for PageSize {
    fn default() -> Self {
        Self { most_rows: PAGE_ROWS, most_bytes: PAGE_BYTES }
    }
}

impl PageSize {
    /// Zero sets no limit beyond our own.
    pub fn at_most(rows: u64) -> Self {
        let most_rows = if rows == 0 { PAGE_ROWS } else { rows.min(PAGE_ROWS) };
        Self { most_rows, ..Self::default() }
    }

    /// For pages that may have to wait in memory.
    #[must_use]
    pub fn for_waiting(self) -> Self {
        Self { most_bytes: WAITING_PAGE_BYTES, ..self }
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

    /// The rows of the next page, given those of the last and the size of each. It changes as seldom
    /// as it can, since pages that were asked for ahead of time are then of no use.
    pub fn after(self, rows: u64, row_bytes: u64) -> u64 {
        let most = self.most_bytes / row_bytes.max(1);
        let mut halves =
            iter::successors(Some(self.most_rows), |rows| Some(rows / 2).filter(|&it| it > 0));
        let is_steady =
            halves.clone().any(|it| it == rows) && (most * 3 / 8..=most * 5 / 4).contains(&rows);
        if is_steady { rows } else { halves.find(|&it| it <= most).unwrap_or(1) }
    }
}
