//! A sense scorer on another phrase table than the one that it was trained with.

use std::sync::Arc;

use polyseme_decoder::{Lookup, Models, SenseScorer, SenseScores, Sentence, TableFeature};
use polyseme_engine::CrossTableScorer;
use polyseme_phrase_table::{TrainOptions, train};
use polyseme_psd::{Labeler, NetworkModel, NetworkScorer, Targets};
use polyseme_text::{Bitext, Link};

#[test]
fn a_span_that_was_pruned_from_the_native_table_gets_word_scores() {
    let mut bitext = Bitext::default();
    for [source, target] in [["a b c d", "A B C D"], ["d c b a", "W X Y Z"]] {
        bitext.source.push(source.split(' '));
        bitext.target.push(target.split(' '));
        bitext.alignments.push((0..4).map(|position| Link { source: position, target: position }));
    }
    let [pruned, full] = [true, false].map(|prunes_singletons| {
        let options = TrainOptions { prunes_singletons, ..TrainOptions::default() };
        let table = Arc::new(train(&bitext, &options, None, &|_| ()).unwrap());
        let tables = vec![TableFeature { name: "Table".into(), table, limit: 20 }];
        Models { tables, ..Models::default() }
    });
    let labeler = Labeler::new(&pruned.tables[0].table, &bitext, 7);
    let model = Arc::new(NetworkModel::train(&labeler, &[], &|_| ()).unwrap());
    let scorer =
        CrossTableScorer::new(Arc::new(NetworkScorer::new(model, Targets::AllPhrases)), &pruned);

    let (sentence, mut lookup) = (Sentence::from_tokenized("a b c d"), Lookup::default());
    let spans = lookup.spans(&full, &sentence).unwrap();
    let mut scores = SenseScores::new(&scorer.features(), 4, &spans);
    scorer.score(&sentence, &spans, &mut scores).unwrap();
    let get_word_score = |range| {
        let span_index = spans.iter().position(|span| span.range == range).unwrap();
        scores.candidate(span_index, 0)[2]
    };
    let expected = get_word_score(0..2) + get_word_score(2..4);
    assert!(expected < -1.0 && (get_word_score(0..4) - expected).abs() < 1e-4);
}
