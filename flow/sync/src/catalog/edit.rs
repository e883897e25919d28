//! Makes a plan's edits in a catalog's files.

use super::split::Placement;
use super::{Catalog, Edit, Place};

impl Catalog {
    pub fn apply(&mut self, edits: Vec<Edit>) {
        let mut placement = Placement::default();
        for edit in edits {
            self.apply_one(edit, &mut placement);
        }
    }

    fn apply_one(&mut self, edit: Edit, placement: &mut Placement) {
        match edit {
            Edit::Set(place, value) => self.files[place.file].document.set(&place.path, value),
            Edit::Append(place, item) => self.files[place.file].document.append(&place.path, item),
            Edit::AddCollection { near, name, schema, spec } => {
                let place = Place::root(placement.file_for(self, near.file, &schema, &spec));
                self.apply_one(Edit::Set(place.collection_nearby(&name), spec), placement);
            }
            Edit::Remove(place) => self.files[place.file].document.remove(&place.path),
            Edit::Rename { parent, old, new } => {
                self.files[parent.file].document.rename(&parent.path, old, new);
                if let Some(target) = self.links.get(&parent.join(old)) {
                    self.links.insert(parent.join(new), target.clone());
                }
            }
        }
    }
}
