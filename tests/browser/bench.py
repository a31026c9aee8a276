"""Setting a running site up for the labelling page, and reading what it stored."""

import json
import sqlite3
import sys
from contextlib import closing

from tests.running import PASSWORD, ROOT, policyhub

PRELUDE = """
import csv, django
django.setup()
from annotation.codebooks import editing, reshaping, sheets
from annotation.codebooks.models import *
from annotation.coding.models import *
from policyhub.core.models import *
from tests.steps import *
admin, project = User.objects.get(username="admin"), Project.objects.get_or_create(name="p", title="p")[0]
"""


def in_site(home, code):
    """Run Python on the site's own data."""
    settings = {"DJANGO_SETTINGS_MODULE": "policyhub.site.settings", "PYTHONPATH": str(ROOT)}
    policyhub(home, "-c", PRELUDE + code, command=[sys.executable], **settings)


def open_bench(page, home, units, sheet):
    """`units` and `sheet` are the rows of a table of units and of a codebook."""
    (home / "rows.json").write_text(json.dumps([units, sheet]))
    in_site(
        home,
        f"""import json
units, (header, *rows) = json.load(open({str(home / "rows.json")!r}))
editing.create_from_sheet(project, admin, sheets.read_sheet(header, enumerate(rows, 2)), "Topics")
load(project, table(units))
""",
    )
    page.goto("/projects/p/label/")
    page.wait_for_selector("#bench")
    return page


def column(home, query):
    with closing(sqlite3.connect(home / "policyhub.sqlite3", timeout=30)) as database, database:
        return [value for (value,) in database.execute(query)]


def stored(home):
    """Each answer's label names, oldest first."""
    names = dict(map(json.loads, column(home, "SELECT json_array(id, name) FROM codebooks_label")))
    answers = map(json.loads, column(home, "SELECT labels FROM coding_answer ORDER BY id"))
    return [" ".join(names[pk] for ids in answer.values() for pk in ids) for answer in answers]


def item_on(page):
    return page.get_attribute("#workbench", "data-item")


def sign_in(page, username):
    page.goto("/sign-in/")
    page.fill("[name=username]", username)
    page.fill("[name=password]", PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url("/")


def new_tab(page, address="/projects/p/label/"):
    tab = page.context.new_page()
    tab.goto(address)
    return tab
