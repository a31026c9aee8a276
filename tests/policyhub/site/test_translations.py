import shutil
import sys

import pytest
from babel.messages.pofile import read_po

from tests.running import ROOT, policyhub


@pytest.mark.skipif(not shutil.which("xgettext"), reason="GNU gettext is not installed")
def test_every_string_of_the_interface_is_in_chinese_too(tmp_path):
    for folder in "policyhub", "annotation", "modeling", "analytics", "templates":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "manage.py", tmp_path)  # run from there, it finds the copy's settings
    policyhub(tmp_path / "home", "makemessages", "--locale", "zh_Hans", command=[sys.executable, "manage.py"])
    with (tmp_path / "policyhub/locale/zh_Hans/LC_MESSAGES/django.po").open("rb") as stream:
        messages = [message for message in read_po(stream) if message.id]
    assert len(messages) > 100
    assert [message.id for message in messages if message.fuzzy or not message.string] == []
