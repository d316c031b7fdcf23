"""Writes well-defined, race-free kernels, as a function of a `random.Random`.

Any statement or block may be deleted: what is left either fails to build or is still well defined.
Lines for which that is not so end in `// needed`, and go only with the block around them.
"""
