//! Tells whether an expression could raise an error or give null, for a row that an application writes.

use discovery_core::backend::SqlDialect;
use discovery_core::sql::{Token, TokenKind};

/// The functions, and the words that look like calls, which have a result for any arguments.
const SAFE_CALLS: &str = "abs and any array ascii between btrim case ceil ceiling char_length \
    clock_timestamp coalesce concat concat_ws curdate current_date current_time current_timestamp \
    curtime date_trunc else floor gen_random_uuid getdate getutcdate greatest if ifnull in isnull \
    json_array json_object jsonb_build_object lcase least left len length lower ltrim md5 newid \
    newsequentialid nextval not now nullif or rand random replace reverse right round rtrim \
    setweight split_part statement_timestamp sysdatetime sysdatetimeoffset sysutcdatetime then timezone \
    to_tsvector transaction_timestamp trim ucase upper utc_timestamp uuid uuid_generate_v1 \
    uuid_generate_v4 uuid_to_bin uuidv4 uuidv7 when";

/// Whether it can give null although no column in it is null.
pub(super) fn may_give_null(tokens: &[Token<'_>]) -> bool {
    let count = |word| tokens.iter().filter(|it| it.is(word)).count();
    let is_result =
        |pair: &[Token<'_>]| pair[1].is("null") && !pair[0].is("is") && !pair[0].is("not");
    count("nullif") > 0 || count("case") > count("else") || tokens.windows(2).any(is_result)
}

/// A cast, a division or an unknown function may. For an overflow, see [`Formula`](super::fitting::Formula).
pub(super) fn may_fail(expression: &str, dialect: &SqlDialect) -> bool {
    let tokens = (dialect.plain_expression)(&dialect.quoting.read(expression));
    let is_number = |it: &Token<'_>| {
        it.kind == TokenKind::Word && it.text.starts_with(|c: char| c.is_ascii_digit())
    };
    let is_constant = |before: &[Token<'_>]| match before {
        [.., open, number, close] if open.is("(") && close.is(")") => is_number(number),
        [.., last] => {
            last.kind == TokenKind::Text || last.is("]") || last.is("null") || is_number(last)
        }
        [] => true,
    };
    (0..tokens.len()).any(|at| match (&tokens[..at], &tokens[at..]) {
        (before, [cast, ..]) if cast.is("::") => !is_constant(before),
        (_, [sign, divisor, ..]) if sign.is("/") || sign.is("%") => {
            !is_number(divisor) || divisor.text.trim_matches('0').is_empty()
        }
        // A type's length, as in `::varchar(5)`.
        ([.., cast], _) if cast.is("::") => false,
        (_, [name, open, ..]) if open.is("(") && name.kind != TokenKind::Symbol => {
            !SAFE_CALLS.split(' ').any(|it| it.eq_ignore_ascii_case(&name.text))
        }
        _ => false,
    })
}
