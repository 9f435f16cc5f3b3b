//! Decimal digits of any script.

use std::borrow::Cow;

use icu_properties::props::{EnumeratedProperty, GeneralCategory};

pub fn is_digit(character: char) -> bool {
    match character.is_ascii() {
        true => character.is_ascii_digit(),
        false => GeneralCategory::for_char(character) == GeneralCategory::DecimalNumber,
    }
}

/// Unicode's stability policy puts decimal digits in contiguous ranges from 0 to 9.
pub fn get_digit_value(character: char) -> Option<u32> {
    let run_length = ('\0'..=character).rev().take_while(|&previous| is_digit(previous)).count();
    Some(run_length.checked_sub(1)? as u32 % 10)
}

/// Whether `token` has digits and no letters.
pub fn is_number(token: &str) -> bool {
    !token.contains(char::is_alphabetic) && token.contains(is_digit)
}

/// Rewrites the digits of `text` in the script whose zero is `zero_digit`.
pub fn convert_digits(text: &str, zero_digit: char) -> Cow<'_, str> {
    if zero_digit == '0' && text.is_ascii() {
        return text.into();
    }
    let convert = |character| match character {
        // The Arabic decimal and thousands separators.
        '\u{66b}' => '.',
        '\u{66c}' => ',',
        _ => get_digit_value(character)
            .and_then(|value| char::from_u32(u32::from(zero_digit) + value))
            .unwrap_or(character),
    };
    text.chars().map(convert).collect()
}
