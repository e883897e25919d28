//! The policy under which a change is breaking if an application that reads or writes the table could
//! fail because of it. What cannot be shown to be safe is breaking.

mod columns;
mod constraints;
mod evaluation;
mod failing;
mod fitting;
mod old_writers;

use discovery_core::structure::Kind;

use super::{Change, ConstraintChange, Policy, TableChange, Tables};

pub const STRICT: Policy = Policy { judge: |change| Some(is_breaking(change)), legend: None };

fn is_breaking(change: Change<'_>) -> bool {
    let (tables, change) = match change {
        Change::TableAdded => return false,
        Change::TableRemoved => return true,
        Change::Visibility { is_lost, .. } => return is_lost,
        Change::Within(tables, change) => (tables, change),
    };
    let Tables { new, .. } = tables;
    match change {
        TableChange::Readability => new.unreadable,
        TableChange::DefinitionAccess => new.hides_definitions,
        // A write to one of these may fail.
        TableChange::Kind => {
            matches!(new.kind, Kind::View | Kind::MaterializedView | Kind::Foreign)
        }
        TableChange::RowSecurity => new.row_security,
        TableChange::Key => constraints::key_breaks(tables),
        TableChange::ColumnAdded(column) => columns::addition_breaks(tables, column),
        TableChange::ColumnRemoved(_) => true,
        TableChange::Column { old, new, change } => {
            columns::change_breaks(tables, old, new, change)
        }
        TableChange::Comment
        | TableChange::ColumnOrder
        | TableChange::Index(ConstraintChange::Renamed(..))
        | TableChange::ForeignKey(ConstraintChange::Renamed(..))
        | TableChange::Check(ConstraintChange::Renamed(..)) => false,
        TableChange::Index(change) => constraints::index_breaks(tables, change.sides()),
        TableChange::ForeignKey(change) => constraints::foreign_key_breaks(tables, change.sides()),
        TableChange::Check(change) => constraints::check_breaks(tables, change.sides()),
    }
}
