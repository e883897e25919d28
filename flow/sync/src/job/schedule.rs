//! When each piece of a repeating job is next due.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

/// Failures and unchanged schemas make the wait longer, but never longer than this.
const LONGEST: Duration = Duration::from_hours(2);
const LATEST_FIRST_RETRY: Duration = Duration::from_mins(10);
const SHORTEST_FOR_INFERENCE: Duration = Duration::from_mins(1);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Task {
    /// Reading and writing the catalog's files.
    Files,
    Discovery(String),
    Inference(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Changed,
    Unchanged,
    Failed,
}

pub(super) struct Schedule {
    every: Duration,
    entries: HashMap<Task, Entry>,
}

#[derive(Clone, Copy)]
struct Entry {
    due: Instant,
    /// Between successes.
    interval: Duration,
    failures: u32,
}

impl Schedule {
    pub fn new(every: Duration) -> Self {
        Self { every, entries: HashMap::new() }
    }

    pub fn is_due(&self, task: &Task, now: Instant) -> bool {
        self.entries.get(task).is_none_or(|entry| entry.due <= now)
    }

    pub fn record(&mut self, task: Task, outcome: Outcome, now: Instant) {
        let last = self.entries.get(&task);
        let interval = last.map_or(self.every.min(LONGEST), |entry| entry.interval);
        let interval = match (&task, outcome) {
            (Task::Inference(_), Outcome::Changed) => {
                (interval / 4).max(self.every.min(SHORTEST_FOR_INFERENCE))
            }
            (Task::Inference(_), Outcome::Unchanged) => (interval * 2).min(LONGEST),
            (Task::Inference(_), Outcome::Failed) => interval,
            _ => self.every,
        };
        let failures =
            if outcome == Outcome::Failed { last.map_or(0, |entry| entry.failures) + 1 } else { 0 };
        let wait = match failures.checked_sub(1) {
            None => interval,
            Some(earlier) => {
                let first = (self.every * 2).min(LATEST_FIRST_RETRY);
                first.saturating_mul(2_u32.saturating_pow(earlier)).min(LONGEST.max(self.every))
            }
        };
        self.entries.insert(task, Entry { due: now + wait, interval, failures });
    }

    /// Forgets the tasks of captures and collections that have left the catalog.
    pub fn keep(&mut self, tasks: &HashSet<Task>) {
        self.entries.retain(|task, _| *task == Task::Files || tasks.contains(task));
    }

    pub fn hurry(&mut self, now: Instant) {
        self.entries.values_mut().for_each(|entry| entry.due = now);
    }

    /// While the files cannot be read or written, nothing else can be done.
    pub fn next(&self) -> Option<Instant> {
        let files = self.entries.get(&Task::Files)?;
        if files.failures > 0 {
            Some(files.due)
        } else {
            self.entries.values().map(|entry| entry.due).min()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Outcome::{Changed, Failed, Unchanged};
    use super::*;

    fn waits(every: u64, task: &Task, outcomes: &[Outcome]) -> Vec<u64> {
        let (mut schedule, now) = (Schedule::new(Duration::from_mins(every)), Instant::now());
        let wait = |&outcome| {
            schedule.record(task.clone(), outcome, now);
            (schedule.entries[task].due - now).as_secs() / 60
        };
        outcomes.iter().map(wait).collect()
    }

    #[test]
    fn failures_back_off_until_a_success() {
        let (capture, outcomes) = (
            Task::Discovery("c".into()),
            [Failed, Failed, Failed, Failed, Failed, Changed, Failed],
        );
        assert_eq!(waits(120, &capture, &outcomes), [10, 20, 40, 80, 120, 120, 10]);
        assert_eq!(waits(1, &capture, &outcomes), [2, 4, 8, 16, 32, 1, 2]);
    }

    #[test]
    fn a_changing_schema_is_checked_more_often_and_a_quiet_one_less() {
        let collection = Task::Inference("c".into());
        assert_eq!(
            waits(1440, &collection, &[Changed, Changed, Changed, Changed, Unchanged]),
            [30, 7, 1, 1, 2]
        );
        assert_eq!(waits(20, &collection, &[Unchanged; 4]), [40, 80, 120, 120]);
    }
}
