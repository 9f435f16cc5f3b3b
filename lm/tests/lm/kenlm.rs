use fastrand::Rng;

use crate::kenlm_writer::{PROBING, PROBING_WITH_REST_COSTS, QUANTIZED_COMPRESSED_TRIE, write};
use crate::support::{ReferenceModel, format_arpa, get_open_error, open, score_line};

#[test]
fn every_model_type_matches_the_reference() {
    let mut random = Rng::with_seed(1);
    for order in [2, 3, 5] {
        let reference = ReferenceModel::random(&mut random, order, false);
        for model_type in PROBING..=QUANTIZED_COMPRESSED_TRIE {
            let model = open(write(&reference, model_type)).unwrap();
            reference.assert_matches(&model, &mut random);
            match format_arpa(&model) {
                Ok(text) => reference.assert_matches(&open(text).unwrap(), &mut random),
                Err(error) => assert!(model_type <= PROBING_WITH_REST_COSTS, "{error}"),
            }
        }
    }
}

#[test]
fn corruption_never_panics_and_truncation_is_detected() {
    let mut random = Rng::with_seed(2);
    let reference = ReferenceModel::random(&mut random, 4, false);
    for model_type in PROBING..=QUANTIZED_COMPRESSED_TRIE {
        let bytes = write(&reference, model_type);
        for _ in 0..100 {
            let mut corrupted = bytes.clone();
            let limit = if random.bool() { 500 } else { bytes.len() };
            corrupted[random.usize(..limit)] = random.u8(..);
            if let Ok(model) = open(corrupted) {
                assert!(score_line(&model, "a b c d z").iter().all(|score| !score.is_nan()));
            }
            assert!(get_open_error(&bytes[..random.usize(40..bytes.len())]).contains("truncated"));
        }
    }
}

#[test]
fn unsupported_files_report_the_cause() {
    let bytes = write(&ReferenceModel::random(&mut Rng::with_seed(3), 2, false), PROBING);
    for (position, patch, expected) in [
        (34, &b"incomplete\n"[..], "did not finish"),
        (49, b"4", "unknown version"),
        (88, &[8], "at most 7"),
        (100, &[0], "without its vocabulary"),
    ] {
        let mut patched = bytes.clone();
        patched[position..][..patch.len()].copy_from_slice(patch);
        assert!(get_open_error(&patched).contains(expected), "{}", get_open_error(&patched));
    }
}
