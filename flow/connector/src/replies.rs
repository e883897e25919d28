//! The responses of a running capture.

use std::io::Write;

use serde_json::Value;

use crate::codec::Codec;
use crate::messages::{Checkpoint, ConnectorState, Response, SourcedSchema, Unread};

pub(crate) struct Replies<'o, W> {
    codec: Codec,
    output: &'o mut W,
    has_uncommitted: bool,
}

impl<'o, W: Write> Replies<'o, W> {
    pub fn open(codec: Codec, output: &'o mut W) -> anyhow::Result<Self> {
        let mut replies = Self { codec, output, has_uncommitted: false };
        replies.send(&Response { opened: Some(Unread {}), ..Response::default() })?;
        Ok(replies)
    }

    /// Whether documents have been sent since the last checkpoint.
    pub fn has_uncommitted(&self) -> bool {
        self.has_uncommitted
    }

    /// Flow applies it at the next checkpoint.
    pub fn sourced_schema(&mut self, binding: u32, schema: &Value) -> anyhow::Result<()> {
        let sourced = SourcedSchema { binding, document_schema: schema.to_string().into() };
        self.send(&Response { sourced_schema: Some(sourced), ..Response::default() })
    }

    pub fn document(&mut self, binding: u32, document: &[u8]) -> anyhow::Result<()> {
        self.has_uncommitted = true;
        self.codec.write_document(self.output, binding, document)
    }

    pub fn checkpoint(&mut self, patch: &Value) -> anyhow::Result<()> {
        self.has_uncommitted = false;
        let state = ConnectorState { updated: patch.to_string().into(), merge_patch: true };
        self.send(&Response { checkpoint: Some(Checkpoint { state }), ..Response::default() })
    }

    fn send(&mut self, response: &Response) -> anyhow::Result<()> {
        self.codec.write(self.output, response)?;
        Ok(self.output.flush()?)
    }
}
