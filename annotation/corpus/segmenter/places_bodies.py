"""The words by which national bodies, their branches and document numbers are known."""

import re


def _any_of(words: str) -> str:
    return "(?:" + "|".join(sorted(words.split(), key=len, reverse=True)) + ")"


_MINISTRIES = _any_of(
    """外交 国防 教育 科学技术 科技 工业和信息化 工业信息化 工信 公安 国家安全 安全 民政 司法 财政
    人力资源和社会保障 人力资源社会保障 人社 自然资源 生态环境 住房和城乡建设 住房城乡建设 住建 交通运输
    水利 农业农村 商务 文化和旅游 文化旅游 文旅 退役军人事务 退役军人 应急管理 应急
    监察 人事 劳动和社会保障 劳动保障 劳动人事 劳动 国土资源 国土 环境保护 环保 建设 城乡建设环境保护 铁道
    交通 信息产业 农业 农牧渔业 林业 文化 卫生 对外贸易经济合作 对外经济贸易 外经贸 国内贸易 商业 物资
    邮电 电力 电力工业 水利电力 能源 地质矿产 广播电影电视 煤炭工业 机械工业 电子工业 机械电子工业
    冶金工业 化学工业 化工 轻工业 纺织工业 航空航天工业 中宣 中组 中联 总参谋 总政治 总后勤 总装备"""
)
_ORGANS = _any_of(
    """国务院 政务院 中共中央 党中央 中央人民政府 中央军委 中央军事委员会 中办 国办 中纪委 全国人大
    全国人民代表大会 全国政协 中国人民政治协商会议全国委员会 最高人民法院 最高人民检察院 最高法 最高检
    共青团中央 团中央 全国总工会 中华全国 全国妇联 全国工商联 中国残联 中国科协 中国人民解放军
    中国人民银行 人民银行 央行 审计署 新闻出版署 中国科学院 中科院 中国工程院 中国社会科学院
    银保监会 银监会 保监会 证监会 电监会 国防科工委 国防科工局 供销合作总社 供销总社 国铁集团 国管局
    黄河水利委员会 长江水利委员会 淮河水利委员会 海河水利委员会 珠江水利委员会 松辽水利委员会
    太湖流域管理局 长江航务管理局 自然资源部北海局 国家海洋局北海分局"""
)
_ADMINISTRATIONS = _any_of(
    """海关 税务 市场监管 市场监督管理 金融监管 金融监督管理 广电 广播电视 体育 工商 工商行政管理 质检
    安全监管 安监 食品药品监管 食药监 新闻出版 新闻出版广电 环保 民航"""
)
# Words that open the name of a national body, but also titles on any subject (国家公园, 中央预算).
_NATIONWIDE = "(?:国家(?!级)|全国|中央|中国(?![(])|中华)"
_COUNTRY = "中华人民共和国"
_MINISTRY = "部(?![门分队署件位])"
_BODY_ENDING = (
    f"(?:委员会|委(?![员托])|总署|局|{_MINISTRY}|银行(?!保险|业)|[监总]会|联合会|小组"
    "|办公[厅室]|办(?![法理学公]))"
)

NATIONAL_BODY = re.compile(
    f"(?:{_COUNTRY})?(?:{_ORGANS}|{_MINISTRIES}{_MINISTRY}|{_ADMINISTRATIONS}总[局署]"
    f"|{_NATIONWIDE}(?:(?!大学|学院|公司|区).){{1,16}}?{_BODY_ENDING})"
    f"|{_COUNTRY}"
)
NATIONWIDE = re.compile(_NATIONWIDE)
# The State Council's gazette leaves out the 国家, but every province and city has these bodies too.
BARE_BODY = re.compile(
    _any_of(
        """发展改革委 发展和改革委员会 发改委 卫生健康委 卫健委 卫生计生委 人口计生委 国资委 民委 网信办
        扶贫办 能源局 林草局 林业局 药监局 医保局 民航局 铁路局 邮政局 文物局 统计局 气象局 地震局 外汇局
        知识产权局 中医药局 粮食和储备局 粮食局 烟草局 海洋局 旅游局 版权局 移民局 疾控局 乡村振兴局
        矿山安监局 自然科学基金委 认监委 标准委"""
    )
)
# What follows the place in the name of a national body's local branch.
BRANCH = re.compile(
    "(?:(?:(?!政府).){0,12}?区)?"
    + _any_of(
        """税务 监管 监察 分局 局 管理局 分行 支行 中心支行 总部 营业管理部 调查队 调查总队 办事处 专员
        特派 财政监察 海关 海事 出入境 分院 分署"""
    )
)
GOVERNMENT = re.compile(".{0,14}?(?:政府|行署|行政公署|委|厅|局|办|海关|法院|检察院|人大|政协)")
NOT_GOVERNMENT = re.compile(
    "(?:(?!政府|[委厅局]).){0,8}?(?:大学|学院|公司|集团|银行|交易所|医院|协会|学会|合作组织|冬奥|奥运|世博|流域)"
)
ZONE = re.compile(
    "(?:(?!政府|[委厅局]).){0,14}?"
    "(?:开发区|经开区|高新区|园区|新区|保税港?区|[试实]验区|自贸区|示范区|合作区|度假区|名胜区|管理区|科学城)"
)

# A document number opens with the place's abbreviation, or with a national body's.
NATIONAL_NUMBER = re.compile(
    "(?:中办?发|国(?:办|发|函|令|阅|科|税|卫|土|资|环|市监|能|医|药监|知|家)|主席令|法[释发办]|高检|银发|银办发"
    "|银保?监|保监|证监|汇发|署|税总|发改|工信[部厅]|人社[部厅]|劳社[部厅]|财[税预建金会库教社农资办综企行关]"
    "|教[高基职师发办技财]|民[发办函]|建[办标城市质房科]|环[发办]|农[办发]|商[办资贸]|自然资[发办规]|医保[发办])"
)
# Several places share an abbreviation: 苏财购 is Jiangsu's or Suzhou's, 宁政发 Ningxia's or Nanjing's.
_ABBREVIATIONS = """
    京:北京 津:天津 沪:上海 渝:重庆 冀:河北 晋:山西 内:内蒙古,内江 辽:辽宁 辽府:辽源
    吉:吉林,吉安 吉政:吉林 黑:黑龙江 苏:江苏,苏州 苏政:江苏 苏府:苏州 内政:内蒙古 浙:浙江 皖:安徽 闽:福建
    赣:江西 鲁:山东 豫:河南 鄂:湖北,鄂尔多斯 鄂政:湖北 湘:湖南 粤:广东 桂:广西 琼:海南 川:四川 黔:贵州
    云:云南,云浮 云政:云南 藏:西藏 陕:陕西 甘:甘肃,甘孜 甘政:甘肃 青:青海,青岛 宁:宁夏,南京,宁德,西宁
    新:新疆,新乡,新余 新兵:新疆 深:深圳 穗:广州 杭:杭州 甬:宁波 厦:厦门 榕:福州 蓉:成都 锡:无锡,锡林郭勒
    锡政:无锡 哈:哈尔滨,哈密 沈:沈阳 郑:郑州 珠:珠海 佛:佛山 筑:贵阳 并:太原"""
ABBREVIATIONS = dict(entry.split(":") for entry in _ABBREVIATIONS.split())
# What follows the abbreviation when the number is the place's own and not one of its districts' (京海政).
NUMBER_ORGAN = re.compile(
    "[政府办发委财教科人民环建交农商卫税司审]|工信|经信|医保|市监|国资|国土|自然|住建|应急|文旅|水[利务]|公[安通]"
)
