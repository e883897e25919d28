//! An engine, together with what Flow needs to know of it.

use std::sync::Arc;

use super::{Envelope, RowStamp};
use crate::backend::{Engine, Source};

pub struct Connector {
    pub engine: Engine,
    /// The last words of the names of Estuary's images for this engine, such as the `mariadb` of
    /// `source-amazon-rds-mariadb`. `sync --adopt` recognises captures by them.
    pub estuary_images: &'static [&'static str],
    pub row_stamp: fn() -> RowStamp,
}

impl Connector {
    pub fn envelope(&self, source: &Source) -> Arc<Envelope> {
        Arc::new(Envelope::new((self.row_stamp)(), source.keeps_history, source.tag.clone()))
    }
}
