"""purtree's wall time as a share of its peers', on the same data, in one process.

    python benchmarks/speed.py [WORD ...]    # only the rows whose names hold one of the words

Leaf counts and training losses are shown so that a faster but wrong tree would stand out.
"""

import argparse
import compileall
import subprocess
import sys
import time
from functools import cache, partial

import attrs
import numpy as np
import other_programs
import real_tables
from sklearn import datasets
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits
from timing import classification, in_turn, mixed_table

import purtree as pt

classification, mixed_table = cache(classification), cache(mixed_table)


def plain_gini(p):
    return 1 - (p**2).sum(axis=0)


def twoing(counts):
    sides = counts.sum(axis=0)
    apart = abs(counts[:, 0] / sides[0] - counts[:, 1] / sides[1]).sum(axis=0)
    return sides[0] * sides[1] * apart**2


def friedman():
    return datasets.make_friedman1(100_000, 10, random_state=0)


def report(name, ours, theirs, peer, note=""):
    times = f"{ours:>9.3g} s{theirs:>9.3g} s"
    print(f"{name:<36}{times}  {peer:<13}{ours / theirs:>6.2f}  {note}", flush=True)


def growth(name, data, *, criterion="gini", own=None, depth=None, min_leaf=1, repeats=3):
    X, y = data()
    is_regression = criterion == "squared_error"
    recipe = (pt.cart_regression if is_regression else pt.cart)(
        criterion=own or getattr(pt.criteria, criterion), max_depth=depth, min_leaf=min_leaf
    )
    model = (DecisionTreeRegressor if is_regression else DecisionTreeClassifier)(
        criterion=criterion, max_depth=depth, min_samples_leaf=min_leaf, random_state=0
    )
    seconds, (tree, _) = in_turn(
        [lambda: pt.grow(X, y, recipe, threads=THREADS), lambda: model.fit(X, y)], repeats
    )
    theirs = (model.tree_.impurity * model.tree_.n_node_samples)[
        model.tree_.children_left < 0
    ].sum()
    note = (
        f"leaves {tree.n_leaves}/{model.get_n_leaves()}, "
        f"loss {pt.prune.cost(tree, 0):.6g}/{theirs:.6g}"
    )
    report(name, *seconds, "scikit-learn", note)


def extension(name, ours, theirs, outputs=1):
    """100k × 20 at depth 8, for a job that goes beyond one impurity of one target."""
    X, y = datasets.make_friedman1(100_000, 20, noise=1, random_state=0)
    y = np.column_stack([y, X[:, 5] * y, X[:, 6] + X[:, 7]]) if outputs > 1 else y
    recipe = pt.cart_regression(max_depth=8, **ours)
    model = DecisionTreeRegressor(max_depth=8, **theirs)
    calls = [
        lambda: pt.predict(pt.grow(X, y, recipe, threads=THREADS), X),
        lambda: model.fit(X, y).predict(X),
    ]
    seconds, guesses = in_turn(calls, 2)
    errors = "/".join(f"{np.abs(guess - y).mean():.6g}" for guess in guesses)
    report(name, *seconds, "scikit-learn", f"mean absolute error {errors}")


def against_cart(name, recipes, data):
    X, y = data()
    calls = [partial(pt.fit, X, y, make(), threads=THREADS) for make in recipes]
    report(name, *in_turn(calls, 2)[0], "cart")


def fit_teacher(X, y, recipe):
    from purtree.distillation.cross_fitting import cross_fitted
    from purtree.distillation.teachers import Teacher
    from purtree.growth.preparation import read_problem
    from purtree.support.progress import ProgressRange

    problem, quiet = read_problem(X, y, recipe, None, ()), ProgressRange(lambda share: None)
    return cross_fitted(problem, Teacher(None, X, 0), quiet)


def distilling(name, y_of):
    X, y = classification(4000)
    calls = [partial(run, X, *y_of(X, y)) for run in (pt.distill, fit_teacher)]
    with threadpool_limits(1):
        report(name, *in_turn(calls, 2)[0], "its teacher")


def against_ydf(name, depth):
    import ydf

    X, y = classification(100_000)
    columns = {f"x{i}": X[:, i].copy() for i in range(20)} | {"y": y}
    # YDF counts the root as a level, and splits classes by entropy.
    learner = ydf.CartLearner(
        label="y", max_depth=depth + 1 if depth else -1, min_examples=1, validation_ratio=0.0
    )
    recipe = pt.cart(criterion=pt.criteria.entropy, max_depth=depth)
    calls = [
        lambda: pt.grow(columns, "y", recipe, threads=THREADS),
        lambda: learner.train(columns, verbose=0),
    ]
    seconds, (tree, model) = in_turn(calls, 3)
    report(name, *seconds, "YDF", f"leaves {tree.n_leaves}/{(model.num_nodes() + 1) // 2}")


def prediction(name, single):
    X, y = classification(100_000)
    tree, model = pt.grow(X, y, pt.cart(max_depth=8)), DecisionTreeClassifier(max_depth=8).fit(X, y)
    if single:
        rows = [{f"x{i}": value for i, value in enumerate(row)} for row in X[:1000].tolist()]
        calls = [
            lambda: [pt.predict_one(tree, row) for row in rows],
            lambda: [model.predict(row)[0] for row in X[:1000, None]],
        ]
    else:
        many = classification(1_000_000)[0]
        calls = [lambda: pt.predict(tree, many), lambda: model.predict(many)]
    seconds, (ours, theirs) = in_turn(calls, 5)
    report(name, *seconds, "scikit-learn", f"agreement {np.mean(np.equal(ours, theirs)):.4f}")


def pruning_path(name):
    X, y = datasets.make_friedman1(10_000, 10, random_state=0)
    tree, model = pt.grow(X, y, pt.cart_regression()), DecisionTreeRegressor(random_state=0)
    # A fresh copy each time has nothing cached. The peer's call includes its fit.
    calls = [
        lambda: pt.prune.path(attrs.evolve(tree)),
        lambda: model.cost_complexity_pruning_path(X, y),
        lambda: model.fit(X, y),
    ]
    (ours, theirs, fit), _ = in_turn(calls, 5)
    report(
        name, ours, theirs, "scikit-learn", f"{ours / (theirs - fit):.2f} without the peer's fit"
    )


def against_rpart(name, missing):
    X, y = mixed_table()
    recipe = pt.cart(missing=missing, min_split=20, min_leaf=7, max_depth=30)
    (ours,), (tree,) = in_turn([lambda: pt.grow(X, y, recipe, threads=THREADS)], 3)
    if theirs := other_programs.rpart(X, y, surrogates=5 * (missing == "surrogate")):
        leaves = f"leaves {pt.prune.collapse(tree).n_leaves}/{theirs[1]}"
        report(name, ours, theirs[0], "rpart", f"{leaves}, {theirs[2]} of its rows reach none")


def against_j48(name):
    X, y = mixed_table()
    (ours,), (tree,) = in_turn([lambda: pt.fit(X, y, pt.c45(), threads=THREADS)], 1)
    if theirs := other_programs.j48(X, y):
        report(
            name,
            ours,
            theirs[0],
            "J48",
            f"leaves {tree.n_leaves}/{theirs[1]}, theirs with empty ones",
        )


def weighted(name):
    X, y = mixed_table()
    grow = partial(pt.grow, X, y, pt.cart(), threads=THREADS)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    report(name, *in_turn([partial(grow, weights=weights), grow], 3)[0], "no weights")


def cross_validation(name):
    X, y = classification(100_000)
    calls = [partial(run, X, y, pt.cart(), threads=THREADS) for run in (pt.fit, pt.grow)]
    report(name, *in_turn(calls, 2)[0], "one grow")


def everyday_fits(recipes, most_classes=np.inf):
    """For each of a dozen real tables: its name, `X`, `y`, whether `y` is classes, and its fit."""
    for source in real_tables.CLASSES + real_tables.NUMBERS:
        if source[1] in real_tables.EVERYDAY:
            (X, y), classes = real_tables.load(source, 5000), source in real_tables.CLASSES
            fit = partial(pt.fit, X, y, recipes[not classes](), threads=1)
            if not classes or len(set(y)) <= most_classes:
                yield source[1], X, y, classes, fit


def with_formulas(make):
    """A release that has no formulas is timed without them."""
    return make(max_terms=5) if hasattr(pt, "Formula") else make()


def everyday(name, options="", **fits):
    """Processor time on one thread, for a cross-validated fit on each real table."""
    seconds = []
    for table, X, y, classes, fit in everyday_fits(**fits):
        with threadpool_limits(1):
            (ours,), _ = in_turn([fit], 5, time.process_time)
        if theirs := other_programs.rpart_with_folds(X, y, classes, options):
            report(f"  {table}, {len(X)} × {X.shape[1]}", ours, theirs, "rpart")
            seconds.append((ours, theirs))
    if seconds:
        report(name, *np.exp(np.log(seconds).mean(axis=0)), "rpart", "geometric means")


def importing(name):
    compileall.compile_dir(pt.__path__[0], quiet=1)  # as pip does when it installs
    calls = [
        partial(subprocess.check_call, [sys.executable, "-c", f"import {m}"])
        for m in ("purtree", "sklearn.tree")
    ]
    report(name, *in_turn(calls, 5)[0], "scikit-learn")


def bundled(name):
    return partial(getattr(datasets, f"load_{name}"), return_X_y=True)


LARGE = partial(classification, 100_000)
FULL_TREE = ", minsplit = 2, minbucket = 1, maxcompete = 0, maxsurrogate = 0"
ROWS = {
    "everyday, cart": partial(everyday, recipes=(pt.cart, pt.cart_regression), options=FULL_TREE),
    "everyday, recommended": partial(everyday, recipes=(pt.classifier, pt.regressor)),
    "everyday, max_leaves=8": partial(
        everyday, recipes=[partial(make, max_leaves=8) for make in (pt.classifier, pt.regressor)]
    ),
    "everyday, max_terms=5": partial(
        everyday,
        recipes=[partial(with_formulas, make) for make in (pt.classifier, pt.regressor)],
        most_classes=2,
    ),
    "100k, depth 8, Gini": partial(growth, data=LARGE, depth=8),
    "100k, depth 8, entropy": partial(growth, data=LARGE, depth=8, criterion="entropy"),
    "100k, full": partial(growth, data=LARGE),
    "100k, depth 8, own criterion": partial(growth, data=LARGE, depth=8, own=plain_gini),
    "depth 8, own twoing": partial(growth, data=LARGE, depth=8, own=pt.criteria.SplitScore(twoing)),
    "depth 8, absolute error": partial(
        extension,
        ours={"criterion": pt.criteria.absolute_error},
        theirs={"criterion": "absolute_error"},
    ),
    "depth 8, monotone": partial(
        extension,
        ours={"monotone": {"x0": 1, "x3": 1, "x4": 1}},
        theirs={"monotonic_cst": [1, 0, 0, 1, 1] + [0] * 15},
    ),
    "depth 8, three outputs": partial(extension, ours={}, theirs={}, outputs=3),
    "classifier(), 100k": partial(against_cart, recipes=(pt.classifier, pt.cart), data=LARGE),
    "regressor(), 100k": partial(
        against_cart, recipes=(pt.regressor, pt.cart_regression), data=friedman
    ),
    "distill, 4,000 × 20, classes": partial(distilling, y_of=lambda X, y: (y, pt.classifier())),
    "distill, 4,000 × 20, numbers": partial(
        distilling, y_of=lambda X, y: (X[:, 0] * X[:, 1] + 4 * y, pt.regressor())
    ),
    "100k, 10 classes, full": partial(growth, data=partial(LARGE, 10), repeats=2),
    "1M, depth 12": partial(growth, data=partial(classification, 1_000_000), depth=12, repeats=1),
    "friedman1, min_leaf=5": partial(growth, data=friedman, criterion="squared_error", min_leaf=5),
    "friedman1, full": partial(growth, data=friedman, criterion="squared_error"),
    **{
        f"small: {n}": partial(growth, data=bundled(n), repeats=31)
        for n in ("iris", "breast_cancer", "digits")
    },
    "predict, 1M rows": partial(prediction, single=False),
    "predict_one, 1,000 times": partial(prediction, single=True),
    "prune.path, 20k nodes": pruning_path,
    "YDF, depth 8": partial(against_ydf, depth=8),
    "YDF, full": partial(against_ydf, depth=None),
    "mixed, cart": partial(against_rpart, missing="learned"),
    "mixed, cart with surrogates": partial(against_rpart, missing="surrogate"),
    "mixed, c45": against_j48,
    "mixed, with weights": weighted,
    "fit with 10 folds": cross_validation,
    "import": importing,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--threads", type=int)
    arguments = parser.parse_args()
    THREADS = arguments.threads
    print(f"{'':<36}{'purtree':>11}{'peer':>11}  {'':<13}{'ratio':>6}")
    for name, run in ROWS.items():
        if any(word in name for word in arguments.words or [""]):
            run(name)
