//! Flow's limits and reserved words.

/// The property in which a document says where it came from.
pub const META: &str = "_meta";
/// Flow adds a field of this name itself, and refuses a collection that also declares one.
pub(crate) const FLOW_PUBLISHED_AT: &str = "flow_published_at";
/// Flow's field for a whole document, which no part of a key may share a name with.
pub(crate) const FLOW_DOCUMENT: &str = "flow_document";
/// Wherever a catalog file has this key, Flow takes it for YAML's order to merge, even in quotes.
pub const MERGE_KEY: &str = "<<";
/// The most bindings that Flow allows in a task, disabled ones included.
pub const MAX_BINDINGS: usize = 10_000;
/// The `mode` of a resource whose table has no usable key.
pub const NO_KEY: &str = "Without Primary Key";
