//! Posterior decoding: selects each word's best link from the posteriors of both directions.

use polyseme_text::Link;

use crate::posteriors::{AlignmentModel, Posteriors};
use crate::window::WINDOW;

/// A word's best link is accepted if the mean of its two posteriors exceeds this. Lower values give
/// smaller phrase tables, but more alignment errors and worse translations.
const POSTERIOR_THRESHOLD: f32 = 0.4;

#[derive(Default)]
pub struct PosteriorDecoder {
    posteriors: Posteriors,
    /// At most one link for each target word, then at most one for each source word.
    links: [Vec<Link>; 2],
    window_links: [Vec<Link>; 2],
    /// The score and position of each target word's best source word.
    best_sources: Vec<(f32, usize)>,
}

impl PosteriorDecoder {
    /// Returns the links of both directions. A long pair is decoded with a sliding window that
    /// follows the alignment, in linear time.
    pub fn decode(&mut self, model: AlignmentModel, pair: [&[u32]; 2]) -> &[Vec<Link>; 2] {
        self.links.iter_mut().for_each(Vec::clear);
        let mut start = [0, 0];
        loop {
            let remaining = [0, 1].map(|side| &pair[side][start[side]..]);
            if remaining.iter().any(|side| side.is_empty()) {
                return &self.links;
            }
            let longest = remaining[0].len().max(remaining[1].len()).max(WINDOW);
            let window = remaining.map(|side| &side[..(side.len() * WINDOW).div_ceil(longest)]);
            self.decode_window(model, window);
            let lens = window.map(<[u32]>::len);
            let finalized_lens =
                if longest == WINDOW { lens } else { find_split_point(&self.window_links, lens) };
            let shift = |link: &Link| Link {
                source: link.source + start[0] as u16,
                target: link.target + start[1] as u16,
            };
            let [forward, reverse] = self.window_links.each_ref().map(|links| links.iter());
            self.links[0].extend(
                forward.filter(|link| usize::from(link.target) < finalized_lens[1]).map(shift),
            );
            self.links[1].extend(
                reverse.filter(|link| usize::from(link.source) < finalized_lens[0]).map(shift),
            );
            start = [start[0] + finalized_lens[0], start[1] + finalized_lens[1]];
        }
    }

    fn decode_window(&mut self, model: AlignmentModel, window: [&[u32]; 2]) {
        self.posteriors.infer(model, window, None);
        self.window_links.iter_mut().for_each(Vec::clear);
        let link = |i: usize, j: usize| Link { source: i as u16, target: j as u16 };
        self.best_sources.clear();
        self.best_sources.resize(window[1].len(), (POSTERIOR_THRESHOLD, usize::MAX));
        for i in 0..window[0].len() {
            let [forward, reverse] = self.posteriors.get_source_row(i);
            let mut best_target = (POSTERIOR_THRESHOLD, usize::MAX);
            for (j, (forward, reverse)) in forward.iter().zip(reverse).enumerate() {
                let score = 0.5 * (forward + reverse);
                if score > self.best_sources[j].0 {
                    self.best_sources[j] = (score, i);
                }
                if score > best_target.0 {
                    best_target = (score, j);
                }
            }
            if best_target.0 > POSTERIOR_THRESHOLD {
                self.window_links[1].push(link(i, best_target.1));
            }
        }
        let linked =
            self.best_sources.iter().enumerate().filter(|(_, best)| best.0 > POSTERIOR_THRESHOLD);
        self.window_links[0].extend(linked.map(|(j, best)| link(best.1, j)));
    }
}

/// Splits a window's longer side in the middle, and the other side where the fewest links cross.
fn find_split_point(links: &[Vec<Link>; 2], lens: [usize; 2]) -> [usize; 2] {
    let longer = usize::from(lens[1] > lens[0]);
    let mut split = lens.map(|len| len / 2);
    let count_crossings = |position: usize| {
        let positions =
            links.iter().flatten().map(|link| [link.source, link.target].map(usize::from));
        positions
            .filter(|positions| {
                (positions[longer] < split[longer]) != (positions[1 - longer] < position)
            })
            .count()
    };
    let positions = 0..lens[1 - longer];
    let best = positions
        .min_by_key(|&position| (count_crossings(position), position.abs_diff(split[1 - longer])));
    split[1 - longer] = best.expect("a window has no empty side");
    split
}
