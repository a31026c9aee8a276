"""Names that pages and commands share with the learners. Importing this loads no library."""

from importlib.util import find_spec

DEFAULT_ENCODER = "ibm-granite/granite-embedding-107m-multilingual"
NO_ENCODER = "none"
MIN_DOCUMENTS = 5  # with fewer, texts are held out in place of documents
MAX_CHARACTERS = 5_000  # read of each text, so that one long document cannot hold up the loop

STRATEGIES = DEFAULT, UNCERTAINTY, DIVERSE, RARE, RANDOM = (
    "default",
    "uncertainty",
    "diverse",
    "rare",
    "random",
)
FIRST, UNSURE = "first", "unsure"  # with DIVERSE and RARE, why a unit was picked

# Of a downloaded model.
BUNDLE_FORMAT = 1
ABOUT_FILE, WEIGHTS_FILE, CLASSIFIERS = "policyhub.json", "quick.npz", "dimensions"

# Of a simulation.
DEFAULT_BUDGET, MAX_BUDGET = 600, 10_000
DEFAULT_SEEDS, MAX_SEEDS = 5, 20


def can_embed() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers"))
