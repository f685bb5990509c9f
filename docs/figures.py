"""Draw the manual's pictures here. Needs pandas, and the extras `plot` and `sklearn`."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.ensemble import RandomForestClassifier

import purtree as pt

HERE = Path(__file__).parent
PENGUINS, LOANS = pt.datasets.penguins(), pt.datasets.simulated_loans()


def loans_tree():
    first = pt.Threshold("utilisation", 0.8)
    recipe = pt.classifier(event="bad", max_leaves=8, first_split=first, monotone={"income": -1})
    return pt.fit(LOANS, "status", recipe)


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
    figure = Figure(figsize=(12, 6.6), layout="constrained")
    later = pt.datasets.simulated_loans(seed=1)
    axes, tree = figure.subplots(2, 3).flat, loans_tree()
    for draw in pt.plot.roc, pt.plot.gains, pt.plot.calibration, pt.plot.importance:
        draw(tree, later, "status", ax=next(axes))
    training = pt.prepare(PENGUINS, "species", pt.cart(max_depth=2))
    pt.plot.regions(
        training.regrow(),
        PENGUINS,
        "species",
        ["flipper_length_mm", "bill_length_mm"],
        ax=next(axes),
    )
    pt.plot.cross_validation(pt.prune.cross_validation(training.regrow(), training), ax=next(axes))
    return figure


def tradeoff():
    figure = Figure(figsize=(6.5, 3.8), layout="constrained")
    forest = RandomForestClassifier(30, min_samples_leaf=3)
    pt.plot.tradeoff(
        pt.tradeoff(PENGUINS, "species", pt.classifier(), teacher=forest), ax=figure.add_subplot()
    )
    return figure


def survival():
    figure = Figure(figsize=(8, 3.8), layout="constrained")
    colon, y = pd.read_csv(HERE / "colon.csv"), ["days", "died"]
    pt.plot.survival(pt.fit(colon, y, pt.survival(max_leaves=3)), colon, y, ax=figure.add_subplot())
    return figure


if __name__ == "__main__":
    (HERE / "loans.svg").write_text(
        pt.export.to_svg(loans_tree(), numbers=True) + "\n", encoding="utf-8"
    )
    formulas = pt.fit(LOANS, "status", pt.classifier(max_terms=5, event="bad"))
    (HERE / "formulas.svg").write_text(pt.export.to_svg(formulas) + "\n", encoding="utf-8")
    for draw in comparison, plots, tradeoff, survival:
        draw().savefig(HERE / f"{draw.__name__}.png", dpi=90)
