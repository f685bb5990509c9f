"""Trees for the page's tests, and what a person does with a page."""

from datetime import datetime, timedelta
from functools import cache

import numpy as np

import purtree as pt

PENGUINS = pt.datasets.penguins()
TREE = pt.fit(PENGUINS, "species", pt.cart(event="Chinstrap", max_leaves=4))
LOANS, LATER = pt.datasets.simulated_loans(), pt.datasets.simulated_loans(10_000, seed=1)
PHONE = {"width": 360, "height": 640}


@cache
def loan_tree():
    first = pt.Threshold("utilisation", 0.8)
    return pt.fit(LOANS, "status", pt.classifier(event="bad", max_leaves=8, first_split=first))


@cache
def large_tree(leaves=600):
    """It has 55 columns, and the name x1 is part of ten others."""
    rng = np.random.default_rng(0)
    X = {f"x{k}": rng.normal(size=9000).round(2) for k in range(1, 56)}
    y = np.where(X["x2"] + X["x3"] * X["x4"] + rng.normal(size=9000) > 0, "bad", "good")
    return pt.prune.best_first(pt.grow(X, y, pt.cart(event="bad")), leaves)


def time_tree(zone=None):
    """Late is after noon on 15 June 2022."""
    times = [datetime(2022, 6, 15, 12, tzinfo=zone) + timedelta(hours=k) for k in (-1, 1)]
    return pt.grow({"opened": times}, ["early", "late"], pt.cart())


def outputs(n_outputs=2):
    """Long names, and means that are in another order as text."""
    names = [f"yearly_spending_on_category_{k}_in_local_currency" for k in range(n_outputs)]
    table = {name: [9487.0 + k, 15076.0 - k, 200.0] * 10 for k, name in enumerate(names)}
    return pt.grow(table | {"x": [1, 2, 3] * 10}, names, pt.cart_regression()), names


def lifetimes(seed=0):
    rng = np.random.default_rng(seed)
    x = rng.integers(2, size=400)
    time = rng.exponential(np.where(x, 100, 400))
    return {"x": x, "days": time.clip(max=500), "died": (time < 500) * 1}


def shown(page, selector="#picture .node"):
    numbers = "cards => cards.map(card => Number(card.dataset.node))"
    return page.locator(selector).evaluate_all(numbers)


def field(page, name):
    return page.locator("#fields").get_by_label(name, exact=True)


def type_in(page, name, text):
    """Replaces what the field holds, key by key."""
    field(page, name).click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.press("Backspace")
    page.keyboard.type(text)


def choose(page, box, option):
    """Goes down a list with the arrow key."""
    place = box.locator("option").all_text_contents().index(option)
    box.focus()
    page.keyboard.press("Home")
    for _ in range(place):
        page.keyboard.press("ArrowDown")


def reading(page, name):
    return page.inner_text(f"#{field(page, name).get_attribute('aria-describedby')}")


def is_in_view(page, selector, frame=None):
    """Whether the whole element is within the window, and within any frame that scrolls."""
    box, size = page.locator(selector).bounding_box(), page.viewport_size
    frames = [{"x": 0, "y": 0} | size, *([page.locator(frame).bounding_box()] if frame else [])]
    return all(
        outer[start] - 1 <= box[start] and box[start] + box[span] <= outer[start] + outer[span] + 1
        for outer in frames
        for start, span in (("x", "width"), ("y", "height"))
    )
