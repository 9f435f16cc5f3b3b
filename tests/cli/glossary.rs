//! `translate --glossary`

use crate::fixtures::{create_ambiguous_model, create_word_model};
use crate::support::{Sandbox, split_arguments};

fn translate_with(sandbox: &Sandbox, glossary: &str, input: &str) -> String {
    sandbox.pipe(&["translate", "model", "--glossary", glossary], input)
}

#[test]
fn terms_are_enforced_in_any_case_longest_first_with_their_tags() {
    let sandbox = create_word_model();
    let entries = "file\tdocument\nfile manager\tgestionnaire d'archives\nthe file\tla pièce\n\
        file manager log\tjournal\nfolder\tfolder\n";
    sandbox.write("terms.tsv", entries);
    for (source, expected) in [
        ("one file", "un document"),
        ("File", "Document"),
        ("ONE FILE", "UN DOCUMENT"),
        ("one <b>file manager</b>", "un <b>gestionnaire d'archives</b>"),
        ("open the file", "ouvrir la pièce"),
        ("open the file manager log", "ouvrir le journal"),
        ("close the Folder", "fermer le Folder"),
        ("three files", "trois fichiers"),
    ] {
        assert_eq!(translate_with(&sandbox, "terms.tsv", source).trim_end(), expected);
    }
}

#[test]
fn context_selects_among_the_translations_of_a_term() {
    let sandbox = create_ambiguous_model();
    sandbox.write("terms.tsv", "avocat\tbarrister\navocat\tavocado\navocat\tlawyer\n");
    let output =
        translate_with(&sandbox, "terms.tsv", "juge a b c d avocat\nsalade a b c d avocat");
    assert_eq!(output, "judge a b c d lawyer\nsalad a b c d avocado\n");
}

#[test]
fn csv_and_tbx_are_read_in_the_direction_of_the_model() {
    let sandbox = create_word_model();
    let tbx = r#"<?xml version="1.0"?><!DOCTYPE martif SYSTEM "TBXcoreStructV02.dtd">
        <martif type="TBX" xml:lang="de"><text><body><termEntry>
        <langSet xml:lang="de"><tig><term>Datei</term></tig></langSet>
        <langSet xml:lang="fr-FR"><tig><term>fichier</term>
          <termNote type="administrativeStatus">deprecatedTerm-admn-sts</termNote></tig>
          <tig><term>document</term></tig></langSet>
        <langSet xml:lang="en"><tig><term>record</term></tig><tig><term>file</term></tig></langSet>
        </termEntry></body></text></martif>"#;
    for (name, contents) in [
        ("terms.tbx", tbx),
        ("header.csv", "note;French;English\r\n\"a; b\";document;file\r\n"),
        ("plain.csv", "file,document,noun\nuser,utilisateur,noun\n"),
        ("generic.csv", "term,translation\nfile,document\n"),
    ] {
        sandbox.write(name, contents);
        assert_eq!(
            translate_with(&sandbox, name, "one file\nterm"),
            "un document\nterm\n",
            "{name}"
        );
    }
    sandbox.write("ragged.tsv", "file\tdocument\nuser\tutilisateur\nfolder\n");
    let command = split_arguments("translate model text.en --glossary ragged.tsv");
    sandbox.assert_fails(&command, &["ragged.tsv, line 3"]);
    sandbox.write("ragged.tsv", "en\tfr\nfile\t\n");
    sandbox.assert_fails(&command, &["no entry has both"]);
}

#[test]
fn glossaries_are_read_as_translation_tools_export_them() {
    let sandbox = create_word_model();
    sandbox.write("crowdin.csv", "Term [en],Description [en],Term [fr]\nfile,Some data,document\n");
    sandbox
        .write("omegat.txt", "# Glossary in tab-separated format\nfile\tdocument\nlog\tjournal\n");
    for glossary in ["crowdin.csv", "omegat.txt"] {
        assert_eq!(translate_with(&sandbox, glossary, "one file %L2"), "un document %L2\n");
    }
    sandbox.write("spaced.csv", "file, \"document, acte\"\n");
    let arguments = split_arguments("translate model --glossary spaced.csv");
    sandbox.assert_fails(&arguments, &["spaced.csv", "remove the space"]);
}
