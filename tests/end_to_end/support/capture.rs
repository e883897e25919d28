//! Plays Flow's part in a capture: keeps the state, and commits documents at each checkpoint.

use serde_json::{Value, json};

use super::flow::{Codec, Request};
use super::run::Run;
use super::server::Engine;

pub struct Capture {
    pub engine: Engine,
    pub codec: Codec,
    pub config: Value,
    /// As in a `CaptureSpec`.
    pub bindings: Vec<Value>,
    pub state: Value,
    /// Those committed, for each binding.
    pub documents: Vec<Vec<Value>>,
    /// The last sourced schema that was committed for each binding, or null.
    pub schemas: Vec<Value>,
}

impl Capture {
    /// Takes discovered bindings.
    pub fn new(engine: Engine, config: Value, discovered: &[Value]) -> Self {
        let binding = |found: &Value| {
            json!({
                "resourceConfig": found["resourceConfig"],
                "stateKey": found["resourcePath"][1],
                "collection": {"name": found["recommendedName"], "key": found["key"], "writeSchema": found["documentSchema"]},
            })
        };
        Self {
            engine,
            codec: Codec::Json,
            config,
            bindings: discovered.iter().map(binding).collect(),
            state: json!({}),
            documents: vec![Vec::new(); discovered.len()],
            schemas: vec![Value::Null; discovered.len()],
        }
    }

    pub fn request(&self) -> Request {
        Request::Open {
            config: self.config.clone(),
            bindings: self.bindings.clone(),
            state: self.state.clone(),
        }
    }

    pub fn open(&self) -> Run {
        self.codec.converse(self.engine, &[self.request()])
    }

    /// Runs the connector, and loses all that follows so many checkpoints. Returns how many it kept.
    /// A checkpoint that commits only schemas does not count.
    #[track_caller]
    pub fn run(&mut self, checkpoints: usize) -> usize {
        self.commit(self.codec.decode(&self.open().succeeded().stdout), checkpoints)
    }

    pub fn commit(&mut self, responses: Vec<Value>, checkpoints: usize) -> usize {
        assert_eq!(responses[0], json!({"opened": {}}));
        let (mut pending, mut kept) = (Vec::new(), 0);
        for mut response in responses.into_iter().skip(1) {
            if response.get("checkpoint").is_none() {
                pending.push(response);
            } else if kept < checkpoints {
                assert_eq!(response["checkpoint"]["state"]["mergePatch"], true);
                let patch = response["checkpoint"]["state"]["updated"].take();
                let has_rows = pending.iter().any(|it: &Value| it.get("captured").is_some());
                kept += usize::from(has_rows || patch != json!({}));
                merge_patch(&mut self.state, patch);
                pending.drain(..).for_each(|response| self.apply(response));
            }
        }
        kept
    }

    fn apply(&mut self, mut response: Value) {
        let binding = |it: &Value| usize::try_from(it["binding"].as_u64().unwrap_or(0)).unwrap();
        if let Some(captured) = response.get_mut("captured") {
            self.documents[binding(captured)].push(captured["doc"].take());
        } else {
            let sourced = &mut response["sourcedSchema"];
            assert_closed(&sourced["documentSchema"]);
            self.schemas[binding(sourced)] = sourced["documentSchema"].take();
        }
    }
}

/// Flow stops a capture whose sourced schema names properties and allows others.
fn assert_closed(schema: &Value) {
    if let Some(properties) = schema["properties"].as_object() {
        assert_eq!(schema["additionalProperties"], false, "{schema}");
        properties.values().for_each(assert_closed);
    }
}

/// RFC 7396.
fn merge_patch(target: &mut Value, patch: Value) {
    let Value::Object(patch) = patch else { return *target = patch };
    for (name, value) in patch {
        if !value.is_null() {
            merge_patch(&mut target[name], value);
        } else if let Some(entries) = target.as_object_mut() {
            entries.remove(&name);
        }
    }
}
