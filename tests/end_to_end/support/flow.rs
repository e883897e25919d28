//! Flow's side of the capture protocol. Protobuf is handled by field number, so that no
//! definition is shared with the code under test.

use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};
use serde_json::{Value, json};

use super::bindings::Bindings;
use super::run::{Run, sql_discover};
use super::server::Engine;

#[derive(Clone, Copy)]
pub enum Codec {
    Json,
    Protobuf,
}

pub const CODECS: [Codec; 2] = [Codec::Json, Codec::Protobuf];

pub enum Request {
    Spec,
    Discover(Value),
    /// A configuration, and the resources of the bindings.
    Validate(Value, Vec<Value>),
    Apply,
    /// The bindings are as the JSON codec has them.
    Open {
        config: Value,
        bindings: Vec<Value>,
        state: Value,
    },
}

impl Codec {
    pub fn encode(self, requests: &[Request]) -> Vec<u8> {
        let encode = |request: &Request| match self {
            Self::Json => format!("{}\n", request.to_json()).into_bytes(),
            Self::Protobuf => {
                let message = request.to_protobuf();
                [u32::try_from(message.len()).unwrap().to_le_bytes().to_vec(), message].concat()
            }
        };
        requests.iter().flat_map(encode).collect()
    }

    /// Responses, as the JSON codec would have them.
    pub fn decode(self, mut output: &[u8]) -> Vec<Value> {
        if let Self::Json = self {
            assert!(output.is_empty() || output.ends_with(b"\n"));
            return str::from_utf8(output)
                .unwrap()
                .lines()
                .map(|line| serde_json::from_str(line).unwrap())
                .collect();
        }
        let mut responses = Vec::new();
        while !output.is_empty() {
            let (length, rest) = output.split_first_chunk().unwrap();
            let message;
            (message, output) = rest.split_at(u32::from_le_bytes(*length) as usize);
            responses.push(decode_message(message, RESPONSE));
        }
        responses
    }

    pub fn converse(self, engine: Engine, requests: &[Request]) -> Run {
        Run::of(sql_discover().args(["connector", engine.name()]), &self.encode(requests))
    }
}

impl Request {
    fn to_json(&self) -> Value {
        match self {
            Self::Spec => json!({"spec": {"connectorType": "IMAGE", "config": {}}}),
            Self::Discover(config) => {
                json!({"discover": {"connectorType": "IMAGE", "config": config, "name": "acme/source"}})
            }
            Self::Validate(config, resources) => {
                let binding = |resource| json!({"resourceConfig": resource, "collection": {"name": "acme/c"}, "backfill": 1});
                let bindings: Vec<_> = resources.iter().map(binding).collect();
                json!({"validate": {"name": "acme/source", "config": config, "bindings": bindings}})
            }
            Self::Apply => json!({"apply": {"capture": {"name": "acme/source"}, "version": "1"}}),
            Self::Open { config, bindings, state } => {
                let capture =
                    json!({"name": "acme/source", "config": config, "bindings": bindings});
                json!({"open": {"capture": capture, "version": "1", "range": {"keyEnd": u32::MAX}, "state": state}})
            }
        }
    }

    fn to_protobuf(&self) -> Vec<u8> {
        const IMAGE: u8 = 7;
        let name = |number| field(number, b"acme/source");
        let (number, fields) = match self {
            Self::Spec => (1, vec![vec![1 << 3, IMAGE], embedded(2, &json!({}))]),
            Self::Discover(config) => (2, vec![vec![1 << 3, IMAGE], embedded(2, config), name(3)]),
            Self::Validate(config, resources) => {
                let binding =
                    |resource| field(4, &[embedded(1, resource), field(2, &name(1))].concat());
                (
                    3,
                    vec![
                        name(1),
                        embedded(3, config),
                        resources.iter().flat_map(binding).collect(),
                    ],
                )
            }
            Self::Apply => (4, vec![field(1, &name(1)), field(2, b"1")]),
            Self::Open { config, bindings, state } => {
                let capture = [
                    name(1),
                    embedded(3, config),
                    bindings.iter().flat_map(|it| field(4, &capture_binding(it))).collect(),
                ];
                (5, vec![field(1, &capture.concat()), field(2, b"1"), embedded(4, state)])
            }
        };
        [field(number, &fields.concat()), field(100, b"internal")].concat()
    }
}

fn capture_binding(binding: &Value) -> Vec<u8> {
    let text = |number, value: &Value| field(number, value.as_str().unwrap().as_bytes());
    let collection = &binding["collection"];
    let list = |name: &str| collection[name].as_array().into_iter().flatten();
    let explicit = |it: &Value| {
        field(6, &[text(1, &it["ptr"]), text(2, &it["field"]), vec![3 << 3, 1]].concat())
    };
    let collection = [
        text(1, &collection["name"]),
        list("key").flat_map(|pointer| text(3, pointer)).collect(),
        list("projections").flat_map(explicit).collect(),
        embedded(8, &collection["writeSchema"]),
        collection.get("partitionTemplate").map_or(vec![], |it| field(9, &text(1, &it["name"]))),
    ];
    [
        embedded(1, &binding["resourceConfig"]),
        field(3, &collection.concat()),
        text(5, &binding["stateKey"]),
    ]
    .concat()
}

fn embedded(number: u32, value: &Value) -> Vec<u8> {
    field(number, value.to_string().as_bytes())
}

fn field(number: u32, bytes: &[u8]) -> Vec<u8> {
    let mut field = Vec::new();
    encode_key(number, WireType::LengthDelimited, &mut field);
    encode_varint(bytes.len() as u64, &mut field);
    [&field, bytes].concat()
}

type Fields = &'static [(u32, &'static str, Shape)];

enum Shape {
    Number,
    Flag,
    Text,
    Json,
    Message(Fields),
    Repeated(&'static Shape),
}

const TEXTS: Shape = Shape::Repeated(&Shape::Text);
const RESPONSE: Fields = &[
    (1, "spec", Shape::Message(SPEC)),
    (
        2,
        "discovered",
        Shape::Message(&[(1, "bindings", Shape::Repeated(&Shape::Message(DISCOVERED)))]),
    ),
    (
        3,
        "validated",
        Shape::Message(&[(1, "bindings", Shape::Repeated(&Shape::Message(VALIDATED)))]),
    ),
    (4, "applied", Shape::Message(&[])),
    (5, "opened", Shape::Message(&[])),
    (6, "captured", Shape::Message(&[(1, "binding", Shape::Number), (2, "doc", Shape::Json)])),
    (7, "checkpoint", Shape::Message(&[(1, "state", Shape::Message(STATE))])),
    (
        8,
        "sourcedSchema",
        Shape::Message(&[(1, "binding", Shape::Number), (2, "documentSchema", Shape::Json)]),
    ),
];
const STATE: Fields = &[(1, "updated", Shape::Json), (2, "mergePatch", Shape::Flag)];
const SPEC: Fields = &[
    (1, "protocol", Shape::Number),
    (2, "configSchema", Shape::Json),
    (3, "resourceConfigSchema", Shape::Json),
    (4, "documentationUrl", Shape::Text),
    (6, "resourcePathPointers", TEXTS),
];
const DISCOVERED: Fields = &[
    (1, "recommendedName", Shape::Text),
    (2, "resourceConfig", Shape::Json),
    (3, "documentSchema", Shape::Json),
    (4, "key", TEXTS),
    (5, "disable", Shape::Flag),
    (6, "resourcePath", TEXTS),
    (7, "isFallbackKey", Shape::Flag),
];
const VALIDATED: Fields = &[(1, "resourcePath", TEXTS)];

fn decode_message(mut bytes: &[u8], fields: Fields) -> Value {
    let mut message = serde_json::Map::new();
    while !bytes.is_empty() {
        let (number, _) = decode_key(&mut bytes).unwrap();
        let (_, name, shape) =
            fields.iter().find(|field| field.0 == number).expect("a known field");
        let slot = message.entry(*name).or_insert(json!([]));
        match shape {
            Shape::Repeated(shape) => {
                slot.as_array_mut().unwrap().push(decode_value(&mut bytes, shape))
            }
            shape => *slot = decode_value(&mut bytes, shape),
        }
    }
    message.into()
}

fn decode_value(bytes: &mut &[u8], shape: &Shape) -> Value {
    let number = decode_varint(bytes).unwrap();
    let mut payload = || bytes.split_off(..usize::try_from(number).unwrap()).unwrap();
    match shape {
        Shape::Number => number.into(),
        Shape::Flag => (number == 1).into(),
        Shape::Text => str::from_utf8(payload()).unwrap().into(),
        Shape::Json => serde_json::from_slice(payload()).unwrap(),
        Shape::Message(fields) => decode_message(payload(), fields),
        Shape::Repeated(_) => unreachable!("lists do not nest"),
    }
}

pub fn discovered(response: &Value) -> Bindings {
    Bindings(response["discovered"]["bindings"].as_array().unwrap().clone())
}

/// Checks that every line is in Flow's log format, and returns the levels and messages.
pub fn logs(run: &Run) -> Vec<(String, String)> {
    let entry = |line: &str| {
        let entry: Value =
            serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON: {line}"));
        let text = |name: &str| entry[name].as_str().unwrap().to_owned();
        humantime::parse_rfc3339(&text("ts")).unwrap();
        (text("level"), text("message"))
    };
    run.stderr.lines().map(entry).collect()
}

/// What Flow shows the user of a failed connector: the message of its last log.
#[track_caller]
pub fn failure(run: &Run) -> String {
    assert_eq!(run.code, Some(2), "{}", run.stderr);
    let (level, message) = logs(run).pop().unwrap();
    assert_eq!(level, "error");
    message
}
