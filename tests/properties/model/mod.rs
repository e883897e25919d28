//! Seeded sequences of changes, selections, failures, kills and runs, through every sink. After each
//! run that succeeds, the destination must equal the source as far as its mode promises.

mod database;
mod destinations;

use std::collections::{BTreeMap, BTreeSet};

use discovery_core::TableName;
use proptest::prelude::*;
use serde_json::json;

use self::database::{CURRENT, Database, Table};
use self::destinations::{Airbyte, Destination, Files, Flow, Singer, Verify};
use crate::fake::block_on;
use crate::seeded;

/// The first has a table by itself. Those of the others are merged.
const SCHEMAS: [&str; 5] = ["own", "t1", "t2", "t3", "t4"];
const FIRST_ROWS: u64 = 25;

/// Each row's `seq`, by its schema and `id`.
type Rows = BTreeMap<(String, u64), u64>;

/// A number is an index into [`SCHEMAS`], or an `id`.
#[derive(Clone, Copy, Debug)]
enum Step {
    Write(usize, u64),
    Delete(usize, u64),
    Drop(usize),
    /// In place of any that is there.
    Create(usize),
    Disagree(usize),
    FailFrom(usize, u64),
    /// Selects only the tenants whose bits are set.
    Select(u8),
    /// Selects everything, and undoes each failure and disagreement.
    Mend,
    Run {
        rows_until_kill: Option<usize>,
    },
}

fn step() -> impl Strategy<Value = Step> {
    let (table, id) = (|| 0..SCHEMAS.len(), || 0..FIRST_ROWS + 5);
    prop_oneof![
        4 => (table(), id()).prop_map(|(table, id)| Step::Write(table, id)),
        2 => (table(), id()).prop_map(|(table, id)| Step::Delete(table, id)),
        1 => table().prop_map(Step::Drop),
        2 => table().prop_map(Step::Create),
        1 => (1..SCHEMAS.len()).prop_map(Step::Disagree),
        1 => (table(), id()).prop_map(|(table, id)| Step::FailFrom(table, id)),
        2 => (1..16_u8).prop_map(Step::Select),
        3 => Just(Step::Mend),
        6 => Just(Step::Run { rows_until_kill: None }),
        2 => (0..120_usize).prop_map(|rows| Step::Run { rows_until_kill: Some(rows) }),
    ]
}

struct Model {
    database: Database,
    has_cursor: bool,
    excluded: Vec<&'static str>,
    generations: u64,
    /// The schemas that have changed since a killed run, if none has succeeded since. A whole read
    /// that goes on after a kill has some rows as they were before.
    changed_since_kill: Option<BTreeSet<&'static str>>,
}

fn name(table: usize) -> TableName {
    TableName::new(SCHEMAS[table], if table == 0 { "p" } else { "o" })
}

impl Model {
    fn new(has_cursor: bool) -> Self {
        let database = Database::default();
        CURRENT.set(database.clone());
        let mut model = Self {
            database,
            has_cursor,
            excluded: Vec::new(),
            generations: 0,
            changed_since_kill: None,
        };
        (0..SCHEMAS.len() - 1).for_each(|table| model.change(Step::Create(table)));
        model
    }

    fn config(&self) -> serde_json::Value {
        json!({"excluded": self.excluded, "cursors": Vec::from_iter(self.has_cursor.then_some("seq"))})
    }

    fn change(&mut self, step: Step) {
        let mut contents = self.database.lock();
        let (tables, mut changed) = (&mut contents.tables, &SCHEMAS[1..]);
        match step {
            Step::Write(at, _)
            | Step::Delete(at, _)
            | Step::Disagree(at)
            | Step::FailFrom(at, _) => {
                changed = &SCHEMAS[at..=at];
                match (tables.get_mut(&name(at)), step) {
                    (Some(table), Step::Write(_, id)) => {
                        table.last_seq += 1;
                        table.rows.insert(id, table.last_seq);
                    }
                    (Some(table), Step::Delete(_, id)) => drop(table.rows.remove(&id)),
                    (Some(table), Step::FailFrom(_, id)) => table.fails_from = Some(id),
                    (Some(table), _) => table.disagrees = true,
                    (None, _) => {}
                }
            }
            Step::Drop(at) => {
                changed = &SCHEMAS[at..=at];
                tables.remove(&name(at));
            }
            Step::Create(at) => {
                changed = &SCHEMAS[at..=at];
                self.generations += 1;
                // No row is as it was in the table before, and the highest `seq` does not go down.
                let rows = (0..FIRST_ROWS).map(|id| (id, id + self.generations)).collect();
                let last_seq = FIRST_ROWS + self.generations;
                tables.insert(
                    name(at),
                    Table { rows, last_seq, generation: self.generations, ..Table::default() },
                );
            }
            Step::Select(bits) => {
                self.excluded = (1..SCHEMAS.len())
                    .filter(|at| bits & (1 << (at - 1)) == 0)
                    .map(|at| SCHEMAS[at])
                    .collect();
            }
            Step::Mend | Step::Run { .. } => {
                self.excluded.clear();
                for table in tables.values_mut() {
                    (table.disagrees, table.fails_from) = (false, None);
                }
            }
        }
        self.changed_since_kill.iter_mut().for_each(|schemas| schemas.extend(changed));
    }

    fn selected(&self) -> Vec<TableName> {
        let contents = self.database.lock();
        contents.tables.keys().filter(|it| !self.excluded.contains(&&*it.schema)).cloned().collect()
    }

    fn source(&self) -> Rows {
        let mut rows = Rows::new();
        for name in self.selected() {
            let own = &self.database.lock().tables[&name].rows;
            rows.extend(own.iter().map(|(&id, &seq)| ((name.schema.to_string(), id), seq)));
        }
        rows
    }

    /// Returns whether the run succeeded.
    fn run(&mut self, destination: &mut impl Destination, rows_until_kill: Option<usize>) -> bool {
        self.database.lock().rows_until_kill = rows_until_kill;
        let outcome = block_on(async {
            tokio::select! {
                outcome = destination.run(self) => Some(outcome.is_ok()),
                () = self.database.killed.notified() => None,
            }
        });
        destination.load(outcome.is_none());
        match outcome {
            Some(true) => self.check(destination),
            Some(false) => {}
            None => drop(self.changed_since_kill.get_or_insert_default()),
        }
        outcome == Some(true)
    }

    fn check(&mut self, destination: &impl Destination) {
        let excused =
            self.changed_since_kill.take().filter(|_| !self.has_cursor && destination.resumes());
        let (mut source, mut copy) = (self.source(), destination.rows(self));
        source.retain(|(schema, _), _| excused.as_ref().is_none_or(|it| !it.contains(&**schema)));
        // No cursor sees a deleted row.
        let is_excused = |schema: &str| {
            self.has_cursor || excused.as_ref().is_some_and(|it| it.contains(schema))
        };
        copy.retain(|key, _| source.contains_key(key) || !is_excused(&key.0));
        assert_eq!(copy, source);
    }
}

fn follow<D: Destination>(has_cursor: bool, steps: &[Step]) {
    let mut model = Model::new(has_cursor);
    let mut destination = block_on(D::new(&model));
    for &step in steps {
        match step {
            Step::Run { rows_until_kill } => drop(model.run(&mut destination, rows_until_kill)),
            change => model.change(change),
        }
    }
    // No state may leave a healthy source unreadable. Each table that was replaced can cost one run.
    for step in [Step::Mend, Step::Create(0), Step::Create(1)] {
        model.change(step);
    }
    assert!((0..3).any(|_| model.run(&mut destination, None)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, ..seeded() })]

    #[test]
    fn files_equal_the_source(has_state: bool, steps in prop::collection::vec(step(), 0..25)) {
        follow::<Files>(has_state, &steps);
    }

    #[test]
    fn airbytes_destination_equals_the_source(has_cursor: bool, steps in prop::collection::vec(step(), 0..25)) {
        follow::<Airbyte>(has_cursor, &steps);
    }

    #[test]
    fn singers_target_equals_the_source(has_cursor: bool, steps in prop::collection::vec(step(), 0..25)) {
        follow::<Singer>(has_cursor, &steps);
    }

    #[test]
    fn flows_collections_equal_the_source(steps in prop::collection::vec(step(), 0..25)) {
        follow::<Flow>(true, &steps);
    }

    #[test]
    fn verify_sees_every_row(steps in prop::collection::vec(step(), 0..10)) {
        follow::<Verify>(false, &steps);
    }
}
