//! Prints numbers as Moses does. Formatting floats through `std::fmt` would dominate export time.

use std::f64::consts::LN_10;
use std::fmt;

use smallvec::SmallVec;

use crate::candidates::LOG_FLOOR;

const DIGITS: usize = 6;

/// Displays a number as C's `%g` does, which is how Moses prints scores.
pub struct SixDigits(pub f64);

impl fmt::Display for SixDigits {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let magnitude = self.0.abs();
        if !magnitude.is_normal() {
            return write!(formatter, "{}", self.0 + 0.0);
        }
        let mut text = SmallVec::<[u8; 16]>::from_iter((self.0 < 0.0).then_some(b'-'));
        let exponent = magnitude.log10().floor() as i32;
        push_general(&mut text, magnitude / 10f64.powi(exponent), exponent);
        formatter.write_str(str::from_utf8(&text).expect("digits are ASCII"))
    }
}

pub fn push_integer(text: &mut impl Extend<u8>, number: u32) {
    if number >= 10 {
        push_integer(text, number / 10);
    }
    text.extend([b'0' + (number % 10) as u8]);
}

/// Prints exp(`score`), as C's `%g` does.
pub fn push_probability(text: &mut Vec<u8>, score: f32) {
    if score <= LOG_FLOOR {
        return text.push(b'0');
    }
    let exponent = (f64::from(score) / LN_10).floor() as i32;
    push_general(text, (f64::from(score) - f64::from(exponent) * LN_10).exp(), exponent);
}

/// Prints `significand` * 10^`exponent`, where `significand` is in [1, 10].
fn push_general(text: &mut impl Extend<u8>, significand: f64, mut exponent: i32) {
    let mut mantissa = (significand * 1e5 + 0.5) as u32;
    if mantissa >= 1_000_000 {
        (mantissa, exponent) = (100_000, exponent + 1);
    }
    let digits =
        [100_000, 10_000, 1000, 100, 10, 1].map(|unit| b'0' + (mantissa / unit % 10) as u8);
    let significant_digit_count =
        DIGITS - digits.iter().rev().take_while(|&&digit| digit == b'0').count();
    let mut push = |bytes: &[u8]| text.extend(bytes.iter().copied());
    if (-4..0).contains(&exponent) {
        push(&b"0.000"[..(1 - exponent) as usize]);
        return push(&digits[..significant_digit_count]);
    }
    let is_fixed_notation = (0..DIGITS as i32).contains(&exponent);
    let integer_digit_count = if is_fixed_notation { exponent as usize + 1 } else { 1 };
    push(&digits[..integer_digit_count]);
    if significant_digit_count > integer_digit_count {
        push(b".");
        push(&digits[integer_digit_count..significant_digit_count]);
    }
    if !is_fixed_notation {
        push(if exponent < 0 { b"e-" } else { b"e+" });
        push(if exponent.abs() < 10 { b"0" } else { b"" });
        push_integer(text, exponent.unsigned_abs());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::candidates::log_score;

    #[test]
    fn probabilities_print_as_they_were_read() {
        for expected in
            "0 1 0.2 0.333333 0.0001 0.000187385 1e-05 2.69345e-07 1e-20 2.718 100 2e+06".split(' ')
        {
            let mut text = Vec::new();
            push_probability(&mut text, log_score(expected.parse().unwrap()));
            assert_eq!(str::from_utf8(&text).unwrap(), expected);
            assert_eq!(SixDigits(expected.parse().unwrap()).to_string(), expected);
        }
    }
}
