"""rpart and J48, where they are installed. Each gives its own seconds for the fit, and its leaves.

Starting the program and reading the table are not counted.
"""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

WEKA = Path("/usr/share/java/weka.jar")
R_SCRIPT = """
table <- read.csv("{path}", stringsAsFactors = TRUE, na.strings = "?")
seconds <- replicate(3, system.time(fit <<- rpart::rpart(y ~ ., table, minsplit = 20, minbucket = 7,
  cp = 0, xval = 0, maxcompete = 0, maxsurrogate = {surrogates}))[["elapsed"]])
cat(median(seconds), sum(fit$frame$var == "<leaf>"), sum(fit$frame$var[fit$where] != "<leaf>"))
"""


def output_of(X, y, program, command):
    if not shutil.which(program):
        print(f"{program} is not installed.")
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        X.assign(y=[f"class{label}" for label in y]).to_csv(path, index=False, na_rep="?")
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
