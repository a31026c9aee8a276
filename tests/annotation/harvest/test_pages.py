import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.harvest import harvesting, urls
from annotation.harvest.forms import AddressesForm, ListingForm
from annotation.harvest.models import Address, Harvest
from annotation.harvest.plans import Plan
from policyhub.core.jobs import lifecycle
from policyhub.core.jobs.run import run_here
from policyhub.core.models import Job
from tests.annotation.harvest.web import SITE, listing, notice
from tests.steps import run_waiting_jobs

NEW = "/projects/health/imports/web/"
SCRIPT = "<script>alert(1)</script>"
ROUTES = {pattern.name: bool(pattern.pattern.converters) for pattern in urls.urlpatterns}


@pytest.fixture
def harvest(project):
    return harvesting.start(project, None, Plan([SITE + "/a.html"]), send=False)


@pytest.fixture
def manager(client, cast):
    client.force_login(cast.manager)
    return client


def listing_form(**values):
    return ListingForm({"listing": SITE + "/zc/index.html", "method": "headings", **values})


@pytest.mark.parametrize("route", ROUTES)
def test_only_managers_get_in(client, cast, harvest, route):
    path = reverse(route, args=["health", *[harvest.pk] * ROUTES[route]])
    assert client.post(path).url.startswith("/sign-in/")
    for user, statuses in (cast.outsider, {404}), (cast.ann, {403}), (cast.reviewer, {403}):
        client.force_login(user)
        assert {client.get(path).status_code, client.post(path).status_code} == statuses
    client.force_login(cast.manager)
    statuses = client.get(path).status_code, client.post(path).status_code
    assert statuses == ((405, 302) if route == "run-harvest" else (200, 200))


def test_no_harvest_crosses_from_another_project(client, cast, harvest):
    client.force_login(cast.outsider)
    paths = [reverse(route, args=["other", harvest.pk]) for route, takes_id in ROUTES.items() if takes_id]
    assert {client.post(path).status_code for path in paths} == {404}
    assert harvest.title not in client.get(reverse("harvests", args=["other"])).text


def test_addresses_are_taken_as_people_paste_them():
    text = f"\n www.gov.test/a \r\n通知\t{SITE}/b#top\t2023\n{SITE}/a\n{SITE}/c，{SITE}/go?to={SITE}/d。"
    form = AddressesForm({"addresses": text, "method": "windows"})
    assert form.is_valid()
    expected = ["https://www.gov.test/a", f"{SITE}/b", f"{SITE}/c", f"{SITE}/go?to={SITE}/d"]
    assert form.plan() == Plan(expected, method="windows")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"\n{SITE}/a\nhttp://10.0.0.5/", "Line 3, http://10.0.0.5/: 10.0.0.5 is not on the public internet"),
        ("ftp://files.test/a", "begin with http://"),
        ("http://ann:secret@www.gov.test/", "password"),
        (" \n", "required"),
        ("\n".join(f"{SITE}/{n}" for n in range(5001)), "5000 addresses at most"),
    ],
    ids=range(5),
)
def test_a_bad_list_is_refused_at_once(manager, network, text, message):
    response = manager.post(NEW + "?from=addresses", {"addresses": text, "method": "headings"})
    assert message in response.text
    assert (Harvest.objects.count(), network.looked_up, network.connected) == (0, [], [])


@pytest.mark.parametrize(
    ("values", "pages"),
    [
        ({}, ["index.html"]),
        ({"pattern": "index_{page}.html", "last": 2}, ["index.html", "index_1.html", "index_2.html"]),
        ({"pattern": "?p={PAGE}", "first": 2, "last": 2}, ["index.html", "index.html?p=2"]),
        ({"pattern": "www.gov.test/zc/{page}", "last": 1}, ["index.html", "1"]),
        ({"listing": SITE + "/zc/%7Bpage%7D.html", "first": 0, "last": 1}, ["0.html", "1.html"]),
    ],
)
def test_paging(values, pages):
    form = listing_form(**values)
    assert form.is_valid()
    assert form.plan().listing_pages() == [f"{SITE}/zc/{page}" for page in pages]


@pytest.mark.parametrize(
    ("values", "field"),
    [
        ({"listing": "http://10.0.0.5/"}, "listing"),
        ({"listing": SITE + "/#/list?p={page}", "last": 3}, "pattern"),
        ({"pattern": "index_2.html", "last": 3}, "pattern"),
        ({"pattern": "http://10.0.0.{page}/", "last": 3}, "pattern"),
        ({"last": 3}, "pattern"),
        ({"pattern": "{page}.html"}, "last"),
        ({"pattern": "{page}.html", "first": 5, "last": 4}, "last"),
        ({"pattern": "{page}.html", "last": 1001}, "last"),
        ({"words": ",".join(map(str, range(101)))}, "words"),
    ],
)
def test_a_bad_listing_is_refused_at_its_field(values, field):
    assert list(listing_form(**values).errors) == [field]


def test_words_are_parted_as_each_language_parts_them():
    form = listing_form(words="健康 养老、医疗，public health; 健康", follow="on")
    assert form.is_valid()
    assert form.plan().words == ["健康", "养老", "医疗", "public health"]


def test_from_the_form_to_the_import_and_fetched_text_stays_text(manager, web, project):
    title = SCRIPT.replace("<", "&lt;") + "健康"
    web.pages |= {"/zc/": listing([("/a.html", title), ("/'><b>", title)]), "/a.html": notice("健康条例")}
    values = {"listing": SITE + "/zc/", "follow": "on", "words": f"健康,{SCRIPT}", "method": "headings"}
    page = manager.post(NEW, values).url
    assert 'hx-trigger="every 1s"' in manager.get(page).text
    run_waiting_jobs()
    run_waiting_jobs()

    text = manager.get(page).text
    assert "Imported 1" in text and "Failed 1" in text and "HTTP 404" in text and "Run again" in text
    assert "Only the first page was read" in text
    assert reverse("import", args=["health", project.imports.get().pk]) in text
    assert "&lt;script&gt;" in text and SCRIPT not in text and "<b>" not in text and "hx-trigger" not in text
    assert "HTTP 404" not in manager.get(page + "?result=imported").text
    assert "No address has this result" in manager.get(page + "?result=known").text
    assert "HTTP 404" in manager.get(page + "?result=state__in&page=x").text
    assert "健康, &lt;script&gt;" in manager.get(page + "copy/").text


def test_a_cancelled_import_is_offered_again(manager, web, harvest, project):
    web.pages["/a.html"] = notice("健康条例")
    run_here(harvest.job)
    lifecycle.cancel(project.imports.get().job)
    page = f"{NEW}{harvest.pk}/"
    assert "Import what was fetched" in manager.get(page).text
    for _click in range(2):
        manager.post(page + "run/", {"import": ""})
    assert Job.objects.filter(state="queued").count() == 1
    run_waiting_jobs()
    run_waiting_jobs()
    assert "Imported 1" in manager.get(page).text
    assert web.asked == ["/a.html"]


def test_queries_do_not_grow_with_addresses_or_harvests(manager, web, harvest, project):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            assert {manager.get(path).status_code for path in (NEW, f"{NEW}{harvest.pk}/")} == {200}
        return len(captured)

    web.pages["/a.html"] = notice("健康条例")
    run_here(harvest.job)
    few, original = queries(), harvest.addresses.get().original
    for n in range(60):
        Address.objects.create(harvest=harvest, kind=3, url=f"{SITE}/{n}", state="fetched", original=original)
        harvesting.start(project, None, Plan([f"{SITE}/{n}"]), send=False)
    assert queries() == few
