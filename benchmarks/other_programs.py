"""The peers in R and in Weka, where they are installed.

Each gives its own seconds for a fit, or its held-out answers, and its leaves.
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


# For each fold, the model as Weka prints it, and then a line of the held-out answers.
WEKA_HELD_OUT = """
import weka.classifiers.Classifier;
import weka.core.Instances;

public class HeldOut {
  public static void main(String[] args) throws Exception {
    Instances all = new weka.core.converters.ConverterUtils.DataSource(args[0]).getDataSet();
    int column = all.attribute("fold").index();
    double[] fold = all.attributeToDoubleArray(column);
    all.deleteAttributeAt(column);
    all.setClass(all.attribute("y"));
    for (int k = 0; k < 5; k++) {
      Instances train = new Instances(all, 0);
      for (int i = 0; i < fold.length; i++) if (fold[i] != k) train.add(all.instance(i));
      String[] options = java.util.Arrays.copyOfRange(args, 2, args.length);
      Classifier model = Classifier.forName("weka.classifiers.trees." + args[1], options);
      model.buildClassifier(train);
      System.out.print(model + "\\nANSWERS");
      int event = Math.max(all.classAttribute().indexOfValue("class001"), 0);
      for (int i = 0; i < fold.length; i++)
        if (fold[i] == k)
          System.out.print(" " + model.distributionForInstance(all.instance(i))[event]);
      System.out.println();
    }
  }
}
"""
WEKA_SECONDS = 600  # for a table's five folds


def output_of(X, y, program, command, classes=True, seconds=None):
    if not shutil.which(program):
        print(f"{program} is not installed.")
        return None
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        X.assign(y=[f"class{label:03}" for label in y] if classes else y).to_csv(
            path, index=False, na_rep="?"
        )
        return subprocess.check_output([program, *command(path)], text=True, timeout=seconds)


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


def with_folds(X, folds):
    fold = np.zeros(len(X), dtype=int)
    for number, (_, test) in enumerate(folds):
        fold[test] = number
    return X.astype(dict.fromkeys(X.select_dtypes(bool), str)).assign(fold=fold)


def held_out_in_r(method, X, y, folds, classes):
    """rpart at its least cross-validated error, or ctree."""
    X = with_folds(X, folds)
    if method == "ctree":  # it refuses a column of more levels than this
        X = X.drop(columns=[n for n in X.select_dtypes(exclude="number") if X[n].nunique() > 30])
    script = partial(R_HELD_OUT.format, method=method)
    text = output_of(X, y, "Rscript", lambda path: ["-e", script(path=path)], classes)
    for line, (_, test) in zip((text or "").splitlines(), folds, strict=False):
        leaves, *answers = map(float, line.split())
        yield np.reshape(answers, (len(test), -1) if classes else -1), leaves


def held_out_in_weka(X, y, folds, classes):
    """M5P for numbers, and LMT for two classes.

    With -P, LMT is sized for its probabilities. By default it counts errors, and then often gives
    a rare class no terms at all.
    """
    if classes and y.max() > 1:
        return
    # Weka's reader of CSV trips over quotes, so the columns and the levels get plain names.
    X = X.set_axis([f"x{k}" for k in range(X.shape[1])], axis=1)
    for name in X.select_dtypes(exclude="number"):
        X[name] = [f"v{code}" if code >= 0 else None for code in X[name].factorize()[0]]

    def command(path):
        (source := path.with_name("HeldOut.java")).write_text(WEKA_HELD_OUT)
        return ["-cp", WEKA, source, path, *(["LMT", "-P"] if classes else ["M5P"])]

    program = "java" if WEKA.exists() else "weka"
    try:
        text = output_of(with_folds(X, folds), y, program, command, classes, WEKA_SECONDS)
    except subprocess.TimeoutExpired:
        print(f"Weka did not finish a table of {len(X)} × {X.shape[1]} in {WEKA_SECONDS} s.")
        return
    for model, line in re.findall(r"(.*?)ANSWERS([^\n]*)", text or "", re.DOTALL):
        answers = np.array(line.split(), dtype=float)
        leaves = int(re.search(r"Number of (?:Leaves|Rules)\s*:\s*(\d+)", model)[1])
        if classes:  # each of LMT's formulas is printed twice, once for each class
            yield np.column_stack([1 - answers, answers]), leaves, model.count("] * ") / 2
        else:
            yield answers, leaves, model.count(" * ")
