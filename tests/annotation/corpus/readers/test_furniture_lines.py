"""What sites and printers add to a text. The documents are invented."""

from annotation.corpus.readers import furniture
from annotation.corpus.segmenter import Aside, Source


def test_a_credit_after_a_button_is_furniture():
    source = furniture.strip(Source.of("湿地要保护。\n【打印】【我要纠错】 责任编辑：王五"))
    assert source.text == "湿地要保护。"


def test_a_printers_notes_and_page_heads_are_set_aside():
    note, page = "<<NOTE: 16 USC 1\nnote.>>", "[[Page 120 STAT. 7]]"
    source = furniture.strip(Source.of(f"SEC. 2. {note} DUTY.\nBogs shall be\n\n{page}\n\nkept wet."))
    assert source.text == "SEC. 2.\n DUTY.\nBogs shall be\nkept wet."
    assert source.removed == [(Aside.NOTES, note), (Aside.RUNNING, page)]
