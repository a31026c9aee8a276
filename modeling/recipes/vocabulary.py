"""A project's domain terms: finding candidates, and approving them."""

from collections.abc import Collection
from typing import Any

from django.db.models.functions import Left
from django.utils.translation import gettext as _

from annotation.codebooks.lookup import units_of
from annotation.corpus.models import Unit
from annotation.corpus.text import fold
from modeling.learners.names import MAX_CHARACTERS
from modeling.models import Vocabulary
from modeling.word_lists import words_in
from policyhub.core import audit
from policyhub.core.database import chunks, lock, writing
from policyhub.core.errors import Refusal
from policyhub.core.jobs.run import Run
from policyhub.core.models import Project, User

MINED_CHARACTERS = 3_000_000  # of units drawn by chance
CANDIDATES = 500
MAX_TERMS, MAX_LENGTH = 2000, 60


def vocabulary_of(project: Project) -> Vocabulary:
    return Vocabulary.objects.filter(project=project).first() or Vocabulary(project=project)


def terms_of(project: Project) -> list[str]:
    return words_in(vocabulary_of(project).terms)


def candidates(vocabulary: Vocabulary) -> list[dict[str, Any]]:
    """Those of the last search that are not approved."""
    approved, mined = set(map(fold, words_in(vocabulary.terms))), vocabulary.mined or {"candidates": []}
    return [each for each in mined["candidates"] if fold(each["term"]) not in approved]


def change_terms(
    project: Project, added: Collection[str] = (), removed: Collection[str] = (), author: User | None = None
) -> None:
    if too_long := next((term for term in added if len(term) > MAX_LENGTH), None):
        message = _("A term has at most %(most)d characters: “%(term)s…”. Write one on each line.")
        raise Refusal(message % {"most": MAX_LENGTH, "term": too_long[:20]})
    with writing():
        Vocabulary.objects.get_or_create(project=project)
        lock(Vocabulary, [project.pk])
        gone, terms = set(map(fold, removed)), dict[str, str]()
        for term in [*terms_of(project), *added]:
            if fold(term) not in gone:
                terms.setdefault(fold(term), term)
        if added and len(terms) > MAX_TERMS:
            raise Refusal(_("A project can have %d terms.") % MAX_TERMS)
        Vocabulary.objects.filter(project=project).update(terms="\n".join(terms.values()))
        if changes := [*(f"+{each}" for each in added), *(f"−{each}" for each in removed)]:
            audit.record(project, author, audit.Action.MODEL_SETTINGS, *changes)


def mine_terms(run: Run, project: Project) -> str:
    import numpy as np

    from modeling.learners.mining import mine

    run.progress(0, _("Reading the units"))
    unit_ids = sorted(units_of(project, None).values_list("pk", flat=True))
    texts, size = list[str](), 0
    for chunk in chunks(np.random.default_rng(0).permutation(unit_ids).tolist(), 200):
        found = list(Unit.objects.filter(pk__in=chunk).values_list(Left("text", MAX_CHARACTERS), flat=True))
        texts += found
        if (size := size + sum(map(len, found))) > MINED_CHARACTERS:
            break
    ignored = words_in(vocabulary_of(project).stop_words)
    phrases = mine(texts, ignored, lambda done: run.progress(done, _("Finding terms")))[:CANDIDATES]
    mined = {"read": len(texts), "candidates": [each._asdict() for each in phrases]}
    Vocabulary.objects.update_or_create(project=project, defaults={"mined": mined})
    return _("Candidates found: %d.") % len(phrases)
