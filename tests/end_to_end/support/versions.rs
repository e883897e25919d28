//! Chooses the server versions that a test runs on, where all of them would take too long.

use std::time::SystemTime;

use itertools::Itertools;
use libtest_mimic::Trial;

/// Keeps each test on the oldest and the newest version of each product that it can run on.
pub fn on_two_versions(trials: Vec<Trial>) -> Vec<Trial> {
    on_the_ends(trials, |_| None)
}

/// Also on one between those, which changes from test to test and from day to day.
pub fn on_three_versions(trials: Vec<Trial>) -> Vec<Trial> {
    let day = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() / (24 * 60 * 60);
    on_the_ends(trials, |mut between| {
        let letters: u64 = split_version(between.first()?).0.bytes().map(u64::from).sum();
        let turn = usize::try_from(day + letters).unwrap();
        Some(between.swap_remove(turn % between.len()))
    })
}

fn on_the_ends(trials: Vec<Trial>, pick: impl Fn(Vec<Trial>) -> Option<Trial>) -> Vec<Trial> {
    let (ignored, runnable): (Vec<_>, Vec<_>) =
        trials.into_iter().partition(Trial::has_ignored_flag);
    let products = runnable.into_iter().chunk_by(|it| split_version(it).0.to_owned());
    let chosen = products.into_iter().flat_map(|(_, versions)| {
        let mut versions = versions.sorted_by_key(|it| split_version(it).1);
        [versions.next(), versions.next_back(), pick(versions.collect())]
    });
    chosen.flatten().chain(ignored).collect()
}

/// Gives `test@mysql-` and `[8, 4]` for `test@mysql-8.4`.
fn split_version(trial: &Trial) -> (&str, Vec<u32>) {
    let name = trial.name();
    if !name.contains('@') {
        return (name, Vec::new());
    }
    let product = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    (product, name[product.len()..].split('.').flat_map(str::parse).collect())
}
