//! Pairs the brackets of any script, by their Unicode properties.

use icu_properties::props::{BidiMirroringGlyph, BidiPairedBracketType, EnumeratedProperty};

use super::marks::MarkedToken;

/// Returns the ascending indices of the tokens that are a bracket without a counterpart. A closing
/// bracket after the first token is a list marker, as in `a)`, and needs none.
pub fn find_unpaired_brackets<'a>(tokens: impl Iterator<Item = &'a str>) -> Vec<usize> {
    let (mut opened, mut unpaired) = (Vec::new(), Vec::new());
    for (index, token) in tokens.enumerate() {
        let Ok(character) = MarkedToken::parse(token).text.parse::<char>() else { continue };
        let properties = BidiMirroringGlyph::for_char(character);
        match properties.paired_bracket_type {
            BidiPairedBracketType::Open => opened.push((index, properties.mirroring_glyph)),
            BidiPairedBracketType::Close => {
                let counterpart = opened.pop_if(|(_, closing)| *closing == Some(character));
                unpaired.extend((counterpart.is_none() && index != 1).then_some(index));
            }
            _ => {}
        }
    }
    unpaired.extend(opened.into_iter().map(|(index, _)| index));
    unpaired.sort_unstable();
    unpaired
}
