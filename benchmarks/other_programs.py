"""rpart and J48, where they are installed. Each gives its own seconds for the fit, and its leaves.

Starting the program and reading the table are not counted.
"""

import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

WEKA = Path("/usr/share/java/weka.jar")
R_SCRIPT = """
table <- read.csv("{path}", stringsAsFactors = TRUE, na.strings = "?")
seconds <- replicate(3, system.time(fit <<- rpart::rpart(y ~ ., table, minsplit = 20, minbucket = 7,
  cp = 0, xval = 0, maxcompete = 0, maxsurrogate = {surrogates}))[["elapsed"]])
cat(median(seconds), sum(fit$frame$var == "<leaf>"), sum(fit$frame$var[fit$where] != "<leaf>"))
"""


R_FIT = """
table <- read.csv("{path}", stringsAsFactors = TRUE, na.strings = "?")
fit <- function() rpart::rpart(y ~ ., table, cp = 0{options})
invisible(fit())
cat(median(replicate(5, sum(system.time(for (i in 1:3) fit())[1:2]))) / 3)
"""


R_HELD_OUT = """
table <- read.csv("{path}", stringsAsFactors = TRUE, na.strings = "?")
fold <- table$fold; table$fold <- NULL; classes <- is.factor(table$y); set.seed(0)
rpart <- function(train) {{
  fit <- rpart::rpart(y ~ ., train, cp = 0)
  fit <- rpart::prune(fit, fit$cptable[which.min(fit$cptable[, "xerror"]), "CP"])
  list(fit, sum(fit$frame$var == "<leaf>"), "vector")
}}
ctree <- function(train) {{
  fit <- partykit::ctree(y ~ ., train)
  list(fit, partykit::width(fit), "response")
}}
for (k in sort(unique(fold))) {{
  fit <- {method}(table[fold != k, ])
  answers <- predict(fit[[1]], table[fold == k, ], type = if (classes) "prob" else fit[[3]])
  cat(fit[[2]], t(answers), "\\n")
}}
"""


def output_of(X, y, program, command, classes=True):
    if not shutil.which(program):
        print(f"{program} is not installed.")
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        X.assign(y=[f"class{label:03}" for label in y] if classes else y).to_csv(
            path, index=False, na_rep="?"
        )
        return subprocess.check_output([program, *command(path)], text=True)


def rpart(X, y, surrogates):
    text = output_of(
        X, y, "Rscript", lambda path: ["-e", R_SCRIPT.format(path=path, surrogates=surrogates)]
    )
    return text and (float(text.split()[0]), *map(int, text.split()[1:]))


def j48(X, y):
    options = ["-cp", WEKA, "weka.classifiers.trees.J48", "-no-cv", "-t"]
    text = output_of(X, y, "java" if WEKA.exists() else "weka", lambda path: [*options, path])
    return text and (
        float(re.search(r"build model: ([\d.]+)", text)[1]),
        int(re.search(r"Number of Leaves\s*:\s*(\d+)", text)[1]),
    )


def rpart_with_folds(X, y, classes, options):
    """The processor seconds of a fit with ten folds."""
    script = partial(R_FIT.format, options=options)
    text = output_of(X, y, "Rscript", lambda path: ["-e", script(path=path)], classes)
    return text and float(text)


def held_out_in_r(method, X, y, folds, classes):
    """rpart at its least cross-validated error, or ctree."""
    fold = np.zeros(len(y), dtype=int)
    for number, (_, test) in enumerate(folds):
        fold[test] = number
    X = X.astype(dict.fromkeys(X.select_dtypes(bool), str)).assign(fold=fold)
    if method == "ctree":  # it refuses a column of more levels than this
        X = X.drop(columns=[n for n in X.select_dtypes(exclude="number") if X[n].nunique() > 30])
    script = partial(R_HELD_OUT.format, method=method)
    text = output_of(X, y, "Rscript", lambda path: ["-e", script(path=path)], classes)
    for line, (_, test) in zip((text or "").splitlines(), folds, strict=False):
        leaves, *answers = map(float, line.split())
        yield np.reshape(answers, (len(test), -1) if classes else -1), leaves
