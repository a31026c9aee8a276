import random
import re

import numpy as np
import pytest

from analytics.measures import themes
from modeling.learners.words import WordCutter
from tests.analytics.asking import label_id, rows
from tests.modeling.made_up import WORDS
from tests.steps import load, run_waiting_jobs, table

SUBJECTS = [each.split() for each in WORDS.values()]


def test_terms_stay_whole_and_stop_words_go():
    text = "进一步加强虚拟电厂的建设，以及 the Feed-in Tariff 和储能。"
    assert WordCutter().telling_words(text) == ["feed", "tariff", "虚拟", "电厂", "建设", "储能"]
    own = WordCutter(["虚拟电厂", "feed-in tariff", "tar"], ["建设"])
    assert own.telling_words(text) == ["虚拟电厂", "feed-in tariff", "储能"]


def test_planted_themes_are_found_at_the_bend_and_again_with_the_same_seed():
    chance = random.Random(0)
    texts = [chance.choices(SUBJECTS[n % 3], k=12) for n in range(300)]
    curve = themes.perplexities(texts, 0, lambda done: None)
    # Within a theme, each of its six words is as likely as any other.
    assert themes.bend(curve) == 3 and curve[3] == pytest.approx(6, rel=0.1)
    found, again = (themes.fit(texts, 3, 0, lambda done: None) for _ in range(2))
    assert {frozenset(dict(found.top_words(each, 6))) for each in found.words} == set(
        map(frozenset, SUBJECTS)
    )
    assert np.array_equal(found.words, again.words)
    assert found.words_in(range(300)) == pytest.approx(found.words, abs=1e-3)


@pytest.mark.parametrize(("values", "count"), [([9, 5, 4.5, 4], 3), ([5, 6, 7, 8], 2), ([9, 8.9, 8, 1], 5)])
def test_the_bend(values, count):
    assert themes.bend(dict(enumerate(values, 2))) == count


@pytest.fixture
def corpus(project, cast, client):
    """Label A speaks of one subject in 2010 and of another in 2020. B has the third."""
    chance = random.Random(0)
    listed = [
        ["，".join(chance.choices(SUBJECTS[n % 3], k=10)), "AAB"[n % 3], (2010, 2020, 2020)[n % 3]]
        for n in range(120)
    ]
    load(project, table([["text", "labels", "date"], *listed]))
    client.force_login(cast.reviewer)
    return f"/projects/health/report/themes/?label={label_id(project, 'A')}&by=year"


def test_a_labels_themes_by_period(project, client, corpus):
    client.post(corpus, {"count": 2, "stop_words": "拨款、教师"})
    assert "Waiting" in client.get(corpus).text
    run_waiting_jobs()
    strongest = {row["group"]: set(row["words"]) for row in rows(project, "themes") if row["weight"] > 0.9}
    assert strongest == {"2010": set(SUBJECTS[0]) - {"拨款"}, "2020": set(SUBJECTS[1]) - {"教师"}}
    page = client.get(corpus).text
    assert "Perplexity" in page and "Typical units" in page and "拨款、教师" in page
    link = re.search(r'href="([^"]*theme=0.0)"', page)[1].replace("&amp;", "&")
    assert "All 40" in client.get(link).text


def test_each_period_can_have_a_model_of_its_own(project, client, corpus):
    client.post(corpus, {"count": 2, "apart": "on"})
    run_waiting_jobs()
    assert [(row["group"], row["theme"]) for row in rows(project, "themes")] == [
        ("2010", 1),
        ("2010", 2),
        ("2020", 1),
        ("2020", 2),
    ]
    assert client.get(corpus).text.count("Typical units") == 2


def test_too_few_units_are_refused_at_once(project, client, corpus):
    assert "at least 20 units, and there are 0" in client.post(f"{corpus}&q=处罚", {"terms": ""}).text
    assert not project.jobs.filter(lock__startswith="themes")
