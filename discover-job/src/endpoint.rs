//! Recognises a task's connector by its name alone. Nothing that a catalog names is ever run.

use serde_json::Value;

const ENGINES: [&str; 3] = ["postgres", "mysql", "sqlserver"];

pub(crate) enum Connector<'c> {
    /// With the engine's name, as `sql-discover connector` takes it.
    Ours(&'c str),
    Estuarys(&'static str),
    Other,
}

impl<'c> Connector<'c> {
    pub fn of(endpoint: &'c Value) -> Self {
        let ours = || {
            image(endpoint)?
                .1
                .strip_prefix("sql-discover-")
                .filter(|engine| ENGINES.contains(engine))
        };
        if let Some(engine) = ours().or_else(|| local_engine(endpoint)) {
            return Self::Ours(engine);
        }
        // Those for hosted databases are the same connectors, with names such as source-amazon-rds-mysql.
        match estuary_image(endpoint)
            .filter(|name| name.starts_with("source-"))
            .and_then(|name| name.rsplit('-').next())
        {
            Some("postgres" | "alloydb") => Self::Estuarys("postgres"),
            Some("mysql" | "mariadb") => Self::Estuarys("mysql"),
            Some("sqlserver") => Self::Estuarys("sqlserver"),
            _ => Self::Other,
        }
    }
}

pub(crate) fn estuary_image(endpoint: &Value) -> Option<&str> {
    image(endpoint)
        .filter(|(owner, _)| owner.rsplit('/').next() == Some("estuary"))
        .map(|(_, name)| name)
}

/// The owner and the name, without a tag or a digest.
fn image(endpoint: &Value) -> Option<(&str, &str)> {
    let image = endpoint["connector"]["image"].as_str()?;
    let (owner, name) = image.rsplit_once('/').unwrap_or(("", image));
    Some((owner, name.split([':', '@']).next()?))
}

fn local_engine(endpoint: &Value) -> Option<&str> {
    let words: Vec<&str> = endpoint["local"]["command"]
        .as_array()?
        .iter()
        .map(Value::as_str)
        .collect::<Option<_>>()?;
    let [before @ .., "connector", engine] = &words[..] else { return None };
    let is_our_program =
        |word: &&str| word.rsplit('/').next().is_some_and(|name| name.starts_with("sql-discover"));
    before.iter().any(is_our_program).then_some(engine)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn connectors_are_told_by_name() {
        let image = |name| json!({"connector": {"image": name}});
        let local =
            |command: &str| json!({"local": {"command": command.split(' ').collect::<Vec<_>>()}});
        for (endpoint, expected) in [
            (image("sql-discover-mysql"), "ours mysql"),
            (image("example.com:5000/acme/sql-discover-postgres:v1@sha256:00"), "ours postgres"),
            (local("/opt/bin/sql-discover connector sqlserver"), "ours sqlserver"),
            (image("example.com/estuary/source-amazon-rds-mariadb:v2"), "theirs mysql"),
            (image("example.com/estuary/source-postgres-batch:v1"), "other"),
            (image("example.com/acme/source-postgres"), "other"),
            (local("./mine connector postgres"), "other"),
        ] {
            let found = match Connector::of(&endpoint) {
                Connector::Ours(engine) => format!("ours {engine}"),
                Connector::Estuarys(engine) => format!("theirs {engine}"),
                Connector::Other => "other".into(),
            };
            assert_eq!(found, expected, "{endpoint}");
        }
    }
}
