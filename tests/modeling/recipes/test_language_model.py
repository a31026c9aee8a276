"""The `llm` recipe, against a mock on loopback."""

import json
import random
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from annotation.coding.models import Answer, FinalAnswer
from modeling.learners.prompting import Prompter
from modeling.learners.recipes import RECIPES
from modeling.predictions import Predictions
from modeling.recipes import jobs
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import execute, run_here
from policyhub.core.models import Job
from tests.modeling.made_up import WORDS, load_sentences
from tests.modeling.recipes.lessons import NAMES, examples, trained
from tests.steps import exported, run_waiting_jobs

LLM = RECIPES["llm"]


def said(content):
    return 200, {"choices": [{"message": {"role": "assistant", "content": content}}]}


def rightly(text):
    return said(json.dumps({"labels": [label for label in WORDS if text[:2] in WORDS[label]]}))


@pytest.fixture
def server(settings):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(request | {"path": self.path, "key": self.headers["Authorization"]})
            status, reply = mock.answer(request["messages"][-1]["content"])
            body = json.dumps(reply).encode()
            self.send_response(status)
            headers = {"Content-Type": "application/json", "Retry-After": "0.01", "Location": "/elsewhere"}
            for name, value in (headers | {"Content-Length": len(body)}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.requests, mock.answer = [], rightly
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        settings.LLM_URL = f"http://127.0.0.1:{mock.server_port}/v1"
        settings.LLM_MODEL, settings.LLM_KEY = "mock", "sk-secret"
        yield mock
        mock.shutdown()


@pytest.mark.django_db(transaction=True)
def test_its_labels_are_predictions_that_correct_the_shares_and_are_paid_for_once(project, server):
    codebook = load_sentences(project, 30, 15)
    version = trained(codebook, LLM)
    assert exported(project, "predicted") == list(WORDS) * 15 and version.scores[0]["macro_f1"] == 1
    assert (FinalAnswer.objects.count(), Answer.objects.count(), version.trained_on) == (30, 0, 0)
    records = Predictions(version).records(Predictions(version).unit_ids)
    assert (records["crossed"] == records["probabilities"]).all() and set(records["crossed"].flat) == {0, 1}
    first = server.requests[0]
    assert (first["path"], first["key"], len(first["messages"])) == (
        "/v1/chat/completions",
        "Bearer sk-secret",
        2,
    )
    assert all(label in first["messages"][0]["content"] for label in WORDS)
    assert trained(codebook, replace(LLM, max_requests=0), pin=True).number == version.number + 1
    load_sentences(project, 0, 3, prefix="later")
    run_waiting_jobs()
    assert len(server.requests) == 45 and exported(project, "predicted")[-1] == ""


def test_examples_never_come_from_the_test_part_nor_show_a_unit_its_own_answer(project, server):
    codebook = load_sentences(project, 60)
    dimension = codebook.dimensions.get().pk
    job = jobs.request_experiment(codebook, dimension, [("", replace(LLM, shots=6))], 2, None, send=False)
    run_here(job)
    tested = {each["messages"][-1]["content"] for each in server.requests}
    shown = {message["content"] for each in server.requests for message in each["messages"][1:-1:2]}
    assert (len(server.requests), len(tested)) == (24, 12) and len(shown) > 6 and not shown & tested
    assert len({message["content"] for message in server.requests[0]["messages"][2:7:2]}) == 3
    assert job.experiment.result["rows"][0]["figures"]["accuracy"] == [1, 0]
    trained(codebook, replace(LLM, shots=6))
    for request in server.requests:
        texts = [message["content"] for message in request["messages"][1::2]]
        assert len(texts) == len(set(texts)) == 7


def test_at_the_top_level_it_is_offered_and_scored_on_parents(project, server):
    codebook = load_sentences(project, 60)
    server.answer = lambda text: said("环境" if text[:2] in WORDS["环境 > 法规"] else "供给")
    rows = [("", replace(LLM, top_level=True))]
    run_here(
        job := jobs.request_experiment(codebook, codebook.dimensions.get().pk, rows, 1, None, send=False)
    )
    assert job.experiment.result["rows"][0]["figures"]["macro_f1"] == [1, None]
    assert "资金" not in server.requests[0]["messages"][0]["content"]


def test_past_the_cap_nothing_is_sent(project, server):
    codebook = load_sentences(project, 30, 15)
    with pytest.raises(Refusal, match="45 requests, and max_requests is 44"):
        trained(codebook, replace(LLM, max_requests=44))
    rows = [("", replace(LLM, max_requests=10, shots=shots)) for shots in (0, 2)]
    with pytest.raises(Refusal, match="12 requests"):
        run_here(jobs.request_experiment(codebook, codebook.dimensions.get().pk, rows, 1, None, send=False))
    assert not server.requests


def test_a_run_can_be_cancelled_while_the_server_is_silent(project, server):
    job, is_over, answered = jobs.request_run(load_sentences(project, 30), LLM), threading.Event(), []
    server.answer = lambda text: answered.append(is_over.wait(30)) or rightly(text)
    execute(lifecycle.claim(job.pk), lambda done, words: server.requests and lifecycle.cancel(job))
    assert (Job.objects.get(pk=job.pk).state, answered) == ("cancelled", [])
    is_over.set()


def test_rate_limits_are_waited_out(project, server):
    asked = []
    server.answer = lambda text: asked.append(text) or (rightly(text) if asked.count(text) > 2 else (429, {}))
    trained(load_sentences(project, 3, 3), LLM)
    assert exported(project, "predicted") == list(WORDS) * 2 and len(asked) == 18


@pytest.mark.parametrize(
    "reply",
    [(401, {"error": "wrong key sk-secret"}), (500, {}), (307, {}), (200, "<html>"), (200, {"choices": []})],
)
def test_a_failing_server_stops_the_run_and_what_came_is_kept(project, server, reply):
    codebook, answered = load_sentences(project, 30), []
    server.answer = lambda text: reply if len(answered) >= 9 else answered.append(text) or rightly(text)
    with pytest.raises(Refusal, match="did not answer") as raised:
        trained(codebook, LLM)
    assert "sk-secret" not in str(raised.value) and {each["path"] for each in server.requests} == {
        "/v1/chat/completions"
    }
    server.answer, server.requests = rightly, []
    trained(codebook, LLM)
    assert 30 - len(answered) <= len(server.requests) <= 25  # up to three replies were still on their way


@pytest.mark.parametrize(
    "reply", [said('{"labels": ["invented"]}'), said(None), (400, {"error": "filtered"})]
)
def test_a_reply_of_no_use_gives_no_prediction_and_only_such_replies_stop_the_run(project, server, reply):
    codebook = load_sentences(project, 30, 30)
    server.answer = lambda text: reply
    with pytest.raises(Refusal, match="first replies"):
        trained(codebook, replace(LLM, temperature=1))
    assert len(server.requests) == 20
    server.answer = lambda text: reply if text[:2] in WORDS["环境 > 法规"] else rightly(text)
    version = trained(codebook, LLM)
    assert exported(project, "predicted") == [*list(WORDS)[:2], ""] * 20 and version.data["unpredicted"] == 20
    assert version.scores[0]["macro_f1"] == pytest.approx(2 / 3)
    stored = Predictions(version)
    assert len(stored.unit_ids) == 60 and np.isfinite(stored.records(stored.unit_ids, "crossed")).all()


def read(reply, multi_label=True, **rules):
    found = Prompter(LLM, examples(9, multi_label, **rules), None, 0).read(reply)
    return None if found is None else [NAMES[column] for column in np.flatnonzero(found)]


def test_replies_are_read_as_models_write_them_and_checked():
    for reply in [
        '{"labels": ["供给 > 资金"]}',
        '```json\n{"labels": "供给＞资金"}\n```',
        '<think>["法规"]?</think>Sure: ["资金", "供给"] is my answer [1].',
        "供给 > 资金。",
    ]:
        assert read(reply) == ["供给 > 资金"]
    assert read('{"labels": []}') == []
    for reply in (
        "",
        "I cannot say.",
        '{"labels": ["资金", "税收"]}',
        '{"label": 3}',
        '["环境 > 资金"]',
        "[" * 10**5,
    ):
        assert read(reply) is None
    assert read('["资金", "法规"]') == ["供给 > 资金", "环境 > 法规"]
    assert read('["资金", "法规"]', multi_label=False) is read('["资金", "法规"]', exclusive=[4]) is None
    assert read('["供给"]', choosable=[0, 1, 1, 0, 1]) is None


def test_no_reply_breaks_the_reader_or_the_rules():
    chance, prompter = random.Random(0), Prompter(LLM, examples(9), None, 0)
    pieces = [*'[]{}",: \n', '"labels":', "null", "1", "</think>", *(f'"{name}"' for name in NAMES)]
    found = [prompter.read("".join(chance.choices(pieces, k=chance.randrange(7)))) for _case in range(3000)]
    assert {int(each.sum()) for each in found if each is not None} == {0, 1}
