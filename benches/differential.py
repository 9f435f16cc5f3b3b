#!/usr/bin/env python3
"""Checks `polyseme -f` against real Moses: `MOSES_BIN=... benches/differential.py [MODELS]`.

On random small models and on the reference model, under each flag and markup mode, derivations
that both decoders list must be printed identically, with numbers within 0.001, and Polyseme's best
score must be no lower than Moses'.
"""

import gzip
import random
import subprocess
import sys
from collections import Counter
from itertools import product
from pathlib import Path

from harness import DATA, POLYSEME, find_peer_program, get_work_directory

REFERENCE = DATA / "moses-reference"
SOURCE_WORDS = ["a", "b", "c", "d", ","]
TARGET_WORDS = ["w", "x", "y", "z", "rare"]
ORIENTATION_COUNTS = {"msd": 3, "mslr": 4, "monotonicity": 2, "leftright": 2}
FLAG_SETS = [
    *("", "-dl 0", "-dl -1", "-dl 2", "-t", "-mu", "-du", "-mp", "-mbr", "-max-phrase-length 1"),
    *("-print-alignment-info -print-id", "-labeled-n-best-list false"),
    *("-search-algorithm 1 -cube-pruning-pop-limit 5000", "-b 0 -threads 2"),
    *("-print-alignment-info -sort-word-alignment 1", "-weight-overwrite 'WordPenalty0= 0.3'"),
    *(f"-xml-input {mode}" for mode in ["ignore", "inclusive", "exclusive", "constraint"]),
    "-xml-input pass-through",
]
N_BEST_FLAGS = "-include-segmentation-in-n-best -print-alignment-info-in-n-best"
outcome_counts: Counter[str] = Counter()


def generate_phrase(rng: random.Random, words: list[str], max_length: int) -> str:
    return " ".join(rng.choices(words, k=rng.randint(1, max_length)))


def generate_numbers(rng: random.Random, count: int, minimum: float = 0.02) -> str:
    return " ".join(f"{rng.uniform(minimum, 1):.4f}" for _ in range(count))


def write_language_model(rng: random.Random, path: Path) -> None:
    ngrams_by_order = [["<unk>", "<s>", "</s>", *TARGET_WORDS[:-1]]]
    for _ in range(2):
        contexts = [
            context
            for context in ngrams_by_order[-1]
            if context != "<unk>" and "</s>" not in context
        ]
        extensions = [
            f"{context} {word}" for context, word in product(contexts, ngrams_by_order[0][2:])
        ]
        candidates = [
            ngram for ngram in extensions if ngram.split(" ", 1)[1] in ngrams_by_order[-1]
        ]
        ngrams_by_order.append([ngram for ngram in candidates if rng.random() < 0.7])
    text = "\\data\\\n" + "".join(
        f"ngram {index + 1}={len(ngrams)}\n" for index, ngrams in enumerate(ngrams_by_order)
    )
    for order, ngrams in enumerate(ngrams_by_order, 1):
        text += f"\n\\{order}-grams:\n"
        for ngram in ngrams:
            backoff = f"\t-{generate_numbers(rng, 1)}" if order < 3 else ""
            text += f"-{generate_numbers(rng, 1)}\t{ngram}{backoff}\n"
    path.write_text(text + "\n\\end\\\n")


def write_model(rng: random.Random, directory: Path) -> None:
    pairs = sorted(
        {
            (generate_phrase(rng, SOURCE_WORDS, 2), generate_phrase(rng, TARGET_WORDS, 3))
            for _ in range(16)
        }
    )
    weight_counts = {"UnknownWordPenalty": 1, "WordPenalty": 1, "PhrasePenalty": 1, "Distortion": 1}
    table_count = rng.randint(1, 2)
    for index in range(table_count):
        with (directory / f"table{index}").open("w") as table:
            for source, target in pairs[index::table_count]:
                links = f"0-{len(target.split()) - 1}" + (" 1-0" if " " in source else "")
                table.write(f"{source} ||| {target} ||| {generate_numbers(rng, 3)} ||| {links}\n")
        table_limit = rng.choice([0, 2, 20])
        arguments = f"path=table{index} num-features=3 table-limit={table_limit}"
        weight_counts[f"PhraseDictionaryMemory {arguments} input-factor=0 output-factor=0"] = 3
    for index in range(rng.randint(0, 2)):
        orientation = rng.choice(list(ORIENTATION_COUNTS))
        direction = rng.choice(["backward", "forward", "bidirectional"])
        score_count = ORIENTATION_COUNTS[orientation] * (2 if direction == "bidirectional" else 1)
        condition = rng.choice(["fe", "fe", "f"])
        table_keys = {" ||| ".join(pair[: len(condition)]) for pair in pairs[1:]}
        text = "".join(
            f"{key} ||| {generate_numbers(rng, score_count)}\n" for key in sorted(table_keys)
        )
        (directory / f"reordering{index}").write_text(text)
        type_name = f"{rng.choice(['wbe', 'hier'])}-{orientation}-{direction}-{condition}-allff"
        arguments = f"type={type_name} num-features={score_count} path=reordering{index}"
        if rng.random() < 0.3:
            arguments += " default-scores=" + generate_numbers(rng, score_count).replace(" ", ",")
        factors = "input-factor=0" + (" output-factor=0" if condition == "fe" else "")
        weight_counts[f"LexicalReordering {arguments} {factors}"] = score_count
    for index in range(rng.randint(1, 2)):
        write_language_model(rng, directory / f"lm{index}")
        weight_counts[f"KENLM path=lm{index} factor=0 oov-feature={index}"] = 1 + index

    ini = "[mapping]\n" + "".join(f"{index} T {index}\n" for index in range(table_count))
    ini += "[distortion-limit]\n4\n[feature]\n" + "".join(f"{line}\n" for line in weight_counts)
    instance_counts: Counter[str] = Counter()
    ini += "[weight]\n"
    for line, score_count in weight_counts.items():
        type_name = line.split()[0]
        ini += (
            f"{type_name}{instance_counts[type_name]}= {generate_numbers(rng, score_count, 0.1)}\n"
        )
        instance_counts[type_name] += 1
    (directory / "moses.ini").write_text(ini)


def add_markup(rng: random.Random, sentence: str, target_words: list[str]) -> str:
    words = sentence.split()
    for _ in range(rng.randint(1, 2)):
        start = rng.randrange(len(words))
        span = slice(start, start + rng.randint(1, 3))
        span_text, translation = " ".join(words[span]), generate_phrase(rng, target_words, 2)
        alternatives = f"{translation}||{target_words[0]}"
        words[span] = [
            rng.choice(
                [
                    f'<n translation="{translation}">{span_text}</n>',
                    f'<n english="{alternatives}" prob="0.7||0.2">{span_text}</n>',
                    f"<zone> {span_text} </zone>",
                    f"{span_text} <wall/>",
                ]
            )
        ]
    return " ".join(words)


def lines_match(actual: str, expected: str) -> bool:
    def tokens_match(actual_token: str, expected_token: str) -> bool:
        try:
            tolerance = 0.001 + 1e-5 * abs(float(expected_token))
            return abs(float(actual_token) - float(expected_token)) <= tolerance
        except ValueError:
            return actual_token == expected_token

    actual_tokens, expected_tokens = actual.split(" "), expected.split(" ")
    return len(actual_tokens) == len(expected_tokens) and all(
        map(tokens_match, actual_tokens, expected_tokens)
    )


def run_decoder(
    program: Path, directory: Path, flags: str, text: str
) -> tuple[list[str], list[str]]:
    """Returns the lines of standard output and of the n-best list."""
    n_best_path = get_work_directory("differential") / "n-best"
    command = f"'{program}' -f moses.ini -s 2000 -output-hypo-score {flags} {N_BEST_FLAGS}"
    command += f" -n-best-list '{n_best_path}' 20 distinct"
    result = subprocess.run(
        command, check=False, shell=True, cwd=directory, input=text, text=True, capture_output=True
    )
    if result.returncode != 0:
        sys.exit(f"command failed in {directory}: {command}\n{text}\n{result.stderr[-1000:]}")
    return result.stdout.splitlines(), n_best_path.read_text().splitlines()


def compare_decoders(directory: Path, flags: str, lines: list[str]) -> None:
    text = "\n".join(lines) + "\n"
    actual_best, actual_n_best = run_decoder(POLYSEME, directory, flags, text)
    expected_best, expected_n_best = run_decoder(
        find_peer_program("MOSES_BIN", "moses"), directory, flags, text
    )

    def record_outcome(
        outcome: str, is_acceptable: bool, actual: str, expected: str, line: str
    ) -> None:
        outcome_counts[outcome if is_acceptable else "differences"] += 1
        if not is_acceptable:
            print(f"{directory} {flags}\n  input    {line}")
            print(f"  Polyseme {actual}\n  Moses    {expected}")

    def get_derivation_key(line: str) -> tuple[str, str, str]:
        fields = line.split("|||")
        return fields[0], fields[1], fields[4]

    actual_by_derivation = {get_derivation_key(line): line for line in actual_n_best}
    for expected in expected_n_best:
        if actual := actual_by_derivation.get(get_derivation_key(expected)):
            line = lines[int(expected.split()[0])]
            record_outcome(
                "matching derivations", lines_match(actual, expected), actual, expected, line
            )
    for line, actual, expected in zip(lines, actual_best, expected_best, strict=True):
        if "-mbr" in flags:
            outcome_counts["MBR outputs that " + ("match" if actual == expected else "differ")] += 1
        elif lines_match(actual, expected):
            outcome_counts["matching translations"] += 1
        else:
            is_acceptable = (
                not expected or float(actual.split()[0]) >= float(expected.split()[0]) - 0.001
            )
            record_outcome(
                "translations that tie or score higher", is_acceptable, actual, expected, line
            )


def compare_with_all_flags(
    rng: random.Random, directory: Path, sentences: list[str], target_words: list[str]
) -> None:
    for flags in FLAG_SETS:
        lines = rng.sample(sentences, 6)
        if "-xml-input" in flags:
            lines = [add_markup(rng, line, target_words) for line in lines]
        # Tags contain `|`, which Moses would read as a factor delimiter.
        compare_decoders(directory, flags.replace("pass-through", "pass-through -fd none"), lines)


def filter_reference_model(sentences: list[str]) -> Path:
    """Filters the reference model to the phrases of `sentences`, so that it loads quickly."""
    directory, text = get_work_directory("differential/reference"), f" {' '.join(sentences)} "
    for name in ["phrase-table.gz", "reordering-table.gz"]:
        with (
            gzip.open(REFERENCE / name, "rt") as input_file,
            gzip.open(directory / name, "wt") as output_file,
        ):
            output_file.writelines(
                line for line in input_file if f" {line.split('|||')[0]}" in text
            )
    ini = (REFERENCE / "moses.ini").read_text()
    (directory / "moses.ini").write_text(ini.replace("small-lm", str(REFERENCE / "small-lm")))
    return directory


def main() -> None:
    for seed in range(int(sys.argv[1]) if len(sys.argv) > 1 else 20):
        rng, directory = random.Random(seed), get_work_directory(f"differential/{seed}")
        write_model(rng, directory)
        sentences = [
            generate_phrase(rng, [*SOURCE_WORDS, *SOURCE_WORDS, "new", "7"], 6) for _ in range(50)
        ]
        compare_with_all_flags(rng, directory, sentences, TARGET_WORDS)
    short_sentences = (REFERENCE / "short.fr").read_text().splitlines()
    short_sentences = [" ".join(line.split()[:8]) for line in short_sentences[:20]]
    compare_with_all_flags(
        random.Random(0),
        filter_reference_model(short_sentences),
        short_sentences,
        ["the", "of", "vote", "we"],
    )
    print(*(f"{count} {kind}" for kind, count in outcome_counts.items()), sep="\n")
    sys.exit(outcome_counts["differences"] > 0)


if __name__ == "__main__":
    main()
