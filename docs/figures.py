"""Draw the manual's pictures, beside this file. Needs the extras `plot` and `cli`."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import purtree as pt

HERE = Path(__file__).parent
PENGUINS = pt.datasets.penguins()


def trees():
    loans = pd.read_csv(HERE / "credit.csv", sep=";", skipinitialspace=True, na_values="?")
    grown = pt.grow(loans.drop(columns="id"), "outcome", pt.cart(costs={("default", "repaid"): 5}))
    return {
        "penguins": pt.fit(PENGUINS, "species", pt.cart()),
        "credit": pt.prune.to_leaves(grown, 5, risk="error"),
    }


def comparison():
    features = ["bill_length_mm", "body_mass_g"]
    table = {name: PENGUINS[name] for name in [*features, "species"]}
    held_out = np.arange(344) % 3 == 0
    figure = Figure(figsize=(12, 3.8), layout="constrained")
    recipes = {"ID3": pt.id3(), "C4.5": pt.c45(), "CART": pt.cart()}
    for ax, (name, recipe) in zip(figure.subplots(1, 3), recipes.items(), strict=True):
        tree = pt.fit(table, "species", recipe, weights=~held_out)
        accuracy = pt.evaluate(tree, table, "species", weights=held_out).accuracy
        pt.plot.regions(tree, table, "species", features, ax=ax)
        ax.set_title(f"{name}: {tree.n_leaves} leaves, {accuracy:.1%} of held-out rows")
    return figure


def plots():
    training = pt.prepare(PENGUINS, "species", pt.cart(max_depth=2))
    tree, figure = training.regrow(), Figure(figsize=(12, 3.4), layout="constrained")
    first, second, third = figure.subplots(1, 3)
    pt.plot.cross_validation(pt.prune.cross_validation(tree, training), ax=first)
    pt.plot.importance(tree, ax=second)
    pt.plot.regions(tree, PENGUINS, "species", ["flipper_length_mm", "bill_length_mm"], ax=third)
    return figure


if __name__ == "__main__":
    for name, tree in trees().items():
        (HERE / f"{name}.svg").write_text(pt.export.to_svg(tree) + "\n", encoding="utf-8")
    for draw in comparison, plots:
        draw().savefig(HERE / f"{draw.__name__}.png", dpi=90)
