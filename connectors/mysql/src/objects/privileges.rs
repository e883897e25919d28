//! Which kinds of declaration the login can see. The catalog leaves out the others without a word.

use discovery_core::sql::{Token, TokenKind};
use discovery_core::structure::{Categories, Category};
use itertools::Itertools;

use crate::dialect::Dialect;
use crate::sql_dialect::QUOTING;

/// The lines of `SHOW GRANTS`, which has those of the login's active roles too.
pub(super) struct Privileges(Vec<Line>);

struct Line {
    is_revoked: bool,
    privileges: Vec<String>,
    /// A pattern as for `LIKE`, or `None` for every database.
    schemas: Option<String>,
}

impl Privileges {
    pub fn parse(lines: impl Iterator<Item = String>) -> Self {
        Self(lines.filter_map(|line| Line::parse(&QUOTING.read(&line))).collect())
    }

    /// A routine's body may still be hidden.
    pub fn visible(&self, dialect: Dialect, schemas: &[String]) -> Categories {
        let in_all = |privilege| schemas.iter().all(|schema| self.has(privilege, Some(schema)));
        let reads_grants = self.has("select", Some("mysql"));
        let reads_routines = match dialect {
            Dialect::Dictionary { .. } => {
                self.has("select", None) || self.has("show_routine", None)
            }
            Dialect::Mysql57 | Dialect::MariaDb => reads_grants,
        };
        let needs = [
            (Category::Views, in_all("show view")),
            (Category::Triggers, in_all("trigger")),
            (
                Category::Routines,
                (reads_routines || in_all("execute") || in_all("alter routine")) && in_all("event"),
            ),
            (Category::Grants, reads_grants),
        ];
        Categories::ALL - needs.into_iter().filter(|it| !it.1).map(|it| it.0).collect()
    }

    fn has(&self, privilege: &str, schema: Option<&str>) -> bool {
        let applies = |line: &&Line| {
            line.privileges.iter().any(|it| it == privilege || it == "all privileges")
                && line
                    .schemas
                    .as_ref()
                    .is_none_or(|pattern| schema.is_some_and(|it| is_like(it, pattern)))
        };
        let is_revoked = self.0.iter().filter(applies).map(|line| line.is_revoked).collect_vec();
        is_revoked.contains(&false) && !is_revoked.contains(&true)
    }
}

impl Line {
    /// `None` for the grant of a role, or one on less than a whole database.
    fn parse(tokens: &[Token<'_>]) -> Option<Self> {
        let on = tokens.iter().position(|token| token.is("on"))?;
        let [schema, _, table, ..] = &tokens[on + 1..] else { return None };
        let words = |tokens: &[Token<'_>]| tokens.iter().map(|it| &it.text).join(" ");
        table.is("*").then_some(())?;
        Some(Self {
            is_revoked: tokens[0].is("revoke"),
            privileges: tokens.get(1..on)?.split(|it| it.is(",")).map(words).collect(),
            schemas: (schema.kind == TokenKind::Name).then(|| schema.text.to_string()),
        })
    }
}

fn is_like(name: &str, pattern: &str) -> bool {
    let (mut rest, mut pattern) = (name.chars(), pattern.chars());
    while let Some(wanted) = pattern.next() {
        let fits = match wanted {
            '%' => {
                let (rest, pattern) = (rest.as_str(), pattern.as_str());
                return (0..=rest.len())
                    .filter_map(|at| rest.get(at..))
                    .any(|it| is_like(it, pattern));
            }
            '_' => rest.next().is_some(),
            '\\' => rest.next() == pattern.next(),
            _ => rest.next() == Some(wanted),
        };
        if !fits {
            return false;
        }
    }
    rest.next().is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_privilege_holds_by_pattern_unless_it_is_revoked() {
        let lines = [
            "GRANT SELECT, SHOW VIEW ON *.* TO `me`@`%`",
            "REVOKE SHOW VIEW ON `hr`.* FROM `me`@`%`",
            r"GRANT ALL PRIVILEGES ON `t\_%`.* TO `me`@`%`",
            "GRANT TRIGGER ON `shop`.`orders` TO `me`@`%`",
            "GRANT `reader`@`%` TO `me`@`%`",
        ];
        let privileges = Privileges::parse(lines.into_iter().map(String::from));
        let has =
            |privilege, schemas: [&str; 3]| schemas.map(|it| privileges.has(privilege, Some(it)));
        assert_eq!(has("show view", ["shop", "hr", "t_1"]), [true, false, true]);
        assert_eq!(has("trigger", ["shop", "tx1", "t_1"]), [false, false, true]);
    }
}
