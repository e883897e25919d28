//! Moves the lines of a setting from one section to another, so that it takes its comments along.

use super::render;
use super::splices::Splices;
use crate::read::Limits;
use crate::read::tree::{Entry, Kind, Node, Tree};

/// Moves as much as the layout allows: all of the setting's lines, only its comments if the other
/// section has that key already, or nothing if either section is between brackets.
pub(super) fn carry(text: &str, from: [&str; 2], to: [&str; 2]) -> Option<String> {
    let Tree { root, comments, .. } = &Tree::parse(text, Limits::DEFAULT, None).ok()?;
    let old_section = root.entry(from[0])?;
    let setting = old_section.node.entry(from[1])?;
    let new_section = root.entry(to[0]);
    let takes_lines = |section: &Entry<'_>| is_block(&section.node) || section.node.span.is_empty();
    if !(is_block(&old_section.node) && new_section.is_none_or(takes_lines)) {
        return Some(text.into());
    }

    let mut splices = Splices::new(text, comments);
    if let Some(existing) = new_section.and_then(|section| section.node.entry(to[1])) {
        splices.move_comments(setting, existing);
        return splices.apply();
    }
    let last_sibling = new_section.and_then(|section| section.node.entries().last());
    let lines = splices.take_lines(setting, to[1], splices.column(last_sibling.unwrap_or(setting)));
    if let Some(previous) = last_sibling.or(new_section) {
        splices.add_after(previous, lines);
    } else {
        let heading = render::new_line(splices.column(old_section)) + &render::string(to[0]) + ":";
        splices.add_before(root.entries(), old_section, &(heading + &lines));
    }
    splices.apply()
}

fn is_block(node: &Node<'_>) -> bool {
    matches!(node.kind, Kind::Mapping { is_flow: false, .. })
}
