"""Any valid teacher is taken, its classes are matched by name, and a useless one is named."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.ensemble import (
    BaggingClassifier,
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import purtree as pt

x, z, noise = np.random.default_rng(0).normal(size=(3, 300))
X = pd.DataFrame({"x": x, "z": z})
IS_BAD = x + noise / 2 > 1
STATUS = np.where(IS_BAD, "bad", "good")


def mean_chances(y, teacher, **options):
    tree = pt.distill(X, y, pt.classifier(max_leaves=3), teacher=teacher, **options)
    return dict(zip(tree.classes, pt.predict_proba(tree, X).mean(axis=0), strict=True))


def fitted(y, model=None):
    return (model or LogisticRegression()).fit(X, y).predict_proba


@pytest.mark.parametrize(
    ("y", "levels", "teacher"),
    [
        (STATUS, ["good", "bad"], fitted(STATUS)),
        (STATUS, ["good", "bad"], partial(fitted(STATUS))),
        (STATUS, ["good", "bad"], fitted(STATUS, make_pipeline(StandardScaler(), GaussianNB()))),
        (STATUS, ["good", "unused", "bad"], fitted(STATUS)),
        (STATUS, ["good", "bad"], partial(pt.predict_proba, pt.fit(X, STATUS, pt.classifier()))),
        (STATUS, ["good", "bad"], fitted(IS_BAD.astype(int))),  # codes stand for the places
        (IS_BAD.astype(int), [1, 0], fitted(IS_BAD)),
        (IS_BAD, [True, False], fitted(IS_BAD.astype(float))),
        (IS_BAD.astype(int).astype(str), ["1", "0"], fitted(IS_BAD.astype(int))),
    ],
)
def test_a_fitted_models_columns_are_matched_by_its_classes(y, levels, teacher):
    chances = mean_chances(pt.Categorical(y.tolist(), levels=levels), teacher)
    assert chances[y[IS_BAD][0].item()] == pytest.approx(IS_BAD.mean(), abs=0.03)


def test_a_model_of_other_classes_goes_by_position_with_a_warning_or_is_refused():
    with pytest.warns(pt.DataWarning, match=r"\[-1, 1\] are taken to mean \['bad', 'good'\]"):
        chances = mean_chances(STATUS, fitted(np.where(IS_BAD, -1, 1)))
    assert chances["bad"] == pytest.approx(IS_BAD.mean(), abs=0.03)
    with pytest.raises(pt.DataError, match="'ugly', which is no class"):
        mean_chances(STATUS, fitted(np.where(z > 1, "ugly", STATUS)))


def test_a_function_that_is_handed_a_model_keeps_its_own_order():
    turned = partial(
        lambda model, rows: model.predict_proba(rows)[:, ::-1], GaussianNB().fit(X, STATUS)
    )
    chances = mean_chances(pt.Categorical(STATUS.tolist(), levels=["good", "bad"]), turned)
    assert chances["bad"] == pytest.approx(IS_BAD.mean(), abs=0.03)


@pytest.mark.parametrize(
    ("y", "teacher"),
    [
        (STATUS, lambda rows: fitted(STATUS)(rows)[:, ::-1]),
        (STATUS, fitted(IS_BAD)),  # its codes are not the classes' places
        (STATUS, lambda rows: np.where(rows["x"] > 1, "good", "bad")),
        (x, lambda rows: -rows["x"]),
    ],
)
def test_a_teacher_worse_than_the_base_rate_draws_a_warning(y, teacher):
    with pytest.warns(pt.DataWarning, match="teacher predicts 'y' worse"):
        pt.distill(X, y, pt.regressor() if y is x else pt.classifier(), teacher=teacher)


@pytest.mark.parametrize(
    ("y", "teacher"),
    [(noise > 0, None), (x + 1.5 * noise > 0, lambda rows: rows["x"] > 0)],
    ids=["noise", "labels that are often wrong"],
)
def test_a_weak_teacher_draws_none(y, teacher, recwarn):
    mean_chances(y, teacher)
    assert not recwarn


def scaled(model):
    return make_pipeline(StandardScaler(), model)


MEMBERS = [("linear", LogisticRegression()), ("bayes", GaussianNB())]
PIPED = [("linear", scaled(LogisticRegression())), ("bayes", GaussianNB()), ("none", "drop")]


@pytest.mark.slow
@pytest.mark.parametrize("is_routed", [False, True])
@pytest.mark.parametrize(
    "teacher",
    [
        scaled(LogisticRegression()),
        scaled(BaggingClassifier(GaussianNB(), n_estimators=3)),
        GridSearchCV(LogisticRegression(), {"tol": [1e-4]}, cv=2, scoring="roc_auc"),
        GridSearchCV(scaled(GaussianNB()), {"gaussiannb__var_smoothing": [1e-9]}, cv=2),
        VotingClassifier(MEMBERS, voting="soft"),
        VotingClassifier(PIPED, voting="soft"),
        StackingClassifier(MEMBERS, cv=2),
        StackingClassifier(PIPED, cv=2),
        scaled(StackingClassifier(MEMBERS, cv=2)),
        StackingClassifier(MEMBERS, scaled(LogisticRegression()), cv=2),
        VotingClassifier([("search", GridSearchCV(scaled(GaussianNB()), {}, cv=2))], voting="soft"),
    ],
    ids=lambda teacher: type(teacher).__name__,
)
def test_the_weights_reach_a_teacher_made_of_others(teacher, is_routed):
    y = x + 2 * noise > 2
    with sklearn.config_context(enable_metadata_routing=is_routed):
        chances = mean_chances(y, teacher, weights=np.where(y, 4, 1))
    assert chances[True] > y.mean() + 0.15  # where a teacher without the weights has the mean


@pytest.mark.parametrize("make", [VotingRegressor, partial(StackingRegressor, cv=2)])
def test_regressors_vote_and_stack(make):
    teacher = make([("plain", Ridge()), ("scaled", scaled(Ridge()))])
    tree = pt.distill(X, x, pt.regressor(max_leaves=8), teacher=teacher, weights=1 + abs(z))
    assert pt.evaluate(tree, X, x).r2 > 0.9


@pytest.mark.parametrize(
    ("teacher", "cause"),
    [
        (VotingClassifier([*MEMBERS, ("near", KNeighborsClassifier())], voting="soft"), "weight"),
        (GridSearchCV(KNeighborsClassifier(), {}), "sample_weight"),
        (VotingClassifier(MEMBERS), "predict_proba"),
        (scaled(LinearSVC()), "predict_proba"),
    ],
)
def test_a_teacher_that_cannot_serve_is_refused(teacher, cause):
    with pytest.raises(ValueError, match=cause):
        mean_chances(STATUS, teacher, weights=1 + abs(z))


@pytest.mark.filterwarnings("ignore::FutureWarning")  # of its own defaults
@pytest.mark.parametrize("weights", [None, 1 + abs(z)])
def test_an_estimator_with_an_option_called_refit_need_be_no_search(weights):
    chances = mean_chances(STATUS, LogisticRegressionCV(Cs=[1.0], cv=2), weights=weights)
    assert chances["bad"] == pytest.approx(IS_BAD.mean(), abs=0.03)


class OnlyCodes(LogisticRegression):
    """As strict about labels as XGBoost."""

    def fit(self, X, y):
        if np.unique(y).tolist() != list(range(len(set(y)))):
            raise ValueError("Invalid classes inferred from unique values of `y`.")
        return super().fit(X, y)


def test_a_teacher_is_fitted_on_codes_if_it_refuses_the_labels():
    y = pt.Categorical(["once", *STATUS[1:]], levels=["good", "once", "bad"])
    assert mean_chances(y, OnlyCodes()) == pytest.approx(mean_chances(y, LogisticRegression()))


def test_a_teachers_options_may_name_the_labels():
    with pytest.warns(pt.DataWarning, match="worse"):
        chances = mean_chances(STATUS, LogisticRegression(class_weight={"bad": 100}))
    assert chances["bad"] > 2 * IS_BAD.mean()


@pytest.mark.parametrize("criterion", [pt.criteria.poisson, pt.criteria.tweedie(1.5)])
@pytest.mark.parametrize("n_events", [0, 1, 4])
def test_rare_counts(criterion, n_events):
    counts = (x[:100].argsort().argsort() < n_events) * 1.0
    tree = pt.distill(X[:100], counts, pt.regressor(criterion=criterion))
    pt.validate(tree)
    assert pt.predict(tree, X[:100]).mean() == pytest.approx(counts.mean(), abs=0.03)
