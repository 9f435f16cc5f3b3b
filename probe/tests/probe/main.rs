//! Tests of the crate's public interface, as one binary so that candle is linked once.

mod accuracy;
mod analysis;
mod checkpoints;
mod neural;
mod states;
mod tiny_models;

use polyseme_text::Lines;
use polyseme_text::lexical_sample::{self, SenseExample};

fn create_lines(text: &str) -> Lines {
    Lines::new("bank.tsv", std::io::Cursor::new(text.to_owned())).unwrap()
}

fn parse_examples(text: &str) -> Vec<SenseExample> {
    lexical_sample::parse(create_lines(text)).unwrap()
}

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], tolerance: f32) {
    let is_close = |(actual, expected): (&f32, &f32)| (actual - expected).abs() <= tolerance;
    let are_close = actual.len() == expected.len() && actual.iter().zip(expected).all(is_close);
    assert!(are_close, "{actual:?} is not {expected:?}");
}

#[track_caller]
fn assert_fails<T>(result: polyseme_probe::Result<T>, expected: &str) {
    let message = result.err().expect("expected an error").to_string();
    assert!(message.contains(expected), "`{expected}` is not in: {message}");
}
