//! The distinct final texts of a response.

use crate::translator::Response;

impl Response {
    /// The best text, followed by the other texts of the n-best list without duplicates. Each is
    /// one line.
    pub fn list_distinct_texts(mut self) -> Vec<String> {
        self.remove_line_breaks();
        let mut seen = hashbrown::HashSet::new();
        let texts = [self.best].into_iter().chain(self.n_best).map(|hypothesis| hypothesis.text);
        texts.filter(|text| seen.insert(text.clone())).collect()
    }
}
