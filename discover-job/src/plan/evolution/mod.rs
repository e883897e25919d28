//! What happens downstream when a collection changes in a way that its readers cannot follow.

mod readers;
mod recreation;

use serde_json::Value;

pub(super) use self::readers::protect_readers;
pub(super) use self::recreation::Recreation;
use crate::catalog::{Edit, Place};

fn backfill(place: &Place, binding: &Value) -> Edit {
    Edit::Set(
        place.join("backfill"),
        binding["backfill"].as_u64().unwrap_or_default().saturating_add(1).into(),
    )
}
