"""The statistics. The case is always the unit, because repeats of one case are not independent."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from fractions import Fraction
from math import comb, erfc, fsum, gcd, lcm, sqrt

SIGNIFICANCE = 0.05
_Z = 1.959963984540054
_EXACT_STEPS = 3_000_000

PassCount = tuple[int, int]
"""One case: how many trials passed, and how many there were."""
PassCounts = Counter[PassCount]
"""How many cases have each such count."""
Interval = tuple[float, float]


def accuracy(counts: PassCounts) -> float:
    """Every case weighs the same, however many trials it had."""
    return fsum(cases * passes / trials for (passes, trials), cases in counts.items()) / counts.total()


def wilson(share: float, size: float) -> Interval:
    """The 95% score interval. Wilson (1927), "Probable inference, the law of succession, and statistical inference"."""
    centre = (share + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    radius = _Z * sqrt(share * (1 - share) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    # The ends are exact, where rounding would leave them a hair outside 0 to 1.
    return (0.0 if share == 0 else centre - radius, 1.0 if share == 1 else centre + radius)


def accuracy_interval(counts: PassCounts) -> Interval:
    """Wilson's interval at the effective sample size of Kish (1965), "Survey Sampling".

    That size comes from the variance between cases. It is the number of cases where repeats always agree, and grows
    towards the number of samples only as far as the repeats prove independent.
    """
    cases, share = counts.total(), accuracy(counts)
    samples = sum(times * trials for (_, trials), times in counts.items())
    if samples == cases:
        return wilson(share, cases)
    spread = fsum(times * (passes / trials - share) ** 2 for (passes, trials), times in counts.items())
    effective = share * (1 - share) * cases * (cases - 1) / spread if spread > 1e-12 else cases
    return wilson(share, min(max(effective, cases), samples))


def pass_at(k: int, counts: PassCounts) -> float:
    """The chance that at least one of k trials passes. Chen et al. (2021), arXiv:2107.03374."""
    failures = Counter({(trials - passes, trials): cases for (passes, trials), cases in counts.items()})
    return 1 - pass_hat(k, failures)


def pass_hat(k: int, counts: PassCounts) -> float:
    """The chance that all of k trials pass, over the cases that have k. Yao et al. (2024), arXiv:2406.12045."""
    kinds = {(passes, trials): cases for (passes, trials), cases in counts.items() if trials >= k}
    chances = [cases * (comb(passes, k) / comb(trials, k)) for (passes, trials), cases in kinds.items()]
    return fsum(chances) / sum(kinds.values())


def difference_interval(differences: Sequence[Fraction]) -> Interval:
    """A 95% interval for the mean of paired differences: Wald's, after adding one case mended and one broken.

    Bonett and Price (2012), "Adjusted Wald confidence interval for a difference of binomial proportions based on
    paired data".
    """
    padded = [*map(float, differences), 1.0, -1.0]
    centre = fsum(padded) / len(padded)
    radius = _Z * sqrt(fsum([(value - centre) ** 2 for value in padded])) / len(padded)
    return (max(centre - radius, -1.0), min(centre + radius, 1.0))


def paired_p_value(differences: Sequence[Fraction]) -> float:
    """Two-sided: how often flipping each case's sign at random gives a sum as far from zero.

    This is the randomisation test of Fisher (1935), "The Design of Experiments". With one trial a case it is the exact
    form of McNemar's (1947) test. It is exact, except where repeats change hundreds of cases by different amounts;
    the normal limit then takes over.
    """
    # Scaled to the smallest whole numbers, so that the sums can be counted.
    scale = lcm(*(difference.denominator for difference in differences))
    steps = [int(difference * scale) for difference in differences if difference]
    unit = gcd(*steps)
    sizes = [abs(step) // unit for step in steps]
    gains = sum(step // unit for step in steps if step > 0)
    lesser = min(gains, sum(sizes) - gains)
    if set(sizes) <= {1}:
        tail = _binomial_tail(lesser, len(sizes))
    elif len(sizes) * min(lesser, 2 ** len(sizes)) <= _EXACT_STEPS:
        tail = _subset_tail(lesser, sizes)
    else:
        tail = erfc((sum(sizes) - 2 * lesser - 1) / sqrt(2 * sum(size**2 for size in sizes))) / 2
    return min(1.0, 2 * tail)


def _binomial_tail(most: int, tosses: int) -> float:
    """The chance of at most this many heads."""
    ways = total = 1
    for heads in range(most):
        ways = ways * (tosses - heads) // (heads + 1)
        total += ways
    return total / (1 << tosses)


def _subset_tail(most: int, sizes: list[int]) -> float:
    """The chance that a random subset of the sizes sums to `most` or less."""
    chances = {0: 1.0}
    for size in sizes:
        following: dict[int, float] = defaultdict(float)
        for total, chance in chances.items():
            following[total] += chance / 2
            if total + size <= most:
                following[total + size] += chance / 2
        chances = following
    return fsum(chances.values())
