"""Why a learner cannot go on. The words are the caller's, who knows the reader's language."""


class NotFetched(Exception):
    """The hub was not reached, or has no such model."""


class NotLoaded(Exception):
    """The files are not those of the kind of model that was wanted."""


class Unreadable(Exception):
    """The summarising model does not know a text's script."""


class OutOfMemory(Exception):
    """Not even one unit at a time fits."""


def is_out_of_memory(error: RuntimeError) -> bool:
    """torch says so in several ways."""
    return any(words in str(error) for words in ("out of memory", "ALLOC_FAILED", "DefaultCPUAllocator"))


class Diverged(Exception):
    """The loss is no longer a number."""


class TooFewExamples(Exception):
    """Too few labels have as many as the recipe asks for."""


class NoWords(Exception):
    """No example has one."""


class Unavailable(Exception):
    """The language model's server could not be reached, or refuses everything."""


class OverCap(Exception):
    """Its argument is the number of requests that would be needed."""


class Useless(Exception):
    """No reply named the codebook's labels. Its argument is the last one."""
