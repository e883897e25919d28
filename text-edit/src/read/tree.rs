//! A document's structure, with the place of each part in its text.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, StructureStyle};

use super::SyntaxError;
use super::anchors::Anchors;
use super::error::MALFORMED;

/// How large a document may be. A larger one is refused before it has used much memory.
#[derive(Clone, Copy)]
pub struct Limits {
    /// Keys and values that are written out.
    pub values: usize,
    /// Keys and values that aliases copy, beyond as many as are written out. Aliases of aliases can
    /// make a small file stand for millions.
    pub aliased_values: usize,
    pub depth: usize,
}

impl Limits {
    pub const DEFAULT: Self = Self { values: usize::MAX, aliased_values: 2_000_000, depth: 255 };
}

pub(crate) struct Tree<'t> {
    pub root: Node<'t>,
    /// In order.
    pub comments: Vec<Range<usize>>,
    /// Those that an alias refers to.
    pub used_anchors: HashSet<usize>,
}

pub(crate) struct Node<'t> {
    /// It ends with the node's last token.
    pub span: Range<usize>,
    /// Zero for none.
    pub anchor: usize,
    pub tag: Tag,
    pub kind: Kind<'t>,
}

/// Only the tags that make a difference to us.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tag {
    None,
    Text,
    Binary,
    /// One that YAML itself does not define, as the password `!abc` seems to be.
    Foreign,
}

pub(crate) enum Kind<'t> {
    Scalar { text: Cow<'t, str>, is_plain: bool },
    Alias(usize),
    Mapping { entries: Box<[Entry<'t>]>, is_flow: bool },
    Sequence { entries: Box<[Entry<'t>]>, is_flow: bool },
}

pub(crate) struct Entry<'t> {
    /// The key or the dash. Empty for an item between brackets.
    pub head: Range<usize>,
    pub key: Option<Cow<'t, str>>,
    pub node: Node<'t>,
}

impl<'t> Tree<'t> {
    pub fn parse(text: &'t str, limits: Limits) -> Result<Self, SyntaxError> {
        let mut builder = Builder {
            text,
            events: Parser::new_from_str(text),
            comments: Vec::new(),
            consumed: 0,
            room: limits,
            anchors: Anchors::new(limits.aliased_values),
        };
        let mut root = None;
        loop {
            match builder.next()? {
                (Event::StreamEnd { .. }, _) => break,
                (
                    Event::StreamStart { .. }
                    | Event::DocumentStart { .. }
                    | Event::DocumentEnd { .. },
                    _,
                ) => {}
                (_, span) if root.is_some() => {
                    return Err(SyntaxError::at(
                        text,
                        span.start,
                        "a second document starts; keep one",
                    ));
                }
                (event, span) => root = Some(builder.node(event, span)?),
            }
        }
        builder.comments.sort_unstable_by_key(|comment| comment.start);
        let nothing = || Node {
            span: 0..0,
            anchor: 0,
            tag: Tag::None,
            kind: Kind::Scalar { text: "".into(), is_plain: true },
        };
        Ok(Self {
            root: root.unwrap_or_else(nothing),
            comments: builder.comments,
            used_anchors: builder.anchors.used,
        })
    }
}

impl<'t> Node<'t> {
    /// Empty for a scalar or an alias.
    pub fn entries(&self) -> &[Entry<'t>] {
        match &self.kind {
            Kind::Mapping { entries, .. } | Kind::Sequence { entries, .. } => entries,
            Kind::Scalar { .. } | Kind::Alias(_) => &[],
        }
    }

    /// The entry with this key or index, if it is written out here.
    pub fn entry(&self, step: &str) -> Option<&Entry<'t>> {
        match &self.kind {
            Kind::Sequence { entries, .. } => entries.get(step.parse::<usize>().ok()?),
            _ => self.entries().iter().find(|entry| entry.key.as_deref() == Some(step)),
        }
    }
}

impl Tag {
    fn of(event: &Event<'_>) -> Self {
        let Some(tag) = event.tag() else { return Self::None };
        match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
            Some("str") => Self::Text,
            Some("binary") => Self::Binary,
            _ if tag.is_yaml_core_schema() || tag.to_string() == "!" => Self::None,
            _ => Self::Foreign,
        }
    }
}

struct Builder<'t, I> {
    text: &'t str,
    events: I,
    comments: Vec<Range<usize>>,
    /// The end of the last token that became part of the tree.
    consumed: usize,
    /// What is left of the limits.
    room: Limits,
    anchors: Anchors<'t>,
}

impl<'t, I> Builder<'t, I>
where
    I: Iterator<Item = Result<(Event<'t>, Span), ScanError>>,
{
    fn next(&mut self) -> Result<(Event<'t>, Range<usize>), SyntaxError> {
        loop {
            let malformed = || SyntaxError::at(self.text, self.consumed, MALFORMED);
            let event = self.events.next().ok_or_else(malformed)?;
            let (event, span) = event.map_err(|error| SyntaxError {
                line: error.marker().line(),
                column: error.marker().col() + 1,
                problem: MALFORMED,
            })?;
            let span = span.byte_range().ok_or_else(malformed)?;
            match event {
                Event::Comment { .. } => self.comments.push(span),
                event => return Ok((event, span)),
            }
        }
    }

    fn node(&mut self, event: Event<'t>, span: Range<usize>) -> Result<Node<'t>, SyntaxError> {
        let too_large = |problem| SyntaxError::at(self.text, span.start, problem);
        self.room.values = (self.room.values.checked_sub(1))
            .ok_or_else(|| too_large("it has too many values; check that it is the right file"))?;
        let (tag, mut start) = (Tag::of(&event), span.start);
        let size_before = self.anchors.size();
        let (anchor, kind) = match event {
            Event::Scalar {
                style: ScalarStyle::Plain { implicit: true, .. }, anchor_id, ..
            } => {
                // The parser puts an absent value wherever it noticed the absence.
                let sign = self.text[self.consumed..].trim_start_matches(' ').strip_prefix(':');
                self.consumed = sign.map_or(self.consumed, |rest| self.text.len() - rest.len());
                start = self.consumed;
                (anchor_id, Kind::Scalar { text: "".into(), is_plain: true })
            }
            Event::Scalar { value, style, anchor_id, .. } => {
                self.consumed =
                    self.text[..span.end].trim_end_matches([' ', '\t', '\r', '\n']).len();
                // A block that keeps its last line breaks ends only after them.
                let blank_lines =
                    (value.len() - value.trim_end_matches('\n').len()).saturating_sub(1);
                let breaks =
                    self.text[self.consumed..span.end].match_indices('\n').take(blank_lines);
                self.consumed += breaks.last().map_or(0, |(offset, _)| offset + 1);
                let is_plain = matches!(style, ScalarStyle::Plain { .. }) && tag != Tag::Text;
                (anchor_id, Kind::Scalar { text: value, is_plain })
            }
            Event::Alias { anchor_id, .. } => {
                self.anchors
                    .copy(anchor_id)
                    .ok_or_else(|| too_large("its aliases stand for too much; use fewer"))?;
                self.consumed = span.end;
                (0, Kind::Alias(anchor_id))
            }
            Event::MappingStart { style, anchor_id, .. } => {
                let is_flow = style == StructureStyle::Flow;
                (
                    anchor_id,
                    Kind::Mapping { entries: self.entries(is_flow, Self::keyed_entry)?, is_flow },
                )
            }
            Event::SequenceStart { style, anchor_id, .. } => {
                let is_flow = style == StructureStyle::Flow;
                let item = if is_flow { Self::bracketed_item } else { Self::dashed_item };
                (anchor_id, Kind::Sequence { entries: self.entries(is_flow, item)?, is_flow })
            }
            _ => return Err(SyntaxError::at(self.text, span.start, MALFORMED)),
        };
        match &kind {
            Kind::Alias(_) => {}
            Kind::Scalar { text, .. } => self.anchors.end_node(size_before, anchor, Some(text)),
            _ => self.anchors.end_node(size_before, anchor, None),
        }
        Ok(Node { span: start.min(self.consumed)..self.consumed, anchor, tag, kind })
    }

    fn entries(
        &mut self,
        is_flow: bool,
        entry: fn(&mut Self, Event<'t>, Range<usize>) -> Result<Entry<'t>, SyntaxError>,
    ) -> Result<Box<[Entry<'t>]>, SyntaxError> {
        self.room.depth = self.room.depth.checked_sub(1).ok_or_else(|| {
            SyntaxError::at(self.text, self.consumed, "it is nested too deeply; check its brackets")
        })?;
        let mut entries = Vec::new();
        loop {
            match self.next()? {
                (Event::MappingEnd { .. } | Event::SequenceEnd { .. }, span) => {
                    if is_flow
                        && self.text[span.start..].starts_with([']', '}'])
                        && !span.is_empty()
                    {
                        self.consumed = span.start + 1;
                    }
                    self.room.depth += 1;
                    return Ok(entries.into());
                }
                (event, span) => entries.push(entry(self, event, span)?),
            }
        }
    }

    fn keyed_entry(
        &mut self,
        event: Event<'t>,
        span: Range<usize>,
    ) -> Result<Entry<'t>, SyntaxError> {
        let Node { span: head, kind, .. } = self.node(event, span.clone())?;
        let key = match kind {
            Kind::Scalar { text, .. } => Some(text),
            Kind::Alias(anchor) => self.anchors.text(anchor),
            Kind::Mapping { .. } | Kind::Sequence { .. } => None,
        };
        let key = key.ok_or_else(|| {
            SyntaxError::at(self.text, span.start, "a key is not text; write it out as a name")
        })?;
        let (event, span) = self.next()?;
        Ok(Entry { head, key: Some(key), node: self.node(event, span)? })
    }

    fn bracketed_item(
        &mut self,
        event: Event<'t>,
        span: Range<usize>,
    ) -> Result<Entry<'t>, SyntaxError> {
        Ok(Entry { head: span.start..span.start, key: None, node: self.node(event, span)? })
    }

    /// The parser does not report dashes. This item's is the first since the last token.
    fn dashed_item(
        &mut self,
        event: Event<'t>,
        span: Range<usize>,
    ) -> Result<Entry<'t>, SyntaxError> {
        let (mut in_comment, mut previous) = (false, b' ');
        let bytes = &self.text.as_bytes()[self.consumed..];
        let dash = bytes.iter().zip(bytes.iter().skip(1).chain(b" ")).position(|(&byte, next)| {
            let follows_space = std::mem::replace(&mut previous, byte).is_ascii_whitespace();
            in_comment = byte != b'\n' && (in_comment || byte == b'#');
            !in_comment && byte == b'-' && follows_space && next.is_ascii_whitespace()
        });
        let dash = self.consumed
            + dash.ok_or_else(|| SyntaxError::at(self.text, span.start, MALFORMED))?;
        self.consumed = dash + 1;
        Ok(Entry { head: dash..dash + 1, key: None, node: self.node(event, span)? })
    }
}
