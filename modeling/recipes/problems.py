"""What can go wrong with a recipe, in words."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.utils.translation import gettext as _

from modeling.encoder_problems import NOT_FETCHED, NOT_LOADED, EncoderProblem, check_folder
from modeling.learners import errors
from modeling.learners.names import can_embed
from modeling.learners.recipes import LLM, NO_SUMMARY, TEXTRANK, Recipe
from policyhub.core.errors import Refusal


def check_available(recipe: Recipe) -> None:
    if recipe.is_fine_tuned:
        check_model(recipe.encoder)
    if recipe.summary not in (NO_SUMMARY, TEXTRANK):
        check_model(recipe.summary)
    if recipe.name == LLM and not (settings.LLM_URL and settings.LLM_MODEL):
        raise Refusal(
            _(
                "No language model is set up, so no text leaves this server. A site administrator can set "
                "POLICYHUB_LLM_URL, POLICYHUB_LLM_MODEL and, if it needs one, POLICYHUB_LLM_KEY, and start "
                "PolicyHub again."
            )
        )


def check_model(name: str) -> None:
    check_installed()
    check_folder(name)


def check_installed() -> None:
    if not can_embed():
        raise Refusal(
            _(
                "This needs torch and transformers, which are not installed. Install PolicyHub with its "
                "extra “neural”."
            )
        )


def over_cap(needed: int, recipe: Recipe) -> Refusal:
    message = _(
        "It would take %(needed)d requests, and max_requests is %(cap)d, so none was sent. Raise it (this "
        "site allows %(most)d), or try the recipe on the test part, as an experiment."
    )
    return Refusal(
        message % {"needed": needed, "cap": recipe.max_requests, "most": settings.LLM_MAX_REQUESTS}
    )


@contextmanager
def in_words(recipe: Recipe) -> Iterator[None]:
    try:
        yield
    except errors.NotFetched as error:
        raise EncoderProblem(recipe.encoder, NOT_FETCHED, str(error)) from error
    except errors.NotLoaded as error:
        raise EncoderProblem(recipe.encoder, NOT_LOADED, str(error)) from error
    except (errors.OutOfMemory, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not errors.is_out_of_memory(error):
            raise
        message = _(
            "Not even one unit fits in memory. Lower max_tokens or max_windows, or take a smaller encoder."
        )
        raise Refusal(message) from error
    except errors.Diverged as error:
        raise Refusal(_("The loss is no longer a number. Lower learning_rate.")) from error
    except errors.TooFewExamples as error:
        message = _("Too few labels have %d examples to learn from. Label more units, or lower min_examples.")
        raise Refusal(message % recipe.min_examples) from error
    except errors.NoWords as error:
        raise Refusal(_("The labelled units have no words to learn from.")) from error
    except errors.OverCap as error:
        raise over_cap(error.args[0], recipe) from error
    except errors.Useless as error:
        message = _(
            "None of the language model's first replies named labels of the codebook, so no more were asked "
            "for. The setting constrain, a few examples or a stronger model may help. It said: %s"
        )
        raise Refusal(message % error) from error
    except errors.Unavailable as error:
        message = _(
            "The language model did not answer (%s). Its replies so far are kept. Try again later, or have "
            "an administrator check POLICYHUB_LLM_URL, _MODEL and _KEY."
        )
        raise Refusal(message % error) from error
