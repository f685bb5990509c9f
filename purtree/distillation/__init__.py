"""One tree, taught by a stronger model. `distilling.py` has the method in outline."""
