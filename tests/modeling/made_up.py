"""Small tasks, models and projects for the tests of the learners and the loop."""

import random
import textwrap

import numpy as np

from modeling.learners.features import Space, Texts
from modeling.learners.quick import Lesson, Training, holdout_groups
from modeling.learners.task import Question, Task
from tests.steps import codebook_of, load, table

CLEAR = {"Funds": "设立专项资金补贴", "Talent": "培养引进专业人才"}
WORDS = {
    "供给 > 资金": "资金 补贴 财政 经费 拨款 投入",
    "供给 > 人才": "人才 培养 引进 教师 培训 专家",
    "环境 > 法规": "法规 处罚 监管 条例 执法 许可",
}
FILLER = textwrap.wrap("推进加强完善落实工作地区部门发展建设体系机制服务企业社会管理水平", 2)


def question(size, multi_label=True, within=None, choosable=None, exclusive=(), max_labels=0):
    within = np.eye(size, dtype=bool) if within is None else np.array(within, dtype=bool)
    choosable = np.ones(size, dtype=bool) if choosable is None else np.array(choosable, dtype=bool)
    return Question(multi_label, within, choosable, np.isin(np.arange(size), exclusive), max_labels)


def task_of(chosen, multi_label=True, judged=None, **rules):
    chosen = np.array(chosen, dtype=bool)
    judged = np.ones_like(chosen) if judged is None else judged
    return Task(question(chosen.shape[1], multi_label, **rules), chosen, judged)


class Fitted(Training):
    def __init__(self, texts, task, descriptions=None, others=("其他",)):
        descriptions = descriptions or [""] * task.chosen.shape[1]
        self.space = Space.of(Texts.alone([*texts, *others]), descriptions)
        groups, read = holdout_groups(texts, range(len(texts)), seed=0), self.read
        examples = read(texts) if texts else read(others)[:0]
        super().__init__(Lesson(examples, groups, [task], read(descriptions), read(others)))

    def read(self, texts):
        return self.space.points(Texts.alone(texts))

    def predict(self, texts):
        return self.model.predict(self.read(texts))[0]


def sentence(label, chance, telling=2):
    return "，".join(chance.sample(WORDS[label].split(), telling) + chance.sample(FILLER, 5))


def load_sentences(project, labelled, unlabelled=0, prefix="s", **options):
    """Rows whose labels, in turn, can be told from their words. Even rows are from the north."""
    chance, rows = random.Random(prefix), []
    for row in range(labelled + unlabelled):
        label = list(WORDS)[row % 3]
        rows.append([f"{prefix}{row}", sentence(label, chance), label * (row < labelled), "北南"[row % 2]])
    load(project, table([["id", "text", "labels", "region"], *rows]), **options)
    return codebook_of(project)
