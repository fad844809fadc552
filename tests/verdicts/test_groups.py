"""One change on many pages is one group."""

import pytest

from tests.verdicts.pages import at, prose


def page(seed, brand="Acme", colour="#224488", banner="", footer="Terms", own=""):
    """Pages differ in their title, their text and their length, and so in where the footer lies."""
    bar = f"position:sticky;top:0;padding:9px;color:#fff;background:{colour}"
    title = at(300, 9, f"Page {seed**5}")
    body = f'<div style="padding-bottom:{seed}px">{prose(seed, seed * 5)}</div>'
    return f'{banner}<div style="{bar}">{brand}{title}</div>{body}<div>{footer}</div>{own}'


@pytest.fixture
def group(court):
    baselines = {}

    def group(seed, **change):
        if seed not in baselines:
            baselines[seed] = court.baseline(page(seed), fps=4)
        judged = court.judge(baselines[seed], page(seed, **change), fps=4, repeatable=False)
        assert judged.verdict == "changed"
        return judged.comparison.group

    return group


def test_a_shared_change_is_one_group_and_each_other_change_is_another(group):
    changes = [
        {"brand": "Apex"},
        {"colour": "#22448f"},
        {"footer": "Legal"},
        {"banner": '<div style="height:30px;background:gold">Sale</div>'},
    ]
    groups = [{group(seed, **change) for seed in (2, 5)} for change in changes]
    assert [len(it) for it in groups] == [1] * len(changes)
    others = [
        {"brand": "Ajax"},
        {"colour": "#2a4488"},
        {"banner": changes[3]["banner"].replace("Sale", "Sold")},
    ]
    others += [change | {"own": at(500, 200, "Beta")} for change in changes]
    names = [it.pop() for it in groups] + [group(2, **change) for change in others]
    assert len(set(names)) == len(names)


def test_a_word_that_pushes_each_pages_own_title_along_is_one_group(court):
    def pushed(word, title):
        return court(f"Manual / {title}", f"{word} / {title}", fps=4, repeatable=False).comparison.group

    titles = ["Reading and writing files", "How every page is judged by the farm"]
    assert pushed("Handbook", titles[0]) == pushed("Handbook", titles[1]) != pushed("Textbook", titles[1])


def test_noise_does_not_part_a_group(court):
    def noisy(seed):
        brands = enumerate(("Acme", "Apex", "Apex"))
        return court(*(page(seed, it, own=at(500, 200, seed + 3 * take)) for take, it in brands)).comparison

    one, other = noisy(1), noisy(2)
    assert one.noise and other.noise
    assert one.group and one.group == other.group
