"""`policyhub agreement`: the agreement page's report, as JSON or in words."""

import json
from collections.abc import Iterator

import click

from annotation.agreement.independent import History, measured_rounds
from annotation.agreement.report import Agreement, Row
from annotation.codebooks.lookup import require_codebook
from annotation.codebooks.scheme import scheme_of
from policyhub.core.errors import Refusal
from policyhub.core.models import Project

COEFFICIENTS = {
    "cohen_kappa": "Cohen's kappa",
    "fleiss_kappa": "Fleiss' kappa",
    "gwet_ac1": "Gwet's AC1",
    "holsti": "Holsti's coefficient",
    "percent_agreement": "Identical answers",
}


def show(project: Project, codebook: str, dimension: str, round_number: int | None, as_json: bool) -> None:
    chosen = require_codebook(project, codebook)
    numbers = measured_rounds(chosen)
    if round_number not in (None, *numbers):
        raise Refusal(f"There is no round {round_number}. There are: {', '.join(map(str, numbers))}")
    report = Agreement(History(chosen), scheme_of(chosen).pick(dimension), round_number).report()
    click.echo(
        json.dumps(report, ensure_ascii=False, allow_nan=False) if as_json else "\n".join(_lines(report))
    )


def _lines(report: Row) -> Iterator[str]:
    yield f"Krippendorff's alpha ({report['distance']}): {report['reason'] or _alpha(report).strip()}"
    yield "Shared units: {units:,}. Answers to them: {answers:,}. Coders: {coders}.".format(**report)
    yield f"{report['verdict'].label}. {report['advice']}"
    if included := report["left_out"]["if_included"]:
        yield (
            "Answers left out: {suggested:,} given with a suggestion in view, and {picked_by_model:,} more "
            "to units that the model picked. With them, alpha is {alpha}."
        ).format(**report["left_out"], alpha=_alpha(included).strip())
    if not report["units"]:
        return
    yield ""
    yield from (
        f"{report[key]:6.3f}  {name}" for key, name in COEFFICIENTS.items() if report[key] is not None
    )
    levels = {f"(level {row['level']})": row for row in report["levels"][:-1]}
    yield f"\n{' Alpha (95% interval)':<27}{'Verdict':<32}Label"
    for name, row in [*levels.items(), *report["labels"].items()]:
        yield f"{_alpha(row):<27}{row['verdict'].label!s:<32}{name}"
    if report["confusions"]:
        yield "\n Units  Most confused"
    for row in report["confusions"][:5]:
        yield f"{row['units']:6,}  {row['labels'][0]} against {row['labels'][1] or 'nothing'}"


def _alpha(row: Row) -> str:
    if row["alpha"] is None:
        return " undefined"
    return f"{row['alpha']:6.3f}" + ("" if row["low"] is None else " ({low:.3f} to {high:.3f})".format(**row))
