//! Variable-length integers, and a bounds-checked byte reader.

/// The width in bytes of a word id, for a vocabulary of `len` words.
pub fn compute_id_width(len: usize) -> usize {
    match len {
        ..=0x1_0000 => 2,
        0x1_0001..=0x100_0000 => 3,
        _ => 4,
    }
}

/// Appends `number` as unsigned LEB128.
#[inline]
pub fn push_varint(bytes: &mut Vec<u8>, mut number: usize) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// The unread bytes.
#[derive(Clone, Copy)]
pub struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    #[inline]
    pub fn read_byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub fn take(&mut self, len: usize) -> Option<&'a [u8]> {
        self.0.split_off(..len)
    }

    #[inline]
    pub fn read_varint(&mut self) -> Option<usize> {
        let mut number = 0;
        for shift in (0..usize::BITS).step_by(7) {
            let byte = self.read_byte()?;
            number |= usize::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    /// [`read_varint`](Self::read_varint) without a branch on lengths of up to three bytes.
    #[inline(always)]
    pub fn read_unpredictable_varint(&mut self) -> Option<usize> {
        let bits = self.0.first_chunk().map_or(u32::MAX, |&bytes| u32::from_le_bytes(bytes));
        let last_byte_flags = !bits & 0x0080_8080;
        if last_byte_flags == 0 {
            return self.read_varint();
        }
        self.0 = &self.0[last_byte_flags.trailing_zeros() as usize / 8 + 1..];
        let bits = bits & (last_byte_flags ^ (last_byte_flags - 1));
        Some((bits & 0x7f | bits >> 1 & 0x3f80 | bits >> 2 & 0x1f_c000) as usize)
    }

    #[inline]
    pub fn read_floats(&mut self, count: usize) -> Option<impl Iterator<Item = f32> + use<'a>> {
        let (floats, _) = self.take(count.checked_mul(4)?)?.as_chunks();
        Some(floats.iter().copied().map(f32::from_le_bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn varints_of_every_length_round_trip() {
        let numbers = Vec::from_iter((0..33).flat_map(|shift| [(1 << shift) - 1, 1 << shift, 5]));
        let mut bytes = Vec::new();
        numbers.iter().for_each(|&number| push_varint(&mut bytes, number));
        let mut cursor = Cursor(&bytes);
        assert!(std::iter::from_fn(|| cursor.read_unpredictable_varint()).eq(numbers));
    }
}
