"""Real processes and servers that die. No acknowledged answer is lost or doubled, and no job hangs."""

import json
from contextlib import nullcontext

import psutil
import pytest
import redis

from benchmarks.harness import Annotator, import_by_page
from tests.policyhub.site.working import health, labelling, move, sign_in, stored_keys, units
from tests.running import children, until

IMPATIENT = {"POLICYHUB_JOB_STALE_SECONDS": "10"}


def states(stack, task):
    return stack.query(f"SELECT state, attempt FROM core_job WHERE task LIKE '%{task}%' ORDER BY id")


def is_idle(stack):
    return not stack.query("SELECT id FROM core_job WHERE state IN ('queued', 'running')")


def process_of(stack, site, task):
    """By its number, as the process of the job before may still be ending."""
    [(number,)] = until(
        lambda: stack.query(f"SELECT id FROM core_job WHERE task LIKE '%{task}%' AND state = 'running'")
    )
    return until(lambda: children(site, "run_job", str(number)))[0]


def test_the_web_process_is_killed_in_mid_save(stack, tmp_path):
    stack.run("import", "p", units(tmp_path))
    annotator, saved = None, []
    for _life in range(3):
        with stack.serving(role="web") as site:
            annotator = annotator or Annotator(sign_in(site), "p")
            move(annotator.client, site)
            saved.append(annotator.answer())  # the one that was on its way
            assert stored_keys(stack) == sorted(saved)
            with labelling(annotator, saved) as thread:
                enough = len(saved) + 10
                until(lambda enough=enough: len(saved) > enough)
                site.process.kill()
                thread.join()


def test_a_worker_is_killed_in_mid_import_and_in_mid_training(stack, tmp_path):
    stack.run("import", "p", units(tmp_path, 40))
    shown = (
        "SELECT count(*) FROM corpus_unit JOIN corpus_import i ON i.id = batch_id WHERE i.state <> 'hidden'"
    )
    with stack.serving(**IMPATIENT) as site:
        client = sign_in(site)
        until(lambda: is_idle(stack))
        import_by_page(client, units(tmp_path, 30_000, "more", labelled=0))
        job = process_of(stack, site, "import")
        until(lambda: stack.query("SELECT count(*) FROM corpus_unit") > [(40,)])
        job.suspend()  # so that it has no last words
        job.parent().kill()
        job.kill()
        assert stack.query(shown) == [(40,)]
        until(lambda: states(stack, "import")[-1] == ("done", 2))
        assert stack.query("SELECT count(*) FROM corpus_unit") == stack.query(shown) == [(30_040,)]

        until(lambda: is_idle(stack))
        client.form("/projects/p/codebooks/1/train/")
        job = process_of(stack, site, "triggers.train")
        until(lambda: stack.query("SELECT id FROM core_job WHERE state = 'running' AND progress > 0"))
        job.parent().kill()
        until(lambda: states(stack, "triggers.train")[-1] == ("done", 2))
    assert stack.query("SELECT count(*) FROM modeling_loop WHERE live_id IS NOT NULL") == [(1,)]


def test_the_broker_is_restarted(team_stack, tmp_path):
    (stack := team_stack).run("import", "p", units(tmp_path, 200))
    with stack.serving(**IMPATIENT) as site:
        annotator = Annotator(client := sign_in(site), "p")
        until(lambda: is_idle(stack) and health(site)[1]["status"] == "ok")
        stack.redis.stop()
        saved = [annotator.answer()]
        client.form("/projects/p/codebooks/1/train/")
        assert health(site)[0] == 200 and health(site)[1]["broker"] == "warning"
        assert "Redis does not answer" in stack.run("doctor").stdout
        stack.redis.start()
        until(lambda: states(stack, "triggers.train")[-1] == ("done", 1))
    assert stored_keys(stack) == saved


def test_the_database_is_restarted(team_stack, tmp_path):
    (stack := team_stack).run("import", "p", units(tmp_path))
    with stack.serving(**IMPATIENT) as site:
        annotator, saved = Annotator(client := sign_in(site), "p"), []
        until(lambda: is_idle(stack))
        import_by_page(client, units(tmp_path, 12_000, "more", labelled=0))
        with labelling(annotator, saved) as thread:
            until(lambda: saved and stack.query("SELECT count(*) FROM corpus_unit") > [(3000,)])
            stack.postgres.stop()
            thread.join()
        try:
            with pytest.raises(RuntimeError, match=r"503.*database cannot be reached"):
                annotator.answer()
            client.connection.request(
                "GET", "/", headers={"Cookie": "; ".join(map("=".join, client.cookies.items()))}
            )
            assert "database cannot be reached" in client.connection.getresponse().read().decode()
            assert health(site)[0] == 503
            doctor = stack.run("doctor", "--json", check=False)
            assert doctor.returncode and json.loads(doctor.stdout)["database"]["state"] == "failed"
            assert "database cannot be reached" in stack.run("train", "p", check=False).stderr
        finally:
            stack.postgres.start()
        saved.append(annotator.answer())
        until(lambda: states(stack, "import")[-1][0] == "done")
    assert stored_keys(stack) == sorted(saved)
    assert stack.query("SELECT count(*) FROM corpus_unit") == [(15_000,)]


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="files cannot be limited here")
def test_the_disk_is_full(stack, tmp_path):
    """No file of the server's may grow, which a full disk comes to."""
    stack.run("import", "p", units(tmp_path, 200))
    with stack.serving(role="web") as site:
        annotator = Annotator(client := sign_in(site), "p")
        saved, server = [annotator.answer()], psutil.Process(site.process.pid)
        server.rlimit(psutil.RLIMIT_FSIZE, (0, psutil.RLIM_INFINITY))
        with pytest.raises(RuntimeError, match="503"):
            client.upload("/projects/p/imports/", units(tmp_path, 5, "more"))
        with nullcontext() if stack.postgres else pytest.raises(RuntimeError, match=r"503.*disk is full"):
            saved.append(annotator.answer())
        assert health(site)[0] == 503 and health(site)[1]["disk"] == "failed"
        server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
        saved.append(annotator.answer())
    assert stored_keys(stack) == sorted(saved)


def test_a_models_files_are_corrupt(stack, tmp_path):
    stack.run("import", "p", units(tmp_path, 200))
    stack.run("train", "p")
    for path in stack.home.glob("models/*/*"):
        path.write_bytes(path.read_bytes()[:300])
    with stack.serving() as site:
        annotator = Annotator(client := sign_in(site), "p")
        saved = [annotator.answer()]
        for page in "report/", "export/?download":
            assert b"missing or damaged. Train the model again" in client.request(f"/projects/p/{page}")
        client.form("/projects/p/model/try/", text="word1")
        until(lambda: b"missing or damaged" in client.request("/projects/p/model/try/"))
        client.form("/projects/p/codebooks/1/train/")
        until(lambda: b"damaged" not in client.request("/projects/p/report/"))
    assert stored_keys(stack) == saved


def test_a_job_that_outlasts_the_visibility_timeout_runs_once(team_stack, tmp_path):
    (stack := team_stack).run("import", "p", units(tmp_path, 40))
    broker = redis.Redis.from_url(stack.redis.url)
    with stack.serving() as site:
        client = sign_in(site)
        until(lambda: is_idle(stack) and not children(site, "run_job"))
        import_by_page(client, units(tmp_path, 500, "more", labelled=0))
        [job] = until(lambda: children(site, "run_job"))
        job.suspend()
        try:
            [tag] = broker.zrange("unacked_index", 0, -1)
            broker.zadd("unacked_index", {tag: 1})  # as if it had been handed out long ago
            with stack.serving() as second:  # whose worker puts it back, and is handed it
                until(lambda: not broker.hexists("unacked", tag) and not broker.llen("default"))
                assert not children(second, "run_job") and states(stack, "import")[-1] == ("running", 1)
        finally:
            job.resume()
        until(lambda: states(stack, "import")[-1] == ("done", 1))
    assert stack.query("SELECT count(*) FROM corpus_unit") == [(540,)]
