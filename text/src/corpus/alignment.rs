//! Word alignments and their Pharaoh text form, `0-0 1-2`.

use std::fmt::Write;

use bytemuck::{Pod, Zeroable};
use polyseme_util::Ragged;

use crate::input::lines::split_words;

/// An aligned source and target word, as 0-based positions.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub struct Link {
    pub source: u16,
    pub target: u16,
}

/// The links of each sentence pair, sorted and deduplicated.
pub type Alignments = Ragged<Link>;

/// Replaces `links` with those of `text`, sorted and deduplicated. The error is a message.
pub fn parse_links(
    text: &str,
    source_len: usize,
    target_len: usize,
    links: &mut Vec<Link>,
) -> Result<(), String> {
    links.clear();
    for field in split_words(text) {
        let link = field
            .split_once('-')
            .and_then(|(i, j)| Some(Link { source: i.parse().ok()?, target: j.parse().ok()? }))
            .ok_or_else(|| format!("`{field}` is not a link; write links as `0-0 1-2`"))?;
        if usize::from(link.source) >= source_len || usize::from(link.target) >= target_len {
            return Err(format!(
                "link `{field}` lies outside a pair of {source_len} source and {target_len} \
                 target words; links are source-target and count from 0"
            ));
        }
        links.push(link);
    }
    links.sort_unstable();
    links.dedup();
    Ok(())
}

pub fn format_links(links: impl IntoIterator<Item = Link>, text: &mut String) {
    for (index, link) in links.into_iter().enumerate() {
        let separator = if index == 0 { "" } else { " " };
        write!(text, "{separator}{}-{}", link.source, link.target)
            .expect("writing to a String cannot fail");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_sorted_and_checked() {
        let (mut links, mut text) = (Vec::new(), String::new());
        parse_links("1-0  0-1 1-0 ", 2, 2, &mut links).unwrap();
        format_links(links.iter().copied(), &mut text);
        assert_eq!(text, "0-1 1-0");
        assert!(parse_links("0-2", 2, 2, &mut links).unwrap_err().contains("outside"));
        assert!(parse_links("0:1", 2, 2, &mut links).unwrap_err().contains("not a link"));
    }
}
