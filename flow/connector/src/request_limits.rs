//! Holds a request to its limits before any of it is built. An empty binding takes two bytes to
//! send, and over a hundred to hold.

use std::fmt;

use anyhow::Context;
use prost::encoding::{DecodeContext, WireType, decode_key, decode_varint, skip_field};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::limits::{Items, Part, REQUEST};

pub(crate) const INVALID_PROTOBUF: &str = "the request is not valid protobuf";

pub(crate) fn check_protobuf(request: &[u8]) -> anyhow::Result<()> {
    RequestLimits::default().protobuf(REQUEST, request)
}

/// The outer error is for malformed JSON, and the inner one for a limit.
pub(crate) fn check_json(request: &[u8]) -> serde_json::Result<anyhow::Result<()>> {
    let mut limits = RequestLimits::default();
    let walked = Walk { part: REQUEST, limits: &mut limits }
        .deserialize(&mut serde_json::Deserializer::from_slice(request));
    limits.excess.map_or(walked.map(Ok), |excess| Ok(Err(excess)))
}

#[derive(Default)]
struct RequestLimits {
    bindings: usize,
    pointers: usize,
    /// Kept here, because serde's errors cannot carry it.
    excess: Option<anyhow::Error>,
}

impl RequestLimits {
    fn count(&mut self, items: Items) -> anyhow::Result<()> {
        let count = match items {
            Items::Bindings => &mut self.bindings,
            Items::Pointers => &mut self.pointers,
        };
        *count += 1;
        items.check(*count)
    }

    fn protobuf(&mut self, part: Part, mut bytes: &[u8]) -> anyhow::Result<()> {
        match part {
            Part::Message(fields) => {
                while !bytes.is_empty() {
                    let (tag, content) = take_field(&mut bytes).context(INVALID_PROTOBUF)?;
                    if let Some(&(.., part)) = fields.iter().find(|field| field.0 == tag) {
                        self.protobuf(part, content)?;
                    }
                }
                Ok(())
            }
            // Each item is sent as a field of its own.
            Part::List(items, &item) => self.count(items).and_then(|()| self.protobuf(item, bytes)),
            Part::Embedded(values) => values.check(bytes),
            Part::Other => Ok(()),
        }
    }

    fn stop_at<E: de::Error>(&mut self, checked: anyhow::Result<()>) -> Result<(), E> {
        self.excess = checked.err();
        self.excess.as_ref().map_or(Ok(()), |excess| Err(E::custom(excess)))
    }
}

/// Its tag and its content, which is empty for a number.
fn take_field<'m>(message: &mut &'m [u8]) -> Option<(u32, &'m [u8])> {
    let (tag, wire_type) = decode_key(message).ok()?;
    if wire_type != WireType::LengthDelimited {
        return skip_field(wire_type, tag, message, DecodeContext::default())
            .ok()
            .map(|()| (tag, &[][..]));
    }
    let length = usize::try_from(decode_varint(message).ok()?).ok()?;
    Some((tag, message.split_off(..length)?))
}

struct Walk<'c> {
    part: Part,
    limits: &'c mut RequestLimits,
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        match self.part {
            Part::Message(_) | Part::List(..) => json.deserialize_any(self),
            Part::Embedded(values) => {
                let embedded = <&RawValue>::deserialize(json)?;
                self.limits.stop_at(values.check(embedded.get().as_bytes()))
            }
            Part::Other => IgnoredAny::deserialize(json).map(drop),
        }
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a part of a request")
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut json: A) -> Result<(), A::Error> {
        let Part::Message(fields) = self.part else { return Err(de::Error::custom("not a list")) };
        while let Some(name) = json.next_key::<String>()? {
            let part = fields.iter().find(|field| field.1 == name).map_or(Part::Other, |it| it.2);
            json.next_value_seed(Walk { part, limits: self.limits })?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut json: A) -> Result<(), A::Error> {
        let Part::List(items, &part) = self.part else {
            return Err(de::Error::custom("not a message"));
        };
        while json.next_element_seed(Walk { part, limits: self.limits })?.is_some() {
            let checked = self.limits.count(items);
            self.limits.stop_at(checked)?;
        }
        Ok(())
    }
}
