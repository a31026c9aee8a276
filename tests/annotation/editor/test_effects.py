import random
from collections import Counter
from contextlib import suppress
from functools import partial

import pytest

from annotation.codebooks import editing, reshaping
from annotation.coding.models import FinalAnswer, Item, Queue
from annotation.editor.effects import attempt, effects
from policyhub.core.errors import Refusal
from policyhub.core.models import Job
from tests.codebooks import label, outline, rule_on, settled, tree_of
from tests.steps import answer_next, codebook_of, exported, load, table, write_codebook


def test_a_preview_counts_what_a_merge_touches_and_leaves_no_trace(project, cast):
    rows = "1,x,甲,A\n1,x,乙,B\n2,y,甲,A|B\n3,z,,A\n4,w,,A\n5,v,甲,C"
    load(project, f"id,text,coder,labels\n{rows}")
    source, jobs = label(project, "A"), Job.objects.count()
    codebook = source.dimension.codebook
    trial = attempt(codebook, partial(reshaping.merge, source, cast.manager, label(project, "B")), None)
    assert +effects(codebook, trial) == {"answers": 2, "decisions": 2, "changed": 4, "settled": 1}
    assert (codebook.revision, Job.objects.count()) == (1, jobs)
    reshaping.retire(label(project, "C"), cast.manager)
    assert outline(project) == ["A", "B"]


def test_a_previews_queries_do_not_grow_with_the_units(project, cast, django_assert_max_num_queries):
    load(project, table([["text", "labels"], *([n, "AB"[n % 2]] for n in range(3000))]))
    source = label(project, "A")
    trial = attempt(source.dimension.codebook, partial(reshaping.retire, source, cast.manager), None)
    with django_assert_max_num_queries(14):
        counts = effects(codebook_of(project), trial)
    assert +counts == {"decisions": 1500, "withdrawn": 1500, "queued": 1500}


def standings(project):
    items = Item.objects.of(settled(project)).order_by("unit").values_list("pk", "state", "vacancies")
    finals = dict(FinalAnswer.objects.values_list("item", "labels"))
    tree = tree_of(project)
    paths = {pk: [(id_, tree.path_of(id_)) for id_ in labels] for pk, labels in finals.items()}
    return [(state, vacancies, paths.get(pk)) for pk, state, vacancies in items]


def any_change(chance, project, author, step):
    dimension = codebook_of(project).dimensions.get()
    labels = list(dimension.labels.order_by("pk"))
    one, other = chance.choice(labels), chance.choice(labels)
    flip = chance.random() < 0.5
    return dimension.codebook, chance.choice(
        [
            partial(reshaping.move, one, author, other if flip else None),
            partial(reshaping.merge, one, author, other, flip),
            partial(reshaping.retire, one, author),
            *(partial(reshaping.restore, each, author) for each in labels[-9:] if each.retired_at),
            partial(
                reshaping.split, one, author, [f"x{step}", f"y{step}"], chance.choice(reshaping.Fate.values)
            ),
            partial(editing.describe_label, one, author, f"r{step}", exclusive=flip),
            partial(editing.add_labels, dimension, author, [(f"n{step}",)], one, ruled_out=flip),
            partial(
                editing.set_rules, dimension, author, parents_allowed=flip, max_labels=chance.randint(1, 3)
            ),
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_through_any_changes_a_preview_tells_what_happens_and_the_work_can_be_finished(project, cast, seed):
    chance = random.Random(seed)
    write_codebook(project, cast.manager, "P\n a\n b\nQ\n c\n d\nR\nS", multi_label=True)
    Queue.objects.update(majority=seed % 2)

    def pick():
        tree = tree_of(project)
        nodes = [node for node in tree.nodes if tree.is_choosable(node)]
        chosen = chance.sample(nodes, min(len(nodes), chance.choice([0, 1, 1, 2])))
        return [node.full_name for node in chosen[: 1 if tree.breach([n.label.pk for n in chosen]) else 2]]

    coders = [[""], ["甲"], ["甲", "乙"], ["甲", "乙", "丙"]]
    rows = ([n, n, coder, "|".join(pick()) or "(none)"] for n in range(24) for coder in coders[n % 4])
    load(project, table([["id", "text", "coder", "labels"], *rows]))
    for step in range(14):
        rule_on(project, chance.randrange(24), cast.reviewer, *pick())
        before = standings(project)
        codebook, change = any_change(chance, project, cast.manager, step)
        with suppress(Refusal):
            trial = attempt(codebook, change, None, always_ask=True)
            told = effects(codebook, trial) if trial else Counter()
            change()
            pairs = list(zip(before, standings(project), strict=True))
            assert told["queued"] == sum(new[1] > old[1] for old, new in pairs)
            assert told["settled"] == sum((old[0], new[0]) == ("disputed", "final") for old, new in pairs)
            assert told["disputed"] == sum(old[0] != new[0] == "disputed" for old, new in pairs)
            assert told["changed"] + told["withdrawn"] == sum(old[2] != new[2] for old, new in pairs)
        for _ in range(min(3, Item.objects.filter(vacancies__gt=0).count())):
            answer_next(settled(project), cast.ann, *pick())

    while Item.objects.filter(vacancies__gt=0).exists():
        answer_next(settled(project), cast.ann, *pick())
    tree = tree_of(project)
    for final in FinalAnswer.objects.all():
        # A decision for a label stands even if no later answer chooses one of its new children.
        assert tree.checked(final.labels, former_leaves=final.source != "answers") == final.labels
    assert exported(project, "labels").count("") == Item.objects.filter(state="disputed").count()
