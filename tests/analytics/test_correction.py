import numpy as np
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from analytics.measures import variables
from analytics.measures.correction import Design
from analytics.measures.groups import one_each
from analytics.measures.shares import difference, estimate, reconciled
from analytics.measures.variables import Labels, Pairs
from tests.modeling.made_up import question

random = np.random.default_rng


def labels(truth, predicted=None, mentions=False, left_out=(), **rules):
    truth = truth.reshape(len(truth), -1)
    predicted = np.zeros(truth.shape) if predicted is None else predicted.reshape(truth.shape)
    columns = np.arange(truth.shape[1])

    def source(kind, rows):
        return truth[rows] if kind == "answers" else predicted[rows].astype(np.float32)

    most = truth.sum(axis=1).max() if mentions else 1
    return Labels(
        source, question(len(columns), **rules), columns, np.isin(columns, left_out), mentions, most
    )


def estimated(variable, chance, drawn, known=None, groups=None):
    groups = np.zeros(len(drawn), dtype=int) if groups is None else groups
    design = Design(np.broadcast_to(np.asarray(chance, dtype=float), drawn.shape), drawn)
    known = drawn if known is None else known
    return estimate(variable, one_each(groups, groups.max() + 1), design, known, np.ones_like(drawn))


def population(units, shares, seed=0, skill=2.0):
    """True labels, and a model that overrates all of them."""
    truth = random(seed).random((units, len(shares))) < shares
    return truth, 1 / (1 + np.exp(1 - 2 * skill * truth - random(seed + 1).standard_normal(truth.shape)))


def first(count, units):
    return np.arange(units) < count


def test_a_case_worked_by_hand():
    # The model is right up to a constant, so λ is 1: 0.25 over all, less the 0.05 by which it errs.
    truth = np.tile([True, False, False, False, False], 200)
    predicted = np.where(truth, 1, 0.0625)
    drawn = first(40, 1000) & ~np.isin(np.arange(1000), [1, 2, 3, 4, 6, 7, 8, 9])  # 8 of its 32 carry it
    found = estimated(labels(truth, predicted), 0.032, drawn)
    assert predicted.mean() == 0.25
    assert found.share.item() == pytest.approx(0.25 - 24 / 32 * 0.0625)
    assert (found.basis.item(), found.sampled.item()) == ("corrected", 32)


def test_a_large_sample_agrees_with_ppi_python():
    from ppi_py import ppi_mean_ci, ppi_mean_pointestimate

    truth, predicted = (each[:, 0] for each in population(400_000, [0.3], skill=0.6))
    drawn = first(2000, len(truth))
    found = estimated(labels(truth, predicted), 2000 / len(truth), drawn)
    theirs = truth[drawn].astype(float), predicted[drawn], predicted[~drawn]
    assert found.share.item() == pytest.approx(ppi_mean_pointestimate(*theirs).item(), abs=2e-4)
    assert [found.low.item(), found.high.item()] == pytest.approx(
        np.ravel(ppi_mean_ci(*theirs, 0.05)), abs=6e-4
    )


@pytest.mark.parametrize("carrying", [0, 30, 150, 300])
def test_with_no_model_it_is_wilsons_interval(carrying):
    found = estimated(labels(first(carrying, 10**6)), 3e-4, first(300, 10**6))
    wilson = proportion_confint(carrying, 300, method="wilson")
    assert [found.low.item(), found.high.item()] == pytest.approx(wilson, abs=6e-4)


def test_a_difference_is_newcombes():
    groups = np.arange(10**6) % 2
    truth = np.where(groups, first(160, 10**6), first(240, 10**6))
    found = estimated(labels(truth), 6e-4, first(600, 10**6), groups=groups)
    gap, *limits = (each.item() for each in difference(found, 0, 1))
    assert gap == pytest.approx(40 / 300)
    assert limits == pytest.approx(confint_proportions_2indep(120, 300, 80, 300, method="newcomb"), abs=6e-4)


def test_mentions_have_the_textbook_variance_of_a_ratio():
    truth, drawn = population(10**6, [0.5, 0.3, 0.4])[0], first(5000, 10**6)
    found = estimated(labels(truth, mentions=True), 0.005, drawn)
    part, whole = truth[drawn, 0], truth[drawn].sum(axis=1)
    ratio = part.sum() / whole.sum()
    error = np.sqrt((part - ratio * whole).var(ddof=1) / 5000 * 0.995) / whole.mean()
    assert found.share[0, 0] == pytest.approx(ratio)
    assert found.high[0, 0] - found.low[0, 0] == pytest.approx(2 * 1.96 * error, rel=0.005)


def test_answers_outside_the_sample_move_no_estimate():
    truth, predicted = population(20_000, [0.2])
    drawn, variable = first(300, 20_000), labels(truth, predicted)
    plain, bent = (
        estimated(variable, 0.015, drawn, known)
        for known in (drawn, drawn | first(4000, 20_000) & truth[:, 0])
    )
    assert (bent.share, bent.low, bent.high) == (plain.share, plain.low, plain.high)


@pytest.mark.parametrize("kind", ["units", "mentions", "pairs"])
def test_intervals_cover_with_unequal_chances_and_a_biased_model(kind):
    truth, predicted = population(6000, [0.01, 0.1, 0.4])
    truth[:1000, 1] |= truth[:1000, 2]  # where the sample is dense, the model is wrong in its own way
    variable = labels(truth, predicted, kind == "mentions")
    if kind == "pairs":
        variable = Pairs(variable, labels(*population(6000, [0.3, 0.5], seed=5)), "column")
    chances = np.select([first(1000, 6000), first(5500, 6000)], [0.3, 0.04], 1.0)
    true = estimated(variable, 1, first(6000, 6000)).share
    found = [estimated(variable, chances, random(seed + 9).random(6000) < chances) for seed in range(200)]
    assert (np.mean([(each.low <= true) & (true <= each.high) for each in found], axis=0) >= 0.92).all()
    assert np.mean([each.share for each in found], axis=0) == pytest.approx(true, abs=0.004)
    assert np.mean([each.high - each.low for each in found]) < 0.09


@pytest.mark.parametrize(("size", "basis"), [(19, "model"), (20, "corrected")])
def test_a_thin_sample_gives_no_interval(size, basis):
    found = estimated(labels(*population(10_000, [0.3])), size / 10_000, first(size, 10_000))
    assert (found.basis.item(), np.isnan(found.low.item())) == (basis, basis == "model")


def test_a_later_import_that_the_sample_has_not_reached_takes_the_interval_away():
    chances = np.where(first(5000, 10_000), 0.1, 1 / 5000)
    assert estimated(labels(*population(10_000, [0.3])), chances, first(500, 10_000)).basis.item() == "model"


def test_intervals_allow_for_any_answer_to_unresolved_units_up_to_a_quarter():
    truth, drawn = first(40, 100_000), first(1000, 100_000)
    found = estimated(labels(truth), 0.01, drawn, drawn & ~truth)  # all that carry it were skipped
    assert found.share.item() == 0 and found.high.item() > 0.04
    assert np.isnan(estimated(labels(truth), 0.01, drawn, first(700, 100_000)).high.item())


def test_a_group_that_is_nearly_all_labelled_is_bounded_however_that_came_about():
    found = estimated(labels(first(30, 100), np.full(100, 0.5)), 0.01, first(1, 100), first(96, 100))
    assert (found.low.item(), found.share.item(), found.high.item(), found.basis.item()) == (
        0.3,
        0.32,
        0.34,
        "bounded",
    )


@pytest.mark.parametrize("mentions", [False, True])
def test_shares_add_up_although_rare_labels_cannot_go_below_zero(mentions):
    within = np.eye(30, dtype=bool)
    within[:15, 0] = within[15:, 15] = True
    leaves = np.flatnonzero(np.arange(30) % 15)
    odds = 1.3 ** -np.arange(28)
    truth = np.eye(30, dtype=bool)[random(0).choice(leaves, 5000, p=odds / odds.sum())]
    own = (0.7 * truth + 0.3 * np.eye(30)[random(1).choice(leaves, 5000)]).astype(np.float32)
    variable = labels(truth, own @ within, mentions, within=within, multi_label=False)
    found = reconciled(estimated(variable, 0.012, first(60, 5000)), variable.question, True, mentions)
    assert found.share[0, [0, 15]].sum() == pytest.approx(1, abs=1e-6)
    assert found.share[0, 0] == pytest.approx(found.share[0, 1:15].sum())
    assert ((found.low <= found.share) & (found.share <= found.high) & (found.low >= 0)).all()


def test_working_in_parts_changes_nothing(monkeypatch):
    truth, predicted = population(3000, [0.05, 0.4])
    asked = labels(truth, predicted, left_out=[0]), 0.2, first(600, 3000), None, np.arange(3000) % 3
    whole = estimated(*asked)
    monkeypatch.setattr(variables, "CELLS_AT_ONCE", 4000)
    assert np.array([estimated(*asked).low, estimated(*asked).share]) == pytest.approx(
        np.array([whole.low, whole.share]), abs=1e-5
    )


@pytest.mark.parametrize("sampled", [0, 3])
def test_the_interval_allows_for_a_later_import_that_is_unlike_the_rest(sampled):
    truth, later = np.arange(2300) % 10 == 0, ~first(2000, 2300)
    truth |= later & (np.arange(2300) >= 2000 + sampled)  # and those that were sampled happen not to show it
    drawn = first(300, 2300) | (later & first(2000 + sampled, 2300))
    found = estimated(labels(truth), np.where(later, (sampled + 1) / 300, 0.15), drawn)
    assert found.basis.item() == "corrected" and found.low.item() < truth.mean() < found.high.item()


def test_units_that_wait_for_their_predictions_do_not_pull_a_share_down():
    truth, later = np.arange(2300) % 5 < 3, ~first(2000, 2300)
    design, members = (
        Design(np.where(later, 1 / 300, 0.15), first(300, 2300)),
        one_each(np.zeros(2300, int), 1),
    )
    assert estimate(
        labels(truth, truth * ~later), members, design, design.drawn, ~later
    ).share.item() == pytest.approx(0.6)
