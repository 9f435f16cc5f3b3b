//! `points.tsv`: every plotted example with its fold, enough to reproduce a plot or a score.

use polyseme_eval::escape_control_characters;

use crate::{Point, WordResult};

pub fn format_points(words: &[WordResult]) -> csv::Result<Vec<u8>> {
    let mut table = Vec::new();
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(&mut table);
    writer.write_record(["word", "encoder", "layer", "example", "sense", "fold", "x", "y"])?;
    for word in words {
        let senses = Vec::from_iter(word.senses.iter().map(|count| escape_label(&count.sense)));
        for encoder in &word.encoders {
            for layer in &encoder.layers {
                let names =
                    [&word.word, &encoder.name, &layer.layer].map(|name| escape_label(name));
                for &Point { example_index, sense_index, position } in &layer.all.points {
                    let fold = word.folds.get(&example_index);
                    writer.serialize((
                        &names,
                        example_index,
                        &senses[sense_index],
                        fold,
                        position,
                    ))?;
                }
            }
        }
    }
    writer.flush()?;
    drop(writer);
    Ok(table)
}

/// Prepends an apostrophe to a label that a spreadsheet would evaluate as a formula or convert to
/// a number, date or Boolean. Quoting prevents neither. Plain integers are displayed unchanged.
fn escape_label(label: &str) -> String {
    let label = escape_control_characters(label);
    let content = label.trim_start();
    let is_plain_integer = label.parse::<u32>().is_ok_and(|number| number.to_string() == label);
    let needs_escape = content.starts_with(['=', '+', '-', '@', '\''])
        || content.trim_start_matches(['.', '(', '$']).starts_with(char::is_numeric)
        || ["true", "false"].iter().any(|value| content.eq_ignore_ascii_case(value));
    if needs_escape && !is_plain_integer { format!("'{label}") } else { label.to_string() }
}
