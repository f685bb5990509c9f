"""Held-out scores and sizes of purtree's recipes beside scikit-learn, rpart and ctree.

    python benchmarks/accuracy.py [WORD ...]    # only the methods whose names hold one of the words

Each table is scored by 5-fold cross-validation, on at most 4,000 of its rows. Skill is one less the
Brier score over that of the class shares. With more than two classes, AUC is the mean over them.
Leaves are geometric means. The peers in R need Debian's r-cran-rpart and r-cran-partykit.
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
# 0. It yields each fold's held-out numbers or probabilities, with the leaves of its tree.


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
            for (answers, leaves), fold in zip(
                METHODS[name](X, y, folds, classes), folds, strict=False
            ):
                scores = scores_of(answers, y, *fold, classes)
                rows.append(
                    {"table": source[1], "method": name, **scores, "leaves": np.log(leaves)}
                )
    return rows


def summary(table):
    means = table.drop(columns="table").groupby("method", sort=False).mean()
    return means.assign(leaves=np.exp(means.leaves).round(1)).round(4).to_string()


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
    print(f"All classes\n{summary(pd.concat([tables['Classes'], tables['A rare class']]))}")


if __name__ == "__main__":
    main(sys.argv[1:])
