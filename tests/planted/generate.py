"""From a seed to its faults, a design that can have them all, and the migration with them planted."""

from dataclasses import dataclass
from random import Random

from tests.planted.design import DESIGNS, Design
from tests.planted.faults import FAULTS, MOST_FAULTS, Dice
from tests.planted.migration import Migration


@dataclass(frozen=True)
class Plan:
    seed: int
    design: Design
    faults: tuple[str, ...]

    def plant(self, without=()):
        """Return the migration, and the true causes by fault."""
        migration = Migration(self.seed, self.design)
        planted = {
            name: FAULTS[name].plant(migration, Dice(f"{self.seed} {name}", share, migration))
            for share, name in enumerate(self.faults)
            if name not in without
        }
        return migration, {name: causes() if callable(causes) else causes for name, causes in planted.items()}


def generate(seed, alone=False):
    """A fault is passed over only where it cannot stand beside those before it. Alone, the faults take turns."""
    random = Random(seed)
    wanted = random.randint(1, MOST_FAULTS)
    candidates = list(FAULTS.values())
    if alone:
        candidates = [candidates[seed % len(candidates)]]
    random.shuffle(candidates)
    designs, chosen = DESIGNS, []
    for fault in candidates:
        if len(chosen) == wanted or any(fault.claims & other.claims for other in chosen):
            continue
        if fitting := list(filter(fault.fits, designs)):
            designs = fitting
            chosen.append(fault)
    return Plan(seed, random.choice(designs), tuple(fault.name for fault in chosen))
