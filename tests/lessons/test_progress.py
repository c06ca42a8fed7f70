from platformdirs import user_state_path

from gdtui.lessons.lesson import read_lesson
from gdtui.lessons.player import Player


def opened(name, resume=True):
    player = Player(read_lesson(name))
    player.remember_progress(resume)
    return player


def test_a_lesson_opens_where_it_was_left(gdtui):
    opened("alpha").debugger.execute("page 3")
    assert (opened("alpha").number, opened("alpha", resume=False).number, opened("bowl").number) == (3, 1, 1)
    assert "alpha           [page 3 of" in gdtui("lesson").stdout


def test_a_finished_lesson_is_marked_and_starts_again(gdtui):
    player = opened("bowl")
    player.debugger.execute(f"page {len(player.lesson.pages)}")
    if player.waiting:
        player.debugger.execute("solve")
    listing = gdtui("lesson").stdout
    assert "bowl            [done]" in listing
    assert listing.endswith("Go on with: gdtui lesson descent\n")
    assert opened("bowl").number == 1


def test_a_handout_leaves_the_bookmark_alone(gdtui):
    opened("minima").debugger.execute("page 2")
    assert gdtui("lesson", "minima", "--print").returncode == 0
    assert opened("minima").number == 2


def test_a_damaged_bookmark_is_none():
    opened("alpha").debugger.execute("page 3")
    for damage in ("{", "[]", '{"alpha": [99, [], false]}', '{"alpha": 3}'):
        (user_state_path("gdtui") / "lessons.json").write_text(damage)
        assert opened("alpha").number == 1
