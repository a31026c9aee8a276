"""Sentence embeddings from a frozen transformer, by its Hugging Face name or from a folder."""

import json
from collections.abc import Iterator, Sequence

import numpy as np

from modeling.learners.errors import NotLoaded
from modeling.learners.pretrained import cpu_has_bfloat, first_line, load_pretrained, locate
from modeling.learners.task import Scores

MAX_TOKENS = 256
MAX_CHARACTERS = 8 * MAX_TOKENS


class Encoder:
    def __init__(self, name: str) -> None:
        pooling = locate(name) / "1_Pooling/config.json"
        import torch

        self._device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        on_cpu = self._device.type == "cpu"
        self._tokens_at_once = 2048 if on_cpu else 32_768
        dtype = torch.bfloat16 if on_cpu and cpu_has_bfloat() else torch.float32
        self._tokenizer, model = load_pretrained(name, "AutoModel", dtype)
        try:
            self._model = model.to(self._device).eval()
            self._first_token = pooling.exists() and json.loads(pooling.read_bytes()).get(
                "pooling_mode_cls_token"
            )
            self._max_tokens = min(MAX_TOKENS, model.config.max_position_embeddings - 2)
            self.embed(["政策", "a policy"])
        except Exception as error:  # each kind of wrong model has its own
            raise NotLoaded(first_line(error)) from error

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
