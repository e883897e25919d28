//! Turns a value of `read --plain` back into SQL, by the manual's rules alone.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::value::RawValue;

use crate::support::server::Engine;

pub fn to_sql(engine: Engine, ty: &str, json: &str) -> String {
    match engine {
        _ if json == "null" => "NULL".into(),
        Engine::Postgres => postgres(ty, json),
        _ => mysql(ty, json),
    }
}

/// An expression that is the same for two values only if they are stored alike.
pub fn exact_form(engine: Engine, ty: &str, value: &str) -> String {
    match engine {
        // White space between tokens is no part of a JSON value.
        Engine::Postgres if ty == "json" => {
            format!(r"regexp_replace({value}::text, '([:,])\s+', '\1', 'g')")
        }
        Engine::Mysql if ty.starts_with("json") => {
            format!("CAST(JSON_EXTRACT({value}, '$') AS CHAR)")
        }
        Engine::Postgres if ty == "real" || ty == "double precision" => {
            format!("float8send({value})")
        }
        Engine::Postgres => format!("{value}::text"),
        _ if ty == "float" || ty == "double" => value.into(),
        _ => format!("CAST({value} AS BINARY)"),
    }
}

/// The server's text for a scalar.
fn text(ty: &str, json: &str) -> String {
    if !ty.starts_with("json") || ty == "jsonpath" {
        return serde_json::from_str(json).unwrap_or_else(|_| json.into());
    }
    let wrapped = serde_json::from_str::<BTreeMap<String, String>>(json);
    wrapped.ok().and_then(|mut it| it.remove("$text")).unwrap_or_else(|| json.into())
}

fn postgres(ty: &str, json: &str) -> String {
    let literal =
        format!("'{}'", text(if ty.ends_with("[]") { "" } else { ty }, json).replace('\'', "''"));
    let element = if ty == "words" { Some("text") } else { ty.strip_suffix("[]") };
    let value = match (element, serde_json::from_str::<Vec<&RawValue>>(json)) {
        _ if json == "null" => "NULL".into(),
        (Some(element), Ok(items)) => {
            let holds_lists = matches!(element, "jsonb" | "words");
            let item = |it: &&RawValue| {
                postgres(
                    if it.get().starts_with('[') && !holds_lists { ty } else { element },
                    it.get(),
                )
            };
            format!("ARRAY[{}]", items.iter().map(item).join(", "))
        }
        _ if ty == "bytea" => format!("decode({literal}, 'base64')"),
        _ if ty == "money" => format!("{literal}::numeric"),
        _ if ty == "pair" => format!("json_populate_record(NULL::pair, {literal})"),
        _ => literal,
    };
    format!("({value}::{ty})")
}

fn mysql(ty: &str, json: &str) -> String {
    let text = text(ty, json);
    let literal = |text: &str| format!("CONVERT(X'{:02X}' USING utf8mb4)", text.bytes().format(""));
    let is = |words: &str| words.split(' ').any(|word| ty.contains(word));
    if let [stand_in @ '\u{10F000}'..='\u{10F7FF}'] = text.chars().take(2).collect_vec()[..] {
        format!("X'{:X}'", u32::from(stand_in) - 0x10_F000 + 0xD800)
    } else if is("binary blob vector") {
        format!("FROM_BASE64('{text}')")
    } else if is("point line polygon geometry") {
        // In storage, the SRID comes before the shape, whose longitude is first.
        let (srid, shape) =
            text.strip_prefix("SRID=").and_then(|it| it.split_once(';')).unwrap_or(("0", &text));
        let srid = srid.parse::<u32>().unwrap().to_le_bytes();
        format!(
            "CONCAT(X'{:02X}', ST_AsBinary(ST_GeomFromText('{shape}')))",
            srid.iter().format("")
        )
    } else if let Some(utc) = text.strip_suffix('Z').filter(|_| is("datetime timestamp")) {
        // The configured zone, and that of the test's session.
        format!("'{utc}' + INTERVAL {} MINUTE", if is("datetime") { 330 } else { 120 })
    } else if text.len() > 1 << 20 {
        // In hexadecimal it would not fit into a packet.
        format!("'{text}'")
    } else if json.starts_with('"') || is("json") {
        literal(&text)
    } else {
        text
    }
}
