//! Chooses the server versions that a test runs on, where all of them would take too long.

use std::time::SystemTime;

use itertools::Itertools;
use libtest_mimic::Trial;

/// For tests whose subject is ours rather than the server's. Each keeps the oldest or the newest version of each product, by its name.
pub fn on_one_version(trials: Vec<Trial>) -> Vec<Trial> {
    choose(trials, |mut versions, letters| {
        vec![versions.swap_remove(letters % 2 * (versions.len() - 1))]
    })
}

/// Keeps each test on the oldest and the newest version of each product that it can run on.
pub fn on_two_versions(trials: Vec<Trial>) -> Vec<Trial> {
    choose(trials, |versions, _| at(versions, None))
}

/// Also on one between those, which changes from test to test and from day to day.
pub fn on_three_versions(trials: Vec<Trial>) -> Vec<Trial> {
    let day = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_secs() / (24 * 60 * 60);
    choose(trials, |versions, letters| {
        let turn =
            (usize::try_from(day).unwrap() + letters).checked_rem(versions.len().saturating_sub(2));
        at(versions, turn.map(|it| it + 1))
    })
}

/// The first, the last, and any other that is given by its index.
fn at(versions: Vec<Trial>, other: Option<usize>) -> Vec<Trial> {
    let wanted = [Some(0), Some(versions.len() - 1), other];
    versions
        .into_iter()
        .enumerate()
        .filter(|it| wanted.contains(&Some(it.0)))
        .map(|it| it.1)
        .collect()
}

/// `pick` takes the trials of one test and product, in order, and a number that follows from their name.
fn choose(trials: Vec<Trial>, pick: impl Fn(Vec<Trial>, usize) -> Vec<Trial>) -> Vec<Trial> {
    let (ignored, runnable): (Vec<_>, Vec<_>) =
        trials.into_iter().partition(Trial::has_ignored_flag);
    let products = runnable.into_iter().chunk_by(|it| split_version(it).0.to_owned());
    let chosen = products.into_iter().flat_map(|(name, versions)| {
        pick(
            versions.sorted_by_key(|it| split_version(it).1).collect(),
            name.bytes().map(usize::from).sum(),
        )
    });
    chosen.chain(ignored).collect()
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
