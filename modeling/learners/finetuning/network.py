"""An encoder with a head that scores each label."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from tokenizers import AddedToken
from torch import Tensor, nn

from modeling.learners.errors import NotLoaded
from modeling.learners.pretrained import load_pretrained, longest_input
from modeling.learners.recipes import Recipe

DROPOUT = 0.1
HEAD_FILE = "head.safetensors"


class PooledHead(nn.Module):
    """Linear, on the first token's state or on the mean of all."""

    def __init__(self, width: int, labels: int, takes_mean: bool) -> None:
        super().__init__()
        self.takes_mean = takes_mean
        self.weight = nn.Parameter(0.02 * torch.randn(labels, width))
        self.bias = nn.Parameter(torch.zeros(labels))

    def pooled(self, states: Tensor, mask: Tensor) -> Tensor:
        return (
            (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True) if self.takes_mean else states[:, 0]
        )

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        return nn.functional.dropout(self.pooled(states, mask), DROPOUT, self.training) @ self.weight.T


class LabelAttention(nn.Module):
    """Each label's vector is a query over the tokens, and what it finds is scored for that label alone."""

    def __init__(self, width: int, labels: int, heads: int) -> None:
        super().__init__()
        self.queries = nn.Parameter(torch.randn(labels, width))
        self.attention = nn.MultiheadAttention(width, math.gcd(width, heads), batch_first=True)
        self.weight = nn.Parameter(torch.randn(labels, width) / width**0.5)
        self.bias = nn.Parameter(torch.zeros(labels))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        queries = self.queries.expand(len(states), -1, -1)
        found, _weights = self.attention(queries, states, states, key_padding_mask=~mask, need_weights=False)
        return (nn.functional.dropout(found, DROPOUT, self.training) * self.weight).sum(dim=2)


class Network(nn.Module):
    def __init__(self, source: str, recipe: Recipe, labels: int, multi_label: bool) -> None:
        """`source` is a pretrained encoder, or a folder that `save` wrote."""
        super().__init__()
        self.tokenizer, self.encoder = load_pretrained(source, "AutoModel", torch.float32)
        if self.encoder.config.is_encoder_decoder:
            raise NotLoaded("it has a decoder")
        width = self.encoder.config.hidden_size
        self.head = (
            LabelAttention(width, labels, recipe.attention_heads)
            if recipe.head == "attention"
            else PooledHead(width, labels, recipe.head == "mean")
        )
        # One window can show that a label applies; the one label of a unit is that of all its windows.
        self._over_windows = "amax" if multi_label else "mean"
        self.window = min(recipe.max_tokens, longest_input(self.tokenizer, self.encoder))

    def states(self, tokens: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.encoder(input_ids=tokens, attention_mask=mask.long()).last_hidden_state
        return states

    def forward(self, tokens: Tensor, mask: Tensor, owners: Tensor) -> Tensor:
        states = self.states(tokens, mask).float()
        with torch.autocast(states.device.type, enabled=False):  # half precision would make ties
            logits: Tensor = self.head(states, mask) + self.head.bias
        units = logits.new_zeros(int(owners[-1]) + 1, logits.shape[1])
        places = owners[:, None].expand_as(logits)
        return units.scatter_reduce(0, places, logits, self._over_windows, include_self=False)

    def add_terms(self, terms: Sequence[str]) -> None:
        """Each becomes one token, whose embedding starts as the mean of its pieces'."""
        pieces = {term: self.tokenizer.encode(term, add_special_tokens=False) for term in terms}
        new = [term for term in pieces if len(pieces[term]) > 1]
        # Chinese has no word boundaries. The blank before a word is part of it to most tokenizers.
        self.tokenizer.add_tokens(
            [AddedToken(term, single_word=term.isascii(), lstrip=True, normalized=True) for term in new]
        )
        if len(self.tokenizer) > len(self.encoder.get_input_embeddings().weight):
            self.encoder.resize_token_embeddings(len(self.tokenizer), mean_resizing=False)
        table = self.encoder.get_input_embeddings().weight.data
        for term in new:
            table[self.tokenizer.encode(term, add_special_tokens=False)[-1]] = table[pieces[term]].mean(dim=0)

    def freeze(self, share: float, embeddings_too: bool) -> None:
        """The lowest layers keep what they knew, which is quicker, and overfits a few examples less."""
        stacks = [each for each in self.encoder.modules() if isinstance(each, nn.ModuleList)]
        if stacks and (count := int(share * len(stacks[0]))):
            stacks[0][:count].requires_grad_(False)
            getattr(self.encoder, "embeddings", stacks[0][0]).requires_grad_(False)
            self.encoder.get_input_embeddings().requires_grad_(not embeddings_too)

    @contextmanager
    def narrowed_to(self, tokens: NDArray) -> Iterator[None]:
        """Only these tokens' embeddings can learn, so the optimiser is spared the rest of the table."""
        whole = self.encoder.get_input_embeddings()
        if type(whole) is not nn.Embedding:  # it may scale its rows
            yield
            return
        used, places = torch.as_tensor(tokens).long(), torch.zeros(len(whole.weight), dtype=torch.long)
        places[used] = torch.arange(len(used))
        narrow = nn.Embedding.from_pretrained(whole.weight.data[used], not whole.weight.requires_grad)  # type: ignore[no-untyped-call]
        narrow.register_buffer("places", places, persistent=False)
        narrow.register_forward_pre_hook(lambda module, given: module.places[given[0]])
        self.encoder.set_input_embeddings(narrow)
        try:
            yield
        finally:
            whole.weight.data[used] = narrow.weight.data.cpu()
            self.encoder.set_input_embeddings(whole)

    def save(self, folder: Path) -> None:
        """As transformers reads it. Half precision halves the files; the network is of no further use."""
        self.encoder.half().save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file(self.head.state_dict(), folder / HEAD_FILE)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, labels: int, multi_label: bool) -> "Network":
        network = cls(str(folder.resolve()), recipe, labels, multi_label)
        try:
            network.head.load_state_dict(load_file(folder / HEAD_FILE))
        except (OSError, SafetensorError) as error:
            raise NotLoaded(HEAD_FILE) from error
        return network
