"""Held-out scores and sizes of purtree's recipes beside scikit-learn, rpart, ctree and Weka.

    python benchmarks/accuracy.py [WORD ...]    # only the methods whose names hold one of the words

Each table is scored by 5-fold cross-validation, on at most 4,000 of its rows. Skill is one less the
Brier score over that of the class shares. With more than two classes, AUC is the mean over them.
Leaves and terms are geometric means. A method that is refused a table, or does not finish it, is
scored on the rest, so compare rows with the same number of tables. The peers need Debian's
r-cran-rpart, r-cran-partykit, weka and default-jdk-headless.
"""

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial

import numpy as np
import other_programs
import pandas as pd
from real_tables import CLASSES, NUMBERS, RARE, load
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import purtree as pt
from purtree.data.features import encode_features
from purtree.data.tables import read_table
from purtree.distillation.cross_fitting import train_pupil
from purtree.distillation.teachers import Teacher
from purtree.growth.preparation import read_problem
from purtree.support.progress import ProgressRange
from purtree.tree.schema import positions_of

# A method takes the table, the target, the folds and whether the target is classes, numbered from
# 0. It yields each fold's held-out numbers or probabilities, with the leaves of its tree, and
# with the terms in all its leaves if they hold formulas.


def one_hot(X):
    return pd.get_dummies(X).to_numpy(dtype=float)


def answers_of(model, X, classes):
    return model.predict_proba(X) if classes else model.predict(X)


def scikit_learn(X, y, folds, classes):
    """With its `ccp_alpha` from ten inner folds."""
    X = one_hot(X)
    model = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(random_state=0)
    for train, test in folds:
        alphas = np.unique(
            model.cost_complexity_pruning_path(X[train], y[train]).ccp_alphas.clip(0)
        )
        # Small trees are few on the path, yet often the best, so the grid is dense among them.
        steps = np.unique(np.geomspace(1, len(alphas), 16).astype(int))
        scoring = "accuracy" if classes else "neg_mean_squared_error"
        inner = KFold(10, shuffle=True, random_state=0)
        search = GridSearchCV(model, {"ccp_alpha": alphas[-steps]}, cv=inner, scoring=scoring)
        best = search.fit(X[train], y[train]).best_estimator_
        yield answers_of(best, X[test], classes), best.get_n_leaves()


def forest(X, y, folds, classes):
    X = one_hot(X)
    model = (RandomForestClassifier if classes else RandomForestRegressor)(random_state=0)
    for train, test in folds:
        yield answers_of(model.fit(X[train], y[train]), X[test], classes), np.nan


def ours(recipes, X, y, folds, classes, fit=pt.fit, **options):
    for train, test in folds:
        tree = fit(X.iloc[train], y[train], recipes[not classes](**options), threads=1)
        yield (pt.predict_proba if classes else pt.predict)(tree, X.iloc[test]), tree.n_leaves


def with_formulas(X, y, folds, classes, **options):
    if classes and y.max() > 1:
        return
    for train, test in folds:
        tree = pt.fit(X.iloc[train], y[train], RECOMMENDED[not classes](max_terms=5, **options))
        terms = sum(len(node.formula.terms) for node in pt.nodes(tree) if isinstance(node, pt.Leaf))
        yield (
            (pt.predict_proba if classes else pt.predict)(tree, X.iloc[test]),
            tree.n_leaves,
            terms,
        )


@lru_cache(5)
def lesson(source, classes, fold):
    """What `distill` does before it chooses a size. Several methods share it."""
    X, y, folds = problem(source, classes)
    train, recipe = folds[fold][0], RECOMMENDED[not classes]()
    given = read_problem(X.iloc[train], y[train], recipe, None, ())
    return train_pupil(given, Teacher(None, X, 0), PRICE, 1, ProgressRange(lambda share: None))


def distilled(max_leaves, X, y, folds, classes):
    for fold, (_, test) in enumerate(folds):
        tree = lesson(X.attrs["source"], classes, fold)[0].best(PRICE, max_leaves)
        yield (pt.predict_proba if classes else pt.predict)(tree, X.iloc[test]), tree.n_leaves


def teacher(X, y, folds, classes):
    for fold, (_, test) in enumerate(folds):
        pupil, model = lesson(X.attrs["source"], classes, fold)
        schema = pupil.tree.schema
        features = encode_features(read_table(X.iloc[test]), schema, list(positions_of(schema)))
        yield model(test, features).squeeze(), np.nan


SIZES = "leaves", "terms"
PRICE = pt.distill.__kwdefaults__["price"]
RECOMMENDED = pt.classifier, pt.regressor
METHODS = {
    "scikit-learn": scikit_learn,
    "rpart": partial(other_programs.held_out_in_r, "rpart"),
    "ctree": partial(other_programs.held_out_in_r, "ctree"),
    "cart": partial(ours, (pt.cart, pt.cart_regression)),
    "recommended": partial(ours, RECOMMENDED),
    "recommended, midpoints": partial(ours, RECOMMENDED, split_numeric=pt.split.midpoint),
    "recommended, 8 leaves": partial(ours, RECOMMENDED, max_leaves=8),
    "distilled": partial(distilled, None),
    "distilled, min_leaf=1": partial(ours, RECOMMENDED, fit=pt.distill, min_leaf=1),
    "distilled, 12 leaves": partial(distilled, 12),
    "distilled, 8 leaves": partial(distilled, 8),
    "formulas": with_formulas,
    "one formula": partial(with_formulas, max_leaves=1),
    "Weka's M5P, LMT": other_programs.held_out_in_weka,
    "random forest": forest,
    "teacher": teacher,
}


def problem(source, classes):
    X, y = load(source, 4000)
    X.attrs["source"] = (*source[:3], tuple(source[3]))
    y = pd.factorize(y, sort=True)[0] if classes else y.astype(float)
    splitter = (StratifiedKFold if classes else KFold)(5, shuffle=True, random_state=1)
    return X, y, list(splitter.split(X, y))


def scores_of(answers, y, train, test, classes):
    if not classes:
        return {"R²": r2_score(y[test], answers)}
    truth, shares = np.eye(y.max() + 1)[y[test]], np.bincount(y[train]) / len(train)
    return {
        "accuracy": np.mean(answers.argmax(axis=1) == y[test]),
        "AUC": roc_auc_score(truth, answers),
        "skill": 1 - np.square(truth - answers).sum() / np.square(truth - shares).sum(),
    }


def rows_for(source, classes, names):
    X, y, folds = problem(source, classes)
    rows = []
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=pt.DataWarning):
        for name in names:
            for (answers, *sizes), fold in zip(
                METHODS[name](X, y, folds, classes), folds, strict=False
            ):
                logs = dict(zip(SIZES, np.log(np.maximum(sizes, 1)), strict=False))
                about = {"table": source[1], "is_binary": classes and y.max() == 1, "method": name}
                rows.append(about | scores_of(answers, y, *fold, classes) | logs)
    return rows


def summary(table):
    by_method = table.groupby("method", sort=False)
    means = by_method.mean(numeric_only=True).drop(columns="is_binary")
    sizes = {name: np.exp(means[name]).round(1) for name in SIZES if name in means}
    return means.assign(**sizes, tables=by_method.table.nunique()).round(4).to_string()


def main(words):
    names = [name for name in METHODS if any(word in name for word in words or [""])]
    tables = {}
    for title, sources in {"Classes": CLASSES, "A rare class": RARE, "Numbers": NUMBERS}.items():
        with ProcessPoolExecutor() as pool:
            results = pool.map(
                partial(rows_for, classes=sources is not NUMBERS, names=names), sources
            )
        tables[title] = pd.DataFrame([row for rows in results for row in rows])
        print(f"{title}, {len(sources)} tables\n{summary(tables[title])}\n", flush=True)
    of_classes = pd.concat([tables["Classes"], tables["A rare class"]])
    print(f"All classes\n{summary(of_classes)}\n")
    print(f"Two classes\n{summary(of_classes[of_classes.is_binary])}")


if __name__ == "__main__":
    main(sys.argv[1:])
