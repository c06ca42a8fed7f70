import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gdtui import InputError
from gdtui.lessons.lesson import BUILT_IN, Page, read_lesson
from gdtui.lessons.player import Player
from gdtui.lessons.variables import BLANK
from gdtui.tui import still
from gdtui.views.dashboard import Dashboard
from gdtui.views.lesson_page import LessonPage, handout

SMALL = """title = "Mine"
source = "line"

[[page]]
title = "One"
commands = ["step 2", "let then = w", "step"]
text = "From {then:3} to {w:3}, {{not a blank}}."
"""


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_lesson_takes_its_model_answers_and_no_wrong_ones(name):
    player = Player(read_lesson(name))
    do, screen = player.debugger.execute, Dashboard(lesson=LessonPage(player))
    for number, page in enumerate(player.lesson.pages, 1):
        assert player.number == number
        shown = "\n".join(still.draw(screen, player.debugger.workspace, (80, 24)).whole().lines())
        assert "PgDn" not in shown, "the page must fit at 80x24"
        assert not re.search(r"\bnone\b(?! will)|\{", " ".join(text for _, text in player.paragraphs()))
        if page.question:
            assert "go up" not in "".join(line[35:] for line in shown.splitlines())
            for wrong in set(range(len(page.choices))) - {player.right_choice}:
                assert do(f"answer {wrong + 1}").data["paragraphs"][0].startswith("Not that one. ")
        if page.question or page.task:
            assert (do("next").data["solved"], player.number) == (False, number)
            for line in page.solution or [f"answer {player.right_choice + 1}"]:
                do(line)
            assert "right" in [role for role, _ in player.paragraphs()]
        last = do("next")
    assert last.data.get("end") or (player.lesson.name, player.number) == (BUILT_IN[BUILT_IN.index(name) + 1], 1)


@pytest.mark.parametrize("name", BUILT_IN)
def test_no_result_is_typed_into_a_lesson(name):
    for page in read_lesson(name).pages:
        told = [page.text, page.question, page.hint.replace("epoch", ""), page.after]
        told += [text for choice in page.choices for text in (choice.text, choice.why)]
        assert not re.findall(r"(?<![a-z])\d", BLANK.sub("", " ".join(told)))


def test_a_wrong_try_at_a_task_is_not_accepted():
    player = Player(read_lesson("alpha"))
    replies = [player.debugger.execute(line) for line in ("page 5", "alpha 0.01", "continue", "next")]
    assert (replies[-1].data["paragraphs"][0][:8], player.number) == ("Not yet.", 5)


def test_going_back_restores_the_scene():
    player = Player(read_lesson("scaling"))
    scene, text = player.debugger.descent.state, player.paragraphs()
    for line in ("next", "open cancer", "break step > 3", "step 9", "previous"):
        player.debugger.execute(line)
    assert (player.debugger.descent.state, player.paragraphs(), player.debugger.workspace.breakpoints) == (
        scene,
        text,
        {},
    )


def test_a_handout_has_the_text_tables_plots_and_answers():
    text = "\n".join(handout(Player(read_lesson("bowl"))))
    assert all(
        part in text for part in ("9. How far?", "74.66667", "Cost bowl", "7. Which way?: choice 1. A negative slope")
    )


def rehearsed(path, text):
    path.write_text(text)
    player = Player(read_lesson(str(path)))
    player.rehearse()
    return player


def test_a_teachers_lesson_with_its_own_table(tmp_path, csv):
    assert rehearsed(tmp_path / "a.toml", SMALL).paragraphs()[0].text == "From 2.14 to 1.61, {not a blank}."
    csv(x=[1, 2, 3], y=[2, 4, 6])
    assert (
        rehearsed(tmp_path / "a.toml", SMALL.replace('"line"', '"own.csv"')).debugger.workspace.origin.name == "own.csv"
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"step 2"', '"stpe 2"', r"line 6 \(page 1\): unknown command 'stpe'"),
        ("{w:3}", "{ww}", r"line 7 \(page 1\): unknown name 'ww'"),
        ("commands", "comands", "line 6 .*did you mean 'commands'"),
        ('"One"', "One", "line 5"),
        ('"One"', "1", "line 5 .*text in quotes"),
        ("text =", 'task = "x"\ntext =', "'check' is missing"),
        ("text =", 'task = "x"\ncheck = "w > 9"\nsolution = ["step"]\ntext =', "line 8 .*does not pass"),
        ('"step 2"', '"save x"', "cannot use 'save'"),
        ('"step 2"', '" EXPORT\\tx.csv"', "cannot use 'export'"),
        ('"step 2"', '"open line --code x.py"', "unknown option '--code'"),
        ('"step 2"', '"set code x.py"', "unknown parameter or option"),
        ("{w:3}", "{w.__class__}", "not arithmetic"),
    ],
)
def test_a_mistake_is_reported_with_its_place(tmp_path, monkeypatch, old, new, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        rehearsed(Path("a.toml"), SMALL.replace(old, new))
    assert [path.name for path in tmp_path.iterdir()] == ["a.toml"]


KEYS = [*Page.__annotations__, "page"]
VALUES = [
    '""',
    '"{"',
    '"{w}"',
    '"step"',
    "3",
    "true",
    "[]",
    '["step"]',
    '[""]',
    "[1]",
    "[{}]",
    '[{text="a",why="b",right=true}]',
    '"\\u0000"',
]


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(KEYS), st.sampled_from(VALUES), max_size=3))
def test_any_page_runs_or_gets_one_clear_line(tmp_path, entries):
    page = "\n".join(f"{key} = {value}" for key, value in ({"title": '"a"', "text": '"b"'} | entries).items())
    try:
        assert list(handout(rehearsed(tmp_path / "a.toml", f"{SMALL}[[page]]\n{page}")))
    except InputError as error:
        assert str(error).isprintable()
