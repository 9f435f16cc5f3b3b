//! gettext PO and XLIFF files, as input to `translate` and as corpora.

use polyseme_text::{Lines, PairOptions, Pairs};

use crate::fixtures::create_word_model;
use crate::support::{Sandbox, split_arguments};

/// Lines that start with `-` are only in the input, and those with `+` only in the output.
const PO: &str = r#"# A comment
msgid ""
msgstr "Language: fr_FR\n"
"Content-Type: text/plain; charset=UTF-8\n"
"Plural-Forms: nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;\n"

msgid "close"
msgstr   "cl" "ore\n\tvite"

#, fuzzy
msgid "one"
msgstr "une"

# A translator's note
+#. Machine translation (Polyseme)
#: main.c:1
-#, c-format
+#, fuzzy, c-format
msgid ""
"  %<PRIuMAX>\tclose the file\n"
"open the folder\n"
-msgstr ""
+msgstr ""
+"  %<PRIuMAX>\tfermer le fichier\n"
+"ouvrir le dossier\n"

+#. Machine translation (Polyseme)
+#, fuzzy
msgctxt "menu"
msgid "Close the _file"
-msgstr ""
+msgstr "_Fermer le fichier"

+#. Machine translation (Polyseme)
+#, fuzzy
msgid "one file"
msgid_plural "three files"
-msgstr[0] ""
-msgstr[1] ""
+msgstr[0] "trois fichiers"
+msgstr[1] "un fichier"
+msgstr[2] "trois fichiers"

#~ msgid "open"
#~ msgstr ""
"#;

const XLIFF_1: &str = r#"<?xml version="1.0" encoding="UTF-8"?>
<xliff version='1.2' xmlns="urn:oasis:names:tc:xliff:document:1.2">
-<file original="a" source-language="en-US" datatype="plaintext"><body>
+<file original="a" source-language="en-US" datatype="plaintext" target-language="fr"><body>
<trans-unit id="1">
  <source>open the <g id="1">file</g> &amp; <ph id="2">&lt;br/&gt;</ph></source>
+  <target state="needs-review-translation" state-qualifier="mt-suggestion">ouvrir le <g id="1">fichier</g> &amp; <ph id="2">&lt;br/&gt;</ph></target>
  <alt-trans><target>autre</target></alt-trans>
</trans-unit>
<trans-unit id="2"><source>one file</source>
-  <target state="new" xml:lang="fr">one file</target>
+  <target xml:lang="fr" state="needs-review-translation" state-qualifier="mt-suggestion">un fichier</target>
</trans-unit>
<group translate="no"><trans-unit id="3"><source>file</source></trans-unit></group>
<trans-unit id="4"><source>close <x id="a"/></source><target>clore <x id="a" /></target></trans-unit>
</body></file>
</xliff>
"#;

const XLIFF_2: &str = r#"<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en" trgLang="fr">
<file id="f"><unit id="1">
-<segment id="s" state="initial">
+<segment id="s" state="initial" subState="polyseme:mt-suggestion">
  <source>close the <pc id="1">folder</pc> <mrk id="m" translate="no">file</mrk></source>
-  <target/>
+  <target>fermer le <pc id="1">dossier</pc> <mrk id="m" translate="no">file</mrk></target>
</segment>
<ignorable><source>open</source></ignorable>
<segment state="final"><source>close</source><target><![CDATA[clore]]></target></segment>
</unit></file>
</xliff>
"#;

/// Returns the input and the expected output of an annotated catalog.
fn split_versions(annotated: &str) -> [String; 2] {
    [('-', '+'), ('+', '-')].map(|(included, excluded)| {
        let lines = annotated.split_inclusive('\n').filter(|line| !line.starts_with(excluded));
        lines.map(|line| line.strip_prefix(included).unwrap_or(line)).collect()
    })
}

fn translate_bytes(sandbox: &Sandbox, input: &[u8]) -> Vec<u8> {
    sandbox.write("input", input);
    sandbox.run(&split_arguments("translate model input -o output --force"));
    std::fs::read(sandbox.path("output")).unwrap()
}

#[test]
fn only_untranslated_units_change_and_a_complete_file_is_returned_unchanged() {
    let sandbox = create_word_model();
    let encode_for_windows = |text: &str| {
        let text = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes))
    };
    for annotated in [PO, XLIFF_1, XLIFF_2] {
        let [input, expected] = split_versions(annotated);
        assert_eq!(sandbox.pipe(&["translate", "model"], &*input), expected);
        assert_eq!(translate_bytes(&sandbox, expected.as_bytes()), expected.as_bytes());
        let actual = translate_bytes(&sandbox, &encode_for_windows(&input));
        assert_eq!(actual, encode_for_windows(&expected));
    }
}

#[test]
fn a_legacy_encoding_becomes_utf8_only_if_a_unit_is_filled() {
    let sandbox = create_word_model();
    let complete = b"msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=ISO-8859-1\\n\"\n\nmsgid \"tea\"\nmsgstr \"th\xe9\"\n";
    assert_eq!(translate_bytes(&sandbox, complete), complete);
    let output =
        translate_bytes(&sandbox, &[&complete[..], b"msgid \"file\"\nmsgstr \"\"\n"].concat());
    let output = String::from_utf8(output).unwrap();
    for expected in ["charset=UTF-8\\n", "\"thé\"", "msgstr \"fichier\""] {
        assert!(output.contains(expected), "{output}");
    }
}

#[test]
fn invalid_catalogs_and_existing_outputs_are_refused() {
    let sandbox = create_word_model();
    let [po, _] = split_versions(PO);
    let [xliff, _] = split_versions(XLIFF_2);
    for (name, contents, expected) in [
        ("a.po", po.replace("fr_FR", "de"), "the target language is `de`"),
        ("b.po", po.replace("\"une\"", "\"une"), "b.po, line 12: invalid PO syntax"),
        ("c.po", po.replace("msgstr[1]", "msgstr[7]"), "expected `msgstr[1]"),
        ("d.po", "msgid \"open\"\n".into(), "truncated"),
        ("e.xlf", xliff.replace("</pc>", ""), "e.xlf, line 4: this is not well-formed XML"),
    ] {
        sandbox.write(name, contents);
        sandbox.assert_fails(&["translate", "model", name, "-o", "output"], &[expected]);
        assert!(!sandbox.path("output").exists());
    }
    sandbox.write("fr.po", &po);
    sandbox.assert_fails(&split_arguments("translate model fr.po -o a.po"), &["--force"]);
    sandbox.assert_fails(&split_arguments("translate model fr.po -o fr.po --force"), &["input"]);
    assert_eq!(sandbox.read("fr.po"), po);
}

#[test]
fn a_corpus_has_the_reviewed_units_of_a_catalog() {
    for (annotated, expected) in [
        (PO, ["close", "clore\x0c\tvite"]),
        (XLIFF_1, ["close {xlf:0}", "clore {xlf:0}"]),
        (XLIFF_2, ["close", "clore"]),
    ] {
        let read_pairs = |source_language: Option<&str>| {
            let [_, filled] = split_versions(annotated);
            let languages = [source_language.map(|tag| tag.parse().unwrap()), None];
            let lines = Lines::new("catalog", std::io::Cursor::new(filled)).unwrap();
            Pairs::read(lines, &PairOptions { languages, columns: None }).unwrap()
        };
        let [forward, reverse] = [None, Some("fr")].map(read_pairs);
        for side in 0..2 {
            assert_eq!(Vec::from_iter(forward.sides[side].lines()), [expected[side]]);
            assert_eq!(Vec::from_iter(reverse.sides[1 - side].lines()), [expected[side]]);
            assert_eq!(forward.languages[side].as_ref().unwrap().code(), ["en", "fr"][side]);
        }
        assert!(forward.is_translation_memory);
    }
}

#[test]
fn units_are_filled_from_the_memory_unless_they_violate_the_glossary() {
    let sandbox = create_word_model();
    let memory = "msgid \"open the file\\nclose 2\\n\"\nmsgstr \"Ouvrez-le,\\n  puis fermez 2\\n\"\n\n\
        msgid \"_Close\"\nmsgstr \"C_lore\"\n";
    sandbox.write("memory.po", memory);
    sandbox.run(&["update", "model", "memory.po"]);
    let input =
        "msgid \"open the file\\nclose 7\\n\"\nmsgstr \"\"\n\nmsgid \"_Close\"\nmsgstr \"\"\n";
    let output = sandbox.pipe(&["translate", "model"], input);
    assert_eq!(
        output.matches("#. Translation memory (Polyseme)\n#, fuzzy\n").count(),
        2,
        "{output}"
    );
    assert!(output.contains("\"Ouvrez-le,\\n\"\n\"  puis fermez 7\\n\"\n"), "{output}");
    assert!(output.ends_with("msgstr \"C_lore\"\n"), "{output}");

    sandbox.write("terms.tsv", "file\tdocument\n");
    let output = sandbox.pipe(&split_arguments("translate model --glossary terms.tsv"), input);
    assert!(
        output.starts_with("#. Machine translation") && output.contains("document"),
        "{output}"
    );
    assert!(output.ends_with("msgstr \"C_lore\"\n"), "{output}");
}

#[test]
fn the_memory_keeps_line_breaks_of_tmx_and_plural_forms_without_a_count() {
    let sandbox = create_word_model();
    let variants = "<tuv xml:lang='en'><seg>one\r\nfile</seg></tuv><tuv xml:lang='fr'><seg>un\r\nacte</seg></tuv>";
    sandbox.write("lines.tmx", format!("<tmx><body><tu>{variants}</tu></body></tmx>"));
    let format_catalog = |singular: &str, plural: &str| {
        format!(
            "msgid \"\"\nmsgstr \"Language: fr\\nPlural-Forms: nplurals=2; plural=n!=1;\\n\"\n\n\
            #, c-format\nmsgid \"%d file\"\nmsgid_plural \"%d files\"\n\
            msgstr[0] \"{singular}\"\nmsgstr[1] \"{plural}\"\n\nmsgid \"one\\nfile\"\nmsgstr \"\"\n"
        )
    };
    sandbox.write("reviewed.po", format_catalog("un fichier", "%d fichiers"));
    for file in ["lines.tmx", "reviewed.po"] {
        sandbox.run(&["update", "model", file]);
    }
    let output = translate_bytes(&sandbox, format_catalog("", "").as_bytes());
    let output = String::from_utf8(output).unwrap();
    for expected in ["msgstr[0] \"un fichier\"", "\"un\\n\"\n\"acte\""] {
        assert!(output.contains(expected), "{output}");
    }
}
