//! `polyseme explain`

use anyhow::Result;
use polyseme::model::Sense;
use polyseme::translator::{Explanation, FeatureTerm};
use polyseme::{Request, Response};
use polyseme_decoder::{Evidence, Origin};
use polyseme_eval::{Span, align_columns, escape_control_characters};

use super::source::{SourceArgs, open_sentence_argument};
use super::streaming::{Output, print_sentences};
use super::system::SystemArgs;

const MAX_EVIDENCE_PER_PHRASE: usize = 4;
/// A smaller change of a log probability would print as zero.
const MIN_EFFECT: f32 = 0.005;

/// Show why a sentence comes out as it does
#[derive(clap::Args)]
#[command(after_help = "Example:\n  polyseme explain model \"Turn right at the bank.\"")]
pub struct Args {
    #[command(flatten)]
    system: SystemArgs,
    /// The sentence, or `-` for each line of standard input
    sentence: String,
    #[command(flatten)]
    source: SourceArgs,
    /// Also list the candidates of the spans that the translation does not use
    #[arg(long)]
    all_spans: bool,
}

pub fn run(args: Args) -> Result<()> {
    let selected = args.system.open()?;
    let translator = selected.create_translator()?;
    let has_scorer = !translator.decoder().models().extensions.scorers.is_empty();
    let baseline = has_scorer.then(|| selected.model.translator(Sense::None)).transpose()?;
    let lines = open_sentence_argument(&args.sentence)?;
    let sentences = translator.preprocessor().read_sentences(lines, &args.source.to_options())?;
    print_sentences(Output::default(), sentences, "\n", move |_, source| {
        let request = Request::new(source);
        let explanation = translator.explain(&request)?;
        let baseline =
            baseline.as_ref().map(|baseline| baseline.translate_with(&request)).transpose()?;
        let mut sections =
            vec![format_overview(&request, &explanation.response, baseline.as_ref())];
        sections.extend(format_phrases(&explanation));
        if args.all_spans {
            sections.extend(format_unused_spans(&explanation.response));
        }
        sections.push(format_terms(&explanation.terms, explanation.response.best.derivation.score));
        Ok(sections.join("\n"))
    })
}

fn format_overview(request: &Request, response: &Response, baseline: Option<&Response>) -> String {
    let mut rows = vec![vec!["Source".into(), request.source.text.clone()]];
    for (label, response) in [("Translation", Some(response)), ("Without context", baseline)] {
        let Some(Response { source, best, .. }) = response else { continue };
        let phrases = best.derivation.phrases.iter();
        let segments =
            phrases.map(|phrase| format!("[{}]", source[phrase.source.clone()].join(" ")));
        rows.push(vec![label.into(), best.text.clone()]);
        rows.push(vec![String::new(), Vec::from_iter(segments).join(" ")]);
    }
    align_columns(&rows, 2)
}

/// One section per phrase of the translation.
fn format_phrases(
    Explanation { response, evidence, proposal_origins, .. }: &Explanation,
) -> impl Iterator<Item = String> {
    let phrases = response.best.derivation.phrases.iter().zip(evidence).zip(proposal_origins);
    phrases.map(|((phrase, evidence), proposal_origin)| {
        let (source, target) =
            (response.source[phrase.source.clone()].join(" "), phrase.words.join(" "));
        let details = match phrase.origin {
            Origin::Table { span, .. } => {
                format_candidates(&response.spans[span], Some(&target)) + &format_evidence(evidence)
            }
            _ => {
                let origin = proposal_origin.as_deref().unwrap_or("not in the phrase table");
                format!("    {}\n", escape_control_characters(origin))
            }
        };
        format!("{}\n{details}", escape_control_characters(&format!("{source} → {target}")))
    })
}

fn format_unused_spans(response: &Response) -> impl Iterator<Item = String> {
    let phrases = &response.best.derivation.phrases;
    let is_unused =
        |span: &&Span| phrases.iter().all(|phrase| phrase.source != (span.start..span.end));
    response.spans.iter().filter(is_unused).map(|span| {
        let phrase = escape_control_characters(&response.source[span.start..span.end].join(" "));
        format!("{phrase} (not used)\n{}", format_candidates(span, None))
    })
}

fn format_candidates(span: &Span, selected: Option<&str>) -> String {
    let top_candidates = span.select_top_candidates(selected.as_slice());
    let has_context = top_candidates.iter().any(|candidate| candidate.in_context.is_some());
    let header = ["  ", "candidate", "context-free", if has_context { "in context" } else { "" }];
    let mut rows = vec![header.map(String::from).to_vec()];
    for candidate in &top_candidates {
        rows.push(vec![
            if selected == Some(&candidate.target) { " ✓" } else { "" }.into(),
            candidate.target.clone(),
            format!("{:.3}", candidate.context_free),
            candidate
                .in_context
                .map_or_else(String::new, |probability| format!("{probability:.3}")),
        ]);
    }
    match span.candidates.len() - top_candidates.len() {
        0 => align_columns(&rows, 2),
        omitted_count => {
            format!("{}    and {omitted_count} less likely\n", align_columns(&rows, 2))
        }
    }
}

fn format_evidence(evidence: &[Evidence]) -> String {
    let visible = evidence.iter().filter(|item| item.effect.abs() >= MIN_EFFECT);
    let lines = visible.take(MAX_EVIDENCE_PER_PHRASE).enumerate().map(|(rank, item)| {
        let label = if rank == 0 { "moved by" } else { "" };
        format!(
            "    {label:8} {:+.2}  {}\n",
            item.effect,
            escape_control_characters(&item.description)
        )
    });
    lines.collect()
}

/// Terms have either sign, so each percentage is of the sum of their absolute values.
fn format_terms(terms: &[FeatureTerm], model_score: f32) -> String {
    // Adding zero turns -0 into 0.
    let compute_score = |term: &FeatureTerm| term.value * term.weight + 0.0;
    let norm =
        terms.iter().map(|term| compute_score(term).abs()).sum::<f32>().max(f32::MIN_POSITIVE);
    let mut rows =
        vec![["Feature", "value", "weight", "score", "share"].map(String::from).to_vec()];
    rows.extend(terms.iter().map(|term| {
        vec![
            term.name.clone(),
            format!("{:.3}", term.value + 0.0),
            format!("{:.3}", term.weight),
            format!("{:.3}", compute_score(term)),
            format!("{:.1}%", 100.0 * compute_score(term).abs() / norm),
        ]
    }));
    rows.push(["Model score", "", "", &format!("{model_score:.3}")].map(String::from).to_vec());
    align_columns(&rows, 1)
}
