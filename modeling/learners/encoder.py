"""Sentence embeddings from a frozen transformer, by its Hugging Face name or from a folder."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from modeling.learners.task import Scores

MAX_TOKENS = 256
MAX_CHARACTERS = 8 * MAX_TOKENS
HUB_SECONDS = 5
FILES = ["*.json", "model*.safetensors", "*.model", "vocab.txt", "merges.txt"]


class NotFetched(Exception):
    """The hub was not reached, or has no such model."""


class NotLoaded(Exception):
    """The files are not those of an encoder."""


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


class Encoder:
    def __init__(self, name: str) -> None:
        folder = locate(name)
        import torch
        import transformers

        transformers.logging.set_verbosity_error()  # type: ignore[no-untyped-call]
        transformers.logging.disable_progress_bar()  # type: ignore[no-untyped-call]
        self._device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        abilities = torch.cpu.get_capabilities()
        # Twice as fast where the processor has it, and far slower where it has not.
        has_bfloat = abilities.get("avx512_bf16") or abilities.get("amx_bf16")
        on_cpu = self._device.type == "cpu"
        dtype = (torch.bfloat16 if has_bfloat else torch.float32) if on_cpu else torch.float32
        self._tokens_at_once = 2048 if on_cpu else 32_768
        try:
            local: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, **local)
            model = transformers.AutoModel.from_pretrained(folder, use_safetensors=True, dtype=dtype, **local)
            self._model = model.to(self._device).eval()
            pooling = folder / "1_Pooling/config.json"
            self._first_token = pooling.exists() and json.loads(pooling.read_bytes()).get(
                "pooling_mode_cls_token"
            )
            self._max_tokens = min(MAX_TOKENS, model.config.max_position_embeddings - 2)
            if len(self._tokenizer) <= len(self._tokenizer.all_special_tokens):
                raise ValueError("the tokenizer's files are not there")
            self.embed(["政策", "a policy"])
        except Exception as error:  # each kind of wrong file has its own
            raise NotLoaded(str(error).partition("\n")[0][:200]) from error

    def embed(self, texts: Sequence[str]) -> Scores:
        """Of unit length."""
        import torch

        cut = [text[:MAX_CHARACTERS] for text in texts]
        tokens = self._tokenizer(cut, truncation=True, max_length=self._max_tokens)["input_ids"]
        vectors = np.zeros((len(texts), self._model.config.hidden_size), dtype=np.float32)
        for rows in self._batches([len(each) for each in tokens]):
            batch = self._tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt")
            with torch.inference_mode():
                states = self._model(**batch.to(self._device)).last_hidden_state.float()
            pooled = (
                states[:, 0] if self._first_token else (states * batch["attention_mask"][..., None]).sum(1)
            )
            vectors[rows] = torch.nn.functional.normalize(pooled).cpu().numpy()
        return vectors

    def _batches(self, lengths: list[int]) -> Iterator[list[int]]:
        """Texts of like length go together, so that little is padding."""
        order = sorted(range(len(lengths)), key=lengths.__getitem__, reverse=True)
        while order:
            size = max(1, self._tokens_at_once // max(1, lengths[order[0]]))
            yield order[:size]
            order = order[size:]
