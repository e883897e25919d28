//! Builds a tree from the parser's events.

use std::ops::Range;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, Span, StructureStyle};

use super::anchors::Anchors;
use super::error::MALFORMED;
use super::packed::pack;
use super::tree::{Entry, Kind, Node, Tag, Tree};
use super::value::{Scalars, Values};
use super::{Limits, SyntaxError};

impl<'t> Tree<'t> {
    /// Mappings under `packed_key` are packed as soon as they end, so that their parts never add up.
    pub fn parse(
        text: &'t str,
        limits: Limits,
        packed_key: Option<&'static str>,
    ) -> Result<Self, SyntaxError> {
        Self::parse_from(text, 0, limits, packed_key)
    }

    fn parse_from(
        text: &'t str,
        start: usize,
        limits: Limits,
        packed_key: Option<&'static str>,
    ) -> Result<Self, SyntaxError> {
        let mut builder = Builder {
            text,
            start,
            events: Parser::new_from_str(&text[start..]),
            packed_key,
            comments: Vec::new(),
            consumed: start,
            room: limits,
            anchors: Anchors::new(limits.aliased_values),
            ties: 0,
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

impl Node<'_> {
    /// Parses a packed mapping again, from its own part of the document's text.
    pub fn reopen<'t>(&self, text: &'t str) -> Result<Node<'t>, SyntaxError> {
        let Range { mut start, mut end } = self.span;
        // A block needs its indentation, and a block of text needs its last line break.
        if let Kind::Packed { is_flow: false, .. } = self.kind {
            start = text[..start].trim_end_matches(' ').len();
            end = text[end..].find('\n').map_or(text.len(), |length| end + length + 1);
        }
        Tree::parse_from(&text[..end], start, Limits::DEFAULT, None).map(|tree| tree.root)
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
    /// Where in the text the parser starts.
    start: usize,
    events: I,
    packed_key: Option<&'static str>,
    comments: Vec<Range<usize>>,
    /// The end of the last token that became part of the tree.
    consumed: usize,
    /// What is left of the limits.
    room: Limits,
    anchors: Anchors<'t>,
    /// How many nodes have had an anchor or a tag, or been an alias. Each may need the rest of the document.
    ties: usize,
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
            let span = self.start + span.start..self.start + span.end;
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
        let (size_before, is_tagged) = (self.anchors.size(), event.tag().is_some());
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
        self.ties += usize::from(anchor != 0 || is_tagged || matches!(kind, Kind::Alias(_)));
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
            Kind::Mapping { .. } | Kind::Sequence { .. } | Kind::Packed { .. } => None,
        };
        let key = key.ok_or_else(|| {
            SyntaxError::at(self.text, span.start, "a key is not text; write it out as a name")
        })?;
        let (event, span) = self.next()?;
        let ties_before = self.ties;
        let mut node = self.node(event, span)?;
        if self.packed_key == Some(&key)
            && self.ties == ties_before
            && let Some(packed) = self.packed(&node)
        {
            node.kind = packed;
        }
        Ok(Entry { head, key: Some(key), node })
    }

    /// `None` unless it is a mapping that could be reopened. One with a fault stays too, for its
    /// reader to report.
    fn packed(&self, node: &Node<'t>) -> Option<Kind<'t>> {
        let Kind::Mapping { is_flow, .. } = node.kind else { return None };
        if !is_flow && !self.text[..node.span.start].trim_end_matches(' ').ends_with('\n') {
            return None;
        }
        let value = Values::new(self.text, &self.anchors.used, Scalars::Typed).of(node).ok()?;
        Some(Kind::Packed { value: pack(value).as_str()?.into(), is_flow })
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
