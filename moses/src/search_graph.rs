//! The search graph in the format of `-output-search-graph`.
//!
//! Moses lists hypotheses, which correspond to arcs. The best arc into a state represents that
//! state, and the others are recombined with it.

use std::fmt::{self, Write};

use polyseme_decoder::GraphArc;

#[derive(Clone, Copy)]
struct State {
    covered_count: usize,
    /// The best incoming hypothesis, and the score of the best path from the start.
    best_hypothesis: usize,
    score: f32,
    /// The best outgoing hypothesis, and the score of the best path to the goal.
    forward_hypothesis: i64,
    forward_score: f32,
}

pub fn write_search_graph(output: &mut String, id: i64, arcs: &[GraphArc]) -> fmt::Result {
    let unreached = State {
        covered_count: 0,
        best_hypothesis: 0,
        score: f32::NEG_INFINITY,
        forward_hypothesis: -1,
        forward_score: f32::NEG_INFINITY,
    };
    let goal = arcs.last().map_or(0, |arc| arc.to);
    let mut states = vec![unreached; goal + 1];
    (states[0].score, states[goal].forward_score) = (0.0, 0.0);
    let mut hypotheses = Vec::from_iter((1..).zip(arcs));
    for &(hypothesis, arc) in &hypotheses {
        let (from, to) = (states[arc.from], &mut states[arc.to]);
        if from.score + arc.score > to.score {
            (to.best_hypothesis, to.score) = (hypothesis, from.score + arc.score);
            to.covered_count = from.covered_count + arc.phrase.source.len();
        }
    }
    for &(hypothesis, arc) in hypotheses.iter().rev() {
        let (score, from) = (states[arc.to].forward_score + arc.score, &mut states[arc.from]);
        if score > from.forward_score {
            (from.forward_hypothesis, from.forward_score) = (hypothesis as i64, score);
        }
    }

    hypotheses
        .sort_by_key(|&(hypothesis, arc)| (arc.to, states[arc.to].best_hypothesis != hypothesis));
    writeln!(output, "{id} hyp=0 stack=0")?;
    for (hypothesis, arc) in hypotheses {
        let (from, to, source) = (states[arc.from], states[arc.to], &arc.phrase.source);
        write!(
            output,
            "{id} hyp={hypothesis} stack={} back={}",
            to.covered_count, from.best_hypothesis
        )?;
        write!(output, " score={:.3} transition={:.3}", from.score + arc.score, arc.score)?;
        if to.best_hypothesis != hypothesis {
            write!(output, " recombined={}", to.best_hypothesis)?;
        }
        write!(output, " forward={} fscore={:.3}", to.forward_hypothesis, to.forward_score)?;
        let words = arc.phrase.words.join(" ");
        writeln!(output, " covered={}-{} out={words}", source.start, source.end - 1)?;
    }
    Ok(())
}
