"""Run the training examples of the installed netcl's README, and save the weights they end with."""

import random
import re
import sys
from importlib.metadata import metadata

import numpy as np

unseeded = np.random.default_rng
np.random.default_rng = lambda seed=None: unseeded(0 if seed is None else seed)
weights = {}
blocks = re.findall(r"(?s)```python\n(.*?)```", metadata("netcl").get_payload())
for number, block in enumerate(each for each in blocks if "trainer.fit(" in each):
    np.random.seed(0)
    random.seed(0)
    names = {}
    try:
        exec(block, names)
    except Exception as error:
        print(f"  example {number} fails: {error!r:.150}")
        continue
    for position, tensor in enumerate(names["model"].parameters()):
        weights[f"{number}.{position}"] = tensor.to_host()
np.savez(sys.argv[1], **weights)
