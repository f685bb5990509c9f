"""Programs written against a release keep working, and what it saved still opens."""

import base64
import gzip
import json
import pickle
import warnings
from functools import cache
from pathlib import Path

import pytest
from sklearn.base import clone
from sklearn.exceptions import InconsistentVersionWarning

import purtree as pt
from tests.releases import cases, kinds

# Some of these tables are noise, or tiny.
pytestmark = pytest.mark.filterwarnings("ignore:Pruning left a bare root")

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/interface.json"))
current_interface = cache(cases.interface)


def recorded(file, section=None, keep=lambda key: True):
    """Parameters `key, value` from every release."""
    found = []
    for release in RELEASES:
        data = (release / file).read_bytes()
        content = json.loads(gzip.decompress(data))[section] if section else json.loads(data)
        found += [
            pytest.param(key, value, id=f"{release.name}-{key}")
            for key, value in content.items()
            if keep(key)
        ]
    assert found
    return found


def unpickled(text):
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        return pickle.loads(base64.b64decode(text))


def accepts_the_same_calls(new, old):
    # A keyword that may now be given by position too is still a keyword.
    widened = [[p[0], "POSITIONAL_OR_KEYWORD", p[2]] for p in old if p[1] == "KEYWORD_ONLY"]
    new = [[p[0], "KEYWORD_ONLY", p[2]] if p in widened else p for p in new]
    positional = [p for p in old if p[1].startswith("POSITIONAL")]
    added = [p for p in new if p not in old]
    are_optional = all(default is not None or kind.startswith("VAR") for _, kind, default in added)
    return new[: len(positional)] == positional and all(p in new for p in old) and are_optional


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_names_parameters_and_flags_stay(release):
    for name, old in json.loads((release / "interface.json").read_text()).items():
        new = current_interface()[name]
        if "parameters" in old:  # a class that took private arguments was not a user's to make
            assert accepts_the_same_calls(new["parameters"], old["parameters"]), name
        assert set(old.get("choices", ())) <= set(new.get("choices", ())), name
        assert old.get("exactly") == new.get("exactly"), name


@pytest.mark.parametrize(
    "changed",
    [
        lambda a, *, c=1: None,
        lambda b, a=0, *, c=1: None,
        lambda a, b=0, *, c=2: None,
        lambda a, b=0, *, c=1, d: None,
        lambda a, d=0, b=0, *, c=1: None,
        lambda a, b=0, c=1, /: None,
    ],
)
def test_a_changed_signature_is_noticed(changed):
    old = cases.parameters(lambda a, b=0, *, c=1: None)
    assert accepts_the_same_calls(cases.parameters(lambda a, b=0, d=0, *, e=0, c=1: None), old)
    assert not accepts_the_same_calls(cases.parameters(changed), old)


@cache
def todays_fingerprint(key):
    """Most cases are recorded by every release."""
    return cases.fingerprint(cases.grown(key))


@pytest.mark.parametrize(("key", "old"), recorded("grown.json"))
def test_recipes_give_the_same_trees(key, old):
    figures = pytest.approx(old["figures"], rel=1e-11)
    assert todays_fingerprint(key) == old | {"figures": figures}


@pytest.mark.parametrize(("key", "old"), recorded("saved.json.gz", "trees"))
def test_saved_and_pickled_trees_open_whole(key, old):
    loaded, thawed = pt.loads(old["json"]), unpickled(old["pickle"])
    assert repr(loaded) == repr(thawed)
    assert (loaded, hash(loaded)) == (thawed, hash(thawed))
    assert pt.dumps(thawed) == old["json"]
    columns = cases.table(key.split("/")[2])[0]
    assert cases.answers(thawed, columns) == pytest.approx(old["answers"], rel=1e-12)


def may_improve(key):
    return key.startswith("kinds/") and key.removeprefix("kinds/") in kinds.MAY_IMPROVE


@pytest.mark.parametrize(
    ("key", "old"), recorded("saved.json.gz", "recipes", lambda key: not may_improve(key))
)
def test_pickled_recipes_equal_todays(key, old):
    thawed, today = unpickled(old), cases.recipe(*key.split("/"))
    assert (thawed, hash(thawed)) == (today, hash(today))


@pytest.mark.parametrize(("key", "old"), recorded("saved.json.gz", "recipes", may_improve))
def test_pickled_recommended_recipes_keep_their_options_and_fit(key, old):
    thawed, today = unpickled(old), cases.recipe(*key.split("/"))
    for option in "task", "criterion", "missing", "class_weight", "event", "monotone":
        assert getattr(thawed, option) == getattr(today, option)
    assert cases.grown(cases.kind_key(key.split("/")[1]), thawed).n_leaves > 1


@pytest.mark.parametrize(("key", "old"), recorded("saved.json.gz", "estimators"))
def test_pickled_estimators_predict_and_fit_again(key, old):
    estimator = unpickled(old["pickle"])
    X, y = cases.frame_for(estimator)
    assert estimator.get_params().keys() == cases.ESTIMATORS[key]().get_params().keys()
    assert estimator.predict(X).tolist() == pytest.approx(old["answers"], rel=1e-12)
    again = clone(estimator).fit(X, y)
    if estimator.algorithm in ("auto", "distilled"):  # their trees may improve
        assert again.score(X, y) > 0.9 * estimator.score(X, y)
    else:
        assert again.predict(X).tolist() == pytest.approx(old["answers"], rel=1e-12)
