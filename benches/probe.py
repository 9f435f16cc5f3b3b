"""`polyseme probe` beside transformers and scikit-learn, and the tables of docs/probing.md.

TORCH_PYTHON names a Python with torch, transformers, sentencepiece, scikit-learn and sacrebleu.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import (
    DATA,
    POLYSEME,
    ROOT,
    Argument,
    copy_uncompressed,
    get_work_directory,
    measure_command,
    print_comparison,
)

SEMCOR = ["right", "like", "last", "case"]
SENSEVAL = ["hard", "interest", "line", "serve"]
TRANSLATING_CHECKPOINTS = {"marian", "m2m100", "nllb", "nllb-language-suffix", "t5-gated-gelu"}
T5 = "google-t5/t5-small"
PYTHON = os.environ.get("TORCH_PYTHON", sys.executable)
PEER: list[Argument] = [PYTHON, ROOT / "benches" / "peers" / "transformers_probe.py"]
ACCEPTED: list[Argument] = ["--accepted", ROOT / "probe" / "examples" / "accepted-fr.tsv"]


def prepare_semcor() -> list[Path]:
    """SemCor's four words, with its compounds split at their underscores."""
    paths = [get_work_directory("probe/semcor") / f"{word}.tsv" for word in SEMCOR]
    for path in paths:
        rows = []
        for line in (DATA / "senses" / f"semcor-{path.name}").read_text().splitlines():
            sense, index, sentence = line.split("\t")
            left_context = " ".join(sentence.split()[: int(index)]).replace("_", " ")
            rows.append(f"{sense}\t{len(left_context.split())}\t{sentence.replace('_', ' ')}\n")
        path.write_text("".join(rows))
    return paths


def prepare_senseval(step: int = 1) -> list[Path]:
    """Every `step`th example of Senseval's four words."""
    paths = [get_work_directory(f"probe/senseval-{step}") / f"{word}.tsv" for word in SENSEVAL]
    for path in paths:
        compressed_path = DATA / "senses" / f"senseval-{path.name}.xz"
        lines = (
            copy_uncompressed(compressed_path, get_work_directory("probe") / path.name)
            .read_text()
            .splitlines(True)
        )
        path.write_text("".join(lines[::step]))
    return paths


def run_command(*command: Argument) -> None:
    subprocess.run([str(argument) for argument in command], check=True)


def run_probe(name: str, *arguments: Argument) -> Path:
    directory = get_work_directory(f"probe/results/{name}")
    run_command(POLYSEME, "probe", *arguments, "-o", directory)
    return directory


def measure_speed() -> None:
    """Also gives the Senseval table. PROBE_STEP=N keeps every Nth sentence."""
    step = int(os.environ.get("PROBE_STEP", "1"))
    senses, directory = prepare_senseval(step), get_work_directory("probe/results/senseval")
    actual_cost = measure_command([POLYSEME, "probe", *senses, "--model", T5, "-o", directory])
    peer_cost = measure_command([*PEER, "study", T5, *senses])
    print_comparison("probe, Senseval", peer_cost, actual_cost, f"1 sentence in {step}")


def write_sample(lines: list[str], line_count: int) -> Path:
    """Writes `line_count` evenly spaced lines to a sense file."""
    path = get_work_directory("probe") / "sample.tsv"
    path.write_text("".join(lines[:: len(lines) // line_count][:line_count]))
    return path


def read_lines(paths: list[Path]) -> list[str]:
    return [line for path in paths for line in path.read_text().splitlines(True)]


def write_sentences(senses: list[Path]) -> Path:
    path = get_work_directory("probe") / "semcor.en"
    path.write_text("".join(line.split("\t")[2] for line in read_lines(senses)))
    return path


def check_agreement() -> None:
    """Fails unless t5-small's states and translations, PCA and the SVM agree with the peer's."""
    senses = prepare_semcor()
    sample = write_sample(read_lines(senses), 50)
    directory = run_probe("agreement-t5", sample, "--model", T5, "--save-states", *ACCEPTED)
    run_command(*PEER, "compare-models", sample, T5, directory)
    directory = run_probe("agreement", *senses, "--model", T5, "--save-states")
    run_command(*PEER, "compare-analysis", directory)


def check_checkpoints() -> None:
    """Fails unless random models of every architecture and layout agree with the peer's."""
    senses, directory = prepare_semcor(), get_work_directory("probe/checkpoints")
    shutil.rmtree(directory)
    script = ROOT / "benches" / "peers" / "random_checkpoints.py"
    run_command(PYTHON, script, directory, write_sentences(senses))
    sample = write_sample(read_lines(senses), 10)
    comparisons: list[Argument] = []
    for model in sorted(directory.iterdir()):
        # Translating is slow, and other layouts and activations do not change the decoding loop.
        options = ACCEPTED if model.name in TRANSLATING_CHECKPOINTS else []
        results = run_probe(model.name, sample, "--model", model, "--save-states", *options)
        comparisons += [model.with_suffix(""), results]
    run_command(*PEER, "compare-models", sample, *comparisons)


def compare_lstm_depths() -> None:
    senses, directory, corpus = (
        prepare_semcor(),
        get_work_directory("probe"),
        DATA / "europarl-200k",
    )
    train = [
        copy_uncompressed(corpus / f"train.{s}.xz", directory / f"lstm-train.{s}")
        for s in ("en", "fr")
    ]
    data: list[Argument] = ["--train", *train, "--test", corpus / "test.en", corpus / "test.fr"]
    script, exports = ROOT / "probe" / "examples" / "lstm.py", []
    for depth in range(1, 5):
        name = directory / f"lstm{depth}"
        if not name.with_suffix(".txt").exists():
            run_command(PYTHON, script, *data, "--depth", depth, "-o", name, *senses)
        exports += [f"--states={name.stem}={name}.npy", f"--system={name.stem}={name}.txt"]
    run_probe("lstms", *senses, *exports, *ACCEPTED)


def score_translations() -> None:
    """Baseline, WSD, PSD and t5-small on SemCor's words, English to French."""
    senses, directory = prepare_semcor(), get_work_directory("probe")
    model, source, corpus = directory / "en-fr", write_sentences(senses), DATA / "europarl"
    if not model.exists():
        sides = [
            copy_uncompressed(corpus / f"train.{side}.xz", directory / f"train.{side}", 50_000)
            for side in ("en", "fr")
        ]
        run_command(POLYSEME, "train", *sides, "-o", model)
    systems = []
    for name, sense in [("baseline", "none"), ("WSD", "wsd"), ("PSD", "psd")]:
        output = directory / f"{name}.fr"
        measure_command([POLYSEME, "translate", model, source, "--sense", sense], stdout=output)
        systems.append(f"--system={name}={output}")
    run_probe("semcor", *senses, *systems, "--model", T5, *ACCEPTED)


def score_mucow() -> None:
    suite = DATA / "senses" / "mucow"
    reference = f"--system=reference={suite / 'en-de.ref.txt'}"
    run_probe("mucow", "--mucow", suite / "en-de.text.txt", reference, "--model", T5)


CASES = {
    "speed": measure_speed,
    "agreement": check_agreement,
    "checkpoints": check_checkpoints,
    "lstms": compare_lstm_depths,
    "translation": score_translations,
    "mucow": score_mucow,
}
