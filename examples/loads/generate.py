"""Writes the example loads: made-up counts in DeepSeek-V3's shape, about as lopsided as real ones.

Run it with any Python 3; it needs no package.
"""

import math
import random
from pathlib import Path

LAYERS = range(3, 61)
EXPERTS = 256
CHOICES = 8 * 20_000
GROUP_SIZE = 32
GROUP_SPREAD = 0.5
EXPERT_SPREAD = 0.62
PASSING_SPREAD = 0.25


def lasting_popularity(rng: random.Random) -> list[float]:
    """In logarithms. Whole groups are popular or not, which is what ruins id order."""
    groups = [rng.gauss(0, GROUP_SPREAD) for _ in range(EXPERTS // GROUP_SIZE)]
    return [rng.gauss(groups[expert // GROUP_SIZE], EXPERT_SPREAD) for expert in range(EXPERTS)]


def counts(rng: random.Random, popularity: list[float]) -> list[int]:
    """One recording of a layer: each expert's lasting popularity, shifted by the traffic."""
    weights = [math.exp(lasting + rng.gauss(0, PASSING_SPREAD)) for lasting in popularity]
    total = sum(weights)
    return [round(CHOICES * weight / total) for weight in weights]


def main() -> None:
    rng = random.Random(3)
    popularity = {n: lasting_popularity(rng) for n in LAYERS}
    for name in ("morning", "evening"):
        rows = [["layer", *(f"expert_{expert}" for expert in range(EXPERTS))]]
        rows += [[str(n), *map(str, counts(rng, popularity[n]))] for n in LAYERS]
        text = "".join(",".join(row) + "\n" for row in rows)
        Path(__file__).with_name(f"{name}.csv").write_text(text)


if __name__ == "__main__":
    main()
