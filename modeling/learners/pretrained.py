"""Pretrained transformers, by their Hugging Face name or from a folder. No code of theirs is run."""

import os
from pathlib import Path
from typing import Any

from modeling.learners.errors import NotFetched, NotLoaded

HUB_SECONDS = 5
FILES = ["*.json", "model*.safetensors", "*.model", "vocab.txt", "merges.txt"]


def locate(name: str) -> Path:
    """The folder with the encoder's files. The hub is asked only while they have not been fetched."""
    if Path(name).is_absolute():
        return Path(name)
    import huggingface_hub as hub

    try:
        weights = hub.try_to_load_from_cache(name, "model.safetensors")
        if isinstance(weights, str) and isinstance(
            hub.try_to_load_from_cache(name, "tokenizer_config.json"), str
        ):
            return Path(weights).parent
        hub.model_info(name, timeout=HUB_SECONDS)  # a download would try for minutes behind a firewall
        return Path(
            hub.snapshot_download(name, allow_patterns=FILES, ignore_patterns=["onnx/*", "openvino/*"])
        )
    except Exception as error:  # the client's, the hub's and the disk's have no common base
        raise NotFetched(type(error).__name__) from error


def load_pretrained(name: str, auto_class: str, dtype: Any) -> tuple[Any, Any]:
    """Its tokenizer, and the model."""
    folder = locate(name)
    # On a CPU, torch keeps a kernel for each shape of batch, and a thousand of them pin gigabytes.
    for cache in "LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY":
        os.environ.setdefault(cache, "16")
    import transformers

    transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
    transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    local: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **local)
        model = getattr(transformers, auto_class).from_pretrained(
            folder, use_safetensors=True, dtype=dtype, **local
        )
    except Exception as error:  # each kind of wrong file has its own
        raise NotLoaded(first_line(error)) from error
    if len(tokenizer) <= len(tokenizer.all_special_tokens):
        raise NotLoaded("the tokenizer's files are not there")
    return tokenizer, model


def first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:200]


def longest_input(tokenizer: Any, model: Any) -> int:
    """In tokens. RoBERTa and its kin start counting positions after the padding's."""
    unused = getattr(getattr(model, "embeddings", None), "padding_idx", -1) + 1
    return int(
        min(tokenizer.model_max_length, getattr(model.config, "max_position_embeddings", 512) - unused)
    )


def cpu_has_bfloat() -> bool:
    """bfloat16 is twice as fast where the processor has it, and far slower where it has not."""
    import torch

    abilities = torch.cpu.get_capabilities()
    return bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
