"""From a plan to documents in the project, also when something breaks on the way."""

import pytest

from annotation.corpus.models import Document, Import, Original
from annotation.exchange import batches, importing
from annotation.harvest import crawl, harvesting
from annotation.harvest.models import Address, folder_of
from annotation.harvest.plans import Plan
from policyhub.core.errors import Refusal
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import Run, execute, run_here
from policyhub.core.models import Job
from tests.annotation.harvest.web import HOST, SITE, Answer, download, framed, listing, notice, pdf, redirect
from tests.steps import load, run_waiting_jobs, table

TITLES = {
    "/a.html": "云岭市人民政府关于促进健康产业发展的意见",
    "/b.html": "关于印发云岭市养老服务体系建设方案的通知",
    "/c.html": "云岭市城镇供水节水管理办法实施细则",
}
PLAN = pdf("The city shall fund ten new clinics in the hill districts.")


class Killed(BaseException):
    pass


@pytest.fixture(autouse=True)
def _site(web, monkeypatch):
    monkeypatch.setattr("policyhub.core.jobs.run.PROGRESS_SECONDS", 0)  # the fetcher's pauses take no time
    web.pages |= {path: notice(title) for path, title in TITLES.items()}


def begin(project, *paths, **plan):
    return harvesting.start(project, None, Plan([SITE + path for path in paths], **plan), send=False)


def finish(harvest):
    """Run it, and then its import."""
    message = run_here(harvesting.request_run(harvest, send=False))
    run_waiting_jobs()
    return message


def results(harvest, column="result"):
    rows = harvest.addresses.with_results().values_list("url", column)
    return {url.removeprefix(SITE): value for url, value in rows}


def urls_in(project):
    return sorted(
        each.fields["url"].removeprefix(SITE) for each in Document.objects.filter(project=project).visible()
    )


def entries(*paths):
    return [(path, TITLES[path]) for path in paths]


def test_pages_and_attachments_become_documents_with_their_origin(project, web):
    page = notice(TITLES["/a.html"], '<a href="/get?id=7">附件1：任务分工</a><a href="/x.xlsx">名单</a>')
    web.pages["/a.html"] = Answer(page.encode("gbk"), headers={"Content-Type": "text/html"})
    web.pages["/get?id=7"] = download(PLAN)
    harvest = begin(project, "/a.html", "/b.html", method="paragraphs")
    assert finish(harvest) == "Files handed to the import: 3."
    assert web.asked == ["/a.html", "/get?id=7", "/b.html"]
    assert results(harvest) == dict.fromkeys(web.asked, "imported") | {"/x.xlsx": "left-out"}

    attachment = Document.objects.get(original__name="附件1：任务分工.pdf")
    fields = {"url": SITE + "/get?id=7", "source": HOST, "attachment_of": SITE + "/a.html"}
    assert attachment.original.fields == fields
    assert (attachment.date, attachment.issuer, attachment.source) == ("2023-03-01", "云岭市人民政府", HOST)
    assert batches.content_of(attachment.original) == PLAN
    assert batches.content_of(Document.objects.get(title=TITLES["/a.html"]).original) == page.encode("gbk")
    assert project.imports.get().options["method"] == "paragraphs"
    assert (harvest.job.queue, harvest.job.lock != project.imports.get().job.lock) == ("gpu", True)


def test_one_bad_address_stops_no_other_and_each_says_why(project, web, network, monkeypatch):
    network.names["inner.test"] = ["10.0.0.5"]
    web.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /private",
        "/": framed(""),
        "/inside": redirect("http://inner.test/"),
        "/removed": redirect("/"),
        "/lost.pdf": framed("文件不存在"),
        "/empty": "",
        "/photo": Answer(b"\x89PNG", headers={"Content-Type": "image/png"}),
        "/broken.pdf": download(b"%PDF-1.4 and no more"),
        "/again": redirect("/a.html"),
        "/bug": notice("一个使程序出错的页面"),
    }
    find = crawl.attachments
    monkeypatch.setattr(crawl, "attachments", lambda page: 1 / 0 if "bug" in page.url else find(page))
    expected = {
        "/gone": ("failed", "404"),
        "/private": ("refused", "robots.txt"),
        "/inside": ("refused", "POLICYHUB_HARVEST_ALLOW"),
        "/removed": ("failed", "home page"),
        "/lost.pdf": ("failed", "instead of the file"),
        "/empty": ("failed", "empty"),
        "/photo": ("left-out", "image/png"),
        "/bug": ("failed", "ZeroDivisionError"),
        "/broken.pdf": ("unreadable", ""),
        "/a.html": ("imported", ""),
        "/again": ("known", "same document"),
    }
    harvest = begin(project, *expected)
    assert "not allowed: 7" in finish(harvest)
    assert results(harvest) == {path: result for path, (result, _cause) in expected.items()}
    assert all(expected[path][1] in cause for path, cause in results(harvest, "cause").items())
    assert urls_in(project) == ["/a.html"]


def test_a_pattern_is_read_until_the_listing_ends(project, web):
    web.pages["/zc/index.html"] = listing(entries("/a.html"))
    web.pages["/zc/index_2.html"] = listing(
        [*entries("/a.html", "/b.html"), ("/d.pdf", "云岭市医院建设规划")]
    )
    web.pages["/d.pdf"] = download(PLAN)
    harvest = begin(project, listing=SITE + "/zc/index.html", pattern="index_{page}.html", first=1, last=500)
    finish(harvest)
    assert web.asked[:6] == ["/zc/index.html", *(f"/zc/index_{n}.html" for n in range(1, 6))]
    assert web.asked[6:] == urls_in(project) == ["/a.html", "/b.html", "/d.pdf"]


@pytest.mark.parametrize("last_link", ["/zc/", "?p=3"])
def test_next_links_are_followed_until_they_go_round_or_the_list_repeats(project, web, last_link):
    web.pages["/zc/"] = listing(entries("/a.html"), '<a href="?p=2">下一页</a>')
    web.pages["/zc/?p=2"] = listing(entries("/b.html"), f'<a href="{last_link}">下一页</a>')
    web.pages["/zc/?p=3"] = listing(entries("/b.html"), '<a href="?p=4">下一页</a>')
    finish(begin(project, listing=SITE + "/zc/", follow=True))
    assert urls_in(project) == ["/a.html", "/b.html"]
    assert web.asked.count("/zc/") == 1 and "/zc/?p=4" not in web.asked


def test_title_words_choose_and_a_cut_title_is_judged_by_its_page(project, web):
    cut = [(path, TITLES[path][:7] + "…") for path in ("/b.html", "/c.html")]
    others = [("/jd.html", "《健康产业发展意见》政策解读"), ("/other.html", "云岭市道路运输管理办法")]
    web.pages["/zc/"] = listing([*entries("/a.html"), *cut, *others])
    harvest = begin(project, listing=SITE + "/zc/", words=["健康", "养老"], without=["解读"])
    finish(harvest)
    assert web.asked == ["/zc/", "/a.html", "/b.html", "/c.html"]
    assert urls_in(project) == ["/a.html", "/b.html"]
    assert [each.fields["search_words"] for each in Original.objects.order_by("pk")] == ["健康", "养老"]
    assert "解读" in results(harvest, "cause")["/jd.html"]


def test_a_listing_that_a_script_fills_fails_with_advice_and_can_be_tried_again(project, web):
    web.pages["/zc/"] = [
        framed("<ul id=list></ul><script src=list.js></script>"),
        listing(entries("/a.html")),
    ]
    harvest = begin(project, listing=SITE + "/zc/", follow=True)
    with pytest.raises(Refusal, match=r"a script fills it in.*as a list of addresses"):
        finish(harvest)
    lifecycle.retry(harvest.job)
    run_waiting_jobs()
    run_waiting_jobs()
    assert urls_in(project) == ["/a.html"]


def test_a_later_run_reads_the_listing_tries_failures_and_brings_only_the_new(project, web):
    web.pages["/zc/"] = listing(entries("/a.html", "/b.html"))
    web.pages["/b.html"] = [Answer(status=404), web.pages["/b.html"]]
    harvest = begin(project, listing=SITE + "/zc/")
    finish(harvest)
    web.pages["/zc/"] = listing(entries("/c.html", "/a.html", "/b.html"))
    web.requests.clear()
    finish(harvest)
    assert web.asked == ["/zc/", "/b.html", "/c.html"]
    assert finish(harvest) == "Nothing new was found."
    assert (urls_in(project), project.imports.count()) == (list(TITLES), 2)
    assert list(folder_of(harvest.pk).iterdir()) == []


def test_an_attachment_that_comes_in_a_later_run_still_takes_its_pages_date(project, web):
    web.pages["/a.html"] = notice(TITLES["/a.html"], '<a href="/f.pdf">方案</a>')
    web.pages["/f.pdf"] = [Answer(status=404), download(PLAN)]
    harvest = begin(project, "/a.html")
    finish(harvest)
    finish(harvest)
    assert Document.objects.get(original__name="方案.pdf").date == "2023-03-01"


def test_a_page_that_only_points_to_its_attachment_hands_its_fields_down(project, web):
    box = "<table><tr><td>发文字号：</td><td>云政发〔2023〕7号</td></tr>"
    box += "<tr><td>成文日期：</td><td>2023-03-01</td></tr></table>"
    web.pages["/a.html"] = framed(
        f'{box}<h1>{TITLES["/a.html"]}</h1><p>附件：<a href="/f.pdf">方案.pdf</a></p>'
    )
    web.pages["/f.pdf"] = download(PLAN)
    harvest = begin(project, "/a.html")
    finish(harvest)
    document = Document.objects.get()
    assert (document.date, document.fields["number"]) == ("2023-03-01", "云政发〔2023〕7号")
    assert set(results(harvest).values()) == {"imported"}


def test_an_unreadable_page_is_fetched_again_and_imported_once_it_has_changed(project, web):
    shell = "<html><script>check()</script></html>"
    web.pages["/b.html"] = [shell, shell, web.pages["/b.html"]]
    harvest = begin(project, "/a.html", "/b.html")
    for _time in range(2):
        finish(harvest)
        assert (results(harvest)["/b.html"], project.imports.count()) == ("unreadable", 1)
    finish(harvest)
    assert urls_in(project) == ["/a.html", "/b.html"]


def test_what_the_project_has_is_not_fetched_but_another_projects_is(project, cast, web):
    finish(begin(project, "/a.html"))
    load(project, table([["text", "url"], ["一条政策", f"https://{HOST}/b.html"]]))
    finish(begin(cast.other, "/c.html"))
    web.requests.clear()
    harvest = begin(project, *TITLES)
    finish(harvest)
    assert results(harvest) == {"/a.html": "known", "/b.html": "known", "/c.html": "imported"}
    assert web.asked == ["/c.html"]


def cancelled_after_first(project):
    harvest = begin(project, *TITLES)
    job = lifecycle.claim(harvest.job.pk)

    def cancel(_fraction, _message):
        if harvest.addresses.filter(state="fetched"):
            lifecycle.cancel(job)

    execute(job, cancel)
    assert Job.objects.get(pk=job.pk).state == "cancelled"
    assert list(results(harvest).values()) == ["fetched", "waiting", "waiting"]
    return harvest


def test_a_cancelled_harvest_goes_on_where_it_stopped(project, web):
    finish(cancelled_after_first(project))
    assert urls_in(project) == list(TITLES)
    assert web.asked.count("/a.html") == 1


def test_a_cancelled_harvest_can_import_what_it_has(project, web):
    harvest = cancelled_after_first(project)
    run_here(harvesting.request_run(harvest, fetch=False, send=False))
    run_waiting_jobs()
    assert urls_in(project) == ["/a.html"]
    finish(harvest)
    assert urls_in(project) == list(TITLES)


@pytest.mark.parametrize(
    ("owner", "step", "fetched_twice"),
    [(Address.objects, "bulk_create", 1), (batches, "store", 0), (importing, "request_import", 0)],
)
def test_a_killed_job_forgets_nothing(project, web, monkeypatch, owner, step, fetched_twice):
    def die(*arguments, **options):
        raise Killed

    harvest = begin(project, *TITLES)
    job = lifecycle.claim(harvest.job.pk)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, step, die)
        harvesting.run_harvest(Run(job), **job.arguments)
    lifecycle.interrupted(job)
    finish(harvest)
    assert urls_in(project) == list(TITLES)
    assert len(web.asked) == len(TITLES) + fetched_twice


@pytest.mark.parametrize("fate", ["cancelled", "failed", "cleared away"])
def test_files_outlive_an_import_that_never_finished(project, web, fate):
    harvest = begin(project, *TITLES)
    run_here(harvest.job)
    batch = Import.objects.get()
    Job.objects.filter(pk=batch.job_id).update(state="failed" if fate == "failed" else "cancelled")
    if fate == "cleared away":
        batches.delete(batch)
    finish(harvest)
    assert urls_in(project) == web.asked == list(TITLES)
    assert project.imports.count() == 1


def test_a_file_that_was_lost_from_the_disk_is_fetched_again(project, web):
    harvest = cancelled_after_first(project)
    harvest.addresses.get(state="fetched").path.unlink()
    finish(harvest)
    assert urls_in(project) == list(TITLES)


def test_running_twice_before_the_import_has_begun_does_no_harm(project, web):
    harvest = begin(project, *TITLES)
    assert harvesting.request_run(harvest, send=False) == Job.objects.get()
    run_here(harvest.job)
    run_here(harvesting.request_run(harvest, send=False))
    run_here(begin(project, *TITLES).job)
    run_waiting_jobs()
    assert urls_in(project) == web.asked == list(TITLES)


def test_an_import_of_nothing_but_unreadable_files_is_not_repeated(project, web):
    web.pages["/broken.pdf"] = download(b"%PDF-1.4 and no more")
    harvest = begin(project, "/broken.pdf")
    run_here(harvest.job)
    execute(lifecycle.claim(Import.objects.get().job_id))
    assert results(harvest) == {"/broken.pdf": "unreadable"}
    assert finish(harvest) == "Nothing new was found."


def test_limits_hold_for_attachments_listing_pages_and_entries(project, web, monkeypatch):
    for name, value in {"MAX_ATTACHMENTS": 2, "MAX_LISTING_PAGES": 2, "MAX_FOUND": 5}.items():
        monkeypatch.setattr(crawl, name, value)
    web.pages["/a.html"] = notice(TITLES["/a.html"], "".join(f'<a href="/{n}.pdf">表</a>' for n in range(5)))
    web.pages["/zc/"] = listing(entries("/a.html"), '<a href="2">下一页</a>')
    web.pages["/zc/2"] = listing([(f"/{n}", TITLES["/a.html"]) for n in range(2)], '<a href="3">下一页</a>')
    harvest = begin(project, listing=SITE + "/zc/", follow=True)
    finish(harvest)
    assert web.asked == ["/zc/", "/zc/2", "/a.html", "/0.pdf", "/1.pdf", "/0", "/1"]
    causes = results(harvest, "cause")
    assert "5 attachments" in causes["/a.html"] and "No more than 2 pages" in causes["/zc/2"]

    web.pages["/long/"] = listing([(f"/{n}", TITLES["/a.html"]) for n in range(9)])
    with pytest.raises(Refusal, match="5 addresses at most"):
        finish(begin(project, listing=SITE + "/long/"))
