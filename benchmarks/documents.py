"""Score what `policyhub segment` gives for real documents, whose expected values are model-labelled."""

import json
import unicodedata
from collections import Counter
from typing import NamedTuple

from policyhub.core.errors import Refusal
from policyhub.site.segmenting import segmented
from tests.running import SHARED

DOCUMENTS = SHARED / "documents"
MEASURES = ("probe", "title", "date", "number", "issuer", "absent", "refused")


class Check(NamedTuple):
    measure: str
    passed: bool
    expected: object
    found: object


def expectations() -> list[dict]:
    return json.loads((DOCUMENTS / "expected.json").read_text(encoding="utf-8"))


def folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).split())


def is_under(path: tuple[str, ...], expected: list[str]) -> bool:
    """Extra outer headings are allowed, and extra inner ones are not."""
    innermost = path[max(0, len(path) - len(expected)) :]
    return len(innermost) == len(expected) and all(
        folded(heading).startswith(folded(start)) for heading, start in zip(innermost, expected, strict=True)
    )


def score(expected: dict) -> list[Check]:
    """The checks of one file. A value that is null is not scored."""
    file = DOCUMENTS / expected["file"]
    try:
        found = segmented(file.name, file.read_bytes())
    except Refusal as refusal:
        return [Check("refused", bool(expected.get("refused")), expected.get("refused"), str(refusal))]
    if expected.get("refused"):
        return [Check("refused", False, True, "it was read")]
    units = [(tuple(unit["path"]), folded(unit["text"])) for unit in found["units"]]
    checks = [
        Check(name, folded(found[name] or "") == folded(expected[name]), expected[name], found[name])
        for name in ("title", "date", "number", "issuer")
        if expected[name] is not None
    ]
    for probe in expected["probes"]:
        paths = [path for path, text in units if folded(probe["text"]) in text]
        checks.append(Check("probe", any(is_under(path, probe["path"]) for path in paths), probe, paths))
    for phrase in expected["absent"]:
        paths = [path for path, text in units if folded(phrase) in text]
        checks.append(Check("absent", not paths, phrase, paths))
    return checks


def main() -> None:
    from django.conf import settings

    settings.configure(USE_I18N=False)
    passed, made = Counter(), Counter()
    for expected in expectations():
        for check in score(expected):
            made[check.measure] += 1
            passed[check.measure] += check.passed
            if not check.passed:
                print(f"{expected['file']}: {check.measure}: expected {check.expected}, found {check.found}")
    for measure in MEASURES:
        print(f"{measure:8}{passed[measure]:4} of {made[measure]}")


if __name__ == "__main__":
    main()
