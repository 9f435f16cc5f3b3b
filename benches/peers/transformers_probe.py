"""The peer of `polyseme probe`: the same work with transformers and scikit-learn.

`benches/probe.py` runs this under the Python that TORCH_PYTHON names.
"""

import json
import sys
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import PredefinedSplit, StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import LinearSVC
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer, NllbTokenizer

Array: TypeAlias = NDArray[Any]
BATCH_SIZE = 32


def read_examples(paths: list[Path]) -> list[list[str]]:
    """The sense, token index and sentence of each example."""
    return [line.split("\t") for path in paths for line in path.read_text().splitlines()]


class ReferenceModel:
    """Translates English to French, as `polyseme probe` does by default."""

    def __init__(self, name: str) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(name)
        self.network = AutoModelForSeq2SeqLM.from_pretrained(name, dtype="float32").eval()
        model_type = self.network.config.model_type
        self.prefix = "translate English to French: " if model_type == "t5" else ""
        self.forced_token_id = None
        if model_type == "m2m_100":
            is_nllb = isinstance(self.tokenizer, NllbTokenizer)
            target_token = "fra_Latn" if is_nllb else "__fr__"
            self.forced_token_id = self.tokenizer.convert_tokens_to_ids(target_token)

    def extract_states(self, rows: list[list[str]], batch_size: int = BATCH_SIZE) -> Array:
        """Returns (layers, examples, width). Batches are sorted by length to reduce padding."""

        def tokenize_texts(texts: list[str]) -> list[list[int]]:
            return list(self.tokenizer([self.prefix + text for text in texts])["input_ids"])

        def count_tokens(extra_words: int) -> list[int]:
            texts = [" ".join(row[2].split()[: int(row[1]) + extra_words]) for row in rows]
            return [ids.index(self.tokenizer.eos_token_id) for ids in tokenize_texts(texts)]

        ids = tokenize_texts([row[2] for row in rows])
        # Marian's tokenizer has no offsets, so count the tokens before and through the word.
        starts, ends = count_tokens(0), count_tokens(1)
        order = sorted(range(len(rows)), key=lambda row: len(ids[row]))
        pooled = {}
        for batch_start in range(0, len(rows), batch_size):
            row_indices = order[batch_start : batch_start + batch_size]
            inputs = self.tokenizer.pad(
                {"input_ids": [ids[m] for m in row_indices]}, return_tensors="pt"
            )
            layers = self.network.get_encoder()(**inputs, output_hidden_states=True).hidden_states
            for batch_index, row in enumerate(row_indices):
                word = [layer[batch_index, starts[row] : ends[row]] for layer in layers]
                pooled[row] = torch.stack(word).mean(1).numpy()
        return np.stack([pooled[row] for row in range(len(rows))], 1)

    def translate(self, sentence: str) -> str:
        inputs = self.tokenizer(self.prefix + sentence, return_tensors="pt")
        max_new_tokens = 2 * inputs["input_ids"].shape[1] + 10
        ids = self.network.generate(
            **inputs,
            num_beams=1,
            max_new_tokens=max_new_tokens,
            forced_bos_token_id=self.forced_token_id,
        )[0]
        # M2M100Tokenizer does not count its language tokens as special, so it would print them.
        language_ids = getattr(self.tokenizer, "id_to_lang_token", {})
        ids = [token_id for token_id in ids.tolist() if token_id not in language_ids]
        text = self.tokenizer.decode(
            ids, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return str(text).strip()


def compute_indices(points: Array, labels: Array) -> list[float]:
    clusters = [points[labels == label] for label in np.unique(labels)]
    medians = np.array([np.median(cluster, 0) for cluster in clusters])
    scatters = np.array(
        [np.linalg.norm(c - m, axis=1).mean() for c, m in zip(clusters, medians, strict=True)]
    )
    distances = pairwise_distances(medians) + np.diag(np.full(len(clusters), np.inf))
    with np.errstate(all="ignore"):
        dunn = distances.min() / max(pairwise_distances(cluster).max() for cluster in clusters)
        return [float(dunn), float(((scatters[:, None] + scatters) / distances).max(1).mean())]


def compute_svm_accuracy(states: Array, labels: Array, folds: Any) -> float:
    scale_by_width = FunctionTransformer(lambda rows: rows / np.sqrt(rows.shape[1]))
    svm = make_pipeline(StandardScaler(), scale_by_width, LinearSVC(dual=True, tol=0.02))
    return float((cross_val_predict(svm, states, labels, cv=folds) == labels).mean())


def run_study(name: str, paths: list[Path]) -> None:
    """The measures of `polyseme probe`, without its report."""
    model, random = ReferenceModel(name), np.random.default_rng(1)
    folds = StratifiedKFold(5, shuffle=True, random_state=1)
    for path in paths:
        rows = read_examples([path])
        labels = np.array([row[0] for row in rows])
        is_scored = np.array([(labels == label).sum() >= 5 for label in labels])
        for layer, states in enumerate(model.extract_states(rows)):
            projection = PCA(2).fit_transform(states)[is_scored]
            full, senses = states[is_scored], labels[is_scored]
            svm = [
                compute_svm_accuracy(full, targets, folds)
                for targets in (senses, random.permutation(senses))
            ]
            print(
                json.dumps(
                    [
                        path.stem,
                        layer,
                        compute_indices(projection, senses),
                        compute_indices(full, senses),
                        svm,
                    ]
                )
            )


def compare_model(name: str, directory: Path, rows: list[list[str]]) -> bool:
    """Compares the states and any translations in `directory` with those of transformers."""
    model = ReferenceModel(name)
    expected, actual = model.extract_states(rows), np.load(next(directory.glob("states/*.npy")))
    difference = np.abs(expected - actual).max()
    noise = np.abs(expected - model.extract_states(rows, batch_size=1)).max()
    matches = [
        model.translate(row[2]) == line
        for path in directory.glob("translations/*.txt")
        for row, line in zip(rows, path.read_text().splitlines(), strict=True)
    ]
    print(
        f"{directory.name}: states within {difference:.1e} (largest value "
        f"{np.abs(expected).max():.0f}, transformers across batch sizes {noise:.1e}); "
        f"{sum(matches)} of {len(matches)} translations are equal"
    )
    return bool(difference <= 0.001) and all(matches)


def compare_analysis(directory: Path) -> None:
    """Repeats the analysis in `directory` on the same states and folds."""
    states = np.load(next(directory.glob("states/*.npy")))
    points = [line.split("\t") for line in (directory / "points.tsv").read_text().splitlines()[1:]]
    differences = []
    for word in json.loads((directory / "results.json").read_text())["words"]:
        for layer_index, layer in enumerate(word["encoders"][0]["layers"]):
            columns = np.array(
                [p for p in points if (p[0], p[2]) == (word["word"], layer["layer"])]
            )
            rows, is_scored = (
                states[layer_index, columns[:, 3].astype(int)].astype(float),
                columns[:, 5] != "",
            )
            projection = PCA(2, svd_solver="full").fit_transform(rows)
            actual = columns[:, 6:].astype(float)
            pca_difference = np.minimum(
                np.abs(projection - actual).max(0), np.abs(projection + actual).max(0)
            ).max()
            folds = PredefinedSplit(columns[is_scored, 5].astype(int))
            svm = compute_svm_accuracy(rows[is_scored], columns[is_scored, 4], folds)
            svm_difference = abs(svm - layer["svm"]["cross_validation"]["value"])
            differences.append(
                [pca_difference / max(np.abs(projection).max(), 1e-3), 100 * svm_difference]
            )
    pca_difference, svm_difference = np.max(differences, 0)
    print(
        f"{len(differences)} layers: PCA within {pca_difference:.1e} of its extent, SVM {svm_difference:.2f} points"
    )
    if pca_difference > 0.01 or svm_difference > 2:
        sys.exit("the analysis differs from scikit-learn")


def main() -> None:
    torch.set_grad_enabled(False)
    match sys.argv[1:]:
        case ["study", name, *senses]:
            run_study(name, [Path(path) for path in senses])
        case ["compare-models", sample, *pairs]:
            rows = read_examples([Path(sample)])
            runs = zip(pairs[::2], map(Path, pairs[1::2]), strict=True)
            if names := [path.name for name, path in runs if not compare_model(name, path, rows)]:
                sys.exit(f"different from transformers: {', '.join(names)}")
        case ["compare-analysis", directory]:
            compare_analysis(Path(directory))
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    main()
