#!/usr/bin/env python3
"""Trains a small attentional LSTM translation model and exports what `polyseme probe` reads.

    lstm.py --train train.en train.fr --test test.en test.fr --depth 2 -o lstm2 right.tsv like.tsv

writes lstm2.npy (the last encoder layer's state of each labelled word) and lstm2.txt (each
sentence's translation), and prints BLEU on the test set. All text is tokenised; it is lower-cased
here. Sense files have three columns and no header. Needs torch, numpy and sacrebleu.
"""

import argparse
import html
import random
from collections import Counter
from pathlib import Path

import numpy as np
import sacrebleu
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

PAD_ID, UNKNOWN_ID, EOS_ID = 0, 1, 2
Sentence = list[str]


class Vocabulary:
    def __init__(self, sentences: list[Sentence], size: int) -> None:
        counts = Counter(word for sentence in sentences for word in sentence)
        self.words = ["<pad>", "<unk>", "</s>"] + [word for word, _ in counts.most_common(size - 3)]
        self.ids = {word: index for index, word in enumerate(self.words)}

    def encode(self, sentences: list[Sentence]) -> Tensor:
        rows = [
            [self.ids.get(word, UNKNOWN_ID) for word in words] + [EOS_ID] for words in sentences
        ]
        return pad_sequence([torch.tensor(row) for row in rows], batch_first=True)

    def decode(self, ids: list[int]) -> str:
        return " ".join(self.words[index] for index in ids[: (ids + [EOS_ID]).index(EOS_ID)])


class TranslationModel(nn.Module):  # type: ignore[misc, unused-ignore]
    """A bidirectional encoder of `depth` layers and a decoder with Luong's global attention."""

    def __init__(self, vocabulary_size: int, width: int, depth: int) -> None:
        super().__init__()
        self.source_embedding = nn.Embedding(vocabulary_size, width)
        self.target_embedding = nn.Embedding(vocabulary_size, width)
        self.encoder = nn.ModuleList(
            nn.LSTM(width, width // 2, batch_first=True, bidirectional=True) for _ in range(depth)
        )
        self.decoder = nn.LSTM(width, width, batch_first=True)
        self.query = nn.Linear(width, width, bias=False)
        self.combine = nn.Linear(2 * width, width)
        self.output = nn.Linear(width, vocabulary_size)

    def encode(self, source: Tensor) -> Tensor:
        """The sentences of a batch have equal lengths, so the source has no padding."""
        states: Tensor = self.source_embedding(source)
        for index, layer in enumerate(self.encoder):
            # Residual connections let deep encoders converge within few steps.
            states = layer(states)[0] + (states if index else 0)
        return states

    def apply_attention(self, states: Tensor, decoder_outputs: Tensor) -> Tensor:
        context = (self.query(decoder_outputs) @ states.mT).softmax(-1) @ states
        return torch.tanh(self.combine(torch.cat([context, decoder_outputs], -1)))

    def compute_loss(self, source: Tensor, target: Tensor) -> Tensor:
        previous_ids = nn.functional.pad(target[:, :-1], (1, 0), value=EOS_ID)
        hidden = self.apply_attention(
            self.encode(source), self.decoder(self.target_embedding(previous_ids))[0]
        )
        return nn.functional.cross_entropy(
            self.output(hidden[target != PAD_ID]), target[target != PAD_ID]
        )

    def translate(self, states: Tensor) -> Tensor:
        words, decoder_state = [torch.full((len(states), 1), EOS_ID)], None
        for _ in range(states.shape[1] * 3 // 2 + 3):
            decoder_outputs, decoder_state = self.decoder(
                self.target_embedding(words[-1]), decoder_state
            )
            logits = self.output(self.apply_attention(states, decoder_outputs))
            words.append(logits[..., EOS_ID:].argmax(-1) + EOS_ID)
        return torch.cat(words[1:], 1)


def read_lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").rstrip("\n").split("\n")


def tokenize_line(line: str) -> Sentence:
    return [html.unescape(word) for word in line.lower().split(" ") if word]


def group_by_length(sentences: list[Sentence], batch_size: int) -> list[list[int]]:
    """Groups the indices of equal-length sentences into batches."""
    by_length: dict[int, list[int]] = {}
    for index, sentence in enumerate(sentences):
        by_length.setdefault(len(sentence), []).append(index)
    return [
        indices[start : start + batch_size]
        for indices in by_length.values()
        for start in range(0, len(indices), batch_size)
    ]


def train_model(model: TranslationModel, data: list[tuple[Tensor, Tensor]], steps: int) -> None:
    optimizer = torch.optim.Adam(model.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, steps, pct_start=0.05)
    for step in range(steps):
        if step % len(data) == 0:
            random.shuffle(data)
        optimizer.zero_grad()
        torch.autograd.backward(model.compute_loss(*data[step % len(data)]))
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        schedule.step()


def translate_sentences(
    model: TranslationModel, source: Vocabulary, target: Vocabulary, sentences: list[Sentence]
) -> list[tuple[Tensor, str]]:
    """Returns each sentence's encoder states and translation."""
    results = {}
    for batch in group_by_length(sentences, 64):
        states = model.encode(source.encode([sentences[index] for index in batch]))
        for index, sentence_states, ids in zip(
            batch, states, model.translate(states).tolist(), strict=True
        ):
            results[index] = sentence_states, target.decode(ids)
    return [results[index] for index in range(len(sentences))]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("senses", type=Path, nargs="+")
    parser.add_argument("--train", type=Path, nargs=2, required=True)
    parser.add_argument("--test", type=Path, nargs=2, required=True)
    parser.add_argument("-o", "--output", required=True)
    for name, default in [("depth", 1), ("width", 128), ("words", 4000), ("steps", 3000)]:
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    random.seed(1)
    torch.manual_seed(1)
    torch.set_flush_denormal(True)

    pairs = zip(*(map(tokenize_line, read_lines(path)) for path in args.train), strict=True)
    short_pairs = [pair for pair in pairs if max(map(len, pair)) <= 25]
    sources, targets = [pair[0] for pair in short_pairs], [pair[1] for pair in short_pairs]
    source, target = Vocabulary(sources, args.words), Vocabulary(targets, args.words)
    data = [
        (
            source.encode([sources[index] for index in batch]),
            target.encode([targets[index] for index in batch]),
        )
        for batch in group_by_length(sources, 32)
    ]
    model = TranslationModel(args.words, args.width, args.depth)
    train_model(model, data, args.steps)
    torch.set_grad_enabled(False)

    rows = [line.split("\t") for path in args.senses for line in read_lines(path)]
    results = translate_sentences(model, source, target, [tokenize_line(row[2]) for row in rows])
    states = [
        sentence_states[int(row[1])]
        for row, (sentence_states, _) in zip(rows, results, strict=True)
    ]
    np.save(f"{args.output}.npy", torch.stack(states).numpy())
    Path(f"{args.output}.txt").write_text("".join(f"{text}\n" for _, text in results), "utf-8")

    test, references = ([tokenize_line(line) for line in read_lines(path)] for path in args.test)
    outputs = [text for _, text in translate_sentences(model, source, target, test)]
    reference_lines = [" ".join(words) for words in references]
    bleu = sacrebleu.corpus_bleu(outputs, [reference_lines], tokenize="none", force=True).score
    parameter_count = sum(weights.numel() for weights in model.parameters())
    print(
        f"depth {args.depth}: {len(short_pairs)} pairs, {parameter_count} parameters, BLEU {bleu:.1f}"
    )


if __name__ == "__main__":
    main()
