//! Rows of different lengths in one allocation.

#[derive(Clone, Debug, Hash, PartialEq)]
pub struct Ragged<T> {
    items: Vec<T>,
    /// Row `i` is `items[offsets[i]..offsets[i + 1]]`.
    offsets: Vec<usize>,
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { items: Vec::new(), offsets: vec![0] }
    }
}

impl<T> Ragged<T> {
    pub fn push(&mut self, row: impl IntoIterator<Item = T>) {
        self.items.extend(row);
        self.offsets.push(self.items.len());
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[T]> {
        self.offsets.windows(2).map(|offsets| &self.items[offsets[0]..offsets[1]])
    }

    /// All rows, concatenated.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// The index range of `row` in [`Self::items`].
    #[inline]
    pub fn range(&self, row: usize) -> std::ops::Range<usize> {
        self.offsets[row]..self.offsets[row + 1]
    }
}

impl<T> std::ops::Index<usize> for Ragged<T> {
    type Output = [T];

    #[inline]
    fn index(&self, row: usize) -> &[T] {
        &self.items[self.range(row)]
    }
}

impl<T, Row: IntoIterator<Item = T>> FromIterator<Row> for Ragged<T> {
    fn from_iter<I: IntoIterator<Item = Row>>(rows: I) -> Self {
        let mut ragged = Self::default();
        rows.into_iter().for_each(|row| ragged.push(row));
        ragged
    }
}
