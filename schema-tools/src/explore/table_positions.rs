//! Finds where some SQL reads or writes a table by its plain name. It need not be valid, and may be within a string.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"%rowtype|[\w$]+|"[^"\n]+"|\[[^\]\n]+\]|[.(),;]"#).expect("the pattern is valid")
});
/// Their arguments have a `FROM` of another meaning.
const FUNCTIONS_WITH_FROM: [&str; 4] = ["extract", "overlay", "substring", "trim"];
const AFTER_A_LIST: [&str; 13] = [
    ";",
    "end",
    "for",
    "group",
    "into",
    "limit",
    "loop",
    "order",
    "returning",
    "select",
    "set",
    "values",
    "window",
];
const NO_TABLES: [&str; 9] =
    ["dual", "exists", "if", "lateral", "of", "on", "only", "table", "with"];

/// What a comma or a `FROM` means within one pair of parentheses.
#[derive(Clone, Copy, PartialEq)]
enum Clause {
    Tables,
    Arguments,
    Other,
}

/// Takes SQL in lower case. The names that it gives to its own subqueries are left out.
pub(super) fn plain_tables(sql: &str) -> Vec<&str> {
    let tokens = TOKEN.find_iter(sql).map(|it| it.as_str()).collect_vec();
    let (mut found, mut outer) = (Vec::new(), Vec::new());
    let (mut clause, mut is_expected) = (Clause::Other, false);
    for (&before, &token, &after) in [""].iter().chain(&tokens).chain(&[""]).tuple_windows() {
        is_expected = match token {
            "(" => {
                outer.push(clause);
                clause = match () {
                    () if is_expected && before != "table" && before != "using" => Clause::Tables,
                    () if FUNCTIONS_WITH_FROM.contains(&before) => Clause::Arguments,
                    () => Clause::Other,
                };
                clause == Clause::Tables
            }
            ")" => {
                clause = outer.pop().unwrap_or(Clause::Other);
                false
            }
            "," | "using" => clause == Clause::Tables,
            "from" if before == "distinct" || clause == Clause::Arguments => false,
            "update" if matches!(before, "for" | "key") => false,
            "from" | "truncate" | "update" => {
                clause = Clause::Tables;
                true
            }
            "into" if matches!(before, "ignore" | "insert" | "merge" | "replace") => true,
            "join" | "lock" | "table" => true,
            _ if AFTER_A_LIST.contains(&token) => {
                clause = Clause::Other;
                false
            }
            _ if NO_TABLES.contains(&token) => is_expected && token != "on" && token != "of",
            name => {
                let is_call = after == "(" && !matches!(before, "into" | "table");
                let is_table = is_expected && after != "." && !is_call || after == "%rowtype";
                found.extend(is_table.then(|| name.trim_matches(['"', '[', ']'])));
                false
            }
        };
    }
    let subqueries = tokens.iter().tuple_windows().filter_map(|it| match it {
        (name, &"as", &("(" | "materialized")) | (&("with" | "recursive"), name, _) => Some(name),
        _ => None,
    });
    let subqueries = subqueries.collect_vec();
    found.retain(|name| !subqueries.contains(&name));
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tables_are_found() {
        for (sql, expected) in [
            (r#"select x, y from a t, "b" join s.c on t.x = 1, d order by x, y"#, "a b d"),
            ("select 1 from (a join b using (id, n)), (select x, y from only c) d", "a b c"),
            ("insert into a (x, y) values (1, 2) on duplicate key update x = 1, y = 2", "a"),
            ("update a set x = 1, y = 2; delete from b using c; truncate table d, e", "a b c d e"),
            (
                "select extract(year from at) into n from a where x is distinct from y for update",
                "a",
            ),
            ("with r as (table a), q as (select 1) select * from r, q, lateral f(x, y)", "a"),
            (r#"declare r a%rowtype; lock b; select 1 from "order c", [d]"#, "a b order c d"),
            ("returns table(x int, y int) as 'execute ''drop table if exists a'''", "a"),
        ] {
            assert_eq!(plain_tables(sql).join(" "), expected, "{sql}");
        }
    }
}
