//! Edits a YAML configuration by moving whole lines, so that a setting takes its comments along.

use std::str::FromStr;

use itertools::Itertools;
use yaml_edit::{SyntaxKind, YamlFile};

use super::plan::{NEW_SECTION, OLD_SECTION, Plan};

pub fn apply(text: &str, plan: &Plan) -> Option<String> {
    let mut root = Mapping::parse(text.lines(), "");
    let position = root.position(OLD_SECTION)?;
    let mut old = root.entries[position].open()?;
    if root.position(NEW_SECTION).is_none() {
        root.entries.insert(
            position,
            Entry { comments: Vec::new(), lines: vec![format!("{NEW_SECTION}:")] },
        );
    }
    let (old_position, new_position) = (root.position(OLD_SECTION)?, root.position(NEW_SECTION)?);
    let mut new = root.entries[new_position].open()?;
    if new.entries.is_empty() {
        new.indent.clone_from(&old.indent);
    }

    for it in &plan.moves {
        let mut moved = old.entries.remove(old.position(it.from)?);
        if let Some(existing) = new.position(it.to) {
            let entry = &mut new.entries[existing];
            entry.comments = [entry.all_comments(), moved.all_comments()].concat();
            entry.lines = vec![format!("{}: {}", it.to, it.value)];
        } else {
            moved.lines[0] = moved.lines[0].replacen(it.from, it.to, 1);
            new.entries.push(moved);
        }
    }

    root.entries[new_position].lines.extend(new.lines());
    let section = &mut root.entries[old_position];
    if old.entries.is_empty() {
        (section.comments, section.lines) = (section.all_comments(), Vec::new());
    }
    section.lines.extend(old.lines());
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    Some(root.lines().join(line_end) + line_end)
}

/// A block mapping, with its indentation taken off.
struct Mapping {
    indent: String,
    entries: Vec<Entry>,
    /// The comments and blank lines after the last entry.
    rest: Vec<String>,
}

struct Entry {
    /// The comments and blank lines before it.
    comments: Vec<String>,
    lines: Vec<String>,
}

impl Mapping {
    fn parse<'t>(lines: impl IntoIterator<Item = &'t str>, indent: &str) -> Self {
        let mut mapping = Self { indent: indent.into(), entries: Vec::new(), rest: Vec::new() };
        for line in lines {
            let line = line.strip_prefix(indent).unwrap_or(line.trim_start());
            // A list may stand at the same depth as its key.
            let continues = line.starts_with([' ', ']', '}']) || line.starts_with("- ");
            match mapping.entries.last_mut() {
                Some(entry) if continues => {
                    entry.lines.extend(mapping.rest.drain(..).chain([line.into()]))
                }
                _ if is_remark(line) => mapping.rest.push(line.into()),
                _ => mapping.entries.push(Entry {
                    comments: std::mem::take(&mut mapping.rest),
                    lines: vec![line.into()],
                }),
            }
        }
        mapping
    }

    fn position(&self, key: &str) -> Option<usize> {
        self.entries.iter().position(|entry| entry.key() == Some(key))
    }

    fn lines(self) -> Vec<String> {
        let lines =
            self.entries.into_iter().flat_map(|entry| [entry.comments, entry.lines]).flatten();
        let indented =
            |line: String| if line.is_empty() { line } else { format!("{}{line}", self.indent) };
        lines.chain(self.rest).map(indented).collect()
    }
}

impl Entry {
    fn key(&self) -> Option<&str> {
        Some(self.lines.first()?.split_once(':')?.0.trim().trim_matches(['"', '\'']))
    }

    /// Takes a section's settings out of it, leaving the line with its name.
    fn open(&mut self) -> Option<Mapping> {
        if !is_remark(self.lines[0].split_once(':')?.1) {
            self.unfold()?;
        }
        let body = self.lines.split_off(1);
        let first = body.iter().find(|line| !is_remark(line));
        let indent = first.map_or("  ", |line| &line[..line.len() - line.trim_start().len()]);
        Some(Mapping::parse(body.iter().map(String::as_str), indent))
    }

    /// Rewrites `name: {a: 1}` as a block, with each value spelt as it was.
    fn unfold(&mut self) -> Option<()> {
        let name = self.key()?.to_owned();
        let document = YamlFile::from_str(&self.lines.join("\n")).ok()?.document()?;
        let settings = document
            .get_mapping(&*name)
            .into_iter()
            .flat_map(|section| section.iter().collect_vec());
        let settings = settings.map(|(key, value)| {
            format!("  {}: {}", key.to_string().trim(), value.to_string().trim())
        });
        self.comments = self.all_comments();
        self.lines = [format!("{name}:")].into_iter().chain(settings).collect();
        Some(())
    }

    /// Those before it and those within it, each as a line.
    fn all_comments(&self) -> Vec<String> {
        let text = self.lines.join("\n");
        let within =
            yaml_edit::lex(&text).into_iter().filter(|(kind, _)| *kind == SyntaxKind::COMMENT);
        self.comments.iter().cloned().chain(within.map(|(_, comment)| comment.into())).collect()
    }
}

fn is_remark(line: &str) -> bool {
    line.trim().is_empty() || line.trim_start().starts_with('#')
}
