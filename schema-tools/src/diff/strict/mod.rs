//! The policy under which a change is breaking if an application that reads or writes the table could
//! fail because of it. What cannot be shown to be safe is breaking.

mod columns;
mod constraints;
mod evaluation;
mod failing;
mod fitting;
mod objects;
mod old_writers;

use discovery_core::structure::Kind;

use super::{Change, ColumnChange, ConstraintChange, Policy, TableChange, Tables, Verdict};

pub const STRICT: Policy = Policy { judge: |change| Some(verdict(change)), legend: None };

fn verdict(change: Change<'_>) -> Verdict {
    match change {
        Change::TableAdded(table) => {
            Verdict { breaking: false, security: objects::is_granted(&table.properties) }
        }
        Change::TableRemoved(_) => Verdict::breaking_if(true),
        Change::Visibility { is_lost, .. } => Verdict::breaking_if(is_lost),
        Change::Object(change) => objects::verdict(change),
        Change::Within(tables, change) => Verdict {
            breaking: is_breaking(tables, change),
            security: widens_access(tables, change),
        },
    }
}

fn widens_access(tables: Tables<'_>, change: TableChange<'_>) -> bool {
    match change {
        TableChange::RowSecurity => !tables.new.row_security,
        TableChange::Column { old, change: ColumnChange::Protection, .. } => {
            old.protection.is_some()
        }
        _ => false,
    }
}

fn is_breaking(tables: Tables<'_>, change: TableChange<'_>) -> bool {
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
        | TableChange::Index(ConstraintChange::Renamed(..) | ConstraintChange::Comment(..))
        | TableChange::ForeignKey(ConstraintChange::Renamed(..) | ConstraintChange::Comment(..))
        | TableChange::Check(ConstraintChange::Renamed(..) | ConstraintChange::Comment(..)) => {
            false
        }
        TableChange::Index(change) => constraints::index_breaks(tables, change.sides()),
        TableChange::ForeignKey(change) => constraints::foreign_key_breaks(tables, change.sides()),
        TableChange::Check(change) => constraints::check_breaks(tables, change.sides()),
    }
}
