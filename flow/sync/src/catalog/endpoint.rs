//! Recognises a task's connector by its name alone. Nothing that a catalog names is ever run.

use flow_binding::Connector;
use serde_json::Value;

/// What Flow runs for a capture.
pub(crate) enum Program<'c> {
    Ours(&'c Connector),
    /// `sql-discover connector`, with a name that no engine has.
    OursWithUnknownEngine,
    /// Estuary's connector for the same engine as this one of ours.
    Estuarys(&'c Connector),
    Other,
}

impl<'c> Program<'c> {
    pub fn of(endpoint: &Value, connectors: &'c [Connector]) -> Self {
        let find = |is_it: &dyn Fn(&Connector) -> bool| connectors.iter().find(|it| is_it(it));
        let in_our_image = image(endpoint).and_then(|(_, name)| name.strip_prefix("sql-discover-"));
        if let Some(connector) = find(&|it| Some(it.engine.name) == in_our_image) {
            return Self::Ours(connector);
        }
        if let Some(name) = local_engine(endpoint) {
            return find(&|it| it.engine.is_called(name))
                .map_or(Self::OursWithUnknownEngine, Self::Ours);
        }
        // Estuary publishes each connector under several names, such as source-amazon-rds-mysql.
        let source = estuary_image(endpoint).filter(|name| name.starts_with("source-"));
        let last_word = source.and_then(|name| name.rsplit('-').next());
        let connector = last_word.and_then(|word| find(&|it| it.estuary_images.contains(&word)));
        connector.map_or(Self::Other, Self::Estuarys)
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
    use discovery_core::Engine;
    use discovery_core::backend::{Client, ConditionSyntax, SqlDialect};
    use discovery_core::sql::Quoting;
    use serde_json::json;

    use super::*;

    static FAKE: Connector = Connector::mysql(&Engine {
        name: "fake",
        aliases: &["alias"],
        title: "Fake",
        config_schema: || unreachable!(),
        read_config: |_, _| unreachable!(),
        client: Client {
            framework_schemes: &[],
            recognises: |_| false,
            server_variables: &[],
            names_a_database: || false,
            password_variable: "",
            complete: |_, _| unreachable!(),
        },
        dialect: SqlDialect {
            conditions: ConditionSyntax { quoted: "", refused: "", writing_functions: "" },
            quoting: Quoting { name: ['"', '"'], has_backslash_escapes: false },
            shared_schema: None,
            has_distinct_nulls: true,
            widens_integers: false,
            sql_type: |_| unreachable!(),
            plain_type: |_, _| unreachable!(),
            plain_expression: |_| unreachable!(),
            as_written: &[],
            has_view_defaults: false,
            align: |_| {},
            made_up_stem: |_, _| unreachable!(),
            widens_collation: |_, _| unreachable!(),
        },
    });

    #[test]
    fn connectors_are_told_by_the_names_that_their_engine_declares() {
        let image = |name| json!({"connector": {"image": name}});
        let local =
            |command: &str| json!({"local": {"command": command.split(' ').collect::<Vec<_>>()}});
        for (endpoint, expected) in [
            (image("sql-discover-fake"), "ours"),
            (image("example.com:5000/acme/sql-discover-fake:v1@sha256:00"), "ours"),
            (local("/opt/bin/sql-discover connector alias"), "ours"),
            (local("sql-discover connector oracle"), "unknown"),
            (image("example.com/estuary/source-amazon-rds-mariadb:v2"), "theirs"),
            (image("example.com/estuary/source-mariadb-batch:v1"), "other"),
            (image("example.com/acme/source-mariadb"), "other"),
            (image("sql-discover-oracle"), "other"),
            (local("./mine connector fake"), "other"),
        ] {
            let found = match Program::of(&endpoint, std::slice::from_ref(&FAKE)) {
                Program::Ours(_) => "ours",
                Program::OursWithUnknownEngine => "unknown",
                Program::Estuarys(_) => "theirs",
                Program::Other => "other",
            };
            assert_eq!(found, expected, "{endpoint}");
        }
    }
}
