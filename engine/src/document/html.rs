//! Extracts sentences from HTML. The translator sees decoded text with a placeholder for each
//! inline tag, and everything else that it returns is escaped.

use std::collections::HashMap;
use std::mem::take;
use std::ops::Range;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use polyseme_util::stable_hash;

use super::parts::Document;

/// Elements that do not end a sentence.
const INLINE_ELEMENTS: &str = "a abbr b bdi bdo big cite code data del dfn em font i img ins kbd \
    mark q s samp small span strike strong sub sup time tt u var wbr";
/// Elements whose content is not translated.
const VERBATIM_ELEMENTS: &str = "code iframe kbd math noembed noscript plaintext pre samp script \
    style svg textarea xmp";
/// Elements that have no end tag.
const VOID_ELEMENTS: &str = "area base br col embed hr img input link meta source track wbr";
const MAX_PLACEHOLDER_BYTES: usize = 48;

/// The original HTML of each placeholder of a sentence.
#[derive(Default)]
pub(super) struct InlineMarkup(HashMap<String, String>);

impl InlineMarkup {
    pub fn write_html(&self, translation: &str, output: &mut String) {
        let mut rest = translation;
        while let Some(character) = rest.chars().next() {
            let (length, html) = self.match_placeholder(rest).unwrap_or(match character {
                '&' => (1, "&amp;"),
                '<' => (1, "&lt;"),
                '>' => (1, "&gt;"),
                _ => (character.len_utf8(), &rest[..character.len_utf8()]),
            });
            *output += html;
            rest = &rest[length..];
        }
    }

    /// Returns the length and the HTML of the placeholder at the start of `text`.
    fn match_placeholder(&self, text: &str) -> Option<(usize, &str)> {
        let mut bytes = text.strip_prefix(['<', '{'])?.bytes().take(MAX_PLACEHOLDER_BYTES);
        let length = bytes.position(|byte| b">}".contains(&byte))? + 2;
        Some((length, self.0.get(&text[..length])?))
    }
}

pub(super) fn split_html(html: &str, has_inline_tags: bool) -> Document {
    let mut emitter = DefaultEmitter::<usize>::new_with_span();
    emitter.naively_switch_states(true);
    let mut tokens = Tokenizer::new_with_emitter(html, emitter).flatten();
    let mut splitter = Splitter {
        html,
        has_inline_tags,
        key: stable_hash(html.as_bytes()),
        ..Splitter::default()
    };
    while let Some(token) = tokens.next() {
        match token {
            Token::String(text) => splitter.push_text(&String::from_utf8_lossy(&text.value)),
            Token::StartTag(tag) if is_verbatim(&tag) => {
                let end = skip_element(&tag.name, &mut tokens).unwrap_or(html.len());
                splitter.push_markup(&tag.name, tag.span.start..end, |_, id| format!("{{{id}}}"));
            }
            Token::StartTag(tag) => {
                let range = tag.span.start..tag.span.end;
                splitter.push_markup(&tag.name, range, |name, id| format!("<{name} {id}>"));
            }
            Token::EndTag(tag) => {
                let range = tag.span.start..tag.span.end;
                splitter.push_markup(&tag.name, range, |name, id| format!("</{name} {id}>"));
            }
            Token::Comment(comment) => splitter.end_sentence(comment.span.start..comment.span.end),
            Token::Doctype(doctype) => splitter.end_sentence(doctype.span.start..doctype.span.end),
            Token::ProcessingInstruction(node) => {
                splitter.end_sentence(node.span.start..node.span.end);
            }
            Token::Error(_) => {}
        }
    }
    splitter.end_sentence(html.len()..html.len());
    splitter.document
}

fn is_listed(name: &[u8], list: &str) -> bool {
    list.split(' ').any(|entry| entry.as_bytes() == name)
}

fn is_verbatim(tag: &StartTag<usize>) -> bool {
    let has_attribute_word = |name: &str, expected: &str| {
        tag.attributes.get(name.as_bytes()).is_some_and(|attribute| {
            let mut words = attribute.value.split(u8::is_ascii_whitespace);
            words.any(|word| word.eq_ignore_ascii_case(expected.as_bytes()))
        })
    };
    let has_content = !tag.self_closing && !is_listed(&tag.name, VOID_ELEMENTS);
    has_content
        && (is_listed(&tag.name, VERBATIM_ELEMENTS)
            || has_attribute_word("translate", "no")
            || has_attribute_word("class", "notranslate"))
}

/// Consumes the content and the end tag of an open element. Returns the offset after them.
fn skip_element(name: &[u8], tokens: &mut impl Iterator<Item = Token<usize>>) -> Option<usize> {
    let mut depth = 1;
    tokens.find_map(|token| match token {
        Token::StartTag(tag) if tag.name[..] == *name && !tag.self_closing => {
            depth += 1;
            None
        }
        Token::EndTag(tag) if tag.name[..] == *name => {
            depth -= 1;
            (depth == 0).then_some(tag.span.end)
        }
        _ => None,
    })
}

#[derive(Default)]
struct Splitter<'a> {
    html: &'a str,
    has_inline_tags: bool,
    /// Part of each placeholder, so that no text of the document is mistaken for one.
    key: u64,
    document: Document,
    /// The offset in `html` of the current sentence.
    start: usize,
    text: String,
    markup: InlineMarkup,
    has_words: bool,
}

impl Splitter<'_> {
    fn push_text(&mut self, text: &str) {
        self.has_words |= !text.trim().is_empty();
        self.text += text;
    }

    fn push_markup(
        &mut self,
        name: &[u8],
        range: Range<usize>,
        format_placeholder: fn(&str, &str) -> String,
    ) {
        if !self.has_inline_tags || !is_listed(name, INLINE_ELEMENTS) {
            return self.end_sentence(range);
        }
        let id = format!("p{:016x}{}", self.key, self.markup.0.len());
        let placeholder = format_placeholder(&String::from_utf8_lossy(name), &id);
        self.text += &placeholder;
        self.markup.0.insert(placeholder, self.html[range].into());
    }

    /// Emits the current sentence, and the markup in `boundary` that ends it.
    fn end_sentence(&mut self, boundary: Range<usize>) {
        let (text, markup) = (take(&mut self.text), take(&mut self.markup));
        let original = &self.html[self.start..boundary.start];
        if take(&mut self.has_words) {
            let words = Vec::from_iter(text.split_ascii_whitespace());
            let leading_length = original.len() - original.trim_ascii_start().len();
            self.document.push_verbatim(&original[..leading_length]);
            self.document.push_sentence(words.join(" ").as_str().into(), Some(markup));
            self.document.push_verbatim(&original[original.trim_ascii_end().len()..]);
        } else {
            self.document.push_verbatim(original);
        }
        self.start = boundary.end;
        self.document.push_verbatim(&self.html[boundary]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn replace_in_sentences(html: &str, from: &str, to: &str) -> String {
        let document = split_html(html, true);
        let texts =
            Vec::from_iter(document.sentences().map(|source| source.text.replace(from, to)));
        document.render(texts.iter().map(String::as_str))
    }

    #[test]
    fn only_text_content_is_translated() {
        let html = "<!DOCTYPE html><title>é</title><style>é{}</style>\r\n<P title='é>'>\n \
            &eacute; <B>&#233;</B>\n<code>é</code> &amp; <span translate=no>é<span>é</span>é</span> \
            </P><!-- é --><script>'<p>é'</script><div class='x notranslate'>é";
        let expected =
            html.replace("<title>é", "<title>E").replace("&eacute; <B>&#233;</B>\n", "E <B>E</B> ");
        assert_eq!(replace_in_sentences(html, "é", "E"), expected);
    }

    #[test]
    fn markup_in_text_or_translation_is_escaped() {
        let actual = replace_in_sentences("<i>&lt;script&gt;</i> x", "x", "<img src=a>");
        assert_eq!(actual, "<i>&lt;script&gt;</i> &lt;img src=a&gt;");
    }

    #[test]
    fn malformed_html_does_not_panic() {
        let fragments = [
            "<",
            ">",
            "é",
            "</",
            "<!",
            "<?",
            "--",
            "b",
            "<p",
            "&",
            "\r\n",
            "\0",
            "\"",
            "=",
            " ",
            "<script>",
            "</script",
            "<title>",
            "<![CDATA[",
            "<!doctype",
            "\u{feff}",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let html = String::from_iter((0..8).filter_map(|_| rng.choice(fragments)));
            let result = std::panic::catch_unwind(|| replace_in_sentences(&html, "b", "c"));
            assert!(result.is_ok(), "{html:?}");
        }
    }
}
