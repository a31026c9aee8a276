import math
import random
from dataclasses import replace

import networkx
import pytest
from django.urls import reverse

from annotation.coding import queue, serving
from annotation.corpus.models import Summary
from annotation.corpus.segmenter import width
from modeling.learners import errors, summaries
from modeling.learners.material import Workshop
from modeling.learners.mining import mine
from modeling.learners.recipes import RECIPES
from modeling.learners.words import WordCutter
from modeling.recipes import vocabulary
from policyhub.core.errors import Refusal
from tests.modeling.made_up import WORDS, sentence
from tests.modeling.recipes.lessons import trained
from tests.modeling.recipes.test_runs import settle
from tests.steps import answer_next, codebook_of, load, table, write_codebook

TEXTS = [
    "推动虚拟电厂的建设，探索源网荷储一体化。",
    "鼓励虚拟电厂和源网荷储一体化。Set a feed-in tariff for the wind.",
    "虚拟电厂，虚拟电厂。源网荷储一体化试点。The Feed-in Tariff for solar.",
    "A feed-in tariff for the sea.",
]


def test_mining_finds_whole_phrases_without_stop_words():
    found = {each.term: each for each in mine(TEXTS)}
    assert {"虚拟电厂", "feed-in tariff"} <= found.keys() and not any(
        "for" in term or "的" in term for term in found
    )
    assert "源网荷储一体化" in found and "荷储一体化" not in found
    assert found["虚拟电厂"][1:] == (4, 3, round((3 + math.log(2)) * math.log(5 / 3), 1))
    assert "虚拟电厂" not in [each.term for each in mine(TEXTS, ignored=["电厂"])]


def test_terms_are_mined_approved_and_removed_on_the_page(client, cast, project):
    load(project, table([["text", "labels"], *([text, "A"] for text in TEXTS)]))
    client.force_login(cast.manager)
    address = reverse("terms", args=[project.name])
    client.post(address, {"mine": ""})
    settle()
    assert 'name="approve" value="虚拟电厂"' in client.get(address).text
    client.post(
        address, {"approve": ["虚拟电厂", "feed-in tariff"], "typed": "医养结合、Feed-in  Tariff\n<b>"}
    )
    assert vocabulary.terms_of(project) == ["虚拟电厂", "feed-in tariff", "医养结合", "<b>"]
    shown = client.get(address).text
    assert 'name="approve" value="虚拟电厂"' not in shown and "<b>" not in shown
    client.post(address, {"remove": "<b>"})
    assert "at most 60 characters" in client.post(address, {"typed": "长" * 61}).text
    assert len(vocabulary.terms_of(project)) == 3


def test_the_svms_segmenter_keeps_a_term_whole(tmp_path):
    from tests.modeling.recipes.lessons import examples

    given = examples(30)
    given = replace(
        given, texts=[text._replace(headings="虚拟电厂") for text in given.texts], terms=["虚拟电厂"]
    )
    for uses_terms in True, False:
        model = Workshop().fit(replace(RECIPES["svm"], terms=uses_terms), given, 0, tmp_path)
        assert ("虚拟电厂" in model.words.split()) == uses_terms


def test_sentence_ranks_match_networkx():
    chance = random.Random(0)
    words = [["all", *chance.sample("abcdefghijkl", chance.randrange(1, 6))] for _sentence in range(15)]
    graph = networkx.Graph()
    for i, one in enumerate(words):
        for j, other in enumerate(words[:i]):
            graph.add_edge(i, j, weight=len({*one} & {*other}) / (math.log(len(one)) + math.log(len(other))))
    theirs = networkx.pagerank(graph, tol=1e-10)
    assert summaries.sentence_ranks(words) / 15 == pytest.approx([theirs[i] for i in range(15)], rel=1e-3)


def long_text(label, chance):
    return "。".join(sentence(label, chance) for _sentence in range(60)) + "。今天天气晴朗。"


def test_textrank_keeps_central_sentences_in_their_order_whatever_the_text():
    chance = random.Random(0)
    text = "昨夜星辰灿烂。" + long_text("供给 > 资金", chance)
    kept = summaries.textrank(text, WordCutter()).split("\n")
    assert kept == sorted(kept, key=text.index) and 700 < sum(map(width, kept)) <= summaries.WIDTH
    assert not {"昨夜星辰灿烂。", "今天天气晴朗。"} & set(kept)
    for _case in range(100):
        text = "".join(
            chance.choices(
                ["资金", "tax ", "。", ". ", "\n", "（", "”", "😀", "长" * 500], k=chance.randrange(30)
            )
        )
        assert all(each in text for each in summaries.textrank(text, WordCutter()).split("\n"))


def test_a_sequence_to_sequence_model_writes_and_refuses_a_script_that_it_does_not_know(tmp_path, tiny):
    from tests.modeling.tiny import write_pegasus

    summarise = summaries.summariser(write_pegasus(tmp_path), WordCutter())
    text = long_text("供给 > 资金", random.Random(0))
    [written] = summarise([text])
    assert written and written not in text and summarise([text, "资金"])[0] == written
    with pytest.raises(errors.Unreadable):
        summarise(["Правительство утвердило план. " * 50])
    with pytest.raises(errors.NotLoaded):
        summaries.summariser(tiny, WordCutter())


@pytest.mark.django_db(transaction=True)
def test_summaries_are_made_once_and_shown_beside_whole_documents(client, cast, project, monkeypatch):
    chance, made, textrank = random.Random(0), [], summaries.textrank
    monkeypatch.setattr(summaries, "textrank", lambda *given: made.append(given[0]) or textrank(*given))
    load(project, table([["text"], *([long_text("供给 > 资金", chance)] for _n in range(3)), ["短文"]]))
    codebook = write_codebook(project, cast.manager, scope="documents")
    client.force_login(cast.manager)
    asked = {"retrain_every": 20, "retrain_hours": 0, "strategy": "default", "summary": "textrank"}
    client.post(reverse("model-settings", args=[project.name]), asked)
    settle()
    load(project, table([["text"], [long_text("供给 > 人才", chance)]]), "later.csv")
    settle()
    assert len(made) == Summary.objects.count() == 4
    codebook = codebook_of(project)
    for _unit in range(5):
        [unit] = serving.hand(codebook, queue.take(codebook, cast.ann, 1), [])
        assert unit.get("summary") == (
            textrank(unit["text"], WordCutter()) if len(unit["text"]) > 2 else None
        )
        answer_next(codebook, cast.ann, "A")


def test_a_recipe_learns_from_the_summaries(project, monkeypatch, tmp_path):
    chance, labels, seen, fit = random.Random(0), list(WORDS) * 10, [], Workshop.fit
    load(project, table([["text", "labels"], *([long_text(label, chance), label] for label in labels)]))
    monkeypatch.setattr(Workshop, "fit", lambda *given: seen.extend(given[2].texts) or fit(*given))
    version = trained(codebook_of(project), replace(RECIPES["svm"], summary="textrank"))
    assert {text.body for text in seen} < set(Summary.objects.values_list("text", flat=True))
    assert version.scores[0]["macro_f1"] == 1
    with pytest.raises(Refusal):
        trained(codebook_of(project), replace(RECIPES["svm"], summary=str(tmp_path)))
