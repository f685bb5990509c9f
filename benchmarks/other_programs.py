"""rpart and J48, where they are installed. Each gives its own seconds for the fit, and its leaves.

Starting the program and reading the table are not counted.
"""

import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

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


def output_of(X, y, program, command, classes=True):
    if not shutil.which(program):
        print(f"{program} is not installed.")
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        X.assign(y=[f"class{label}" for label in y] if classes else y).to_csv(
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
