//! Shortens a report in which the same thing happens to thousands of tables.

use std::collections::HashMap;

use flow_sync::Event;
use indicatif::HumanCount;
use itertools::Itertools;

/// Up to this many events of a kind are all shown. Of more, only the first few are.
const ALL_UP_TO: usize = 10;
const EXAMPLES: usize = 3;

pub fn sum_up(events: Vec<&Event>, show: impl Fn(&Event) -> String) -> Vec<String> {
    let totals = events.iter().map(|event| kind_of(event)).counts();
    let (mut lines, mut seen) = (Vec::new(), HashMap::new());
    for event in events {
        let kind = kind_of(event);
        let total = totals[&kind];
        let count = seen.entry(kind).and_modify(|count| *count += 1).or_insert(1);
        if total <= ALL_UP_TO || *count <= EXAMPLES {
            lines.push(show(event));
        }
        if total > ALL_UP_TO && *count == EXAMPLES {
            let more = HumanCount((total - EXAMPLES) as u64);
            lines.push(format!("  and {more} more like that; --log keeps each one"));
        }
    }
    lines
}

/// The event's sentence, without the names of tables and collections.
fn kind_of(event: &Event) -> String {
    event.detail.split(' ').filter(|word| !word.contains(['.', '/'])).join(" ")
}
