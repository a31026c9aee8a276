"""Expected values are model-labelled; the titles and numbers are invented."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from annotation.corpus.segmenter.places import Place, locate
from annotation.corpus.segmenter.places_divisions import gazetteer

UNKNOWN = Place()
NATIONAL = Place(level="national")
GUANGDONG = Place("广东省", "", "provincial")
SHENZHEN = Place("广东省", "深圳市", "city")
IN_SHENZHEN = Place("广东省", "深圳市", "county")
SUZHOU = Place("江苏省", "苏州市", "city")
BEIJING = Place("北京市", "北京市", "provincial")
SHANGHAI = Place("上海市", "上海市", "provincial")
GUANGXI = Place("广西壮族自治区", "", "provincial")
LISTED = sorted(place for place in gazetteer().everywhere if place.county != "?")


@pytest.mark.parametrize(
    ("issuer", "expected"),
    [
        ("广东省人民政府办公厅", GUANGDONG),
        ("广西财政厅", GUANGXI),
        ("中共深圳市委", SHENZHEN),
        ("中国共产党深圳市委员会", SHENZHEN),
        ("深 圳 市 人 民 政 府", SHENZHEN),
        ("深圳海关", SHENZHEN),
        ("北京市城乡建设委员会", BEIJING),
        ("北京市场监管局", BEIJING),
        ("阿坝州人民政府办公室", Place("四川省", "阿坝藏族羌族自治州", "city")),
        ("恩施州财政局", Place("湖北省", "恩施土家族苗族自治州", "city")),
        ("恩施市财政局", Place("湖北省", "恩施土家族苗族自治州", "county")),
        ("吉林省教育厅", Place("吉林省", "", "provincial")),
        ("吉林市教育局", Place("吉林省", "吉林市", "city")),
        ("海南州人民政府", Place("青海省", "海南藏族自治州", "city")),
        ("河北区人民政府", Place("天津市", "天津市", "county")),
        ("河南县人民政府", Place("青海省", "黄南藏族自治州", "county")),
        ("襄樊市人民政府", Place("湖北省", "襄阳市", "city")),
        ("毕节地区行政公署", Place("贵州省", "毕节市", "city")),
        ("密云县人民政府", Place("北京市", "北京市", "county")),
        ("坪山区人民政府办公室", IN_SHENZHEN),
        ("深圳市南山区科技创新局", IN_SHENZHEN),
        ("仙桃市人民政府", Place("湖北省", "", "county")),
        ("东莞市长安镇人民政府", Place("广东省", "东莞市", "county")),
        ("广东省某某县财政局", Place("广东省", "", "county")),
        ("某某县人民政府", Place(level="county")),
        ("朝阳区人民政府", Place(level="county")),
        ("省教育厅", Place(level="provincial")),
        ("市人民政府", UNKNOWN),
        ("苏州工业园区管理委员会", Place("江苏省", "苏州市", "")),
        ("中国（上海）自由贸易试验区管理委员会", Place("上海市", "上海市", "")),
        ("新疆生产建设兵团办公厅", Place("新疆维吾尔自治区", "", "provincial")),
        ("新疆生产建设兵团第八师", Place("新疆维吾尔自治区", "", "city")),
        ("国家税务总局广东省税务局", GUANGDONG),
        ("国家税务总局 深圳市南山区税务局", IN_SHENZHEN),
        ("中国人民银行上海分行", SHANGHAI),
        ("中国银行保险监督管理委员会上海监管局", SHANGHAI),
        ("财政部驻广东省财政监察专员办事处", GUANGDONG),
        ("中华人民共和国深圳海关", SHENZHEN),
        ("山东黄河河务局", Place("山东省", "", "provincial")),
        ("北京大学学位评定委员会", UNKNOWN),
        ("中国农业大学党委", UNKNOWN),
        ("上海证券交易所", UNKNOWN),
        ("市场监管局", UNKNOWN),
        ("The White House", UNKNOWN),
    ],
)
def test_an_issuer_gives_its_government(issuer, expected):
    assert locate([issuer]) == expected


NATIONAL_BODIES = """
    国务院办公厅 中共中央组织部 中国共产党中央委员会 全国人民代表大会常务委员会 最高人民法院 市场监管总局
    国家发展改革委 发展改革委 人力资源社会保障部 劳动和社会保障部 工信部 中国证券监督管理委员会 中央网信办
    水利部黄河水利委员会 长江水利委员会 国家海洋局北海分局 中华人民共和国教育部"""


@pytest.mark.parametrize("issuer", NATIONAL_BODIES.split())
def test_a_national_body_has_no_province_whatever_its_subject(issuer):
    assert locate([issuer], "关于支持山东发展的意见") == NATIONAL
    assert locate([], f"{issuer}关于支持山东发展的意见") == NATIONAL


@pytest.mark.parametrize(
    ("issuers", "expected"),
    [
        (["广东省人民政府", "科技部"], NATIONAL),
        (["科技部广东省人民政府"], NATIONAL),
        (["财政部", "北京市财政局"], NATIONAL),
        (["深圳市财政局、广东省财政厅"], GUANGDONG),
        (["深圳市财政局", "省财政厅"], GUANGDONG),
        (["深圳市财政局", "市教育局", "发展改革委"], SHENZHEN),
        (["广东省财政厅国家税务总局广东省税务局"], GUANGDONG),
        (["深圳市人民政府", "东莞市人民政府"], Place("广东省", "", "city")),
        (["北京市人民政府", "河北省人民政府"], Place(level="provincial")),
    ],
)
def test_joint_issuers_take_the_highest_level(issuers, expected):
    assert locate(issuers) == expected


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("广东省渡口管理条例", GUANGDONG),
        ("【已废止】深圳经济特区渡口条例", SHENZHEN),
        ("2023年深圳市政府工作报告", SHENZHEN),
        ("关于联合印发《深圳市坪山区渡口办法》的通知", IN_SHENZHEN),
        ("广东省实施《中华人民共和国渡口法》办法", GUANGDONG),
        ("广西实施《中华人民共和国渡口法》办法", Place("广西壮族自治区")),
        ("云南省普洱茶管理条例", Place("云南省", "", "provincial")),
        ("晋城市城区养犬规定", Place("山西省", "晋城市", "city")),
        ("中华人民共和国海南自由贸易港法", NATIONAL),
        ("全国渡口建设规划", NATIONAL),
        ("关于转发《国务院关于渡口的意见》的通知", UNKNOWN),
        ("关于转发广东省渡口办法的通知", UNKNOWN),
        ("日照标准管理办法", UNKNOWN),
        ("矿区生态修复办法", UNKNOWN),
        ("司法部门渡口工作规则", UNKNOWN),
        ("台湾同胞渡口须知", UNKNOWN),
        ("National Ferry Strategy", UNKNOWN),
    ],
)
def test_the_start_of_a_title_stands_in_for_the_issuer(title, expected):
    assert locate([], title) == expected


@pytest.mark.parametrize(
    ("number", "expected"),
    [
        ("国办发〔2016〕3号", NATIONAL),
        ("财税[2016]3号", NATIONAL),
        ("粤府〔2020〕3号", GUANGDONG),
        ("广东省人民政府令第3号", GUANGDONG),
        ("皖政办〔2020〕3号", Place("安徽省", "", "provincial")),
        ("苏府〔2020〕3号", SUZHOU),
        ("苏财购〔2020〕3号", Place("江苏省")),
        ("京海政发〔2020〕3号", Place("北京市", "北京市")),
        ("黔南府发〔2020〕3号", Place("贵州省", "黔南布依族苗族自治州", "city")),
        ("宁政发〔2020〕3号", UNKNOWN),
        ("第3号", UNKNOWN),
    ],
)
def test_a_number_gives_only_what_its_prefix_settles(number, expected):
    assert locate([], number=number) == expected


@pytest.mark.parametrize(
    ("region", "expected"),
    [
        ("全国", NATIONAL),
        ("国家", NATIONAL),
        ("广东", Place("广东省")),
        ("深圳", Place("广东省", "深圳市")),
        ("广东省/深圳市", Place("广东省", "深圳市")),
        ("北京朝阳", Place("北京市", "北京市", "county")),
        ("昆山", Place("江苏省", "苏州市", "county")),
        ("广东、广西", UNKNOWN),
        ("中国", UNKNOWN),
    ],
)
def test_a_region_says_where_but_not_which_government_there(region, expected):
    assert locate([], region=region) == expected


@pytest.mark.parametrize(
    ("issuer", "others", "expected"),
    [
        ("朝阳区人民政府", {"region": "吉林"}, Place("吉林省", "长春市", "county")),
        ("南山区人民政府", {"number": "深南府〔2020〕3号"}, IN_SHENZHEN),
        ("某某县人民政府", {"region": "苏州"}, Place("江苏省", "苏州市", "county")),
        ("市人民政府", {"region": "苏州"}, SUZHOU),
        ("市人民政府", {"region": "昆山"}, Place("江苏省", "苏州市", "county")),
        ("市政府办公厅", {"region": "上海"}, SHANGHAI),
        ("市财政局", {"title": "关于印发《深圳市渡口办法》的通知"}, SHENZHEN),
        ("省教育厅", {"region": "深圳"}, GUANGDONG),
        ("自治区人民政府", {"number": "桂政发〔2020〕3号"}, GUANGXI),
        ("高新区管委会", {"title": "苏州市渡口办法"}, Place("江苏省", "苏州市")),
        ("卫生健康委", {"region": "广东"}, Place("广东省")),
        ("", {"number": "苏财购〔2020〕3号", "region": "苏州"}, SUZHOU),
        ("", {"title": "国家公园渡口办法", "number": "粤府〔2020〕3号"}, GUANGDONG),
        ("广东省人民政府", {"title": "深圳市渡口办法", "region": "河北"}, GUANGDONG),
        ("国务院", {"title": "深圳市渡口办法", "region": "广东"}, NATIONAL),
    ],
)
def test_weaker_evidence_settles_but_never_overrules(issuer, others, expected):
    assert locate([issuer], **others) == expected


def test_every_listed_government_is_found_by_its_whole_name():
    levels = Counter(place.level for place in LISTED)
    assert (levels["provincial"], levels["city"]) == (34, 334)  # 333 and the former 莱芜市
    for province, city, county, level in LISTED:
        name = province + (city if city != province else "") + county
        assert locate([name + "人民政府"]) == (province, city, level), name


_PIECES = "广东 深圳 朝阳 吉林 省 市 区 县 州 国家 税务局 人民政府 中共 关于 印发 《 兵团 园区 粤 苏 府 ( 、"
_FIELDS = st.lists(st.sampled_from([*_PIECES.split(), " "]) | st.text(max_size=2), max_size=8).map("".join)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(_FIELDS, max_size=3), _FIELDS, _FIELDS, _FIELDS)
def test_any_input_gives_a_place_that_exists(issuers, title, number, region):
    province, city, level = locate(issuers, title, number, region)
    assert (province, city) in {("", "")} | {(p.province, c) for p in LISTED for c in (p.city, "")}
    assert level in ("national", "provincial", "city", "county", "")
    assert not (level == "national" and province)
    assert not (level == "provincial" and city and city != province)


def test_only_the_start_of_a_huge_field_is_read():
    padding = " " * 1_000_000
    assert locate(["深圳市财政局" + padding + "国务院"], padding, padding, padding) == SHENZHEN
