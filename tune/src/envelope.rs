//! The upper envelope of lines: which hypothesis ranks first at each step along a direction.

#[derive(Clone, Copy, Debug)]
struct Line {
    slope: f32,
    intercept: f32,
    hypothesis: u32,
}

impl Line {
    /// The step at which this line and `steeper` intersect.
    fn intersect(self, steeper: Self) -> f64 {
        (f64::from(self.intercept) - f64::from(steeper.intercept))
            / (f64::from(steeper.slope) - f64::from(self.slope))
    }
}

/// From `step` on, hypothesis `to` ranks first instead of `from`.
#[derive(Clone, Copy, Debug)]
pub struct Breakpoint {
    pub step: f64,
    pub from: u32,
    pub to: u32,
}

/// Computes envelopes by quickhull, which discards most lines in one pass and is faster than
/// sorting.
#[derive(Default)]
pub struct Envelope {
    lines: Vec<Line>,
    breakpoints: Vec<Breakpoint>,
}

impl Envelope {
    /// The hypothesis that ranks first at minus infinity, and the breakpoints in ascending order.
    pub fn compute(&mut self, intercepts: &[f32], slopes: &[f32]) -> (usize, &[Breakpoint]) {
        self.lines.clear();
        self.breakpoints.clear();
        let lines = (0..).zip(slopes.iter().zip(intercepts));
        self.lines.extend(lines.map(|(hypothesis, (&slope, &intercept))| Line {
            slope,
            intercept,
            hypothesis,
        }));
        let (mut flattest, mut steepest) = (self.lines[0], self.lines[0]);
        for &line in &self.lines {
            if (-line.slope, line.intercept) > (-flattest.slope, flattest.intercept) {
                flattest = line;
            }
            if (line.slope, line.intercept) > (steepest.slope, steepest.intercept) {
                steepest = line;
            }
        }
        if flattest.slope < steepest.slope {
            append_breakpoints(flattest, steepest, &mut self.lines, &mut self.breakpoints);
        }
        (flattest.hypothesis as usize, &self.breakpoints)
    }
}

/// Appends the breakpoints between the envelope lines `left` and `right`. Only lines above their
/// intersection can lie between them, and the highest of those is on the envelope.
fn append_breakpoints(
    left: Line,
    right: Line,
    lines: &mut [Line],
    breakpoints: &mut Vec<Breakpoint>,
) {
    let step = left.intersect(right);
    let height = |line: Line| f64::from(line.intercept) + step * f64::from(line.slope);
    let intersection_height = height(left);
    let (mut top, mut top_height, mut above_count) = (left, intersection_height, 0);
    for index in 0..lines.len() {
        let line = lines[index];
        let is_above = (height(line) > intersection_height)
            & (left.slope < line.slope)
            & (line.slope < right.slope);
        lines.swap(index, above_count);
        above_count += usize::from(is_above);
        if is_above & (height(line) > top_height) {
            (top, top_height) = (line, height(line));
        }
    }
    if above_count == 0 {
        breakpoints.push(Breakpoint { step, from: left.hypothesis, to: right.hypothesis });
    } else {
        append_breakpoints(left, top, &mut lines[..above_count], breakpoints);
        append_breakpoints(top, right, &mut lines[..above_count], breakpoints);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn envelope_has_the_highest_line_at_every_step() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut envelope = Envelope::default();
        for _ in 0..500 {
            // Small integers give parallel, equal and concurrent lines.
            let count = rng.usize(1..40);
            let mut sample_values =
                || (0..count).map(|_| rng.i8(-6..6).into()).collect::<Vec<f32>>();
            let (intercepts, slopes) = (sample_values(), sample_values());
            let (first, breakpoints) = envelope.compute(&intercepts, &slopes);
            assert!(breakpoints.is_sorted_by_key(|breakpoint| breakpoint.step));
            for step in (-200..200).map(|step| f64::from(step) * 0.0731) {
                let height =
                    |index: usize| f64::from(intercepts[index]) + step * f64::from(slopes[index]);
                let last_breakpoint = breakpoints.iter().rfind(|breakpoint| breakpoint.step < step);
                let top_index = last_breakpoint.map_or(first, |breakpoint| breakpoint.to as usize);
                assert!((0..count).all(|other| height(other) <= height(top_index)));
            }
        }
    }
}
