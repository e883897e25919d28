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
    #[track_caller]
    pub fn run(&mut self, checkpoints: usize) -> usize {
        self.commit(self.codec.decode(&self.open().succeeded().stdout), checkpoints)
    }

    pub fn commit(&mut self, responses: Vec<Value>, checkpoints: usize) -> usize {
        assert_eq!(responses[0], json!({"opened": {}}));
        let (mut pending, mut kept) = (Vec::new(), 0);
        for mut response in responses.into_iter().skip(1) {
            if let Some(captured) = response.get_mut("captured") {
                pending.push(captured.take());
            } else if kept < checkpoints {
                assert_eq!(response["checkpoint"]["state"]["mergePatch"], true);
                merge_patch(&mut self.state, response["checkpoint"]["state"]["updated"].take());
                for mut captured in pending.drain(..) {
                    let binding =
                        usize::try_from(captured["binding"].as_u64().unwrap_or(0)).unwrap();
                    self.documents[binding].push(captured["doc"].take());
                }
                kept += 1;
            }
        }
        kept
    }
}

/// RFC 7396.
fn merge_patch(target: &mut Value, patch: Value) {
    let Value::Object(patch) = patch else { return *target = patch };
    for (name, value) in patch {
        assert!(!value.is_null(), "no patch deletes");
        merge_patch(&mut target[name], value);
    }
}
