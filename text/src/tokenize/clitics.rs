//! Clitics, which are attached to a neighboring word: `l'eau`, `dit-il`, `Ann's`.

use super::rules::Conventions;

fn contains_word(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry.eq_ignore_ascii_case(word))
}

/// Whether `word`, given without its apostrophe, is an elided word such as `l'`.
pub fn is_elided(word: &str, conventions: Conventions) -> bool {
    match conventions {
        Conventions::French => {
            contains_word("l d qu n c s j m t ç Ç jusqu lorsqu puisqu quoiqu", word)
        }
        Conventions::Eliding => contains_word(
            "l d c s m n t v un all dell dall nell sull quest quell anch com dov cos",
            word,
        ),
        _ => false,
    }
}

/// Whether an apostrophe between `before` and `after` stands inside one word or before an English
/// clitic, so that a space after it is a typing error, as in `Commission' s`.
pub fn is_one_word(before: &str, after: &str, conventions: Conventions) -> bool {
    match conventions {
        Conventions::English => is_english_clitic(after),
        Conventions::French => contains_word("aujourd quelqu presqu", before),
        _ => false,
    }
}

pub fn is_english_clitic(word: &str) -> bool {
    contains_word("s t re ve ll d m", word)
}

/// Returns the end offset of the elided word at the start of `word`.
pub fn find_proclitic_end(word: &str, conventions: Conventions) -> Option<usize> {
    let (first, rest) = word.split_once('\'')?;
    (!rest.is_empty() && is_elided(first, conventions)).then_some(first.len() + 1)
}

/// Returns the start offset of the clitic at the end of `word`.
pub fn find_enclitic_start(word: &str, conventions: Conventions) -> Option<usize> {
    match conventions {
        Conventions::English => {
            let (stem, clitic) = word.rsplit_once('\'')?;
            is_english_clitic(clitic.trim_start()).then_some(stem.len())
        }
        Conventions::French => {
            let (verb, pronoun) = word.rsplit_once('-')?;
            let pronouns =
                "il elle on ce nous vous ils elles je tu moi toi lui leur le la les y en";
            (contains_word(pronouns, pronoun) && !word.eq_ignore_ascii_case("rendez-vous"))
                .then(|| verb.strip_suffix("-t").unwrap_or(verb).len())
        }
        _ => None,
    }
}
