"""Five-fold accuracy on lexical samples, against scikit-learn's logistic regression.

The peer gets Polyseme's folds, a bag of words, and the words at each position up to three from the
target. Run as a program, this file is the peer: `senses.py SAMPLE PREDICTIONS` prints its accuracy.
"""

import sys
from collections import defaultdict
from functools import partial
from pathlib import Path

from harness import (
    DATA,
    POLYSEME,
    copy_uncompressed,
    get_work_directory,
    measure_command,
    print_comparison,
)

SAMPLES = {
    **{word: f"senseval-{word}.tsv.xz" for word in ("hard", "interest", "line", "serve")},
    "chinese": "semeval2007-zh.tsv",
}
WINDOW_RADIUS = 3


def read_rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text("utf-8").split("\n") if line]


def extract_features(index: str, sentence: str) -> dict[str, int]:
    words, target_index = sentence.lower().split(" "), int(index)
    bag_of_words = {
        f"bag {word}": 1 for position, word in enumerate(words) if position != target_index
    }
    window = range(
        max(0, target_index - WINDOW_RADIUS), min(len(words), target_index + WINDOW_RADIUS + 1)
    )
    return bag_of_words | {f"{position - target_index} {words[position]}": 1 for position in window}


def evaluate_logistic_regression(sample: Path, predictions_path: Path) -> float:
    """Returns the peer's accuracy in per cent, with a classifier per word."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    examples_by_word = defaultdict(list)
    for example, (word, sense, *_, fold) in zip(
        read_rows(sample), read_rows(predictions_path), strict=True
    ):
        examples_by_word[word].append((extract_features(*example[-2:]), sense, fold))
    correct_count = 0
    for examples in examples_by_word.values():
        contexts, senses, folds = zip(*examples, strict=True)
        matrix = DictVectorizer().fit_transform(contexts)
        for test_fold in sorted(set(folds)):
            test_indices = [index for index, fold in enumerate(folds) if fold == test_fold]
            training_indices = [index for index, fold in enumerate(folds) if fold != test_fold]
            labels = [senses[index] for index in training_indices]
            predictions = labels[:1] * len(test_indices)
            if len(set(labels)) > 1:
                model = LogisticRegression(max_iter=1000).fit(matrix[training_indices], labels)
                predictions = model.predict(matrix[test_indices])
            correct_count += sum(
                prediction == senses[index]
                for prediction, index in zip(predictions, test_indices, strict=True)
            )
    return 100 * correct_count / sum(map(len, examples_by_word.values()))


def cross_validate(name: str) -> None:
    directory = get_work_directory("senses")
    sample = copy_uncompressed(DATA / "senses" / SAMPLES[name], directory / f"{name}.tsv")
    predictions_path, peer_output = directory / f"{name}.guesses", directory / f"{name}.peer"
    polyseme_measurement = measure_command(
        [POLYSEME, "sense", "cross-validate", sample, "--guesses"], stdout=predictions_path
    )
    peer_measurement = measure_command(
        [sys.executable, __file__, sample, predictions_path], stdout=peer_output
    )
    predictions = read_rows(predictions_path)
    accuracy = (
        100
        * sum(sense == prediction for _, sense, prediction, *_ in predictions)
        / len(predictions)
    )
    note = (
        f"{float(peer_output.read_text()):.1f}% and {accuracy:.1f}% of {len(predictions):,} correct"
    )
    print_comparison(
        f"`sense cross-validate`, {name}", peer_measurement, polyseme_measurement, note
    )


CASES = {name: partial(cross_validate, name) for name in SAMPLES}

if __name__ == "__main__":
    print(evaluate_logistic_regression(Path(sys.argv[1]), Path(sys.argv[2])))
