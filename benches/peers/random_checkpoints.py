"""Saves tiny random models in each architecture and checkpoint layout of `polyseme probe`.

    random_checkpoints.py DIRECTORY TEXT_FILE

The tokenizers are trained on TEXT_FILE. A directory MODEL.LAYOUT holds the same weights as MODEL.
"""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import sentencepiece
import torch
import transformers
from safetensors.torch import load_file, save_file
from transformers.activations import ACT2CLS
from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

VOCABULARY_SIZE = 500
FAIRSEQ_SPECIAL_TOKENS = ["<s>", "<pad>", "</s>", "<unk>"]
BART_SIZES = {"d_model": 64} | {
    f"{stack_name}_{key}": value
    for stack_name in ("encoder", "decoder")
    for key, value in {"layers": 3, "attention_heads": 4, "ffn_dim": 96}.items()
}
# These two have parameters of their own, which Polyseme does not load.
PARAMETRIC_ACTIVATIONS = {"prelu", "xielu"}


def train_sentencepiece(path: Path, text_path: Path, **options: Any) -> list[str]:
    """Returns the pieces other than the three special ones."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            input=text_path, model_writer=file, vocab_size=VOCABULARY_SIZE, minloglevel=2, **options
        )
    processor = sentencepiece.SentencePieceProcessor(model_file=str(path))
    return list(processor.id_to_piece(list(range(3, VOCABULARY_SIZE))))


def write_vocabulary(directory: Path, tokens: list[str]) -> str:
    path = directory / "vocab.json"
    path.write_text(json.dumps({token: index for index, token in enumerate(tokens)}))
    return str(path)


def save_random_model(directory: Path, config: Any, tokenizer: Any) -> None:
    torch.manual_seed(1)
    network = transformers.AutoModelForSeq2SeqLM.from_config(config)
    # Biases start at 0 and norm weights at 1, which would hide a bug in either.
    noisy_tensors = [tensor for tensor in network.parameters() if tensor.requires_grad]
    if config.model_type == "marian":
        noisy_tensors.append(network.final_logits_bias)
    for tensor in noisy_tensors:
        tensor += (0.02 if config.model_type == "t5" else 0.15) * torch.randn_like(tensor)
    if config.model_type != "t5":
        network.generation_config.bad_words_ids = [[config.pad_token_id]]
    network.save_pretrained(directory)
    tokenizer.save_pretrained(directory)


def create_marian(directory: Path, text_path: Path) -> None:
    model_path = directory / "source.spm"
    tokens = ["</s>", "<unk>", *sorted(train_sentencepiece(model_path, text_path)), "<pad>"]
    vocabulary_path = write_vocabulary(directory, tokens)
    config = transformers.MarianConfig(
        **BART_SIZES,
        vocab_size=len(tokens),
        activation_function="swish",
        scale_embedding=True,
        pad_token_id=len(tokens) - 1,
        decoder_start_token_id=len(tokens) - 1,
        forced_eos_token_id=None,
    )
    tokenizer = transformers.MarianTokenizer(str(model_path), str(model_path), vocabulary_path)
    save_random_model(directory, config, tokenizer)


def create_m2m100(directory: Path, text_path: Path) -> None:
    model_path = directory / "sentencepiece.bpe.model"
    pieces = train_sentencepiece(model_path, text_path, model_type="bpe")
    vocabulary_path = write_vocabulary(directory, FAIRSEQ_SPECIAL_TOKENS + sorted(pieces))
    tokenizer = transformers.M2M100Tokenizer(vocabulary_path, str(model_path))
    vocabulary_size = max(tokenizer.lang_code_to_id.values()) + 1
    config = transformers.M2M100Config(**BART_SIZES, vocab_size=vocabulary_size)
    save_random_model(directory, config, tokenizer)


def create_nllb(directory: Path, text_path: Path, has_language_suffix: bool) -> None:
    train_sentencepiece(directory / "sentencepiece.bpe.model", text_path, model_type="bpe")
    tokenizer = transformers.NllbTokenizer.from_pretrained(
        directory, legacy_behaviour=has_language_suffix, extra_special_tokens=FAIRSEQ_LANGUAGE_CODES
    )
    config = transformers.M2M100Config(**BART_SIZES, vocab_size=len(tokenizer))
    save_random_model(directory, config, tokenizer)


def create_gated_t5_models(directory: Path, text_path: Path) -> None:
    tokenizer_directory = directory / "t5-gated-gelu"
    special_ids = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    train_sentencepiece(tokenizer_directory / "spiece.model", text_path, **special_ids)
    tokenizer = transformers.T5Tokenizer.from_pretrained(tokenizer_directory, extra_ids=0)
    for activation in ACT2CLS.keys() - PARAMETRIC_ACTIVATIONS:
        config = transformers.T5Config(
            d_model=32,
            d_kv=8,
            d_ff=48,
            num_layers=2,
            num_heads=4,
            vocab_size=len(tokenizer),
            feed_forward_proj=f"gated-{activation}",
            decoder_start_token_id=0,
            task_specific_params={
                "translation_en_to_fr": {"prefix": "translate English to French: "}
            },
        )
        save_random_model(directory / f"t5-gated-{activation}", config, tokenizer)


def convert_layouts(directory: Path) -> None:
    def copy_without_weights(layout: str) -> Path:
        ignore_weights = shutil.ignore_patterns("*.safetensors")
        return Path(shutil.copytree(directory, f"{directory}.{layout}", ignore=ignore_weights))

    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(directory)
    network.save_pretrained(copy_without_weights("sharded"), max_shard_size="50KB")

    state_dict = network.state_dict()
    torch.save(state_dict, copy_without_weights("zip") / "pytorch_model.bin")
    # Checkpoints converted from other toolkits hold transposed views.
    for name, tensor in state_dict.items():
        if "layers.0" in name or "block.0" in name:
            state_dict[name] = tensor.t().contiguous().t()
    legacy_path = copy_without_weights("legacy") / "pytorch_model.bin"
    torch.save(state_dict, legacy_path, _use_new_zipfile_serialization=False)

    tensors = {
        name.replace("shared", "decoder.embed_tokens"): tensor
        for name, tensor in load_file(directory / "model.safetensors").items()
    }
    save_file(tensors, copy_without_weights("decoder-embedding") / "model.safetensors")


def main() -> None:
    directory, text_path = map(Path, sys.argv[1:])
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    create_marian(directory / "marian", text_path)
    create_m2m100(directory / "m2m100", text_path)
    create_nllb(directory / "nllb", text_path, has_language_suffix=False)
    create_nllb(directory / "nllb-language-suffix", text_path, has_language_suffix=True)
    create_gated_t5_models(directory, text_path)
    for name in ("marian", "m2m100", "t5-gated-gelu"):
        convert_layouts(directory / name)


if __name__ == "__main__":
    main()
