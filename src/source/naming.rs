//! Decides which of a SOURCE, a file and the environment names the database, and of which engine it is.

use std::env;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use discovery_core::Engine;
use discovery_core::backend::Locator;
use discovery_core::settings::{RawSettings, is_given};
use itertools::Itertools;

use super::config_file;
use crate::engines::{self, ENGINES};
use crate::redact::file_name;

const URL_VARIABLE: &str = "DATABASE_URL";

type Choice = Option<&'static Engine>;

/// For an argument that may also be a file's name.
pub fn names_a_database(argument: &str) -> bool {
    argument.contains("://") || !Path::new(argument).exists() && locate(argument).is_ok()
}

pub fn resolve(
    source: Option<&str>,
    path: Option<&Path>,
    flag: Choice,
) -> anyhow::Result<(&'static Engine, RawSettings)> {
    let read = |path: &Path| {
        let mut file = config_file::read(path)?;
        anyhow::Ok((chosen_engine(flag, &mut file)?, file))
    };
    let (engine, file) = match path {
        Some(path) => read(path).with_context(|| format!("cannot read {}", file_name(path)))?,
        None => (flag, RawSettings::new()),
    };
    if let Some(source) = source {
        return from_text(source, engine, file).context("cannot use SOURCE");
    }

    // A file that tries to name a server must never be taken to mean some other one.
    let names_a_server =
        ["address", "host", "hostname", "user"].iter().any(|it| is_given(file.get(*it)));
    if !names_a_server {
        if let Some(url) = variable(URL_VARIABLE) {
            return from_text(&url, engine, file).context(format!("cannot use {URL_VARIABLE}"));
        }
        let is_set_up = |it: &&Engine| path.is_none() || (it.client.names_a_database)();
        if let Some(engine) = engine.or_else(engine_with_a_server_variable).filter(is_set_up) {
            let config = (engine.client.complete)(Locator::ClientSettings, file)?;
            return Ok((engine, config));
        }
    }
    match (engine, path) {
        (Some(engine), _) => Ok((engine, (engine.client.complete)(Locator::File, file)?)),
        (None, Some(path)) if names_a_server => {
            bail!(
                "{} does not say its engine; add one, as in `engine: postgres`, or use --engine",
                path.display()
            )
        }
        (None, _) => bail!(
            "no database was named; give a URL or --config with an address, set {URL_VARIABLE} or \
             PGHOST, or use --engine mysql with ~/.my.cnf"
        ),
    }
}

fn chosen_engine(flag: Choice, file: &mut RawSettings) -> anyhow::Result<Choice> {
    let setting = file.remove("engine").filter(|it| is_given(Some(it)));
    let in_file = setting.as_ref().and_then(|it| engines::named(it.as_str()?));
    ensure!(
        setting.is_none() || in_file.or(flag).is_some(),
        "engine must be one of {}",
        ENGINES.iter().map(|it| it.name).format(", ")
    );
    if let Some((in_file, flag)) = in_file.zip(flag) {
        let (in_file, flag) = (in_file.name, flag.name);
        ensure!(in_file == flag, "its engine is {in_file}, but --engine is {flag}; remove one");
    }
    Ok(flag.or(in_file))
}

fn from_text(
    text: &str,
    chosen: Choice,
    file: RawSettings,
) -> anyhow::Result<(&'static Engine, RawSettings)> {
    ensure!(!text.trim().is_empty(), "it is empty; check that the variable which holds it is set");
    ensure!(
        !text.trim().starts_with(['"', '\'']) && !text.starts_with("psql "),
        "it starts with a quote or a command; give only the URL or the connection string itself"
    );
    let (found, locator) = locate(text)?;
    let chosen = chosen.unwrap_or(found);
    ensure!(
        found.name == chosen.name,
        "it is for {}, but --engine or the file says {}; give a database of that engine",
        found.title,
        chosen.name
    );
    Ok((found, (found.client.complete)(locator, file)?))
}

fn locate(text: &str) -> anyhow::Result<(&'static Engine, Locator<'_>)> {
    let text = text.trim();
    // A password in a connection string may have `://` in it.
    let found = match text.split_once("://").filter(|(scheme, _)| !scheme.contains('=')) {
        Some((scheme, _)) => engines::with_scheme(scheme).map(|it| (it, Locator::Url(text))),
        None => (ENGINES.into_iter().find(|it| (it.client.recognises)(text)))
            .map(|it| (it, Locator::ConnectionString(text))),
    };
    found.with_context(|| {
        let schemes = ENGINES.iter().flat_map(|it| it.spellings()).format("://, ");
        format!(
            "it must start with one of {schemes}://, or be a connection string such as \
             'host=db dbname=shop' or 'Server=db;Database=shop'; for a file, use --config"
        )
    })
}

fn engine_with_a_server_variable() -> Choice {
    let is_set = |name: &&str| variable(name).is_some();
    ENGINES.into_iter().find(|it| it.client.server_variables.iter().any(is_set))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}
