"""The recipes, and their settings. Importing this loads no library."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from modeling.learners.names import DEFAULT_ENCODER

QUICK, DEEP, SVM, LLM, IMPORTED = "quick", "deep", "svm", "llm", "imported"
CASCADE, FLAT, FOCAL, LABEL_ATTENTION, BCE = "cascade", "flat", "focal", "label-attention", "bce"
FINE_TUNED = DEEP, CASCADE, FLAT, FOCAL, LABEL_ATTENTION, BCE

CHINESE_ENCODER, ENGLISH_ENCODER = "google-bert/bert-base-chinese", "google-bert/bert-base-uncased"
MIXED_ENCODER = "google-bert/bert-base-multilingual-cased"
KNOWN_ENCODERS = [
    DEFAULT_ENCODER,
    CHINESE_ENCODER,
    ENGLISH_ENCODER,
    MIXED_ENCODER,
    "FacebookAI/roberta-base",
    "FacebookAI/xlm-roberta-base",
    "sentence-transformers/all-MiniLM-L6-v2",
]
NO_SUMMARY, TEXTRANK = "none", "textrank"
KNOWN_SUMMARIES = [NO_SUMMARY, TEXTRANK, "google-t5/t5-small", "facebook/bart-large-cnn"]
CHARACTERS_PER_TOKEN = 10  # at most, so that no more of a huge text is read than can be used
MIN_UNITS = 20  # with a final answer


@dataclass(frozen=True)
class Recipe:
    """Versions store these fields, so a new one needs a default. docs/recipes.md says what each means."""

    name: str
    encoder: str = ""
    epochs: int = 3
    learning_rate: float = 2e-5
    batch_size: int = 16
    weight_decay: float = 0.01
    warmup: float = 0.1
    patience: int = 0
    frozen: float = 0.0
    smoothing: float = 0.0
    min_examples: int = 1
    head: str = "first"
    attention_heads: int = 8
    loss: str = "bce"
    gamma: float = 2.0
    weight_power: float = 0.0
    max_weight: float = 50.0
    quick_weight: float = 0.0
    thresholds: str = "fixed"
    threshold: float = 0.5
    fallback: bool = False
    cap: int = 0
    penalised: tuple[int, ...] = ()  # label ids
    penalty: float = 0.5
    max_tokens: int = 512
    max_windows: int = 1
    terms: bool = False
    summary: str = NO_SUMMARY
    costs: tuple[float, ...] = (0.5, 1, 2)
    max_features: int = 50_000
    shots: int = 0
    top_level: bool = False
    temperature: float = 0.0
    reply_tokens: int = 300
    constrain: bool = False
    max_requests: int = 1000
    test_share: float = 0.2
    validation_share: float = 0.1

    @classmethod
    def stored(cls, settings: dict[str, Any]) -> "Recipe":
        frozen: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value for key, value in settings.items()
        }
        return cls(**frozen)

    def as_stored(self) -> dict[str, Any]:
        return {key: list(each) if isinstance(each, tuple) else each for key, each in asdict(self).items()}

    @property
    def is_fine_tuned(self) -> bool:
        return self.name in FINE_TUNED

    @property
    def characters_read(self) -> int:
        return self.max_tokens * self.max_windows * CHARACTERS_PER_TOKEN

    @property
    def needs_one_label(self) -> bool:
        return self.name in (CASCADE, FLAT)

    @property
    def adjustable(self) -> list[str]:
        """The settings that this recipe reads."""
        return [name for group in _ADJUSTABLE[self.name] for name in group.split()]

    @property
    def settings(self) -> dict[str, Any]:
        return {name: self.as_stored()[name] for name in self.adjustable}

    @property
    def written(self) -> str:
        """Without the settings that others make idle."""
        is_idle = {
            "attention_heads": self.head != "attention",
            "gamma": self.loss != "focal",
            "max_weight": not self.weight_power,
            "threshold": self.thresholds != "fixed",
            **dict.fromkeys(["penalised", "penalty"], not self.penalised),
        }
        return " ".join(f"{name}={value}" for name, value in self.settings.items() if not is_idle.get(name))

    @property
    def for_weights(self) -> "Recipe":
        """Equal for recipes that train the same weights, and differ only in how they decide."""
        if self.patience:  # the decisions choose the epoch
            return self
        return replace(self, **{name: getattr(Recipe, name) for name in _DECISION.split()})


_TRAINING = "encoder epochs learning_rate batch_size weight_decay warmup patience frozen min_examples head"
_READING = "max_tokens max_windows terms summary test_share validation_share"
_SIGMOID = "attention_heads loss gamma weight_power max_weight"
_DECISION = "thresholds threshold fallback cap penalised penalty"
_ADJUSTABLE = {
    QUICK: [],
    DEEP: [_TRAINING, "smoothing quick_weight", _READING],
    CASCADE: [_TRAINING, _READING],
    FLAT: [_TRAINING, _READING],
    **{name: [_TRAINING, _SIGMOID, _DECISION, _READING] for name in (FOCAL, LABEL_ATTENTION, BCE)},
    SVM: ["costs max_features terms summary test_share"],
    LLM: ["shots top_level temperature reply_tokens constrain max_requests summary test_share"],
    IMPORTED: [],
}

_TOPICS = Recipe(CASCADE, learning_rate=5e-5, batch_size=32, min_examples=10, loss="softmax")
RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe(QUICK),
        Recipe(
            DEEP,
            epochs=5,
            learning_rate=2e-4,
            frozen=0.5,
            smoothing=0.1,
            head="mean",
            quick_weight=0.6,
            max_tokens=256,
            max_windows=8,
            test_share=0.1,
        ),
        _TOPICS,
        replace(_TOPICS, name=FLAT),
        Recipe(
            FOCAL,
            epochs=5,
            learning_rate=1e-5,
            batch_size=12,
            weight_decay=1e-4,
            loss="focal",
            test_share=0.1,
        ),
        Recipe(
            LABEL_ATTENTION,
            epochs=10,
            head="attention",
            weight_power=1.5,
            thresholds="per-label",
            fallback=True,
            cap=3,
            terms=True,
        ),
        Recipe(BCE, patience=1, thresholds="per-label"),
        Recipe(SVM, terms=True),
        Recipe(LLM, test_share=0.8),
    )
}

# Of an experiment.
FEW_SHOT, FEW_SHOTS = "llm-few-shot", 8
COMPARED = [*RECIPES, FEW_SHOT]
DEFAULT_SEEDS, MAX_SEEDS = 3, 20

_PLAIN_THRESHOLD: dict[str, Any] = {"thresholds": "fixed", "threshold": 0.5, "fallback": False}
# What each row changes in `label-attention`.
ABLATION: dict[str, dict[str, Any]] = {
    "everything": {},
    "no-terms": {"terms": False},
    "plain-threshold": _PLAIN_THRESHOLD,
    "no-class-weights": {"weight_power": 0.0},
    "top-k-only": {"thresholds": "none"},
    "bare": {"terms": False, "weight_power": 0.0, **_PLAIN_THRESHOLD},
    "no-label-attention": {"head": "first"},
}
