"""Models for the decoder benchmarks, compiled for both moses2 and Polyseme."""

import gzip
import json
import os
import re
import shutil
import sys
from pathlib import Path
from typing import TextIO

from harness import (
    DATA,
    POLYSEME,
    Argument,
    Measurement,
    copy_uncompressed,
    find_peer_program,
    get_work_directory,
    measure_command,
)

REFERENCE = DATA / "moses-reference"
EUROPARL = DATA / "europarl-200k"


def open_text(path: Path) -> TextIO:
    return gzip.open(path, "rt") if path.suffix == ".gz" else path.open()


def compile_for_moses2(directory: Path) -> Measurement:
    """Builds moses2's fastest formats: ProbingPT with embedded reordering scores, KenLM probing."""
    ini = (directory / "moses.ini").read_text()
    phrase_table, reordering_table, arpa = map(Path, re.findall(r"path=(\S+)", ini))
    joined_table = directory / "joined"
    with (
        open_text(phrase_table) as phrase_lines,
        open_text(reordering_table) as reordering_lines,
        joined_table.open("w") as output_file,
    ):
        for phrase_line, reordering_line in zip(phrase_lines, reordering_lines, strict=True):
            fields = phrase_line.split(" |||")[:5]
            key, scores = reordering_line.strip().rsplit(" ||| ", 1)
            assert key == " |||".join(fields[:2]), f"tables differ in order at `{key}`"
            output_file.write(" |||".join(fields) + " ||| ||| {{LexRO " + scores + "}}\n")
    score_flags: list[Argument] = ["--num-scores", 4, "--num-lex-scores", 6, "--log-prob"]
    path_flags: list[Argument] = ["--input-pt", joined_table, "--output-dir", directory / "probing"]
    measurement = measure_command(
        [find_peer_program("MOSES_BIN", "CreateProbingPT"), *score_flags, *path_flags]
    )
    measurement += measure_command(
        [find_peer_program("MOSES_BIN", "build_binary"), arpa, directory / "lm.probing"]
    )
    joined_table.unlink()
    ini = ini.replace("PhraseDictionaryMemory", "ProbingPT")
    ini = ini.replace(f"path={phrase_table}", f"path={directory / 'probing'}")
    ini = ini.replace(f"path={reordering_table}", "property-index=0")
    (directory / "moses2.ini").write_text(ini.replace(str(arpa), str(directory / "lm.probing")))
    return measurement


def compile_for_polyseme(directory: Path) -> Measurement:
    return measure_command([POLYSEME, "import", directory / "moses.ini", "-o", directory / "model"])


def ensure_compiled(directory: Path) -> Path:
    if not (directory / "moses2.ini").exists():
        compile_for_moses2(directory)
    if not (directory / "model").exists():
        compile_for_polyseme(directory)
    return directory


def prepare_reference_model() -> Path:
    """Compiles the reference tables and weights with a 5-gram model of all the training text."""
    directory = get_work_directory("decoder-reference")
    if not (directory / "moses.ini").exists():
        measure_command(
            [POLYSEME, "lm", "build", EUROPARL / "train.en.xz", "-o", directory / "lm.arpa"]
        )
        ini = (REFERENCE / "moses.ini").read_text().replace("path=", f"path={REFERENCE}/")
        ini = re.sub(r"path=\S+ order=4", f"path={directory / 'lm.arpa'} order=5", ini)
        (directory / "moses.ini").write_text(ini)
    return ensure_compiled(directory)


def export_for_moses2(model: Path, directory: Path, *flags: Argument) -> None:
    measure_command([POLYSEME, "export", model, "-o", directory / "text", *flags])
    shutil.copy(directory / "text" / "moses.ini", directory)
    compile_for_moses2(directory)
    shutil.rmtree(directory / "text")


def write_compiled_ini(directory: Path) -> Path:
    """Writes model/moses.ini: the exported ini with the paths of the model's compiled files."""
    model, ini = directory / "model", (directory / "moses.ini").read_text()
    for name, prefix in [("phrase-table", "phrases"), ("lm.arpa", "lm")]:
        ini = ini.replace(str(directory / "text" / name), str(next(model.glob(f"{prefix}-*"))))
    ini = ini.replace("PhraseDictionaryMemory", "PolysemeTable")
    ini = re.sub(r"(?m)^LexicalReordering (.*) input-factor.*", r"PolysemeReordering \1", ini)
    (model / "moses.ini").write_text(ini)
    return directory


def replace_config_table(model: Path, table_name: str, replacement: str) -> None:
    """Deletes `table_name` and its subtables from model.toml, and appends `replacement`."""
    config_path = model / "model.toml"
    pattern = rf"(?ms)^\[{table_name}[.\]].*?(?=^\[|\Z)"
    config_path.write_text(re.sub(pattern, "", config_path.read_text()) + replacement)


def get_europarl_training_arguments() -> list[Argument]:
    corpus = [EUROPARL / "train.fr.xz", EUROPARL / "train.en.xz"]
    return [*corpus, "--tokenized", "--alignment", EUROPARL / "train.align.xz"]


def prepare_news_model() -> tuple[Path, Path]:
    """Returns an untuned model of all raw Europarl pairs, and 1,500 sentences of newstest2013.

    Polyseme gets the whole model. moses2 gets only the phrases of the input, which favours it and
    avoids compiling 100 million pairs.
    """
    directory = get_work_directory("decoder-news")
    model, input_path = directory / "model", directory / "input"
    if not (directory / "moses2.ini").exists():
        raw_corpus = [DATA / "europarl" / f"train.{side}.xz" for side in ("fr", "en")]
        if not model.exists():
            flags = ["--classifier", "none", "--full"]
            measure_command([POLYSEME, "train", *raw_corpus, *flags, "-o", model])
        sample = copy_uncompressed(DATA / "newstest" / "newstest2013.fr", directory / "raw", 1500)
        records_path = directory / "translations.jsonl"
        measure_command(
            [POLYSEME, "translate", model, sample, "--format", "json"], stdout=records_path
        )
        sources = (json.loads(line)["source"] for line in records_path.read_text().splitlines())
        input_path.write_text("".join(" ".join(words) + "\n" for words in sources))
        # Both decoders get the same words, and neither tokenises.
        replace_config_table(model, "preprocessing", '[preprocessing]\ntext = "tokenized"\n')
        input_path.write_text(input_path.read_text().translate(str.maketrans("", "", "|[]<>")))
        export_for_moses2(model, directory, "--phrases-of", input_path)
    return write_compiled_ini(directory), input_path


def prepare_europarl_sense_model() -> Path:
    model = get_work_directory("decoder-senses") / "model"
    if not model.exists():
        measure_command([POLYSEME, "train", *get_europarl_training_arguments(), "-o", model])
        dev = [EUROPARL / "dev.fr", EUROPARL / "dev.en"]
        for sense in ("psd", "joint"):
            measure_command([POLYSEME, "tune", model, *dev, "--sense", sense])
    return model


def prepare_btec_model() -> tuple[Path, Path]:
    """Trains on BTEC's first 30,000 pairs and tunes on the next 1,000. The rest is the input."""
    if "BTEC" not in os.environ:
        sys.exit("set BTEC to the file of BTEC's training pairs, `Chinese ||| English`")
    directory = get_work_directory("decoder-btec")
    pairs = [line.split(" ||| ") for line in Path(os.environ["BTEC"]).read_text().splitlines()]
    for name, subset in [("train", pairs[:30_000]), ("dev", pairs[30_000:31_000])]:
        for side_index, suffix in enumerate(["zh", "en"]):
            (directory / f"{name}.{suffix}").write_text(
                "".join(pair[side_index] + "\n" for pair in subset)
            )
    test_sentences = dict.fromkeys(pair[0] + "\n" for pair in pairs[31_000:])
    (directory / "input").write_text("".join(test_sentences))
    if not (directory / "moses2.ini").exists():
        model, corpus = directory / "model", [directory / "train.zh", directory / "train.en"]
        measure_command(
            [POLYSEME, "train", *corpus, "--tokenized", "--classifier", "none", "-o", model]
        )
        dev = [directory / "dev.zh", directory / "dev.en"]
        measure_command([POLYSEME, "tune", model, *dev, "--sense", "none"])
        export_for_moses2(model, directory)
    return write_compiled_ini(directory), directory / "input"
