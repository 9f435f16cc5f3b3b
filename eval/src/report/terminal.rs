//! Escaping and column layout for terminal output.

use unicode_width::UnicodeWidthStr;

/// Replaces control characters, which could move the cursor or break the line, with spaces.
pub fn escape_control_characters(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Pads `rows` into columns: the first `left_aligned_count` are left-aligned, the rest
/// right-aligned.
pub fn align_columns(rows: &[Vec<String>], left_aligned_count: usize) -> String {
    let rows: Vec<Vec<_>> = rows
        .iter()
        .map(|row| row.iter().map(|cell| escape_control_characters(cell)).collect())
        .collect();
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in &rows {
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.width().max(*width));
    }
    let mut text = String::new();
    for row in &rows {
        for (column, cell) in row.iter().enumerate() {
            let padding = " ".repeat(widths[column] - cell.width());
            let [first, second] =
                if column < left_aligned_count { [cell, &padding] } else { [&padding, cell] };
            text.extend([first, second, "  "]);
        }
        text.truncate(text.trim_end_matches(' ').len());
        text.push('\n');
    }
    text
}
