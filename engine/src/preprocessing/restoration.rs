//! Turns the decoder's output into text: restores codes, case, digits, spacing and tags.

use std::borrow::Cow;
use std::ops::Range;

use polyseme_decoder::{Origin, Phrase, Translation};
use polyseme_text::{CodeClass, MarkedToken, find_unpaired_brackets};

use super::side::RawSide;
use super::source::RawSource;
use super::tags::{SourceTag, TagRole, WordSource};

/// A smaller gain in probability does not outweigh the link that the aligner chose.
const MIN_REALIGNMENT_GAIN: f32 = 0.2;

struct TargetWord<'a> {
    token: Cow<'a, str>,
    source: WordSource,
    /// Whether it stands for the code that it is aligned to.
    is_code: bool,
    /// Whether the user's markup gave it.
    is_forced: bool,
}

impl TargetWord<'_> {
    /// The first source word that it is aligned to.
    fn get_source_index(&self) -> Option<usize> {
        Some(self.source.aligned_span.as_ref()?.start)
    }
}

pub(super) fn restore_text(
    translation: &Translation,
    source: &RawSource,
    side: &RawSide,
) -> String {
    let mut words: Vec<_> =
        translation.phrases.iter().flat_map(|phrase| restore_phrase(phrase, source)).collect();
    remove_unpaired_brackets(&mut words, source);
    detach_codes(&mut words, source);
    let tokens: Vec<_> = words.iter().map(|word| &*word.token).collect();
    let source_indices: Vec<_> = words.iter().map(TargetWord::get_source_index).collect();
    let target = (&side.language, &side.tokenizer);
    let tokens = source.casing.restore_case(&tokens, &source_indices, target, side.uses_title_case);
    let tokens: Vec<_> = (tokens.iter().zip(&words))
        .map(|(token, word)| match &side.orthography {
            Some(orthography) if !word.is_forced => orthography.apply(token),
            _ => Cow::from(&**token),
        })
        .collect();
    let mut decoded = side.tokenizer.decode_tokens(&tokens);
    for (index, code) in assign_codes(&words, source) {
        decoded[index].1 = code.into();
    }

    let word_sources: Vec<_> = words.iter().map(|word| word.source.clone()).collect();
    let (tags, mut text) = (source.tags.project(&word_sources), source.leading_space.clone());
    let mut tag_groups = tags.chunk_by(|first, second| first.0 == second.0).peekable();
    for (gap, (follows_space, word)) in decoded.iter().chain([&(false, "".into())]).enumerate() {
        let group = tag_groups.next_if(|group| group[0].0 == gap).unwrap_or_default();
        let still_replaces_space = |(_, tag): &(usize, &SourceTag)| {
            tag.replaces_space
                && word_sources[gap - 1].get_span().start < tag.gap
                && tag.gap < word_sources[gap].get_span().end
        };
        write_gap(group, *follows_space && !group.iter().any(still_replaces_space), &mut text);
        text.push_str(word);
    }
    text + &source.trailing_space
}

/// A phrase from a loose translation can bring one bracket of a pair that the source does not have.
fn remove_unpaired_brackets(words: &mut Vec<TargetWord>, source: &RawSource) {
    let unpaired = find_unpaired_brackets(words.iter().map(|word| &*word.token));
    let source_tokens = source.words.iter().map(|word| word.written_form.as_str());
    if !unpaired.is_empty() && find_unpaired_brackets(source_tokens).is_empty() {
        let mut indices = 0..;
        words.retain(|word| {
            indices
                .next()
                .is_some_and(|index| word.is_forced || unpaired.binary_search(&index).is_err())
        });
    }
}

/// A code that touched punctuation in the source, as in `ne-{name}`, must not touch the word that
/// precedes it once that punctuation is translated away.
fn detach_codes(words: &mut [TargetWord], source: &RawSource) {
    let ends_with_letter =
        |token: &str| MarkedToken::parse(token).text.ends_with(char::is_alphanumeric);
    for index in 1..words.len() {
        let word = &words[index];
        let Some(source_index @ 1..) = word.get_source_index().filter(|_| word.is_code) else {
            continue;
        };
        let [previous, current] =
            [source_index - 1, source_index].map(|index| &source.words[index]);
        let token = MarkedToken::parse(&word.token);
        let follows_punctuation =
            previous.code.is_none() && !ends_with_letter(&previous.written_form);
        if follows_punctuation
            && !matches!(current.code, Some((_, CodeClass::Escape | CodeClass::Entity)))
            && token.left == MarkedToken::parse(&current.written_form).left
            && ends_with_letter(&words[index - 1].token)
        {
            words[index].token = MarkedToken { left: None, ..token }.to_string().into();
        }
    }
}

/// Returns the words of `phrase`, with exactly one class token for each code of its source.
fn restore_phrase<'a>(phrase: &'a Phrase, source: &'a RawSource) -> Vec<TargetWord<'a>> {
    let is_forced = phrase.origin == Origin::Forced;
    let create_word = |token: &'a str| TargetWord {
        token: token.into(),
        source: WordSource { aligned_span: None, phrase_span: phrase.source.clone() },
        is_code: false,
        is_forced,
    };
    let mut words: Vec<_> = phrase.words.iter().map(|word| create_word(word)).collect();
    for link in phrase.alignment.iter().filter(|_| !is_forced) {
        let source_index = phrase.source.start + usize::from(link.source);
        let aligned_span = &mut words[usize::from(link.target)].source.aligned_span;
        let span = aligned_span.get_or_insert(source_index..source_index);
        *span = span.start.min(source_index)..span.end.max(source_index + 1);
    }
    if !source.tags.is_empty() {
        realign_words(&mut words, source);
    }
    for (source_word, source_index) in
        source.words[phrase.source.clone()].iter().zip(phrase.source.clone())
    {
        let [written, looked_up] = [&source_word.written_form, &source_word.lookup_form]
            .map(|form| MarkedToken::parse(form));
        let lost_marks = (written.left, written.right) != (looked_up.left, looked_up.right);
        let is_copy = |word: &TargetWord| {
            !word.is_code && MarkedToken::parse(&word.token).text == looked_up.text
        };
        let Some((code, class)) = &source_word.code else {
            // A copied word keeps its written case, unless it was capitalized to start the line.
            if (lost_marks
                || written.text != looked_up.text
                    && source_index > 0
                    && (phrase.origin == Origin::Unknown
                        || written.text.starts_with(char::is_lowercase)))
                && let Some(word) = words.iter_mut().find(|word| is_copy(word))
            {
                word.token = source_word.written_form.as_str().into();
            }
            continue;
        };
        if is_forced && phrase.words.join(" ").contains(code) {
            continue;
        }
        let word = match words.iter().position(is_copy) {
            Some(index) => &mut words[index],
            None => words.push_mut(create_word(&source_word.written_form)),
        };
        // The table may attach an affix of the target language to a placeholder.
        let has_source_spacing =
            lost_marks || matches!(class, CodeClass::Escape | CodeClass::Entity);
        let marks = if has_source_spacing { written } else { MarkedToken::parse(&word.token) };
        word.token = MarkedToken { text: class.token(), ..marks }.to_string().into();
        (word.source.aligned_span, word.is_code) = (Some(source_index..source_index + 1), true);
    }
    words.retain(|word| {
        word.is_code
            || is_forced
            || CodeClass::from_token(MarkedToken::parse(&word.token).text).is_none()
    });
    words
}

/// Exchanges the links of two source words of a phrase wherever that raises the sum of the words'
/// translation probabilities. On a small corpus the aligner links `chat noir` and `black cat` in
/// order, which the phrase survives but a tag on one of its words does not.
fn realign_words(words: &mut [TargetWord], source: &RawSource) {
    for index in 0..words.len() {
        let WordSource { aligned_span: Some(current), phrase_span } = words[index].source.clone()
        else {
            continue;
        };
        // A word that is linked to both source words keeps the link that this word gives up.
        let is_displaced = |word: &TargetWord, other: usize| {
            word.source.aligned_span.as_ref().is_some_and(|span| {
                span.contains(&other) && (span.len() == 1 || span.contains(&current.start))
            })
        };
        let score_word = |word: &TargetWord, span: Range<usize>| {
            let probabilities = source.words[span]
                .iter()
                .map(|source_word| source_word.get_translation_probability(&word.token));
            probabilities.fold(0.0, f32::max)
        };
        let compute_gain = |other: usize| {
            let compute_move_gain =
                |word| score_word(word, other..other + 1) - score_word(word, current.clone());
            let displaced = words.iter().filter(|word| is_displaced(word, other));
            (
                other,
                compute_move_gain(&words[index]) - displaced.map(compute_move_gain).sum::<f32>(),
            )
        };
        let gains = phrase_span.filter(|other| !current.contains(other)).map(compute_gain);
        if let Some((other, _)) = gains
            .filter(|&(_, gain)| gain > MIN_REALIGNMENT_GAIN)
            .max_by(|first, second| first.1.total_cmp(&second.1))
        {
            for word in words.iter_mut().filter(|word| is_displaced(word, other)) {
                word.source.aligned_span = Some(current.clone());
            }
            words[index].source.aligned_span = Some(other..other + 1);
        }
    }
}

/// Returns the index and the text of each code in `words`. Unnumbered placeholders take the order
/// of the source even where the decoder changed it, since a program fills them in that order.
fn assign_codes<'a>(words: &[TargetWord], source: &'a RawSource) -> Vec<(usize, &'a str)> {
    let mut unnumbered = source.words.iter().filter(|word| word.is_unnumbered_placeholder());
    let assign_code = |(index, word): (usize, &TargetWord)| {
        let mut source_word = &source.words[word.get_source_index().filter(|_| word.is_code)?];
        if source_word.is_unnumbered_placeholder() {
            source_word = unnumbered.next()?;
        }
        Some((index, source_word.code.as_ref()?.0.as_str()))
    };
    words.iter().enumerate().filter_map(assign_code).collect()
}

/// Writes the `tags` between two words. Spaces inside a pair and around a standalone tag are the
/// source's. The translation's own space, if `has_space`, goes outside the pairs.
fn write_gap(tags: &[(usize, &SourceTag)], has_space: bool, text: &mut String) {
    let keeps_before = |tag: &SourceTag| tag.space_before && tag.role != TagRole::Opening;
    let keeps_after = |tag: &SourceTag| tag.space_after && tag.role != TagRole::Closing;
    let has_source_space = tags.iter().any(|(_, tag)| keeps_before(tag) || keeps_after(tag));
    let has_outer_space = |(_, tag): &(usize, &SourceTag)| {
        tag.space_before && tag.role == TagRole::Opening
            || tag.space_after && tag.role == TagRole::Closing
    };
    let mut needs_space = has_space && (!has_source_space || tags.iter().any(has_outer_space));
    let mut follows_space = false;
    for (_, tag) in tags {
        let takes_space = tag.role == TagRole::Opening && std::mem::take(&mut needs_space);
        if follows_space || takes_space || keeps_before(tag) {
            text.push(' ');
        }
        text.push_str(&tag.text);
        follows_space = keeps_after(tag);
    }
    if follows_space || needs_space {
        text.push(' ');
    }
}
