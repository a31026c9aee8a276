"""Tiny transformers, made on the spot. Importing this skips a test where torch is absent."""

import string

import pytest

from tests.modeling.made_up import FILLER, WORDS

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

CHINESE = [
    "[PAD]",
    "[UNK]",
    "[CLS]",
    "[SEP]",
    "[MASK]",
    *sorted(set("".join([*WORDS.values(), *FILLER])) - {" "}),
]
KNOWN = [*CHINESE, *"，。", *string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
# What a network of this size needs, to learn in a second.
BRISK = {"learning_rate": 0.01, "epochs": 8, "batch_size": 8, "patience": 0, "frozen": 0.0}


def _write_tokenizer(folder, known=KNOWN):
    transformers.BertTokenizer(vocab={token: place for place, token in enumerate(known)}).save_pretrained(
        folder
    )


def write_encoder(folder, seed=0, layers=1, known=KNOWN):
    _write_tokenizer(folder, known)
    torch.manual_seed(seed)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": layers,
        "num_attention_heads": 2,
    }
    config = transformers.BertConfig(vocab_size=len(known), max_position_embeddings=64, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return str(folder)


def write_pegasus(folder):
    """It writes nonsense."""
    _write_tokenizer(folder)
    torch.manual_seed(0)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
    both = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    config = transformers.PegasusConfig(
        vocab_size=len(KNOWN), d_model=16, max_position_embeddings=32, init_std=1.0, **both
    )
    transformers.PegasusForConditionalGeneration(config).save_pretrained(folder)
    return str(folder)
