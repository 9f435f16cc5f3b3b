use std::io::Cursor;

use polyseme_text::{Annotation, Lines};

use super::{InputFormat, SourceOptions, SourceReader, SourceSentence};
use crate::error::{Error, Result};

/// Spaces stand for tabs.
const CONLLU: &str = "# newdoc id = a
1 L' le DET _ _ 2 det _ SpaceAfter=No
2 eau eau NOUN _ _ 0 root _ _
3-4 du _ _ _ _ _ _ _ _
3 de de ADP _ _ 5 case _ _
4 le le DET _ _ 5 det _ _
4.1 x _ _ _ _ _ _ _ _
5 10km _ _ NC _ 2 nmod _ SpaceAfter=No
6 . . PUNCT _ _ 5 punct _ _

# text =

1 Oui oui INTJ _ _ 0 root _ _


# newdoc
1 Non non INTJ _ _ _ _ _ _";

fn read_file(name: &str, text: &str, format: Option<InputFormat>) -> Result<Vec<SourceSentence>> {
    let lines = Lines::new(name, Cursor::new(text.to_owned()))?;
    let options = SourceOptions { format, ..SourceOptions::default() };
    SourceReader::new(lines, &options, InputFormat::Text, false)?.collect()
}

fn read_conllu(text: &str) -> Result<Vec<SourceSentence>> {
    read_file("a.fr.conllu.gz", &text.replace(' ', "\t"), None)
}

#[test]
fn conllu_yields_text_heads_and_documents() {
    let sentences = read_conllu(CONLLU).unwrap();
    let actual = sentences.iter().map(|sentence| {
        (sentence.text.as_str(), sentence.line_number, sentence.previous_sentences.len())
    });
    let expected = [("L'eau du 10km.", 2, 0), ("", 11, 0), ("Oui", 13, 1), ("Non", 17, 0)];
    assert_eq!(actual.collect::<Vec<_>>(), expected);

    let annotations = sentences[0].tokens.iter().map(|token| &token.annotation);
    let actual =
        annotations.map(|annotation| (annotation.tag.as_deref().unwrap(), annotation.head));
    let expected =
        [("DET", Some(1)), ("NOUN", None), ("ADP", Some(3)), ("NC", Some(1)), ("PUNCT", Some(3))];
    assert_eq!(actual.collect::<Vec<_>>(), expected);
}

#[test]
fn bars_separate_tags_only_in_the_tagged_format() {
    let line = "chats|N|chat ||SYM  x|";
    assert_eq!(read_file("a", line, None).unwrap()[0].text, line);
    let sentence = &read_file("a", line, Some(InputFormat::Tagged)).unwrap()[0];
    assert_eq!(sentence.text, "chats | x");
    assert_eq!(sentence.tokens[0].annotation.lemma.as_deref(), Some("chat"));
    assert_eq!(sentence.tokens[1].annotation.tag.as_deref(), Some("SYM"));
    assert_eq!(sentence.tokens[2].annotation, Annotation::default());
}

#[test]
fn undeclared_tags_are_refused_even_if_some_words_lack_them() {
    for line_count in [3, 1000] {
        let text = "un|D grand|A ours|N dort|V .\n".repeat(line_count);
        assert!(matches!(read_file("a", &text, None), Err(Error::UndeclaredTags(_))));
        assert_eq!(read_file("a", &text, Some(InputFormat::Text)).unwrap().len(), line_count);
    }
    assert!(read_file("a", &"tapez oui|non puis validez\n".repeat(50), None).is_ok());
}

#[test]
fn errors_name_the_line() {
    let row = "1 a a X _ _ 0 root _ _\n";
    for (result, expected) in [
        (read_file("a", "a|X\nb", Some(InputFormat::Tagged)), "line 2: `b` is not word|TAG"),
        (read_conllu("plain text"), "line 1: expected 10 tab-separated CoNLL-U columns, found 2"),
        (read_conllu(&row.repeat(2)), "line 2: expected word 2, or a blank line"),
        (read_conllu(&row.replace('0', "7")), "head 7 is not a word"),
        (read_conllu(&row.replace('0', "root")), "`root` is not a word id"),
    ] {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
