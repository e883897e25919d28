//! Finds out whether a collection's schema allows a value at some location. Users may have
//! written that schema themselves, or wrapped ours in theirs.

use regex::Regex;
use serde_json::Value;

use crate::Pointer;

/// References can form cycles, so only this many subschemas are visited for one question.
const MAX_STEPS: usize = 10_000;
const MAX_DEPTH: usize = 100;

/// Where several schemas apply at once, the greatest of their answers wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Allowance {
    /// The schema does not mention the location, and so allows anything there.
    Open,
    Declared,
    /// Declared, with an order to Flow to hash or drop the value.
    Redacted,
    Forbidden,
}

impl Allowance {
    pub fn is_declared(self) -> bool {
        matches!(self, Self::Declared | Self::Redacted)
    }
}

pub fn allowance(schema: &Value, pointer: &Pointer) -> Allowance {
    Walk::through(schema, pointer, &["items"])
}

/// Whether Flow hashes or drops the value at a location, or any part of it.
pub fn redacts_within(schema: &Value, pointer: &Pointer) -> bool {
    let parts = ["items", "properties", "patternProperties", "additionalProperties"];
    Walk::through(schema, pointer, &parts) == Allowance::Redacted
}

struct Walk<'s> {
    root: &'s Value,
    /// The keywords for those parts of a value whose `redact` counts as the value's own.
    parts: &'s [&'s str],
    steps: usize,
    depth: usize,
}

impl<'s> Walk<'s> {
    fn through(root: &'s Value, pointer: &Pointer, parts: &'s [&'s str]) -> Allowance {
        Self { root, parts, steps: 0, depth: 0 }.allowance(root, root, pointer.names())
    }

    /// `base` is the nearest schema with an `$id`, which a reference by fragment starts from.
    fn allowance(&mut self, schema: &'s Value, base: &'s Value, names: &[String]) -> Allowance {
        self.steps += 1;
        if schema == false {
            return Allowance::Forbidden;
        }
        if self.steps > MAX_STEPS || self.depth > MAX_DEPTH {
            return Allowance::Open;
        }
        let base = if schema["$id"].is_string() { schema } else { base };
        self.depth += 1;
        let own = match names.split_first() {
            Some((name, rest)) => self.own(schema, base, name, rest),
            None if self.redacts(schema, base) => Allowance::Redacted,
            None => Allowance::Declared,
        };
        let allowance = own.max(self.combined(schema, base, names));
        self.depth -= 1;
        match allowance {
            Allowance::Open if schema["unevaluatedProperties"] == false => Allowance::Forbidden,
            allowance => allowance,
        }
    }

    fn redacts(&mut self, schema: &'s Value, base: &'s Value) -> bool {
        let subschemas = |&keyword: &&str| match (keyword, &schema[keyword]) {
            (_, Value::Null) => Vec::new(),
            ("properties" | "patternProperties", Value::Object(named)) => named.values().collect(),
            (_, subschema) => vec![subschema],
        };
        let mut parts = self.parts.iter().flat_map(subschemas);
        schema["redact"].is_object()
            || parts.any(|part| self.allowance(part, base, &[]) == Allowance::Redacted)
    }

    fn own(
        &mut self,
        schema: &'s Value,
        base: &'s Value,
        name: &str,
        rest: &[String],
    ) -> Allowance {
        let patterns = schema["patternProperties"].as_object().into_iter().flatten();
        let by_pattern = patterns
            .filter(|(pattern, _)| Regex::new(pattern).is_ok_and(|regex| regex.is_match(name)))
            .map(|(_, subschema)| subschema);
        let declared = schema["properties"].get(name).into_iter().chain(by_pattern);
        match declared.map(|subschema| self.allowance(subschema, base, rest)).max() {
            Some(allowance) => allowance,
            None if schema["additionalProperties"] == false => Allowance::Forbidden,
            None => Allowance::Open,
        }
    }

    fn combined(&mut self, schema: &'s Value, base: &'s Value, names: &[String]) -> Allowance {
        let list = |keyword| schema[keyword].as_array().into_iter().flatten();
        let mut allowances: Vec<_> =
            list("allOf").map(|it| self.allowance(it, base, names)).collect();
        if let Some((target, base)) = schema["$ref"].as_str().and_then(|to| self.resolve(to, base))
        {
            allowances.push(self.allowance(target, base, names));
        }
        for keyword in ["anyOf", "oneOf"] {
            let preference =
                |allowance: &Allowance| (*allowance != Allowance::Forbidden, *allowance);
            allowances.extend(
                list(keyword).map(|it| self.allowance(it, base, names)).max_by_key(preference),
            );
        }
        allowances.into_iter().max().unwrap_or(Allowance::Open)
    }

    /// Returns the target and its base.
    fn resolve(&self, reference: &str, base: &'s Value) -> Option<(&'s Value, &'s Value)> {
        let (id, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let base = if id.is_empty() { base } else { find(self.root, "$id", id)? };
        let is_anchor = !fragment.is_empty() && !fragment.starts_with('/');
        let target =
            if is_anchor { find(base, "$anchor", fragment) } else { base.pointer(fragment) };
        Some((target?, base))
    }
}

/// Searches a schema and its definitions.
fn find<'s>(schema: &'s Value, keyword: &str, wanted: &str) -> Option<&'s Value> {
    if schema[keyword] == wanted {
        return Some(schema);
    }
    let sections = ["$defs", "definitions"].into_iter().filter_map(|name| schema[name].as_object());
    sections.flatten().find_map(|(_, definition)| find(definition, keyword, wanted))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn allowances(schema: &Value) -> [Allowance; 3] {
        ["/a/b", "/a/c", "/z"].map(|pointer| allowance(schema, &pointer.parse().unwrap()))
    }

    #[test]
    fn a_closed_schema_is_seen_through_any_wrapping() {
        let closed =
            json!({"properties": {"a": {"properties": {"b": {}}}}, "additionalProperties": false});
        let mut with_id = closed.clone();
        with_id["$id"] = "flow://connector-schema".into();
        for schema in [
            json!({"$defs": {"x": with_id}, "$ref": "flow://connector-schema"}),
            json!({"definitions": {"x": closed}, "allOf": [{}, {"$ref": "#/definitions/x"}]}),
            json!({"anyOf": [false, closed]}),
            json!({"allOf": [{"patternProperties": {"^a$": {"properties": {"b": true}}}}], "unevaluatedProperties": false, "properties": {"a": {"properties": {"c": {}}}}}),
        ] {
            let [declared, _, other] = allowances(&schema);
            assert_eq!([declared, other], [Allowance::Declared, Allowance::Forbidden], "{schema}");
        }
        assert_eq!(allowances(&closed)[1], Allowance::Open);
    }

    #[test]
    fn a_redaction_is_seen_behind_a_reference_and_inside_a_value() {
        let hashed = json!({"$ref": "#/$defs/hashed"});
        let schema = json!({
            "$defs": {"hashed": {"redact": {"strategy": "sha256"}}},
            "properties": {
                "whole": hashed,
                "list": {"items": hashed},
                "part": {"properties": {"a": {"additionalProperties": hashed}}},
                "plain": {"properties": {"redact": {}}, "additionalProperties": false},
            },
        });
        let verdicts = ["whole", "list", "part", "plain"].map(Pointer::to_property).map(|it| {
            (allowance(&schema, &it) == Allowance::Redacted, redacts_within(&schema, &it))
        });
        assert_eq!(verdicts, [(true, true), (true, true), (false, true), (false, false)]);
    }

    #[test]
    fn a_cycle_of_references_ends() {
        assert_eq!(
            allowances(&json!({"$ref": "#", "allOf": [{"$ref": "#"}]})),
            [Allowance::Open; 3]
        );
    }
}
