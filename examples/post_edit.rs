//! Simulates post-editing: translates each line of SOURCE, and then learns its line of TARGET.
//! Prints one JSON object per line.
//!
//!     cargo run --release --example post_edit MODEL SOURCE TARGET

use std::time::Instant;

use anyhow::{Result, bail};
use polyseme::{Model, Request};

fn main() -> Result<()> {
    let [_, model, source, target] = &Vec::from_iter(std::env::args())[..] else {
        bail!("usage: post_edit MODEL SOURCE TARGET");
    };
    let model = Model::open(model)?;
    let translator = model.translator(model.default_sense())?;
    let (sources, targets) = (std::fs::read_to_string(source)?, std::fs::read_to_string(target)?);
    for (source, target) in sources.lines().zip(targets.lines()) {
        let mut request = Request::new(source);
        request.options.confidence = true;
        let response = translator.translate_with(&request)?;

        let start_time = Instant::now();
        translator.update(source, target)?;
        let record = serde_json::json!({
            "update_ms": start_time.elapsed().as_secs_f64() * 1e3,
            "translation": response.best.text,
            "confidence": response.confidence.map(|confidence| confidence.sentence),
        });
        println!("{record}");
    }
    Ok(())
}
