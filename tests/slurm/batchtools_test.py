"""R's batchtools."""

from shell import recipe, sh, write


def test_the_recipe(cluster):
    write("main.R", recipe("batchtools", "r"))
    assert sh("Rscript main.R").endswith("[1] 1 4 9\n")
    assert len(cluster.json("list")) == 3
