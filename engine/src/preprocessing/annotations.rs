//! Projects a tagger's annotations onto the model's words, whose boundaries may differ.

use polyseme_text::Annotation;

use crate::input::Token;

/// Gives each word the annotation of the token that contains its first character. `word_offsets`
/// are in the unit of `measure_text`.
pub fn project_annotations(
    tokens: &[Token],
    word_offsets: &[usize],
    measure_text: impl Fn(&str) -> usize,
) -> Vec<Annotation> {
    let token_offsets = compute_offsets(tokens.iter().map(|token| measure_text(&token.form)));
    let find_index = |offsets: &[usize], offset| {
        offsets.partition_point(|&start| start <= offset).checked_sub(1)
    };
    let annotate_word = |(position, &offset): (usize, &usize)| {
        let annotation = tokens[find_index(&token_offsets, offset)?].annotation.clone();
        let head = annotation.head.and_then(|token| find_index(word_offsets, token_offsets[token]));
        Some(Annotation { head: head.filter(|&head| head != position), ..annotation })
    };
    word_offsets.iter().enumerate().filter_map(annotate_word).collect()
}

pub fn compute_offsets(lengths: impl Iterator<Item = usize>) -> Vec<usize> {
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn annotations_follow_words_across_different_boundaries() {
        let rows = [("L'", "DET", Some(1)), ("eau", "N", None), ("10km", "NC", Some(1))];
        let tokens = rows.map(|(form, tag, head)| Token {
            form: form.into(),
            annotation: Annotation { tag: Some(tag.into()), head, ..Annotation::default() },
            no_space_after: false,
        });
        // The words are `l'eau`, `10` and `km`.
        let annotations = project_annotations(&tokens, &[0, 5, 7], str::len);
        let actual = annotations.iter().map(|word| (word.tag.as_deref().unwrap(), word.head));
        assert_eq!(actual.collect::<Vec<_>>(), [("DET", None), ("NC", Some(0)), ("NC", Some(0))]);
    }
}
