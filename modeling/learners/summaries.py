"""Summaries of long texts: TextRank, or a sequence-to-sequence model."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from annotation.corpus.segmenter import cut_to_length, sentences, width
from modeling.learners.errors import NotLoaded, Unreadable
from modeling.learners.pretrained import first_line, load_pretrained, longest_input
from modeling.learners.recipes import TEXTRANK
from modeling.learners.words import WordCutter

WIDTH = 900  # of a summary: 450 Chinese characters, or about 150 English words. A shorter text needs none
MAX_SENTENCES = 2000
MAX_SENTENCE, MAX_READ = 400, 200_000  # characters
DAMPING, ROUNDS = 0.85, 50
NEW_TOKENS = 150
BEAMS = 2
MAX_UNKNOWN = 0.2  # of a text's tokens


def is_long(text: str) -> bool:
    return width(text[: WIDTH + 1]) > WIDTH


def opening(text: str) -> str:
    """As much of it as a summary would have."""
    start = text[:WIDTH]
    return start[: len(start) * WIDTH // width(start)] if is_long(text) else text


def summariser(method: str, segmenter: WordCutter) -> Callable[[Sequence[str]], list[str]]:
    """`method` is "textrank", or a model's name or folder."""
    if method == TEXTRANK:
        return lambda texts: [textrank(text, segmenter) for text in texts]
    model = Abstractor(method, segmenter)
    return lambda texts: model.summarise(texts) if texts else []


def sentence_ranks(words: Sequence[Sequence[str]]) -> np.ndarray:
    """PageRank, with links of shared words over log lengths (Mihalcea and Tarau, 2004)."""
    columns: dict[str, int] = {}
    cells = [
        (row, columns.setdefault(word, len(columns))) for row, own in enumerate(words) for word in {*own}
    ]
    places = np.array(cells, dtype=int).reshape(-1, 2).T
    has = sparse.csr_array((np.ones(len(cells)), tuple(places)), shape=(len(words), len(columns)))
    logs = np.log([max(2, len(own)) for own in words])
    links = (has @ has.T).toarray() / (logs[:, None] + logs)
    np.fill_diagonal(links, 0)
    links /= links.sum(axis=1, keepdims=True).clip(1e-9)
    ranks = np.ones(len(words))
    for _round in range(ROUNDS):
        ranks = 1 - DAMPING + DAMPING * ranks @ links
    return ranks


def textrank(text: str, segmenter: WordCutter, room: int = WIDTH) -> str:
    """The most central sentences that fit, in their order."""
    text = text[:MAX_READ]
    spans = (
        each for span in sentences(text, 0, len(text)) for each in cut_to_length(text, *span, MAX_SENTENCE)
    )
    found = list(dict.fromkeys(text[start:end] for start, end in spans))[:MAX_SENTENCES]
    ranks, kept = sentence_ranks([segmenter.telling_words(each) for each in found]), list[int]()
    for place in np.argsort(-ranks.round(9), kind="stable"):
        if (room := room - width(found[place])) < 0 and kept:
            break
        kept.append(place)
    return "\n".join(found[place] for place in sorted(kept))


class Abstractor:
    def __init__(self, name: str, segmenter: WordCutter) -> None:
        import torch

        self._segmenter, self._device = segmenter, "cuda" if torch.cuda.is_available() else "cpu"
        self._tokenizer, model = load_pretrained(name, "AutoModelForSeq2SeqLM", torch.float32)
        self._model, self._window = model.to(self._device).eval(), longest_input(self._tokenizer, model)
        tasks = getattr(model.config, "task_specific_params", None) or {}
        self._prefix = tasks.get("summarization", {}).get("prefix", "")

    def summarise(self, texts: Sequence[str]) -> list[str]:
        """TextRank shortens a text that is too long, and stands in where the model has nothing to say."""
        if not (readable := list(filter(self._can_read, texts))):
            raise Unreadable
        given = [self._prefix + self._fitting(text) for text in readable]
        batch = self._tokenizer(
            given, truncation=True, max_length=self._window, padding=True, return_tensors="pt"
        ).to(self._device)
        try:
            written = self._model.generate(
                input_ids=batch["input_ids"],
                attention_mask=batch["attention_mask"],
                max_new_tokens=min(NEW_TOKENS, self._window - 1),
                num_beams=BEAMS,
                do_sample=False,
                no_repeat_ngram_size=3,
            )
        except (ValueError, IndexError) as error:
            raise NotLoaded(first_line(error)) from error
        replies = dict(
            zip(readable, self._tokenizer.batch_decode(written, skip_special_tokens=True), strict=True)
        )
        return [
            replies.get(text, "").replace("<n>", "\n").strip()
            or textrank(text, self._segmenter)  # PEGASUS' <n>
            for text in texts
        ]

    def _can_read(self, text: str) -> bool:
        """A whole Chinese clause can be a single unknown token, so it is the characters that are counted."""
        tokens = self._tokenizer.encode(start := text[:WIDTH], add_special_tokens=False)
        known = "".join(self._tokenizer.decode(tokens, skip_special_tokens=True).split())
        return len(known) >= (1 - MAX_UNKNOWN) * len("".join(start.split()))

    def _fitting(self, text: str) -> str:
        tokens = self._tokenizer.encode(start := text[: 10 * self._window], add_special_tokens=False)
        if start == text and len(tokens) < self._window:
            return text
        return textrank(text, self._segmenter, int(0.9 * self._window * width(start) / max(1, len(tokens))))
