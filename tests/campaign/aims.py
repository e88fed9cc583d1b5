"""Settings in which a rule wins that the usual specs seldom meet. Boxes, lengths and radii are still drawn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Aim:
    rules: str
    """Those that it is meant to reach."""
    dimension: int
    family: str
    """Several names make a tensor product."""
    share: float | None
    """The length over the side, or `None` for a kernel on the unit cube that has no length."""
    query: str
    """`e2`, `width`, `e1`, `e`, `given`, `more`, `known` or `formulas`."""
    counts: tuple[int, int]
    nu: str | None = None
    norm: str = "sup"
    noise: str = "exact"
    level: float = 0.0
    """The noise over the radius."""
    effort: str = "0.25"
    trend: int | None = None
    is_region: bool = False


AIMS = [
    Aim("Averaging NoisySpectrum TwoPoint", 1, "matern", 0.5, "e2", (60, 200), "3/2", noise="sd", level=0.3, effort="0.02"),
    Aim("ChebyshevPieces", 3, "imq", 0.5, "e2", (10**7, 10**8), effort="0.02"),
    Aim("Commutator", 2, "gaussian", 0.6, "e2", (3, 8)),
    Aim("Comparison", 1, "gaussian", 0.15, "e2", (5, 14)),
    Aim("ConditionedTail", 1, "matern", 0.3, "more", (2, 5), "3/2"),
    Aim("DisjointBumps", 2, "anchored brownian", None, "width", (10**40, 10**41), effort="0.02"),
    Aim("Domination", 2, "wendland", 0.5, "e2", (300, 500), effort="0.02"),
    Aim("EmptyCells", 1, "anchored", None, "e1", (100, 120), norm="L2", effort="0.016"),
    Aim("FlatFunction", 1, "matern", 0.5, "e2", (15, 35), "3/2", "L2", "bounded", 0.2),
    Aim("NoisyGrid", 2, "exponential", 0.5, "e2", (300, 600), noise="bounded", level=0.01, effort="0.016"),
    Aim("Gaps", 1, "brownian", None, "given", (2, 9)),
    Aim("GaussPieces SpectralDensity", 3, "exponential", 0.5, "e2", (10**5, 10**6), norm="L2", effort="0.02"),
    Aim("GeneralPoint GeneralCover", 1, "matern", 0.5, "given", (4, 9), "3/2", trend=1),
    Aim("GeneralTiles Inclusion", 1, "exponential", 0.05, "e2", (500, 640), effort="0.02", trend=0),
    Aim("Hankel Pairs", 2, "gaussian", 1.5, "e1", (8, 12)),
    Aim("HiddenBumps", 1, "gaussian", 3, "e2", (2, 5), noise="l2", level=0.3),
    Aim("HiddenDirections", 1, "brownian", None, "e2", (1, 4), norm="L2", noise="sd", level=3),
    Aim("Holes", 2, "exponential", 0.5, "e2", (6, 14)),
    Aim("KnownAlternation", 1, "gaussian", 0.3, "known", (1, 3)),
    Aim("KnownLobes", 1, "gaussian", 0.3, "known", (1, 3), norm="L2"),
    Aim("LatticeCover", 2, "matern", 0.2, "e2", (300, 500), "3/2", effort="0.02"),
    Aim("SpectralTail", 2, "matern", 0.05, "width", (300, 500), "3/2", effort="0.02"),
    Aim("Lobes", 1, "matern", 0.5, "e1", (1, 4), "3/2", "L2"),
    Aim("LocalCover", 1, "matern", 0.05, "given", (560, 630), "3/2"),
    Aim("Marching", 1, "matern", 0.5, "e2", (3, 12), "3/2"),
    Aim("NoiseFloor", 1, "matern", 0.5, "e2", (8, 16), "3/2", noise="bounded", level=0.1),
    Aim("Oscillation", 1, "matern", 0.5, "e1", (500, 640), "3/2", effort="0.016"),
    Aim("ProductTail SparseGrid", 5, "brownian", None, "e2", (150, 400), effort="0.02"),
    Aim("Rank", 2, "gaussian", 0.3, "e1", (104, 120), effort="0.016"),
    Aim("Rate", 2, "gaussian", 0.5, "formulas", (3, 7)),
    Aim("RidgeNetwork", 1, "matern", 0.5, "e", (15, 40), "3/2", noise="sd", level=0.05),
    Aim("ScatteredCover", 6, "matern", 2, "e2", (10, 30), "5/2"),
    Aim("SharpRate", 1, "matern", 0.5, "e2", (1001, 9000), "3/2", "L2", effort="0.02"),
    Aim("SharpRate", 2, "korobov", None, "formulas", (3, 7)),
    Aim("Shells", 3, "exponential", 0.5, "e1", (2, 6)),
    Aim("SignPatterns", 2, "matern", 0.5, "e1", (1, 4), "1.3"),
    Aim("Star", 10, "matern", 5, "e2", (21, 22), "5/2", effort="0.02"),
    Aim("Subdomain", 2, "matern", 0.5, "e1", (1, 4), "3/2", is_region=True),
    Aim("SumRule", 1, "gaussian", 0.002, "e2", (500, 640), effort="0.02"),
    Aim("TensorGrid", 4, "matern", 1, "e2", (625, 640), "5/2", effort="0.016"),
    Aim("Tent", 1, "brownian", None, "e2", (300, 3000), noise="l2", level=0.1),
    Aim("Tiling", 4, "matern", 1, "e2", (630, 640), "3/2", norm="L2", effort="0.016"),
    Aim("TwoGrids", 3, "gaussian", 0.3, "e2", (560, 640), effort="0.5"),
    Aim("Undetermined", 2, "gaussian", 0.5, "e2", (1, 2), trend=1),
    Aim("Whitening", 1, "matern", 0.5, "e2", (3, 6), "3/2", noise="covariance", level=0.3),
]  # fmt: skip
