//! A document's structure, with the place of each part in its text.

use std::borrow::Cow;
use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Parser, ScalarStyle, Span, StructureStyle};

/// The parser's own messages can quote the text, which is often a password.
const MALFORMED: &str = "it is not valid YAML or JSON; check the indentation, and put quotes around values with punctuation";

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {problem}")]
pub(crate) struct SyntaxError {
    line: usize,
    problem: &'static str,
}

impl SyntaxError {
    pub(super) fn at(text: &str, offset: usize, problem: &'static str) -> Self {
        Self { line: line_at(text, offset), problem }
    }
}

pub(super) struct Tree<'t> {
    pub root: Node<'t>,
    /// In order.
    pub comments: Vec<Range<usize>>,
}

pub(super) struct Node<'t> {
    /// It ends with the node's last token.
    pub span: Range<usize>,
    /// Zero for none.
    pub anchor: usize,
    pub kind: Kind<'t>,
}

pub(super) enum Kind<'t> {
    Scalar { text: Cow<'t, str>, is_plain: bool },
    Alias(usize),
    Mapping { entries: Box<[Entry<'t>]>, is_flow: bool },
    Sequence { entries: Box<[Entry<'t>]>, is_flow: bool },
}

pub(super) struct Entry<'t> {
    /// The key or the dash. Empty for an item between brackets.
    pub head: Range<usize>,
    pub key: Option<Cow<'t, str>>,
    pub node: Node<'t>,
}

impl<'t> Tree<'t> {
    pub fn parse(text: &'t str) -> Result<Self, SyntaxError> {
        let mut builder =
            Builder { text, events: Parser::new_from_str(text), comments: Vec::new(), consumed: 0 };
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
            kind: Kind::Scalar { text: "".into(), is_plain: true },
        };
        Ok(Self { root: root.unwrap_or_else(nothing), comments: builder.comments })
    }
}

struct Builder<'t, I> {
    text: &'t str,
    events: I,
    comments: Vec<Range<usize>>,
    /// The end of the last token that became part of the tree.
    consumed: usize,
}

impl<'t, I> Builder<'t, I>
where
    I: Iterator<Item = Result<(Event<'t>, Span), serde_saphyr::granit_parser::ScanError>>,
{
    fn next(&mut self) -> Result<(Event<'t>, Range<usize>), SyntaxError> {
        loop {
            let malformed = || SyntaxError::at(self.text, self.consumed, MALFORMED);
            let event = self.events.next().ok_or_else(malformed)?;
            let (event, span) = event
                .map_err(|error| SyntaxError { line: error.marker().line(), problem: MALFORMED })?;
            let span = span.byte_range().ok_or_else(malformed)?;
            match event {
                Event::Comment { .. } => self.comments.push(span),
                event => return Ok((event, span)),
            }
        }
    }

    fn node(&mut self, event: Event<'t>, span: Range<usize>) -> Result<Node<'t>, SyntaxError> {
        let (anchor, kind) = match event {
            Event::Scalar {
                style: ScalarStyle::Plain { implicit: true, .. }, anchor_id, ..
            } => {
                // The parser puts an absent value wherever it noticed the absence.
                let sign = self.text[self.consumed..].trim_start_matches(' ').strip_prefix(':');
                self.consumed = sign.map_or(self.consumed, |rest| self.text.len() - rest.len());
                let kind = Kind::Scalar { text: "".into(), is_plain: true };
                return Ok(Node { span: self.consumed..self.consumed, anchor: anchor_id, kind });
            }
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                self.consumed =
                    self.text[..span.end].trim_end_matches([' ', '\t', '\r', '\n']).len();
                // A block that keeps its last line breaks ends only after them.
                let blank_lines =
                    (value.len() - value.trim_end_matches('\n').len()).saturating_sub(1);
                let breaks =
                    self.text[self.consumed..span.end].match_indices('\n').take(blank_lines);
                self.consumed += breaks.last().map_or(0, |(offset, _)| offset + 1);
                let is_plain = matches!(style, ScalarStyle::Plain { .. })
                    && tag.is_none_or(|tag| tag.suffix() != "str");
                (anchor_id, Kind::Scalar { text: value, is_plain })
            }
            Event::Alias { anchor_id, .. } => {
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
        Ok(Node { span: span.start.min(self.consumed)..self.consumed, anchor, kind })
    }

    fn entries(
        &mut self,
        is_flow: bool,
        entry: fn(&mut Self, Event<'t>, Range<usize>) -> Result<Entry<'t>, SyntaxError>,
    ) -> Result<Box<[Entry<'t>]>, SyntaxError> {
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
        let Node { span: head, kind: Kind::Scalar { text: key, .. }, .. } =
            self.node(event, span.clone())?
        else {
            return Err(SyntaxError::at(
                self.text,
                span.start,
                "a key is not text; write it out as a name",
            ));
        };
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

/// The line of what a path of keys and indexes leads to, or of as much of it as exists.
pub(crate) fn line_of(text: &str, path: &[String]) -> usize {
    let Ok(Tree { root, .. }) = Tree::parse(text) else { return 1 };
    let (mut node, mut offset) = (&root, 0);
    for step in path {
        let entry = match &node.kind {
            Kind::Mapping { entries, .. } => {
                entries.iter().find(|entry| entry.key.as_deref() == Some(step))
            }
            Kind::Sequence { entries, .. } => {
                step.parse().ok().and_then(|index: usize| entries.get(index))
            }
            Kind::Scalar { .. } | Kind::Alias(_) => None,
        };
        let Some(entry) = entry else { break };
        (node, offset) = (&entry.node, entry.head.start);
    }
    line_at(text, offset)
}

fn line_at(text: &str, offset: usize) -> usize {
    text[..offset].matches('\n').count() + 1
}
