"""REFI-QDA codebooks."""

import random
import re
import uuid

import pytest
from lxml import etree

from annotation.codebooks import qdc
from annotation.codebooks.scheme import scheme_of
from annotation.editor import files
from policyhub.core.errors import Refusal
from tests.annotation.editor.test_pages import at, send, upload
from tests.running import ROOT, SHARED
from tests.steps import codebook_of, load, needs_shared


def read(data):
    [part] = files.unpack(
        files.pack("a.QDC", data if isinstance(data, bytes) else data.encode())
    ).parts.values()
    return part


def codebook(codes):
    return f'<CodeBook xmlns="{qdc.NAMESPACE}">\n<Codes>{codes}</Codes></CodeBook>'


@needs_shared
def test_real_files():
    flat, nested = (
        read((SHARED / "peer-exports" / name).read_bytes()) for name in ("taguette.qdc", "nested.qdc")
    )
    assert [each.path for each in flat.entries.values()] == [
        ("xsd:element name",),
        ("CodeBook",),
        ("Variables",),
    ]
    assert [sum(len(path) == depth for path in nested.entries) for depth in (1, 2)] == [4, 40]
    first = next(iter(nested.entries.values()))
    assert (first.path, nested.rules) == (
        ("Negativ/Aufgeregt",),
        {"multi_label": True, "parents_allowed": True},
    )
    assert first.fields == {
        "definition": "All emotions with negative valence and positive arousal.",
        "colour": "red",
    }


def test_a_file_goes_in_on_the_page_and_out_again_the_same(client, cast, project):
    client.force_login(cast.manager)
    inner = '<Code name="资金|a &gt; b" isCodable="true" color="#3a74c6"><Description>甲\n&lt;乙&gt;'
    inner += "</Description></Code>"
    written = codebook(
        f'<Code name="供给" isCodable="false">{inner}</Code><Code name="其他" isCodable="true"/>'
    )
    send(client, send(client, client.get(at("import-codebook")), file=upload(written, "目标.qdc")))
    out = client.get(at("export-codebook", codebook_of(project).pk), {"format": "qdc"}).getvalue()
    assert [cells for _line, cells in qdc.rows_of(out)] == [
        cells for _line, cells in qdc.rows_of(written.encode())
    ]
    codes = list(etree.fromstring(out).iter(f"{{{qdc.NAMESPACE}}}Code"))
    assert [code.get("isCodable") for code in codes] == ["false", "true", "true"]
    assert len({uuid.UUID(code.get("guid")) for code in codes}) == 3


def test_several_dimensions_become_codes_that_cannot_be_chosen(project):
    load(project, "text,labels,labels:goal\nx,A,B")
    own = codebook_of(project)
    part = read(qdc.written(own, scheme_of(own)))
    assert [each.path for each in part.entries.values()] == [
        ("labels",),
        ("labels", "A"),
        ("goal",),
        ("goal", "B"),
    ]


def test_utf_16_and_a_missing_namespace_are_read():
    written = '<?xml version="1.0" encoding="UTF-16"?><CodeBook><Codes><Code name="资金"/></Codes></CodeBook>'
    assert list(read(written.encode("utf-16")).entries) == [("资金",)]


def test_the_colours_are_the_stylesheets_and_each_is_nearest_to_itself():
    css = (ROOT / "policyhub/core/static/core/policyhub.css").read_text(encoding="utf-8")
    assert dict(re.findall(r"\.colour-(\w+) \{ --colour: #(\w+)", css)) == qdc.COLOURS
    part = read(
        codebook(
            "".join(f'<Code name="{name}" color="#{hex.upper()}"/>' for name, hex in qdc.COLOURS.items())
        )
    )
    assert all(entry.fields["colour"] == entry.path[0] for entry in part.entries.values())


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("<CodeBook><Codes>", "not well-formed"),
        ("<Project/>", "<Project>, and must be <CodeBook>"),
        (codebook(""), "no <Code>"),
        (codebook('<Code name="A"><Code guid="1"/></Code>'), "in line 2: It has no name"),
        (codebook('<Code name="A"/>\n<Code name="a"/>'), "“a” in line 3: Another code"),
        (codebook('<Code name="A">' * 9 + "</Code>" * 9), "“A” in line 2"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "secret.txt">]><CodeBook>&e;</CodeBook>', "DOCTYPE"),
    ],
)
def test_a_refusal_names_the_element_at_fault(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)


def test_no_mangled_file_crashes_the_reader():
    chance, outcomes = random.Random(0), set()
    whole = codebook(
        '<Code name="A" color="#f00" isCodable="1"><Description>d</Description><Code name="B"/></Code>'
    )
    for _case in range(600):
        start = chance.randrange(len(whole))
        try:
            read(
                whole[:start]
                + chance.choice(["", "<", "\\", "|", "#", " "])
                + whole[start + chance.randrange(4) :]
            )
            outcomes.add("read")
        except Refusal:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
