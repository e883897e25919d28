//! How much each part of a request may hold.

use anyhow::ensure;
use discovery_core::settings::has_more_values;

/// A limit on the keys and values of some embedded JSON.
#[derive(Clone, Copy)]
pub(crate) struct Values {
    subject: &'static str,
    limit: usize,
}

const CONFIG: Values = Values { subject: "the configuration", limit: 250_000 };
const RESOURCE: Values = Values { subject: "a binding's resource", limit: 250_000 };
const SCHEMA: Values = Values { subject: "a collection's schema", limit: 2_000_000 };
pub(crate) const BOOKMARK: Values = Values { subject: "a checkpoint", limit: 250_000 };

impl Values {
    pub fn check(self, json: &[u8]) -> anyhow::Result<()> {
        let Self { subject, limit } = self;
        ensure!(
            !has_more_values(json, limit),
            "{subject} holds more than {limit} keys and values; remove what it does not need"
        );
        Ok(())
    }
}

/// A limit on the items of some lists, over the whole request.
#[derive(Clone, Copy)]
pub(crate) enum Items {
    Bindings,
    Pointers,
}

impl Items {
    pub fn check(self, count: usize) -> anyhow::Result<()> {
        let (subject, limit) = match self {
            Self::Bindings => ("bindings and linked collections", 1_000_000),
            Self::Pointers => ("keys and projections", 4_000_000),
        };
        ensure!(
            count <= limit,
            "the request has more than {limit} {subject}; split its tables between captures"
        );
        Ok(())
    }
}

/// An outline of `messages`, with only the fields that can grow and those that lead to them.
#[derive(Clone, Copy)]
pub(crate) enum Part {
    /// Each field has its tag, and its name in JSON.
    Message(&'static [(u32, &'static str, Part)]),
    List(Items, &'static Part),
    Embedded(Values),
    Other,
}

pub(crate) const REQUEST: Part = Part::Message(&[
    (2, "discover", Part::Message(&[(2, "config", Part::Embedded(CONFIG))])),
    (3, "validate", VALIDATE),
    (5, "open", Part::Message(&[(1, "capture", CAPTURE)])),
]);

const VALIDATE: Part = Part::Message(&[
    (3, "config", Part::Embedded(CONFIG)),
    (4, "bindings", Part::List(Items::Bindings, &VALIDATE_BINDING)),
    (7, "linkedCollections", Part::List(Items::Bindings, &COLLECTION)),
]);

const VALIDATE_BINDING: Part = Part::Message(&[
    (1, "resourceConfig", Part::Embedded(RESOURCE)),
    (2, "collection", COLLECTION),
]);

const CAPTURE: Part = Part::Message(&[
    (3, "config", Part::Embedded(CONFIG)),
    (4, "bindings", Part::List(Items::Bindings, &CAPTURE_BINDING)),
    (12, "linkedCollections", Part::List(Items::Bindings, &COLLECTION)),
]);

const CAPTURE_BINDING: Part = Part::Message(&[
    (1, "resourceConfig", Part::Embedded(RESOURCE)),
    (3, "collection", COLLECTION),
]);

const COLLECTION: Part = Part::Message(&[
    (3, "key", Part::List(Items::Pointers, &Part::Other)),
    (6, "projections", Part::List(Items::Pointers, &Part::Message(&[]))),
    (8, "writeSchema", Part::Embedded(SCHEMA)),
]);
