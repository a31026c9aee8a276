"""Writing a table's labels as decisions or, where a row names a coder, as answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from annotation.codebooks.scheme import Choice, Scheme
from annotation.coding import plan
from annotation.coding.finals import stored_finals
from annotation.coding.models import Answer, Decision, FinalAnswer, Reason
from annotation.corpus.models import Import
from policyhub.core.database import insert_rows
from policyhub.core.models import Project, User


def coder_account(project: Project, name: str) -> User:
    """It cannot sign in, and the colon keeps its username apart from any person's."""
    defaults = {"first_name": name, "is_active": False, "password": "!"}
    return User.objects.get_or_create(username=f"{project.pk}:{name}", defaults=defaults)[0]


def write_decisions(batch: Import, scheme: Scheme, given: Sequence[tuple[int, Choice]]) -> Counter[str]:
    """`given` holds item ids with their labels. Counts `decisions` written and `overruled` ones."""
    finals = stored_finals([item_id for item_id, _choice in given])
    last_imported: dict[int, Choice] = defaultdict(dict)
    earlier = Decision.objects.filter(item__in=[item_id for item_id, _choice in given], reviewer=None)
    for item_id, choice in earlier.order_by("pk").values_list("item", "labels"):
        last_imported[item_id] |= choice
    rows, overruled = [], 0
    for item_id, choice in given:
        news = {}
        for key, labels in choice.items():
            final = finals[item_id].get(int(key))
            # Neither the same file nor an export of the team's own answers says anything new. As a
            # decision it would undo later work, and turn "not judged for a newer label" into "no".
            echoes_the_team = final and final.labels == labels and not final.imported
            if final and final.source == FinalAnswer.Source.REVIEWER:
                overruled += final.labels != labels
            elif not echoes_the_team and last_imported[item_id].get(key) != labels:
                news[key] = labels
        if news:
            rows.append({"item_id": item_id, "labels": news})
    insert_rows(Decision, rows, batch_id=batch.pk, revision=scheme.revision)
    return Counter(decisions=len(rows), overruled=overruled)


def write_answers(batch: Import, scheme: Scheme, given: Sequence[tuple[int, int, Choice]]) -> Counter[str]:
    """`given` holds item ids and coders' ids with their labels. Counts the `answers` written."""
    latest: dict[tuple[int, int], Choice] = defaultdict(dict)
    earlier = Answer.objects.filter(item__in={item_id for item_id, *_rest in given}).order_by("pk")
    for item_id, coder_id, choice in earlier.values_list("item", "annotator", "labels"):
        latest[item_id, coder_id] |= choice
    rows: list[dict[str, Any]] = []
    for item_id, coder_id, choice in given:
        if not choice.items() <= latest[item_id, coder_id].items():
            latest[item_id, coder_id] |= choice
            rows.append({"item_id": item_id, "annotator_id": coder_id, "labels": choice})
    plan.begin(scheme.codebook_id, {row["item_id"] for row in rows})
    insert_rows(Answer, rows, batch_id=batch.pk, revision=scheme.revision, reason=Reason.IMPORT)
    return Counter(answers=len(rows))
