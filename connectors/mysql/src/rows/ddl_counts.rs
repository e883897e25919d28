//! How many statements of each kind the server has begun. Any login may ask, and while the numbers
//! stand still, no table has to be looked at more closely.

use crate::row::Row;

pub(super) const DDL_COUNTS: &str = "SHOW GLOBAL STATUS WHERE variable_name IN ('Com_alter_table', \
    'Com_create_function', 'Com_create_index', 'Com_create_view', 'Com_drop_index', 'Com_drop_table', \
    'Com_optimize', 'Com_rename_table', 'Com_repair', 'Com_truncate', 'Innodb_instant_alter_column')";

#[derive(Clone, Copy, Default)]
pub(super) struct DdlCounts {
    pub alters: u64,
    /// Those of them by which MariaDB added, dropped or moved a column without a rebuild.
    pub instant_alters: u64,
    /// The other statements that can rebuild a table.
    pub maintenance: u64,
    /// Also the functions that they may call.
    pub views: u64,
    pub drops: u64,
    pub renames: u64,
    pub truncations: u64,
}

impl DdlCounts {
    /// Takes the answer to [`DDL_COUNTS`].
    pub fn of(rows: &[Row]) -> Self {
        let count = |name: &str| {
            let row = rows.iter().find(|it| it.text(0) == name);
            row.and_then(|it| it.text(1).parse().ok()).unwrap_or(0)
        };
        Self {
            alters: count("Com_alter_table"),
            instant_alters: count("Innodb_instant_alter_column"),
            maintenance: ["Com_create_index", "Com_drop_index", "Com_optimize", "Com_repair"]
                .map(count)
                .iter()
                .sum(),
            views: count("Com_create_view") + count("Com_create_function"),
            drops: count("Com_drop_table"),
            renames: count("Com_rename_table"),
            truncations: count("Com_truncate"),
        }
    }

    pub fn since(self, earlier: Self) -> Self {
        Self {
            alters: self.alters.abs_diff(earlier.alters),
            instant_alters: self.instant_alters.abs_diff(earlier.instant_alters),
            maintenance: self.maintenance.abs_diff(earlier.maintenance),
            views: self.views.abs_diff(earlier.views),
            drops: self.drops.abs_diff(earlier.drops),
            renames: self.renames.abs_diff(earlier.renames),
            truncations: self.truncations.abs_diff(earlier.truncations),
        }
    }

    /// A drop alone does not count, since the server refuses a table that is gone or new.
    pub fn may_have_changed_a_table(self) -> bool {
        self.alters + self.maintenance + self.views + self.renames + self.truncations > 0
    }

    pub fn may_have_rebuilt(self) -> bool {
        self.alters + self.maintenance > self.instant_alters
    }

    /// Whether one statement could have moved a table to a name that another had.
    pub fn may_have_swapped(self) -> bool {
        self.renames > 0 || self.alters > 0 && self.drops > 0
    }
}
