//! Random models and texts, and a reference implementation of back-off.

use std::collections::BTreeMap;
use std::io::Write;

use fastrand::Rng;
use polyseme_lm::LanguageModel;
use polyseme_storage::Result;

pub const WORDS: [&str; 9] = ["<unk>", "<s>", "</s>", "a", "b", "c", "d", "thé", "f"];
const BEGIN: usize = 1;
const END: usize = 2;

/// Per order, n-grams of indices into [`WORDS`] with their probabilities and back-offs.
pub struct ReferenceModel(pub Vec<BTreeMap<Vec<usize>, (f32, f32)>>);

impl ReferenceModel {
    /// Weights are multiples of 1/4, so their sums are exact. With `has_gaps`, n-grams may lack their
    /// contexts and suffixes.
    pub fn random(random: &mut Rng, order: usize, has_gaps: bool) -> Self {
        let mut ngrams: Vec<Vec<usize>> = (0..WORDS.len()).map(|word| vec![word]).collect();
        for _ in 0..25 {
            let sentence = generate_sentence(random);
            let words = (2..=order).flat_map(|len| sentence.windows(len));
            ngrams.extend(words.filter(|_| !has_gaps || random.bool()).map(<[usize]>::to_vec));
        }
        let mut orders = vec![BTreeMap::new(); order];
        for ngram in ngrams {
            let backoff = if ngram.len() < order { f32::from(random.i8(-2..2)) / 4.0 } else { 0.0 };
            orders[ngram.len() - 1].insert(ngram, (f32::from(random.i8(-15..0)) / 4.0, backoff));
        }
        Self(orders)
    }

    fn score(&self, ngram: &[usize]) -> f32 {
        let get = |ngram: &[usize]| self.0.get(ngram.len() - 1)?.get(ngram);
        match get(ngram) {
            Some(&(prob, _)) => prob,
            None => {
                let backoff = get(&ngram[..ngram.len() - 1]).map_or(0.0, |weights| weights.1);
                backoff + self.score(&ngram[1..])
            }
        }
    }

    pub fn to_arpa(&self) -> String {
        let mut text = String::from("\\data\\\n");
        for (order, ngrams) in (1..).zip(&self.0) {
            text += &format!("ngram {order}={}\n", ngrams.len());
        }
        for (order, ngrams) in (1..).zip(&self.0) {
            text += &format!("\n\\{order}-grams:\n");
            for (ngram, (prob, backoff)) in ngrams {
                let backoff = if *backoff == 0.0 { String::new() } else { format!("\t{backoff}") };
                text += &format!("{prob}\t{}{backoff}\n", join_words(ngram));
            }
        }
        text + "\n\\end\\\n"
    }

    /// Asserts that `model` scores the stored n-grams and random sentences like this reference.
    pub fn assert_matches(&self, model: &LanguageModel, random: &mut Rng) {
        let stored = self.0.iter().flat_map(BTreeMap::keys).map(|ngram| {
            let inner = ngram.iter().copied().filter(|&word| word > END);
            [BEGIN].into_iter().chain(inner).chain([END]).collect()
        });
        let sentences: Vec<_> = stored.chain((0..100).map(|_| generate_sentence(random))).collect();
        let lines: Vec<_> =
            sentences.iter().map(|words| join_words(&words[1..words.len() - 1])).collect();
        let scored = model.score_lines(lines.iter().map(String::as_str));
        for (sentence, scored) in sentences.iter().zip(scored.iter()) {
            let expected: Vec<_> =
                (1..sentence.len()).map(|i| self.score(&sentence[..=i])).collect();
            let actual: Vec<_> = scored.iter().map(|word| word.log10_prob).collect();
            assert_eq!(actual, expected, "{}", join_words(sentence));
        }
    }
}

fn generate_sentence(random: &mut Rng) -> Vec<usize> {
    let words = (0..random.usize(..10)).map(|_| random.usize(END..WORDS.len()));
    let words = words.map(|word| if word == END { 0 } else { word });
    [BEGIN].into_iter().chain(words).chain([END]).collect()
}

fn join_words(words: &[usize]) -> String {
    words.iter().map(|&word| WORDS[word]).collect::<Vec<_>>().join(" ")
}

pub fn open(contents: impl AsRef<[u8]>) -> Result<LanguageModel> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(contents.as_ref()).unwrap();
    LanguageModel::open(&file)
}

pub fn get_open_error(contents: impl AsRef<[u8]>) -> String {
    open(contents).err().expect("the file is rejected").to_string()
}

pub fn format_arpa(model: &LanguageModel) -> Result<String> {
    let mut text = Vec::new();
    model.write_arpa(&mut text, "memory", str::to_owned)?;
    Ok(String::from_utf8(text).unwrap())
}

/// The scores of a line's words and of its end.
pub fn score_line(model: &LanguageModel, line: &str) -> Vec<f32> {
    model.score_lines([line]).items().iter().map(|word| word.log10_prob).collect()
}
