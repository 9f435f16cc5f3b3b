//! Parses single ARPA lines. The caller adds the path and line number to error messages.

use super::fields::{Field, split_fields};
use crate::bucket::Weights;

/// Reads `ngram 3=1024` as its order and count. IRSTLM pads both with spaces.
pub fn parse_count(line: &str) -> Option<(usize, usize)> {
    let (order, count) = line.strip_prefix("ngram")?.split_once('=')?;
    Some((order.trim().parse().ok()?, count.trim().parse().ok()?))
}

/// Parses an n-gram of `order` words, and calls `on_word` for each from left to right.
#[inline]
pub fn parse_ngram<'a>(
    line: &'a str,
    order: usize,
    is_highest_order: bool,
    mut on_word: impl FnMut(Field<'a>),
) -> Result<Weights, String> {
    let describe_syntax =
        || format!("expected a log probability, {order} word(s) and at most a back-off");
    let mut fields = split_fields(line);
    // IRSTLM's rounding can leave a probability just above one.
    let prob =
        parse_logarithm(fields.next().ok_or_else(describe_syntax)?, "log probability")?.min(0.0);
    for _ in 0..order {
        on_word(fields.next().ok_or_else(describe_syntax)?);
    }
    let backoff = fields.next().map_or(Ok(0.0), |field| parse_logarithm(field, "back-off"))?;
    if fields.next().is_some() {
        return Err(describe_syntax());
    }
    Ok(Weights { prob, backoff: if is_highest_order { 0.0 } else { backoff }, follower_mask: 0 })
}

#[inline]
fn parse_logarithm(Field { text, .. }: Field, name: &str) -> Result<f32, String> {
    let value = text.parse().ok().and_then(Weights::normalize_logarithm);
    value.ok_or_else(|| format!("the {name} `{text:.40}` is not a number"))
}
