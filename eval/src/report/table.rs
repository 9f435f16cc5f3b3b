//! Formats a comparison as a plain text, JSON, LaTeX or Markdown table.

use std::str::FromStr;

use super::summary::{Cell, Row, Summary};
use super::terminal::{align_columns, escape_control_characters};
use crate::significance::Comparison;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableFormat {
    Text,
    Json,
    Latex,
    Markdown,
}

impl FromStr for TableFormat {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "text" => Ok(Self::Text),
            "json" => Ok(Self::Json),
            "latex" => Ok(Self::Latex),
            "markdown" => Ok(Self::Markdown),
            _ => Err("expected one of text, json, latex, markdown"),
        }
    }
}

impl Comparison<'_> {
    /// All systems, each tested against the first.
    pub fn format_table(&self, format: TableFormat) -> String {
        format.render(&Summary::new(self, None))
    }

    /// The named systems in that order, each tested against the first. Names that a test set does
    /// not have are skipped.
    pub fn format_table_for(&self, systems: &[&str], format: TableFormat) -> String {
        format.render(&Summary::new(self, Some(systems)))
    }
}

impl TableFormat {
    /// Escapes `text` so that this format renders it literally.
    fn escape(self, text: &str) -> String {
        let mut escaped = String::new();
        for character in escape_control_characters(text).chars() {
            match (self, character) {
                (Self::Latex, '&' | '%' | '$' | '#' | '_' | '{' | '}') => {
                    escaped.extend(['\\', character])
                }
                // After the `\\` that ends a row, these would be read as its options.
                (Self::Latex, '[' | '*') => escaped.extend(['{', character, '}']),
                (Self::Latex, '\\') => escaped.push_str("\\textbackslash{}"),
                (Self::Latex, '~') => escaped.push_str("\\textasciitilde{}"),
                (Self::Latex, '^') => escaped.push_str("\\textasciicircum{}"),
                (Self::Latex, '|') => escaped.push_str("\\textbar{}"),
                (Self::Latex, '<') => escaped.push_str("\\textless{}"),
                (Self::Latex, '>') => escaped.push_str("\\textgreater{}"),
                (Self::Latex, '±') => escaped.push_str("$\\pm$"),
                (Self::Markdown, _) if "\\`*_[]<>|&~$".contains(character) => {
                    escaped.extend(['\\', character])
                }
                _ => escaped.push(character),
            }
        }
        escaped
    }

    fn format_score(self, cell: &Cell) -> String {
        let score = match (self, cell.is_best) {
            (Self::Latex, true) => format!("\\textbf{{{}}}", cell.format_score()),
            (Self::Markdown, true) => format!("**{}**", cell.format_score()),
            _ => cell.format_score(),
        };
        if cell.is_significant() { self.escape("*") + &score } else { score }
    }

    fn format_detail(self, text: &str) -> String {
        match self {
            Self::Latex => format!("{{\\scriptsize {}}}", self.escape(text)),
            Self::Markdown => format!("<sub>{}</sub>", self.escape(text)),
            _ => format!("  {text}"),
        }
    }

    /// The line of scores, then one line each for intervals, deviations and p-values, where
    /// present.
    fn build_system_lines(self, summary: &Summary, row: &Row) -> Vec<Vec<String>> {
        let cells = || summary.metrics.iter().map(|metric| row.get_cell(metric));
        let mut scores = vec![self.escape(row.name)];
        scores
            .extend(cells().map(|cell| cell.map_or("n/a".into(), |cell| self.format_score(cell))));
        scores.push(self.escape(&row.format_percent_differing()));
        let build_detail_line = |label: &str, format: &dyn Fn(&Cell) -> Option<String>| {
            let texts: Vec<_> = cells().map(|cell| cell.and_then(format)).collect();
            let line =
                [Some(label)].into_iter().chain(texts.iter().map(Option::as_deref)).chain([None]);
            let line =
                line.map(|text| text.map_or_else(String::new, |text| self.format_detail(text)));
            texts.iter().any(Option::is_some).then(|| line.collect())
        };
        let mut lines = vec![
            Some(scores),
            build_detail_line("95%", &Cell::format_interval),
            build_detail_line(&format!("sd of {} runs", row.runs), &Cell::format_deviation),
            build_detail_line("p", &Cell::format_p_value),
        ];
        lines.extend(summary.extra_baselines.iter().map(|name| {
            build_detail_line(&format!("p vs {name}"), &|cell| cell.format_p_value_against(name))
        }));
        lines.into_iter().flatten().collect()
    }

    /// The heading, then the lines of each test set.
    fn build_blocks(self, summary: &Summary) -> Vec<Vec<Vec<String>>> {
        let labels = summary.metrics.iter().map(|metric| metric.label());
        let heading = ["System"].into_iter().chain(labels).chain(["Differ"]).map(String::from);
        let mut blocks = vec![vec![heading.collect::<Vec<_>>()]];
        for set in &summary.test_sets {
            blocks.push(
                set.systems.iter().flat_map(|row| self.build_system_lines(summary, row)).collect(),
            );
        }
        if summary.test_sets.len() > 1 {
            let names =
                ["Test set"].into_iter().chain(summary.test_sets.iter().map(|set| set.name));
            for (block, mut name) in blocks.iter_mut().zip(names) {
                block
                    .iter_mut()
                    .for_each(|line| line.insert(0, self.escape(std::mem::take(&mut name))));
            }
        }
        blocks
    }

    fn render(self, summary: &Summary) -> String {
        let blocks = self.build_blocks(summary);
        let number_column_count = summary.metrics.len() + 1;
        let name_column_count = blocks[0][0].len() - number_column_count;
        let footnotes = summary.format_footnotes();
        let footnotes = |separator| {
            Vec::from_iter(footnotes.iter().map(|footnote| self.escape(footnote))).join(separator)
        };
        let lines = |block: &[Vec<String>], [start, separator, end]: [&str; 3]| {
            block
                .iter()
                .map(|line| [start, &line.join(separator), end, "\n"].concat())
                .collect::<String>()
        };
        match self {
            Self::Json => {
                serde_json::to_string_pretty(summary).expect("all keys are strings") + "\n"
            }
            Self::Text => format!(
                "{}\n{}\n",
                align_columns(&blocks.concat(), name_column_count),
                footnotes("\n")
            ),
            Self::Markdown => {
                let mut rows = blocks.concat();
                rows.insert(
                    1,
                    [
                        vec![":--".into(); name_column_count],
                        vec!["--:".into(); number_column_count],
                    ]
                    .concat(),
                );
                format!("{}\n{}\n", lines(&rows, ["| ", " | ", " |"]), footnotes("\n"))
            }
            Self::Latex => {
                let columns = "l".repeat(name_column_count) + &"r".repeat(number_column_count);
                let format_block =
                    |block: &Vec<_>| lines(block, ["", " & ", " \\\\"]) + "\\hline\n";
                let body: String = blocks.iter().map(format_block).collect();
                let footnotes = footnotes("\n% ");
                format!(
                    "\\begin{{tabular}}{{{columns}}}\n\\hline\n{body}\\end{{tabular}}\n% {footnotes}\n"
                )
            }
        }
    }
}
