"""The `purtree` command."""

import argparse
from collections.abc import Sequence

import numpy as np

import purtree as pt


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="purtree")
    parser.add_argument("command", choices=["demo"])
    parser.parse_args(arguments)
    table = pt.datasets.penguins()
    held_out = np.arange(344) % 4 == 0
    tree = pt.fit(table, "species", pt.cart(), weights=~held_out)
    right = (pt.predict(tree, table) == np.array(table["species"]))[held_out]
    print(tree)
    print(f"\nAccuracy on {len(right)} held-out rows: {right.mean():.1%}")
    return 0
