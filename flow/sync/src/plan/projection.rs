//! Where a binding's columns go in its collection.

use anyhow::{bail, ensure};
use flow_binding::{Binding, Collection};

use crate::catalog::CaptureBinding;

/// Puts each column where the capture's connector will.
pub(crate) fn project(
    binding: &mut Binding,
    spec: &CaptureBinding<'_>,
    target: &Collection,
    is_adopted: bool,
) -> anyhow::Result<()> {
    let fields = spec.fields()?;
    if !is_adopted {
        return Ok(binding.project(&fields, target)?);
    }
    ensure!(
        fields.is_empty(),
        "Estuary's connector would not honour its fields; remove them, or use the sql-discover connector"
    );
    binding.avoid_reserved_names(target);
    if let Some(column) = binding.renamed_columns().find(|_| spec.is_enabled) {
        bail!(
            "Estuary's connector would not rename its column {column}; exclude the table or disable \
             its binding, or use the sql-discover connector"
        );
    }
    Ok(())
}
