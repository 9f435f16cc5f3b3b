use std::path::Path;

use fastrand::Rng;
use polyseme_phrase_table::{PhraseTable, TrainOptions, import, train};
use polyseme_storage::Result;

use crate::support::{create_lines, generate_bitext};

/// Looks up every phrase, and sums what it finds.
fn read_all(path: &Path) -> Result<f64> {
    let table = PhraseTable::open(path)?;
    let (mut sum, mut phrases) = (0.0, Vec::new());
    table.for_each_phrase(|phrase, _, candidates| {
        sum += candidates
            .iter()
            .flat_map(|candidate| candidate.scores())
            .map(|&score| f64::from(score))
            .sum::<f64>();
        phrases.push(Vec::from_iter(phrase.iter().copied().map(Some)));
    })?;
    phrases
        .iter()
        .try_for_each(|phrase| table.for_each_prefix(phrase, |len, _| sum += len as f64))?;
    Ok(sum)
}

#[test]
fn a_modified_or_truncated_file_is_rejected() {
    let mut rng = Rng::with_seed(1);
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("table");
    train(&generate_bitext(&mut rng, 40, 10), &TrainOptions::default(), Some(&path), &|_| ())
        .unwrap();
    read_all(&path).unwrap();
    let intact = std::fs::read(&path).unwrap();
    for trial in 0..200 {
        let (mut bytes, offset) = (intact.clone(), rng.usize(20..intact.len()));
        if trial % 4 == 0 {
            bytes.truncate(offset);
        } else {
            bytes[offset] ^= 1 << rng.u8(..8);
        }
        let path = directory.path().join(trial.to_string());
        std::fs::write(&path, bytes).unwrap();
        assert!(read_all(&path).unwrap_err().to_string().contains("corrupted"));
    }
}

#[test]
fn checksums_are_verified_above_the_memory_mapping_limit() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("table");
    let (side, scores) = ("w ".repeat(250), "0.5 0.25");
    let text = String::from_iter(
        (0..4200).map(|index| format!("{side}{index} ||| {side} ||| {scores}\n")),
    );
    import(create_lines("phrases", &text), Vec::new(), 0, Some(&path)).unwrap();
    let expected = 4200.0 * (251.0 + 0.125_f64.ln());
    assert!((read_all(&path).unwrap() - expected).abs() < 0.01);

    let mut bytes = std::fs::read(&path).unwrap();
    assert!(bytes.len() > 34 << 20);
    bytes[20 << 20] ^= 1;
    let changed = directory.path().join("changed");
    std::fs::write(&changed, bytes).unwrap();
    PhraseTable::open(&changed).unwrap();
    assert!(read_all(&changed).unwrap_err().to_string().contains("checksum"));
}
