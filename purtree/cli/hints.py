"""The library's remedies name Python functions. On the command line they must name flags."""

import re

_FLAGS = {
    r"\b(classifier|regressor)\(\)( or regressor\(\))?": "--algorithm auto",
    r"prune=None with max_leaves=": "--max-leaves N",
    r"use weights= or class_weight=": "use --weights or --class-weight",
    r"Use cart_regression to predict a number": "Pass --task regression",
    r"[Uu]se cart_regression": "pass --task regression",
    r"use cart, c45 or id3": "pass --task classification",
    r"Use cart, or ": "Pass --task classification, or ",
    r"split_categorical=split\.": "--split-categorical ",
    r"criteria\.tweedie\(1\.5\)": "--criterion tweedie",
    r"criteria\.(?=[a-z])": "--criterion ",
    r"Give (--criterion .*) or another RegressionCriterion": r"Give \1",
    r"(in categorical=)": "in --categorical",
    r"\bcosts=": "--cost",
    r"\bmissing='(\w+)'": r"--missing \1",
    r"([Uu]se) to_python": r"\1 --format python",
    r"as with prune\.to_leaves": "as with --max-leaves",
    r"Use prune\.best_first or cost_complexity,": "Use --alpha,",
    r"this recipe's prune=": "--alpha or --confidence",
    r"(says nothing of a new one\. Leave it out)": r"\1 with --ignore",
}
_NAMED_ALIKE = (
    "size_limit|monotone|criterion|event|price|proba|class_weight|split_categorical|dialect"
)
_OPTION = re.compile(rf"(?<![\w'\"-])(m(?:ax|in)_[a-z_]+|{_NAMED_ALIKE})=")


def in_flags(message: str) -> str:
    for pattern, flag in _FLAGS.items():
        message = re.sub(pattern, flag, message)
    message = _OPTION.sub(lambda found: f"--{found[1].replace('_', '-')} ", message)
    return re.sub(r"(?<=[a-z]) (?= |[.,;](?!\d))", "", message)
