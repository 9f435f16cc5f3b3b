//! The memory budget of training.

use polyseme_text::{Bitext, Corpus};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

/// A stage gets this much even if the corpus has used up the budget.
const MIN_STAGE_BYTES: usize = 16 << 20;

/// Half of the machine's memory, or of the limit of the process's control group.
pub fn compute_default_budget() -> usize {
    let Ok(mut system) = System::new() else {
        return polyseme_lm::EstimationOptions::default().memory_budget;
    };
    system.refresh_memory();
    let process_limit = sysinfo::get_current_pid().ok().and_then(|pid| {
        let processes = ProcessesToUpdate::Some(&[pid]);
        system.refresh_processes_specifics(processes, false, ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    let limits = [process_limit, system.cgroup_limits()].into_iter().flatten();
    let bytes = limits.map(|limit| limit.total_memory).fold(system.total_memory(), u64::min);
    usize::try_from(bytes / 2).unwrap_or(usize::MAX)
}

/// Returns `budget` minus the texts that stay in memory during a stage.
pub fn compute_stage_budget(budget: usize, bitext: &Bitext, other_texts: &[&Corpus]) -> usize {
    let texts = [&bitext.source, &bitext.target].into_iter().chain(other_texts.iter().copied());
    let estimate_bytes = |text: &Corpus| {
        size_of_val(text.sentences.items()) + 16 * text.len() + 32 * text.vocab.len()
    };
    let resident_bytes =
        texts.map(estimate_bytes).sum::<usize>() + size_of_val(bitext.alignments.items());
    budget.saturating_sub(resident_bytes).max(MIN_STAGE_BYTES)
}
