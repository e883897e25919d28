//! A Flow catalog.
//!
//! A [`Catalog`] holds the files and takes [`Edit`]s. A [`Model`] is a read-only index of the
//! captures, collections and materializations in it, each with the [`Place`] where it is written.

mod edit;
mod endpoint;
mod entities;
mod files;
mod load;
mod model;
mod place;
mod split;
mod walk;

pub(crate) use endpoint::{Program, estuary_image};
pub(crate) use entities::{
    Capture, CaptureBinding, CollectionDef, Materialization, MaterializationBinding,
};
pub(crate) use files::{CONNECTOR, Catalog, is_relative_file};
pub(crate) use model::Model;
pub(crate) use place::{Edit, Place};
pub(crate) use walk::is_set;
