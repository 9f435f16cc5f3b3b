//! Inline tags. The decoder translates without them, and they are projected onto its output
//! through the phrase and word alignments.

use std::ops::Range;

use polyseme_text::{Tag, is_unnumbered_placeholder};

/// Deeper tags are treated as unpaired, which bounds the recursion.
const MAX_PAIR_DEPTH: usize = 100;

/// The source words that a target word translates.
#[derive(Clone, Debug)]
pub(super) struct WordSource {
    /// From its first to its last aligned word, if it has any.
    pub aligned_span: Option<Range<usize>>,
    pub phrase_span: Range<usize>,
}

impl WordSource {
    pub fn get_span(&self) -> &Range<usize> {
        self.aligned_span.as_ref().unwrap_or(&self.phrase_span)
    }

    /// How much a pair around the source words `span` gains by enclosing this word. Missing a word
    /// of the translation costs twice as much as enclosing another one.
    fn score_by_word_alignment(&self, span: &Range<usize>) -> i32 {
        match self.get_span() {
            source if span.start <= source.start && source.end <= span.end => 2,
            source if overlaps(source, span) => i32::from(self.aligned_span.is_some()),
            _ => -1,
        }
    }

    fn score_by_phrase(&self, span: &Range<usize>) -> i32 {
        if overlaps(&self.phrase_span, span) { 2 } else { -1 }
    }
}

fn overlaps(first: &Range<usize>, second: &Range<usize>) -> bool {
    first.start.max(second.start) < first.end.min(second.end)
}

#[derive(Clone, Debug)]
pub(super) struct SourceTag {
    pub text: String,
    /// The index of the source word after it.
    pub gap: usize,
    pub role: TagRole,
    pub space_before: bool,
    pub space_after: bool,
    pub replaces_space: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TagRole {
    Opening,
    Closing,
    /// Unpaired, or of a pair that encloses no word.
    Standalone,
}

/// A pair of tags or an unpaired one, as indices into [`TagTree::tags`].
#[derive(Clone, Debug)]
struct Element {
    opening: usize,
    closing: Option<usize>,
    children: Vec<Element>,
}

#[derive(Clone, Debug)]
pub(crate) struct TagTree {
    tags: Vec<SourceTag>,
    roots: Vec<Element>,
}

impl TagTree {
    pub(super) fn new(tags: &[Tag]) -> Self {
        let copy_tag = |tag: &Tag| SourceTag {
            text: tag.text.into(),
            gap: tag.word_index,
            role: TagRole::Standalone,
            space_before: tag.space_before,
            space_after: tag.space_after,
            replaces_space: tag.replaces_space,
        };
        let mut tags: Vec<_> = tags.iter().map(copy_tag).collect();
        // An opening tag stays in `roots` as unpaired until its closing tag adopts what follows it.
        let (mut roots, mut open_indices) = (Vec::<Element>::new(), Vec::<usize>::new());
        for index in 0..tags.len() {
            let text = &tags[index].text;
            let is_closing = text.starts_with("</");
            let has_same_name = |&root: &usize| {
                is_closing
                    && parse_name(&tags[roots[root].opening].text)
                        .eq_ignore_ascii_case(parse_name(text))
            };
            if let Some(depth) = open_indices.iter().rposition(has_same_name) {
                let root = open_indices[depth];
                open_indices.truncate(depth);
                roots[root].children = roots.split_off(root + 1);
                roots[root].closing = Some(index);
                let opening = roots[root].opening;
                if tags[opening].gap < tags[index].gap {
                    (tags[opening].role, tags[index].role) = (TagRole::Opening, TagRole::Closing);
                }
                continue;
            }
            if !is_closing && !text.ends_with("/>") && open_indices.len() < MAX_PAIR_DEPTH {
                open_indices.push(roots.len());
            }
            roots.push(Element { opening: index, closing: None, children: Vec::new() });
        }
        Self { tags, roots }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tags.is_empty()
    }

    /// The words of a pair form a zone, which moves as a whole. No word moves past a standalone
    /// tag, which is often a line break, or from one list item or table cell into the next.
    pub(super) fn add_constraints(
        &self,
        word_count: usize,
        wall_gaps: &mut Vec<usize>,
        zones: &mut Vec<Range<usize>>,
    ) {
        let is_fixed = |tag: &&SourceTag| {
            tag.role == TagRole::Standalone
                || tag.replaces_space
                || is_unnumbered_placeholder(&tag.text)
        };
        wall_gaps.extend(self.tags.iter().filter(is_fixed).map(|tag| tag.gap));
        let mut elements = Vec::from_iter(&self.roots);
        while let Some(element) = elements.pop() {
            let span = self.get_source_span(element);
            zones.extend((1..word_count).contains(&span.len()).then_some(span));
            elements.extend(&element.children);
        }
    }

    /// Returns the tags in output order, each with the index of the target word after it.
    /// `word_sources` has an entry for each target word.
    pub(super) fn project(&self, word_sources: &[WordSource]) -> Vec<(usize, &SourceTag)> {
        let mut output = Vec::with_capacity(self.tags.len());
        self.project_siblings(&self.roots, word_sources, 0, &mut output);
        output
    }

    /// Gives `elements` disjoint ranges of `word_sources`, which starts at target word `offset`.
    /// Children are projected within their parent's range, so the output is always well nested.
    fn project_siblings<'a>(
        &'a self,
        elements: &[Element],
        word_sources: &[WordSource],
        offset: usize,
        output: &mut Vec<(usize, &'a SourceTag)>,
    ) {
        if elements.is_empty() {
            return;
        }
        // For each target word, the element that encloses it.
        let mut owners = vec![None; word_sources.len()];
        let (mut placements, mut unplaced_elements) = (Vec::new(), Vec::from_iter(elements));
        // A pair whose words have no aligned word encloses what is left of their phrases.
        for score_word in [WordSource::score_by_word_alignment, WordSource::score_by_phrase] {
            unplaced_elements.retain(|&element| {
                let span = self.get_source_span(element);
                let scores = word_sources.iter().map(|source| score_word(source, &span));
                let Some(range) = find_best_range(scores, &owners) else { return true };
                owners[range.clone()].fill(Some(element.opening));
                placements.push((range, element));
                false
            });
        }
        let mut gap = 0;
        for element in unplaced_elements {
            gap = find_target_gap(self.tags[element.opening].gap, word_sources, &owners, gap);
            placements.push((gap..gap, element));
        }
        placements.sort_by_key(|(range, element)| (range.start, range.end, element.opening));
        for (range, element) in placements {
            output.push((offset + range.start, &self.tags[element.opening]));
            self.project_siblings(
                &element.children,
                &word_sources[range.clone()],
                offset + range.start,
                output,
            );
            output.extend(element.closing.map(|closing| (offset + range.end, &self.tags[closing])));
        }
    }

    fn get_source_span(&self, element: &Element) -> Range<usize> {
        self.tags[element.opening].gap..self.tags[element.closing.unwrap_or(element.opening)].gap
    }
}

fn parse_name(tag: &str) -> &str {
    let name = tag.trim_start_matches(['<', '/']);
    name.split(|character: char| character == '>' || character.is_whitespace())
        .next()
        .unwrap_or(name)
}

/// Returns the range of target words without an owner that has the highest positive sum of `scores`.
fn find_best_range(
    scores: impl Iterator<Item = i32>,
    owners: &[Option<usize>],
) -> Option<Range<usize>> {
    let (mut best_range, mut best_score, mut start, mut score) = (None, 0, 0, 0);
    for (index, word_score) in scores.enumerate() {
        score += word_score;
        if score <= 0 || owners[index].is_some() {
            (start, score) = (index + 1, 0);
        } else if score > best_score {
            (best_range, best_score) = (Some(start..index + 1), score);
        }
    }
    best_range
}

/// Returns the target gap from `min_gap` on, outside any pair, that leaves the fewest words on
/// the other side of it than their source words are of `source_gap`.
fn find_target_gap(
    source_gap: usize,
    word_sources: &[WordSource],
    owners: &[Option<usize>],
    min_gap: usize,
) -> usize {
    let (mut best_gap, mut best_cost, mut cost) = (min_gap, 0, 0);
    for (index, source) in word_sources.iter().map(WordSource::get_span).enumerate().skip(min_gap) {
        cost += i32::from(source.start >= source_gap) - i32::from(source.end <= source_gap);
        let splits_pair = owners[index].is_some() && owners.get(index + 1) == Some(&owners[index]);
        if cost < best_cost && !splits_pair {
            (best_gap, best_cost) = (index + 1, cost);
        }
    }
    best_gap
}

#[cfg(test)]
mod tests {
    use polyseme_text::{Language, Tokenizer};

    use super::*;

    /// Projects the tags of `line` onto a translation that has its words in `order`, and whose
    /// phrases have two source words each.
    fn project(line: &str, order: &[usize]) -> String {
        let masked = Tokenizer::new(&Language::undetermined()).mask_line(&[line]);
        let words: Vec<_> = masked.words.split(' ').collect();
        let mut output: Vec<_> = order.iter().map(|&index| words[index]).collect();
        let tree = TagTree::new(&masked.tags);
        let create_source = |&index: &usize| WordSource {
            aligned_span: Some(index..index + 1),
            phrase_span: index / 2 * 2..index / 2 * 2 + 2,
        };
        let spans: Vec<_> = order.iter().map(create_source).collect();
        tree.project(&spans).into_iter().rev().for_each(|(gap, tag)| output.insert(gap, &tag.text));
        output.join(" ")
    }

    #[test]
    fn tags_follow_their_words_and_stay_nested() {
        assert_eq!(
            project("<b>a <i>b</i></b> <u>c</u>", &[2, 1, 0]),
            "<u> c </u> <b> <i> b </i> a </b>"
        );
        assert_eq!(project("<b>a b</b> <i>c d</i>", &[0, 2, 1, 3]), "<b> a c b </b> <i> d </i>");
        assert_eq!(project("<b>a</b> b <br> c<x/>", &[1, 2]), "<b> b </b> <br> c <x/>");
        assert_eq!(project("<b>a</b> <i>b</i> c", &[1, 2]), "<b> </b> <i> b </i> c");
        assert_eq!(project("<b>a <i>b</b> c</i>", &[0, 1, 2]), "<b> a <i> b </b> c </i>");
    }
}
