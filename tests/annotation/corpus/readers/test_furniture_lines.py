"""What sites and printers add to a text. The documents are invented."""

from annotation.corpus.readers import furniture
from annotation.corpus.segmenter import Source


def test_a_credit_after_a_button_is_furniture():
    source = furniture.strip(Source.of("湿地要保护。\n【打印】【我要纠错】 责任编辑：王五"))
    assert source.text == "湿地要保护。"
