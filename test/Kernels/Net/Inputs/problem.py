"""What a kind of kernel draws: sizes, and ways to write one computation on them."""

import math
from dataclasses import dataclass, field

KINDS = {}


@dataclass
class Problem:
    # Each may grow by one.
    sizes: dict
    # Functions from a Function and the sizes to the results.
    spellings: list
    # For "bound", "size" or "spelling": why the hardware forbids it here.
    excuses: dict = field(default_factory=dict)


class Draw:
    """Draws sizes that are large enough to time, or small enough to run."""

    def __init__(self, rng, is_large, soc):
        self.rng, self.is_large, self.is_950 = rng, is_large, soc.startswith("950")
        self.choice = rng.choice

    def between(self, least, most):
        """Evenly on a log scale; a third of the time at or next to a round number."""
        size = round(math.exp(self.rng.uniform(math.log(least), math.log(most))))
        if self.rng.random() < 1 / 3:
            size = 2 ** round(math.log2(size)) - self.rng.randrange(2)
        return min(max(size, least), most)

    def size(self, small, large):
        return self.between(*(large if self.is_large else small))

    def rest(self, *sizes):
        """The size with which those make a whole tensor."""
        return max(self.size((300, 40_000), (2 << 20, 16 << 20)) // math.prod(sizes), 1)

    def real(self):
        return self.choice(["f16", "f16", "bf16", "f32"])

    def element(self):
        return self.choice(["f16", "f16", "bf16", "f32", "i8", "i32"])

    def flag(self):
        return self.rng.random() < 0.5


def kind(draw):
    KINDS[draw.__name__] = draw
    return draw
