//! Works out an expression for known values of its columns, as far as that can be done without a server.
//!
//! It knows the few forms that checks and defaults usually have. Any other is [`Value::Unknown`].

use std::cmp::Ordering;

use discovery_core::backend::SqlDialect;
use discovery_core::sql::{Token, TokenKind};

/// Deeper expressions are unknown, so that no file can overflow the stack.
const MAX_DEPTH: usize = 64;
/// A double holds this many exactly.
const MAX_DIGITS: usize = 15;
/// Each gives null if its first argument is null.
const STRICT_FUNCTIONS: &str = "abs array_length btrim cardinality datalength isjson json_type \
    jsonb_typeof lcase len lower ltrim octet_length regexp_like rtrim trim ucase upper";
const LENGTHS: &str = "length char_length character_length";
const STRICT_OPERATORS: &str = "+ - * / % ~ !~ ~~ !~~ like regexp";
const COMPARISONS: &str = "= <> != < <= > >=";

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Value {
    Null,
    Boolean(bool),
    Number(f64),
    Text(String),
    /// Anything but null.
    Present,
    Unknown,
}

use Value::{Boolean, Null, Number, Present, Text, Unknown};

impl Value {
    /// `column` gives the value of a name, or `None` if no column has it.
    pub fn of(
        sql: &str,
        dialect: &SqlDialect,
        column: &dyn Fn(&Token<'_>) -> Option<Self>,
    ) -> Self {
        let tokens = (dialect.plain_expression)(&dialect.quoting.read(sql));
        let mut parser = Parser { rest: &tokens, column, depth: 0 };
        parser.disjunction().filter(|_| parser.rest.is_empty()).unwrap_or(Unknown)
    }

    /// A check refuses only what is false.
    pub fn passes_a_check(&self) -> bool {
        matches!(self, Null | Boolean(true))
    }

    fn not(self) -> Self {
        match self {
            Boolean(truth) => Boolean(!truth),
            Null => Null,
            _ => Unknown,
        }
    }

    fn or(self, other: Self) -> Self {
        match (self, other) {
            (Boolean(true), _) | (_, Boolean(true)) => Boolean(true),
            (Boolean(false), Boolean(false)) => Boolean(false),
            (Null | Boolean(false), Null | Boolean(false)) => Null,
            _ => Unknown,
        }
    }

    fn and(self, other: Self) -> Self {
        self.not().or(other.not()).not()
    }

    fn is_null(&self) -> Self {
        if *self == Unknown { Unknown } else { Boolean(*self == Null) }
    }

    fn number(&self) -> Option<f64> {
        match self {
            Number(number) => Some(*number),
            Text(text) => parse_number(text),
            _ => None,
        }
    }

    fn compare(&self, operator: &str, other: &Self) -> Self {
        let is_equality = matches!(operator, "=" | "<>" | "!=");
        let order = match (self, other) {
            (Null, _) | (_, Null) => return Null,
            (Boolean(a), Boolean(b)) => Some(a.cmp(b)),
            (Text(a), Text(b)) if a == b => Some(Ordering::Equal),
            // The order of text is the collation's, which may also ignore case, accents and padding.
            (Text(a), Text(b)) => {
                let differ =
                    a.is_ascii() && b.is_ascii() && !a.trim().eq_ignore_ascii_case(b.trim());
                (is_equality && differ).then_some(Ordering::Less)
            }
            _ => self.number().zip(other.number()).and_then(|(a, b)| a.partial_cmp(&b)),
        };
        order.map_or(Unknown, |order| {
            Boolean(match operator {
                "=" => order.is_eq(),
                "<" => order.is_lt(),
                "<=" => order.is_le(),
                ">" => order.is_gt(),
                ">=" => order.is_ge(),
                _ => order.is_ne(),
            })
        })
    }

    fn cast(self, ty: &str) -> Self {
        let is_whole = matches!(ty, "smallint" | "integer" | "bigint");
        let is_numeric = is_whole || matches!(ty, "numeric" | "double" | "real");
        match (self.number().filter(|it| !is_whole || it.fract() == 0.0), self) {
            (Some(number), _) if is_numeric => Number(number),
            (_, kept @ (Null | Unknown)) => kept,
            // Such as an enum's label.
            (_, text @ Text(_)) if !is_numeric => text,
            _ => Present,
        }
    }

    fn call(name: &str, arguments: Vec<Self>) -> Self {
        let is_in = |names: &str| names.split(' ').any(|it| it == name);
        match (name, &arguments[..]) {
            ("coalesce" | "ifnull", _) | ("isnull", [_, _]) => {
                arguments.into_iter().find(|it| *it != Null).unwrap_or(Null)
            }
            ("now" | "current_timestamp" | "getdate" | "sysdatetime", _) => Present,
            ("json_valid", [Text(text)]) => Boolean(text.parse::<serde_json::Value>().is_ok()),
            (_, [Text(text)]) if is_in(LENGTHS) && text.is_ascii() && !text.ends_with(' ') => {
                u32::try_from(text.len()).map_or(Unknown, |length| Number(length.into()))
            }
            (_, [Null, ..])
                if name == "json_valid" || is_in(LENGTHS) || is_in(STRICT_FUNCTIONS) =>
            {
                Null
            }
            _ => Unknown,
        }
    }
}

fn parse_number(text: &str) -> Option<f64> {
    let is_plain =
        text.len() <= MAX_DIGITS && text.chars().all(|c| c.is_ascii_digit() || "-.".contains(c));
    text.parse().ok().filter(|_| is_plain)
}

/// Each rule gives `None` at a form that it does not know.
struct Parser<'p, 's> {
    rest: &'p [Token<'s>],
    column: &'p dyn Fn(&Token<'_>) -> Option<Value>,
    depth: usize,
}

impl<'p, 's> Parser<'p, 's> {
    fn next_if(&mut self, is_wanted: impl Fn(&Token<'_>) -> bool) -> Option<&'p Token<'s>> {
        let (token, rest) = self.rest.split_first().filter(|(token, _)| is_wanted(token))?;
        self.rest = rest;
        Some(token)
    }

    /// Takes any one of these words or symbols.
    fn take(&mut self, choices: &str) -> Option<&'p str> {
        self.next_if(|token| choices.split(' ').any(|it| token.is(it))).map(|token| &*token.text)
    }

    fn disjunction(&mut self) -> Option<Value> {
        self.depth = Some(self.depth + 1).filter(|&depth| depth <= MAX_DEPTH)?;
        let mut value = self.conjunction()?;
        while self.take("or").is_some() {
            value = value.or(self.conjunction()?);
        }
        self.depth -= 1;
        Some(value)
    }

    fn conjunction(&mut self) -> Option<Value> {
        let mut value = self.negation()?;
        while self.take("and").is_some() {
            value = value.and(self.negation()?);
        }
        Some(value)
    }

    fn negation(&mut self) -> Option<Value> {
        let is_negated = self.take("not !").is_some();
        self.predicate().map(|value| if is_negated { value.not() } else { value })
    }

    fn predicate(&mut self) -> Option<Value> {
        let left = self.operation()?;
        if let Some(operator) = self.take(COMPARISONS) {
            let Some(quantifier) = self.take("any all") else {
                return Some(left.compare(operator, &self.operation()?));
            };
            let results = self.array()?.into_iter().map(|it| left.compare(operator, &it));
            return results.reduce(if quantifier == "any" { Value::or } else { Value::and });
        }
        let is_test = self.take("is").is_some();
        let is_negated = self.take("not").is_some();
        let value = match self.take("null in between") {
            Some("null") if is_test => left.is_null(),
            Some("in") => {
                self.list("(", ")")?.iter().map(|it| left.compare("=", it)).reduce(Value::or)?
            }
            Some("between") => {
                let low = left.compare(">=", &self.operation()?);
                self.take("and")?;
                low.and(left.compare("<=", &self.operation()?))
            }
            None if !is_test && !is_negated => left,
            _ => return None,
        };
        Some(if is_negated { value.not() } else { value })
    }

    fn operation(&mut self) -> Option<Value> {
        let mut value = self.operand()?;
        while self.take(STRICT_OPERATORS).is_some() {
            value = if self.operand()? == Null || value == Null { Null } else { Unknown };
        }
        Some(value)
    }

    fn operand(&mut self) -> Option<Value> {
        let is_negative = self.take("-").is_some();
        let mut value = self.primary()?;
        while self.take("::").is_some() {
            value = value.cast(self.type_name()?);
        }
        Some(match value {
            Number(number) if is_negative => Number(-number),
            _ if is_negative && value != Null => Unknown,
            _ => value,
        })
    }

    fn primary(&mut self) -> Option<Value> {
        if self.take("(").is_some() {
            return self.disjunction().filter(|_| self.take(")").is_some());
        }
        let token = self.next_if(|token| token.kind != TokenKind::Symbol)?;
        let following = self.rest.first();
        Some(match (token.kind, &*token.text) {
            (TokenKind::Text, text) => Text(text.into()),
            // As in `N'text'`.
            (TokenKind::Word, "n") if following.is_some_and(|it| it.kind == TokenKind::Text) => {
                self.primary()?
            }
            (TokenKind::Word, name) if following.is_some_and(|it| it.is("(")) => {
                Value::call(name, self.list("(", ")")?)
            }
            (TokenKind::Word, "null") => Null,
            (TokenKind::Word, "current_timestamp") => Present,
            (TokenKind::Word, word @ ("true" | "false")) => Boolean(word == "true"),
            (TokenKind::Word, whole) if whole.starts_with(|c: char| c.is_ascii_digit()) => {
                let fraction = self.take(".").and_then(|_| self.next_if(|_| true));
                let text = format!("{whole}.{}", fraction.map_or("", |it| &it.text));
                parse_number(&text).map_or(Present, Number)
            }
            _ => (self.column)(token)?,
        })
    }

    /// Gives the last part of a qualified name, and the first word of one such as `double precision`.
    fn type_name(&mut self) -> Option<&'p str> {
        let mut name = self.next_if(|token| token.kind != TokenKind::Symbol)?;
        if self.take(".").is_some() {
            name = self.next_if(|token| token.kind != TokenKind::Symbol)?;
        }
        while self.take("precision with without time zone").is_some() {}
        Some(&name.text)
    }

    /// PostgreSQL's `(ARRAY[a, b])`, within any number of parentheses.
    fn array(&mut self) -> Option<Vec<Value>> {
        let parentheses = std::iter::from_fn(|| self.take("(")).count();
        self.take("array")?;
        let items = self.list("[", "]")?;
        (0..parentheses).all(|_| self.take(")").is_some()).then_some(items)
    }

    fn list(&mut self, opening: &str, closing: &str) -> Option<Vec<Value>> {
        self.take(opening)?;
        let mut items = Vec::new();
        while self.take(closing).is_none() {
            if !items.is_empty() {
                self.take(",")?;
            }
            items.push(self.disjunction()?);
        }
        Some(items)
    }
}
