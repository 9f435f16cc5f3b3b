//! Alignment of two synthetic languages, whose true links are known.

use polyseme_align::{Aligner, Heuristic, MAX_SENTENCE_WORDS, align};
use polyseme_text::{Alignments, Bitext, Corpus, Link};

/// Each word has one translation. Every fifth word is swapped with the next one, and the source
/// has a particle that the target leaves out.
fn generate_bitext(seed: u64, lengths: impl IntoIterator<Item = usize>) -> Bitext {
    let (mut random, mut bitext) = (fastrand::Rng::with_seed(seed), Bitext::default());
    for len in lengths {
        let (mut source, mut target) = (Vec::new(), Vec::new());
        while target.len() < len {
            let words =
                [(); 2].map(|()| random.usize(..20) * random.usize(..20) + random.usize(..9));
            let mut translations = [0, 1].map(|n| (format!("t{}", words[n]), source.len() + n));
            if words[0].is_multiple_of(5) {
                translations.reverse();
            }
            target.extend(translations);
            source.extend(words.map(|word| format!("s{word}")));
            // The particle grows rarer, which bends a long pair's links away from the diagonal.
            if random.usize(..2 * len) + target.len() < len {
                source.push("particle".into());
            }
        }
        bitext.source.push(source.iter().map(String::as_str));
        bitext.target.push(target.iter().map(|(word, _)| word.as_str()));
        let link = |(j, (_, i)): (usize, &(_, usize))| Link { source: *i as u16, target: j as u16 };
        bitext.alignments.push(target.iter().enumerate().map(link));
    }
    bitext
}

fn generate_short_pairs(seed: u64, count: usize) -> Bitext {
    generate_bitext(seed, (0..count).map(|index| 2 + index % 35))
}

fn compute_f_score(actual: &Alignments, gold: &Alignments) -> f64 {
    assert_eq!(actual.len(), gold.len());
    let correct = |(actual, gold): (&[Link], &[Link])| {
        gold.iter().filter(|link| actual.binary_search(link).is_ok()).count()
    };
    let correct: usize = actual.iter().zip(gold.iter()).map(correct).sum();
    2.0 * correct as f64 / (actual.items().len() + gold.items().len()) as f64
}

fn train(text: &Bitext) -> Aligner {
    Aligner::train(&text.source, &text.target, &|_| {}).unwrap()
}

fn align_bitext(aligner: &Aligner, text: &Bitext) -> Alignments {
    aligner.align(&text.source, &text.target, Heuristic::default(), &|_| {}).unwrap()
}

#[test]
fn a_saved_aligner_finds_the_true_links_of_old_new_and_very_long_pairs() {
    let (text, directory) = (generate_short_pairs(1, 1000), tempfile::tempdir().unwrap());
    let trained = train(&text);
    trained.save(directory.path().join("aligner")).unwrap();
    let opened = Aligner::open(directory.path().join("aligner")).unwrap();
    assert_eq!(align_bitext(&opened, &text), align_bitext(&trained, &text));
    for text in [text, generate_short_pairs(2, 100), generate_bitext(3, [190, 200, 5000])] {
        let score = compute_f_score(&align_bitext(&opened, &text), &text.alignments);
        assert!(score > 0.98, "{score} on {} pairs", text.source.len());
    }
}

#[test]
fn a_corpus_of_paragraphs_trains() {
    let text = generate_bitext(4, [260; 40]);
    let score = compute_f_score(&align_bitext(&train(&text), &text), &text.alignments);
    assert!(score > 0.9, "{score}");
}

#[test]
fn the_output_is_independent_of_the_thread_count() {
    let (text, directory) = (generate_short_pairs(5, 1500), tempfile::tempdir().unwrap());
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let (aligner, path) = (train(&text), directory.path().join("aligner"));
            aligner.save(&path).unwrap();
            (std::fs::read(path).unwrap(), align_bitext(&aligner, &text))
        })
    });
    assert!(one == three);
}

#[test]
fn empty_and_unequal_sides_get_links_inside_their_pair() {
    let lengths = [0, 1, 15, 16, 200, 201, 450];
    let (mut source, mut target) = (Corpus::default(), Corpus::default());
    assert!(align(&source, &target, &|_| {}).unwrap().is_empty());
    for (i, j) in lengths.into_iter().flat_map(|i| lengths.map(|j| (i, j))) {
        source.push(["a", "b", "c"].into_iter().cycle().take(i));
        target.push(["a", "y"].into_iter().cycle().take(j));
    }
    let alignments = align(&source, &target, &|_| {}).unwrap();
    assert_eq!(alignments.len(), source.len());
    assert!(!alignments.items().is_empty());
    for (index, links) in alignments.iter().enumerate() {
        let lens = [&source, &target].map(|side| side.sentence(index).len() as u16);
        assert!(links.iter().all(|link| link.source < lens[0] && link.target < lens[1]));
    }
}

#[test]
fn a_sentence_over_the_limit_is_rejected() {
    let long = "word ".repeat(MAX_SENTENCE_WORDS + 1);
    let [source, target] = [["a", "b"], ["a", &long]].map(Corpus::from_iter);
    let message = align(&source, &target, &|_| {}).unwrap_err().to_string();
    assert!(message.contains("target sentence 2"), "{message}");
}
