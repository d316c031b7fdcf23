"""The passes under test. To add one, add an entry to `PASSES`."""

from collections.abc import Callable
from dataclasses import dataclass, field

from .grids import USUAL_VALUES
from .rows import USUAL_TRIPS


@dataclass(frozen=True)
class Pass:
    share: float  # of the pipelines that hold it
    options: Callable  # of a `Random`; an option that is None is left out
    entry: str  # a pattern that the names of its new kernels hold
    features: dict[str, float] = field(default_factory=dict)  # that give it something to do
    repeated: dict[str, object] = field(default_factory=dict)  # options for running it twice
    company: float = 1  # scales the shares of the others, in pipelines that must hold this one


def _widen(random):
    # Compile time grows with the width and the rows, so the large ones are rare.
    width = random.choice(
        [2] * 8 + [4] * 14 + [8] * 8 + [16] * 2 + [None] * 4 + [random.choice((32, 64))]
    )
    rows = random.choice([None, None, None, None, 1, 2, 3]) if (width or 0) <= 4 else None
    return {"width": width, "rows": rows}


def _pool(random):
    options = {
        "placement": random.choice([None, "global", "local"]),
        "layout": random.choice([None, "interleaved", "contiguous"]),
        "min_bytes": random.choice([0, 0, 0, 0, 16, None]),
        "max_bytes": random.choice([None, None, 1 << 20]),
        "stack_bytes": random.choice([None] * 5 + [1 << 14]),
        "check_bounds": random.choice([None, None, "false"]),
    }
    if options["stack_bytes"] and options["max_bytes"]:
        options["max_bytes"] <<= 3  # or one group's stacks might rightly be refused
    return options


def _pad(random):
    return {
        "method": random.choice([None] * 3 + ["padding"] + ["skew", "swizzle"] * 3),
        "banks": random.choice([None, 32, 32, 32, 32, 32, 16, 16, 8]),
        "local_size": random.choice([None, None, None, "32", "16x4"]),
    }


def _unroll(random):
    return {"max_trips": random.choice([None, 2, 4]), "factor": random.choice([None, None, 2])}


def _group(random):
    size = random.choice(["1", "2", "4", "2x1", "1x2", *[None] * 5])
    return {"size": size, "force": None if size else "true"}


def _promote(random):
    return {"ahead": random.choice([1, 1, 2, 2, 4, 4, 4, 8, 16, None]), "force": "true"}


def tile_options(random):
    # Compile time grows with the results of a work-item, so the default's 64 are rare.
    return {
        "results": random.choice(["1x1", "2x1", "1x2", "2x2", "2x2", "4x2", "2x4", "4x4", None]),
        "group": random.choice(["4x2", "2x4", "8x4", "4x4", "16x2", "8x1", "1x1", None]),
        "depth": random.choice([1, 4, 8, 8, 16, 32, None]),
        "force": "true",
    }


def _constants(random):
    values = USUAL_VALUES | {"trips": USUAL_TRIPS}
    return {name: value for name, value in values.items() if name == "m" or random.randrange(2)}


PASSES = {
    "widen": Pass(0.65, _widen, r"_x\d", repeated={"width": 2, "rows": None}),
    "pool": Pass(
        0.4,
        _pool,
        r"_(local|global)",
        {"arrays": 0.9, "run-time sizes": 0.3, "groups": 0.3, "helpers": 0.5},
    ),
    "pad": Pass(0.35, _pad, r"_padded", {"tiles": 0.97}),
    "unroll": Pass(0.2, _unroll, r"(?!)"),
    "group": Pass(0.15, _group, r"_grouped", {"CUDA's ids": 0.2}, company=0.4),
    "promote": Pass(0.25, _promote, r"_(promoted|ahead)", {"rows": 0.95}, company=0.4),
    "tile": Pass(0.15, tile_options, r"_tiled", {"rows": 0.9}, company=0.4),
    "privatize": Pass(
        0.1,
        lambda _: {"force": "true"},
        r"_private",
        {"atomics": 0.95, "CUDA's ids": 0.2},
        company=0.4,
    ),
    "reorder": Pass(
        0.15,
        lambda _: {"force": "true"},
        r"_reordered",
        {"columns first": 0.6, "digits": 0.45, "CUDA's ids": 0.2},
        company=0.4,
    ),
    "constants": Pass(0.08, _constants, r"_fixed", {"usual values": 1, "rows": 0.5}, company=0.4),
}


def pipeline(random, with_pass=None):
    """Spec strings in any order, and the features that their passes need."""
    scale = 100 * (PASSES[with_pass].company if with_pass else 1)
    names = [name for name, each in PASSES.items() if random.randrange(100) < scale * each.share]
    names += [with_pass] if with_pass and with_pass not in names else []
    names = names or [random.choice(list(PASSES))]
    names += [random.choice(names)] if random.randrange(12) == 11 else []
    random.shuffle(names)
    specs, features = [], {}
    for name in names:
        chosen = PASSES[name].options(random)
        chosen |= PASSES[name].repeated if names.count(name) > 1 else {}
        options = [f"{k}={v}" for k, v in chosen.items() if v is not None]
        specs.append(f"{name}:{','.join(options)}".removesuffix(":"))
        features |= {k: max(v, features.get(k, 0)) for k, v in PASSES[name].features.items()}
    if any("stack_bytes" in spec for spec in specs):
        features |= {"run-time sizes": 0.9}  # only those are tested for overflow
    return specs, features


def standard_pipeline(random, _=None):
    """All the standard passes together. Most are forced, since the launches are tiny."""
    names = "reorder", "pool", "pad", "tile", "promote", "privatize", "widen", "group"
    forced = [each for each in names if each not in ("pool", "pad") and random.randrange(4)]
    specs = [f"{each}:force=true" if each in forced else each for each in names]
    return specs, PASSES[random.choice(names)].features
