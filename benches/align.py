"""`align` against fast_align: time, and alignment error rate (AER) on the gold alignments."""

import html
from pathlib import Path

from harness import (
    DATA,
    POLYSEME,
    Measurement,
    copy_uncompressed,
    find_peer_program,
    get_work_directory,
    measure_command,
    print_comparison,
)

GOLD_DIRECTORY = DATA / "gold-alignments"
# The aligner's hyperparameters were chosen on this many gold pairs, from the start of the file.
DEVELOPMENT_PAIR_COUNT = 100


def run_fast_align(source: Path, target: Path, alignment_path: Path) -> Measurement:
    """Aligns in both directions and symmetrises with grow-diag-final-and."""
    bitext_path, forward, reverse = (
        alignment_path.with_suffix(suffix) for suffix in (".pairs", ".forward", ".reverse")
    )
    with (
        source.open("rb") as sources,
        target.open("rb") as targets,
        bitext_path.open("wb") as output_file,
    ):
        output_file.writelines(
            source_line.rstrip() + b" ||| " + target_line
            for source_line, target_line in zip(sources, targets, strict=True)
        )
    aligner = find_peer_program("FAST_ALIGN_BIN", "fast_align")
    atools = find_peer_program("FAST_ALIGN_BIN", "atools")
    return (
        measure_command([aligner, "-i", bitext_path, "-d", "-o", "-v"], stdout=forward)
        + measure_command([aligner, "-i", bitext_path, "-d", "-o", "-v", "-r"], stdout=reverse)
        + measure_command(
            [atools, "-i", forward, "-j", reverse, "-c", "grow-diag-final-and"],
            stdout=alignment_path,
        )
    )


def compute_error_rate(alignment_path: Path, start_index: int = 0) -> float:
    """Returns the AER in per cent from gold pair `start_index` on. Gold pairs end the file."""
    gold_lines = (GOLD_DIRECTORY / "enfr.gold").read_text().splitlines()[start_index:]
    match_count = link_count = 0
    lines = alignment_path.read_text().splitlines()[-len(gold_lines) :]
    for line, gold_line in zip(lines, gold_lines, strict=True):
        predicted = {
            "-".join(str(int(position) + 1) for position in link.split("-"))
            for link in line.split()
        }
        sure = {link for link in gold_line.split() if "-" in link}
        possible = set(gold_line.replace("p", "-").split())
        match_count += len(predicted & sure) + len(predicted & possible)
        link_count += len(predicted) + len(sure)
    return 100 * (1 - match_count / link_count)


def append_gold_sentences(corpus: Path, language: str, destination: Path) -> Path:
    """Writes `corpus` and then the gold sentences, lower-cased and escaped to match it."""
    gold_text = (GOLD_DIRECTORY / f"enfr.{language}").read_text(encoding="utf-8").lower()
    destination.write_bytes(
        corpus.read_bytes() + html.escape(gold_text).replace("&#x27;", "&apos;").encode()
    )
    return destination


def compare_aligners(french: Path, english: Path) -> Measurement:
    """Aligns the corpus plus the gold sentences, prints a row, and returns the peer's timing."""
    directory = get_work_directory("align")
    source = append_gold_sentences(english, "en", directory / "corpus.en")
    target = append_gold_sentences(french, "fr", directory / "corpus.fr")
    peer_alignment = directory / "fast_align.links"
    polyseme_alignment = directory / "polyseme.links"
    peer_measurement = run_fast_align(source, target, peer_alignment)
    polyseme_measurement = measure_command(
        [POLYSEME, "align", source, target], stdout=polyseme_alignment
    )
    error_rates = [
        f"{compute_error_rate(peer_alignment, start_index):.1f} "
        f"against {compute_error_rate(polyseme_alignment, start_index):.1f}"
        for start_index in (0, DEVELOPMENT_PAIR_COUNT)
    ]
    pair_count = french.read_bytes().count(b"\n")
    print_comparison(
        f"align, {pair_count:,} pairs",
        peer_measurement,
        polyseme_measurement,
        f"error rate {error_rates[0]}; held out {error_rates[1]}",
    )
    return peer_measurement


def benchmark_europarl(pair_count: int | None) -> None:
    def prepare_side(language: str) -> Path:
        destination = get_work_directory("align") / f"{pair_count or 'all'}.{language}"
        return copy_uncompressed(
            DATA / "europarl-200k" / f"train.{language}.xz", destination, pair_count
        )

    compare_aligners(prepare_side("fr"), prepare_side("en"))


CASES = {"small": lambda: benchmark_europarl(5_000), "full": lambda: benchmark_europarl(None)}
