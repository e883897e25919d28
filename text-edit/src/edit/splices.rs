//! The changes of text that add, replace and remove an entry, in the style around it.

use std::ops::Range;

use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

use super::render;
use crate::read::packed::unpack_all;
use crate::read::tree::Entry;

pub(super) struct Splices<'t> {
    text: &'t str,
    comments: &'t [Range<usize>],
    is_json: bool,
    /// Where a comma was last put before a comment, which several new entries may follow.
    last_comma: Option<usize>,
    pub list: Vec<(Range<usize>, String)>,
}

impl<'t> Splices<'t> {
    pub fn new(text: &'t str, comments: &'t [Range<usize>]) -> Self {
        Self {
            text,
            comments,
            is_json: text.trim_start().starts_with('{'),
            last_comma: None,
            list: Vec::new(),
        }
    }

    pub fn rename(&mut self, entry: &Entry<'_>, key: &str) {
        let key = if self.is_json { self.flow(&key.into(), None) } else { render::string(key) };
        self.list.push((entry.head.clone(), key));
    }

    pub fn replace(&mut self, entry: &Entry<'_>, value: &Value, is_flow: bool) {
        let old = entry.head.end..entry.node.span.end;
        let mut new = String::new();
        match (is_flow, &entry.key) {
            (true, Some(_)) => new = format!(": {}", self.flow(value, self.indent_of(entry))),
            (true, None) => new = self.flow(value, self.indent_of(entry)),
            (false, None) => render::after_dash(value, self.column(entry), &mut new),
            (false, Some(_)) => {
                render::after_key(value, self.column(entry), &mut new);
                // A block goes below any comment on the key's line.
                let block = new.split_off(new.find('\n').unwrap_or(new.len()));
                self.cut(entry, old.clone(), format!(":{new}"), false);
                return self.insert(self.line_end(old.end), block);
            }
        }
        self.cut(entry, old, new, is_flow);
    }

    pub fn add_line_after(&mut self, sibling: &Entry<'_>, key: Option<&str>, value: &Value) {
        let mut new = String::new();
        render::entry(key, value, self.column(sibling), &mut new);
        self.add_after(sibling, new);
    }

    /// Each of `lines` starts with its line break, here and below.
    pub fn add_after(&mut self, entry: &Entry<'_>, lines: String) {
        self.insert(self.end_with_comments(entry), lines);
    }

    /// The comments above the first of `entries` are about the whole file, and stay at its top.
    pub fn add_before(&mut self, entries: &[Entry<'_>], entry: &Entry<'_>, lines: &str) {
        match entries.iter().take_while(|earlier| earlier.head != entry.head).last() {
            Some(previous) => self.add_after(previous, lines.into()),
            None => self.insert(self.line_start(entry.head.start), format!("{}\n", &lines[1..])),
        }
    }

    /// Cuts out an entry and its comments. Returns them with another key, and indented to `column`.
    pub fn take_lines(&mut self, entry: &Entry<'_>, key: &str, column: usize) -> String {
        let range = self.start_with_comments(entry)..self.end_with_comments(entry);
        let (before, after) = (range.start..entry.head.start, entry.head.end..range.end);
        let renamed = [&self.text[before], &render::string(key), &self.text[after]].concat();
        let old_column = self.column(entry);
        let indented = |line: &str| {
            let spaces = line.len() - line.trim_start_matches(' ').len();
            render::new_line(if line.is_empty() { 0 } else { column })
                + &line[spaces.min(old_column)..]
        };
        self.list.push((range, String::new()));
        renamed.lines().skip(1).map(indented).collect()
    }

    /// Cuts out one entry, and puts its comments above another.
    pub fn move_comments(&mut self, from: &Entry<'_>, to: &Entry<'_>) {
        let range = self.start_with_comments(from)..self.end_with_comments(from);
        let new_line = render::new_line(self.column(to));
        let comments = self.comments_in(&range).flat_map(|comment| [&new_line, comment]).collect();
        self.insert(self.start_with_comments(to), comments);
        self.list.push((range, String::new()));
    }

    /// `next_stays` is false if the entry after `sibling` is being removed, comma and all.
    pub fn add_between_brackets(
        &mut self,
        sibling: &Entry<'_>,
        key: Option<&str>,
        value: &Value,
        next_stays: bool,
    ) {
        let (end, indent) = (sibling.node.span.end, self.indent_of(sibling));
        let separator = indent.map_or(" ".into(), |indent| format!("\n{indent}"));
        let entry = match key {
            _ if !self.is_json => render::flow_entry(key, value),
            Some(key) => format!("{}: {}", self.flow(&key.into(), None), self.flow(value, indent)),
            None => self.flow(value, indent),
        };
        let rest = self.text[end..].trim_start_matches([' ', ',']);
        if !(rest.starts_with('#') && indent.is_some() && next_stays) {
            return self.insert(end, format!(",{separator}{entry}"));
        }
        // The comment is about the sibling, and stays beside it.
        if !self.text[end..].trim_start().starts_with(',')
            && self.last_comma.replace(end) != Some(end)
        {
            self.insert(end, ",".into());
        }
        self.insert(self.line_end(end), format!("{separator}{entry},"));
    }

    /// Between brackets, the comma before the entry goes with it if one of those before stays.
    /// At least one entry must stay.
    pub fn remove(
        &mut self,
        entries: &[Entry<'_>],
        index: usize,
        follows_survivor: bool,
        is_flow: bool,
    ) {
        let entry = &entries[index];
        let (start, end) = (entry.head.start, entry.node.span.end);
        let range = match (is_flow, follows_survivor) {
            (true, true) => entries[index - 1].node.span.end..end,
            (true, false) => start..entries[index + 1].head.start,
            (false, _) if self.indent_of(entry).is_none() => start..self.line_end(end),
            (false, _) => self.previous_line_end(start)..self.line_end(end),
        };
        self.cut(entry, range, String::new(), is_flow);
    }

    /// `None` if two of them overlap.
    pub fn apply(mut self) -> Option<String> {
        let line_break = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        self.list.sort_by_key(|(range, _)| (range.start, range.end));
        let (mut result, mut copied) = (String::with_capacity(self.text.len()), 0);
        for (range, new) in self.list {
            result.extend([self.text.get(copied..range.start)?, &new.replace('\n', line_break)]);
            copied = range.end;
        }
        Some(result + &self.text[copied..])
    }

    /// Comments in the range stay, after what replaces it.
    fn cut(&mut self, entry: &Entry<'_>, range: Range<usize>, mut new: String, is_flow: bool) {
        for comment in self.comments_in(&range) {
            let new_line = render::new_line(self.column(entry));
            if is_flow {
                new.extend([" ", comment, &new_line]);
            } else {
                self.insert(self.line_end(range.end), new_line + comment);
            }
        }
        self.list.push((range, new));
    }

    fn comments_in(&self, range: &Range<usize>) -> impl Iterator<Item = &'t str> + use<'t> {
        let (text, comments) = (self.text, self.comments);
        let [first, end] = [range.start, range.end]
            .map(|at| comments.partition_point(|comment| comment.start < at));
        comments[first..end].iter().map(|comment| text[comment.clone()].trim_end())
    }

    fn insert(&mut self, offset: usize, new: String) {
        self.list.push((offset..offset, new));
    }

    /// JSON takes several lines where the entry has a line to itself.
    fn flow(&self, value: &Value, indent: Option<&str>) -> String {
        match indent {
            _ if !self.is_json => render::flow(value),
            Some(indent) => render::escaped(
                &self.pretty(&unpack_all(value)).replace('\n', &format!("\n{indent}")),
            ),
            None => render::escaped(&unpack_all(value).to_string()),
        }
    }

    /// JSON on several lines, with each level indented as the file's first is.
    fn pretty(&self, value: &Value) -> String {
        let indents = self.text.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
        let level = indents.take(3).find(|indent| !indent.is_empty()).unwrap_or("  ");
        let formatter = PrettyFormatter::with_indent(level.as_bytes());
        let mut serializer = Serializer::with_formatter(Vec::new(), formatter);
        value.serialize(&mut serializer).expect("writing to memory cannot fail");
        String::from_utf8_lossy(&serializer.into_inner()).into()
    }

    /// `None` if something else comes before it on its line.
    fn indent_of(&self, entry: &Entry<'_>) -> Option<&'t str> {
        let before = &self.text[..entry.head.start];
        let rest = before.trim_end_matches([' ', '\t']);
        (rest.is_empty() || rest.ends_with('\n')).then(|| &before[rest.len()..])
    }

    pub fn column(&self, entry: &Entry<'_>) -> usize {
        entry.head.start - self.line_start(entry.head.start)
    }

    /// The end of the line before an entry and the comments above it.
    fn start_with_comments(&self, entry: &Entry<'_>) -> usize {
        let mut start = entry.head.start;
        let earlier = &self.comments[..self.comments.partition_point(|it| it.start < start)];
        for comment in earlier.iter().rev() {
            let indent = &self.text[self.line_start(comment.start)..comment.start];
            let is_next = self.text[self.line_end(comment.start)..start].trim().is_empty();
            if !is_next || !indent.trim().is_empty() || indent.len() > self.column(entry) {
                break;
            }
            start = comment.start;
        }
        self.previous_line_end(start)
    }

    /// Comments that follow an entry belong to it if they are indented further than it is.
    fn end_with_comments(&self, entry: &Entry<'_>) -> usize {
        let mut end = self.line_end(entry.node.span.end);
        for comment in
            &self.comments[self.comments.partition_point(|comment| comment.start < end)..]
        {
            let is_next = self.text[end..comment.start].trim_start().is_empty();
            if !is_next || comment.start - self.line_start(comment.start) <= self.column(entry) {
                break;
            }
            end = self.line_end(comment.start);
        }
        end
    }

    fn line_start(&self, offset: usize) -> usize {
        self.text[..offset].rfind('\n').map_or(0, |line_break| line_break + 1)
    }

    fn previous_line_end(&self, offset: usize) -> usize {
        let before = &self.text[..self.line_start(offset)];
        before
            .strip_suffix('\n')
            .map_or(before, |rest| rest.strip_suffix('\r').unwrap_or(rest))
            .len()
    }

    fn line_end(&self, offset: usize) -> usize {
        self.text[offset..].find(['\r', '\n']).map_or(self.text.len(), |length| offset + length)
    }
}
