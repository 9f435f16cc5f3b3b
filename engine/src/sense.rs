//! The built-in systems, which differ in the spans that they disambiguate.

use polyseme_psd::Targets;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sense {
    /// The baseline, which ignores context.
    None,
    /// Disambiguates all single words.
    Wsd,
    /// Disambiguates nouns and verbs.
    WsdNounsVerbs,
    /// Disambiguates words with more than 30 training instances.
    WsdFrequent,
    /// Disambiguates all phrases.
    Psd,
    /// PSD with the joint model, which also reads the translation so far.
    Joint,
    /// PSD with the words outside each phrase masked.
    Control,
}

impl Sense {
    pub const ALL: [Self; 7] = [
        Self::None,
        Self::Wsd,
        Self::WsdNounsVerbs,
        Self::WsdFrequent,
        Self::Psd,
        Self::Joint,
        Self::Control,
    ];
    /// The systems whose names are reserved in `model.toml`. The others exist for experiments.
    pub const STORED: [Self; 4] = [Self::None, Self::Wsd, Self::Psd, Self::Joint];
    /// The systems that Carpuat and Wu (2007) compare.
    pub const PAPER: [Self; 5] =
        [Self::None, Self::Wsd, Self::WsdNounsVerbs, Self::WsdFrequent, Self::Psd];

    /// The key of the system's weights, and the stem of its result files.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Wsd => "wsd",
            Self::WsdNounsVerbs => "wsd-nouns-verbs",
            Self::WsdFrequent => "wsd-frequent",
            Self::Psd => "psd",
            Self::Joint => "joint",
            Self::Control => "control",
        }
    }

    /// The row heading in tables.
    pub fn label(self) -> &'static str {
        match self {
            Self::None => "Baseline",
            Self::Wsd => "WSD (all words)",
            Self::WsdNounsVerbs => "WSD (nouns and verbs)",
            Self::WsdFrequent => "WSD (>30)",
            Self::Psd => "PSD (all phrases)",
            Self::Joint => "Joint (PSD and history)",
            Self::Control => "Control (no context)",
        }
    }

    /// The spans that the system disambiguates, if any.
    pub fn targets(self) -> Option<Targets> {
        match self {
            Self::None => None,
            Self::Wsd => Some(Targets::AllWords),
            Self::WsdNounsVerbs => Some(Targets::NounsAndVerbs),
            Self::WsdFrequent => Some(Targets::FrequentWords),
            Self::Psd | Self::Joint | Self::Control => Some(Targets::AllPhrases),
        }
    }

    pub(crate) fn from_reserved_name(name: &str) -> Option<Self> {
        Self::STORED.into_iter().find(|sense| sense.name() == name)
    }
}
