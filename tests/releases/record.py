"""Record the installed purtree as a release. See README.md."""

import base64
import gzip
import json
import pickle
import sys
from pathlib import Path

import purtree as pt
from tests.releases import cases


def pickled(value):
    return base64.b64encode(pickle.dumps(value)).decode()


def saved_tree(key):
    tree = cases.grown(key)
    answers = cases.answers(tree, cases.table(key.split("/")[2])[0])
    return {"json": pt.dumps(tree), "pickle": pickled(tree), "answers": answers}


def saved_estimator(estimator):
    X, y = cases.frame_for(estimator)
    return {"pickle": pickled(estimator.fit(X, y)), "answers": estimator.predict(X).tolist()}


def one_a_line(mapping):
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in mapping.items())
    return "{\n" + ",\n".join(lines) + "\n}\n"


if __name__ == "__main__":
    folder = Path(__file__).parent / sys.argv[1]
    folder.mkdir()
    (folder / "interface.json").write_text(one_a_line(cases.interface()))
    grown = {key: cases.fingerprint(cases.grown(key)) for key in cases.growth_cases()}
    (folder / "grown.json").write_text(one_a_line(grown))
    saved = {
        "trees": {key: saved_tree(key) for key in cases.saved_cases()},
        "recipes": {key: pickled(cases.recipe(*key.split("/"))) for key in cases.recipe_cases()},
        "estimators": {name: saved_estimator(make()) for name, make in cases.ESTIMATORS.items()},
    }
    (folder / "saved.json.gz").write_bytes(gzip.compress(json.dumps(saved).encode(), mtime=0))
    print(f"Recorded {pt.__path__[0]} in {folder}")
