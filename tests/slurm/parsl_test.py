"""Parsl."""

from shell import MORE_TOOLS, recipe, sh, state_of, write


def test_the_recipe(cluster):
    write("main.py", recipe("Parsl", "python"))
    assert sh(f"PATH={MORE_TOOLS}:$PATH; python main.py") == "[0, 1, 4, 9]\n"
    assert state_of(1) == "CANCELLED"
