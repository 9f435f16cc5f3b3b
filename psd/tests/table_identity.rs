//! A sense model accepts only the phrase table that it was trained with.

use std::path::Path;

use polyseme_decoder::{SenseScores, Span};
use polyseme_phrase_table::{Candidates, PhraseTable, TrainOptions, train};
use polyseme_psd::{
    EnsembleCorpus, EnsembleModel, Error, Labeler, NetworkModel, SenseModelFile, Targets,
};
use polyseme_text::{Bitext, Link, Sentence};

/// Translates `avocat` as `lawyer` in `lawyer_count` of 10 pairs, and otherwise as `avocado`.
fn train_table(lawyer_count: usize, path: Option<&Path>) -> (Bitext, PhraseTable) {
    let mut bitext = Bitext::default();
    for index in 0..10 {
        bitext.source.push(["avocat"]);
        bitext.target.push([if index < lawyer_count { "lawyer" } else { "avocado" }]);
        bitext.alignments.push([Link { source: 0, target: 0 }]);
    }
    let table = train(&bitext, &TrainOptions::default(), path, &|_| ()).unwrap();
    (bitext, table)
}

fn score_word(model_file: &SenseModelFile, table: &PhraseTable) -> Result<(), Error> {
    let (mut phrase_id, mut candidates) = (None, Candidates::default());
    table.for_each_prefix(&[table.source_id("avocat")], |_, id| phrase_id = Some(id)).unwrap();
    table.read_candidates(phrase_id.unwrap(), &mut candidates).unwrap();
    let spans = [Span { range: 0..1, candidates: &candidates, table }];
    let scorer = model_file.create_scorer(Targets::AllPhrases, false).unwrap();
    let mut scores = SenseScores::new(&scorer.features(), 1, &spans);
    let result = scorer.score(&Sentence::from_tokenized("avocat"), &spans, &mut scores);
    result.map_err(|error| *error.downcast().unwrap())
}

#[test]
fn table_with_equal_sizes_and_another_candidate_order_is_rejected() {
    let directory = tempfile::tempdir().unwrap();
    let [table_path, network_path, ensemble_path] =
        ["table", "network", "ensemble"].map(|name| directory.path().join(name));
    let (bitext, table) = train_table(7, Some(&table_path));
    let (_, reordered_table) = train_table(3, None);
    let get_sizes = |table: &PhraseTable| {
        (table.source_vocabulary_len(), table.target_vocabulary_len(), table.pair_count())
    };
    assert_eq!(get_sizes(&table), get_sizes(&reordered_table));

    let labeler = &Labeler::new(&table, &bitext, 7);
    NetworkModel::train(labeler, &[], &|_| ()).unwrap().save(&network_path).unwrap();
    let corpus = EnsembleCorpus {
        labeler,
        annotations: &[],
        context_sentence_counts: &[],
        filter_sentences: None,
    };
    let [one_pass_bytes, multi_pass_bytes] = [usize::MAX, 1].map(|memory_budget| {
        EnsembleModel::train(&corpus, memory_budget, &ensemble_path, &|_| ()).unwrap();
        std::fs::read(&ensemble_path).unwrap()
    });
    assert!(one_pass_bytes == multi_pass_bytes, "the model depends on the memory budget");

    let reopened_table = PhraseTable::open(&table_path).unwrap();
    for (path, is_ensemble) in [(network_path, false), (ensemble_path, true)] {
        let model_file = SenseModelFile::open(path, is_ensemble).unwrap();
        for _ in 0..2 {
            assert_eq!(score_word(&model_file, &reordered_table), Err(Error::TableMismatch));
            assert_eq!(score_word(&model_file, &reopened_table), Ok(()));
        }
    }
}

#[test]
fn format_1_models_are_checked_by_table_sizes() {
    let (_, other_table) = train_table(7, None);
    for (kind, file_name) in
        [("network", "sense-bf24fcc6d8de9740.bin"), ("ensemble", "sense-70c140ed3ab26c7d.bin")]
    {
        let directory =
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/stored/format-1").join(kind);
        let table = PhraseTable::open(directory.join("phrases-0a2b8b6797de67f8.bin")).unwrap();
        let model_file =
            SenseModelFile::open(directory.join(file_name), kind == "ensemble").unwrap();
        assert_eq!(score_word(&model_file, &table), Ok(()));
        assert_eq!(score_word(&model_file, &other_table), Err(Error::TableMismatch));
    }
}
