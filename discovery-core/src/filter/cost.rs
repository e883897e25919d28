//! Estimates what a regular expression costs to translate, before that work is done.
//!
//! The regex engine limits the size of what it compiles, but not the step before that, in which
//! `(?i)[\x00-\x{10FFFF}]` looks up the other case of a million characters.
//!
//! A unit of cost is about one byte of memory, or the time that one such lookup takes.

use std::sync::LazyLock;

use regex_syntax::ast::{self, Ast, ClassSetBinaryOp, ClassSetItem, Flag, Flags, Visitor};
use regex_syntax::hir::translate::Translator;
use regex_syntax::hir::{Class, ClassUnicodeRange, Hir, HirKind};

/// Parsing takes up to 250 bytes of memory for each byte of text.
const MAX_REGEX_BYTES: usize = 512 << 10;
const NODE: usize = 256;
/// Each group that is open may move a node once more.
const MOVE: usize = 8;
const RANGE: usize = size_of::<ClassUnicodeRange>();
const ALL_CHARACTERS: usize = char::MAX as usize;
/// About how many characters have another case.
const CASED_CHARACTERS: usize = 3_000;

static CASED: LazyLock<Hir> = LazyLock::new(|| {
    regex_syntax::parse(r"\p{Changes_When_Casemapped}").expect("the pattern is valid")
});

pub(super) struct TooCostly;

/// The cost that may still be spent.
pub(super) struct Allowance(pub usize);

impl Allowance {
    pub fn pay_for_parsing(&mut self, regex: &str) -> Result<(), TooCostly> {
        if regex.len() > MAX_REGEX_BYTES {
            return Err(TooCostly);
        }
        // The parser keeps the names of groups in a sorted list.
        let names = regex.matches("?<").count() + regex.matches("?P<").count();
        self.pay(names.saturating_mul(names))
    }

    pub fn pay_for_translating(&mut self, ast: &Ast, ignores_case: bool) -> Result<(), TooCostly> {
        ast::visit(
            ast,
            Meter { allowance: self, ignores_case, groups: 0, depth: 0, listed_ranges: 0 },
        )
    }

    fn pay(&mut self, cost: usize) -> Result<(), TooCostly> {
        self.0 = self.0.checked_sub(cost).ok_or(TooCostly)?;
        Ok(())
    }
}

struct Meter<'a> {
    allowance: &'a mut Allowance,
    /// Once set, it stays set to the end of the expression, which can only overestimate.
    ignores_case: bool,
    /// How many are open.
    groups: usize,
    /// How many brackets and set operators are open. Each folds the case of its contents anew.
    depth: usize,
    /// Those written out so far, beyond ASCII. Each addition to a class may have to sort them all.
    listed_ranges: usize,
}

impl Meter<'_> {
    fn pay(&mut self, cost: usize) -> Result<(), TooCostly> {
        self.allowance.pay(cost + self.listed_ranges / 4)
    }

    fn note(&mut self, flags: &Flags) {
        self.ignores_case |= flags.flag_state(Flag::CaseInsensitive) == Some(true);
    }

    fn folding(&self, characters: usize, times: usize) -> usize {
        let once = characters + characters.min(CASED_CHARACTERS) * RANGE;
        if self.ignores_case { once * times } else { 0 }
    }

    fn listed_range(&mut self, first: char, last: char) -> usize {
        self.listed_ranges += usize::from(!last.is_ascii());
        RANGE + self.folding(lookups(&[ClassUnicodeRange::new(first, last)]), self.depth)
    }

    /// A class such as `\w` is only looked up in a table, so it is cheap to translate alone.
    fn named_class(&self, class: &Ast, folds: usize) -> usize {
        let Ok(hir) = Translator::new().translate("", class) else { return NODE };
        let ranges = ranges_of(&hir);
        NODE + ranges.len() * RANGE + self.folding(lookups(ranges), folds)
    }

    /// `\P{…}` is folded first and negated afterwards.
    fn unicode_class(&self, class: &ast::ClassUnicode) -> usize {
        let positive =
            ast::ClassUnicode { negated: class.negated ^ class.is_negated(), ..class.clone() };
        let complement =
            if class.is_negated() { self.folding(ALL_CHARACTERS, self.depth) } else { 0 };
        self.named_class(&Ast::class_unicode(positive), self.depth + 1) + complement
    }
}

fn ranges_of(hir: &Hir) -> &[ClassUnicodeRange] {
    if let HirKind::Class(Class::Unicode(class)) = hir.kind() { class.ranges() } else { &[] }
}

/// If any character of a range has another case, every one is looked up.
fn lookups(ranges: &[ClassUnicodeRange]) -> usize {
    let cased = ranges_of(&CASED);
    let has_cased = |range: &&ClassUnicodeRange| {
        let next = cased.partition_point(|cased| cased.end() < range.start());
        cased.get(next).is_some_and(|cased| cased.start() <= range.end())
    };
    ranges.iter().filter(has_cased).map(ClassUnicodeRange::len).sum()
}

impl Visitor for Meter<'_> {
    type Output = ();
    type Err = TooCostly;

    fn finish(self) -> Result<(), TooCostly> {
        Ok(())
    }

    fn visit_pre(&mut self, ast: &Ast) -> Result<(), TooCostly> {
        let cost = match ast {
            // A run of exact characters is one node.
            Ast::Literal(_) if !self.ignores_case => 1,
            Ast::Flags(set) => {
                self.note(&set.flags);
                NODE
            }
            Ast::Group(group) => {
                self.groups += 1;
                group.flags().inspect(|flags| self.note(flags)).map_or(NODE, |_| 0)
            }
            Ast::ClassPerl(_) => self.named_class(ast, 0),
            Ast::ClassUnicode(class) => self.unicode_class(class),
            Ast::ClassBracketed(_) => {
                self.depth += 1;
                NODE
            }
            _ => NODE,
        };
        self.pay(cost + self.groups * MOVE)
    }

    fn visit_post(&mut self, ast: &Ast) -> Result<(), TooCostly> {
        self.groups -= usize::from(matches!(ast, Ast::Group(_)));
        self.depth -= usize::from(matches!(ast, Ast::ClassBracketed(_)));
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<(), TooCostly> {
        let width = |is_negated| if is_negated { ALL_CHARACTERS } else { 128 };
        let cost = match item {
            ClassSetItem::Empty(_) | ClassSetItem::Union(_) => 0,
            ClassSetItem::Literal(literal) => self.listed_range(literal.c, literal.c),
            ClassSetItem::Range(range) => self.listed_range(range.start.c, range.end.c),
            ClassSetItem::Ascii(class) => NODE + self.folding(width(class.negated), self.depth),
            ClassSetItem::Perl(class) => {
                self.named_class(&Ast::class_perl(class.clone()), self.depth)
            }
            ClassSetItem::Unicode(class) => self.unicode_class(class),
            ClassSetItem::Bracketed(class) => {
                self.depth += 1;
                NODE + self.folding(width(class.negated), self.depth - 1)
            }
        };
        self.pay(cost)
    }

    fn visit_class_set_item_post(&mut self, item: &ClassSetItem) -> Result<(), TooCostly> {
        self.depth -= usize::from(matches!(item, ClassSetItem::Bracketed(_)));
        Ok(())
    }

    fn visit_class_set_binary_op_pre(&mut self, _: &ClassSetBinaryOp) -> Result<(), TooCostly> {
        self.depth += 1;
        self.pay(NODE)
    }

    fn visit_class_set_binary_op_post(&mut self, _: &ClassSetBinaryOp) -> Result<(), TooCostly> {
        self.depth -= 1;
        Ok(())
    }
}
