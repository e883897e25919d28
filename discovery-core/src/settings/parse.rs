//! Turns settings into Rust values, or says all that is wrong with them.

use anyhow::Context;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::conform::conform;
use crate::model::FailureKind;

/// Takes the schema of `T`, which callers that parse many values keep.
pub fn parse<T: DeserializeOwned>(schema: &Value, settings: Value) -> anyhow::Result<T> {
    from_checked(check(schema, settings)?)
}

/// Gives the settings the types that the schema asks for, or says all that is wrong with them.
/// It never quotes a value that could be a secret.
pub fn check(schema: &Value, mut settings: Value) -> anyhow::Result<Value> {
    match &conform(schema, &mut settings)[..] {
        [] => Ok(settings),
        problems => Err(FailureKind::Configuration.because(problems.join("; "))),
    }
}

pub fn from_checked<T: DeserializeOwned>(settings: Value) -> anyhow::Result<T> {
    // Serde's message would quote the value. After `check`, only a wrong schema can lead here.
    serde_json::from_value(settings).ok().context("the settings do not have the expected shape")
}
