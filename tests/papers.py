"""Invented policy documents."""

import io
import random
import zipfile

_MEASURES = ["设立专项资金", "培养紧缺人才", "建设示范园区", "完善行业标准", "扩大政府采购", "落实税收优惠"]
_FIELDS = ["康复护理", "中医养生", "智慧养老", "体育健身", "商业保险", "医疗器械", "健康旅游", "母婴照护"]


def opinion(seed=1, city="苏州市", subject="促进健康产业发展", year=2020):
    """It has five units, whose sentences differ with the seed."""
    chance = random.Random(seed)

    def measures():
        return "".join(
            f"围绕{chance.choice(_FIELDS)}{chance.choice(_MEASURES)}，"
            f"每年安排不少于{chance.randrange(100, 9999)}万元。"
            for _ in range(4)
        )

    return f"""{city}人民政府关于{subject}的意见
{city[0]}府〔{year}〕{seed}号
一、总体要求
{measures()}
二、重点任务
（一）加大投入。{measures()}
（二）培养人才。{measures()}
（三）拓展市场。{measures()}
三、保障措施
{measures()}
{city}人民政府
{year}年3月5日"""


def as_page(text):
    title, *lines = text.split("\n")
    menu = "".join(
        f'<li><a href="/{n}">{name}</a></li>' for n, name in enumerate(["首页", "政务公开", "互动交流"])
    )
    body = "".join(f"<p>{line}</p>" for line in lines)
    return f"<html><body><ul class=nav>{menu}</ul><div><h1>{title}</h1>{body}</div></body></html>"


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()
