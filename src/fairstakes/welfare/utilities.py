"""What a loan is worth to the person who gets it: `gain = u(income, loan) − u(income, 0)`, the paper's Δu.

A difference of two utilities loses its digits when the loan is tiny beside the income, so each
built-in utility has a form of the gain in which nothing cancels.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from fairstakes.arrays import Bools, Floats, as_floats, check_aligned
from fairstakes.errors import InputError


@dataclass(frozen=True, eq=False)
class Utility(ABC):
    """The base of the utilities, which say what approval is worth to a person.

    Parameters
    ----------
    loan : float or array-like of shape (n,)
        One size for all, or each person's, in the income's unit.
    """

    loan: ArrayLike
    _needs: ClassVar[str] = "a known income and a positive loan"

    def __post_init__(self) -> None:
        if np.ndim(self.loan) == 0 and as_floats(self.loan, "loan", ()) <= 0:
            raise InputError(f"loan is {self.loan!r}, but must be positive, and in the income's unit.")

    def defined(self, income: ArrayLike) -> Bools:
        """Find the rows that have a finite, positive gain.

        Parameters
        ----------
        income : array-like of shape (n,)
            Each row's income. It may hold NaN.

        Returns
        -------
        ndarray of shape (n,)
            True for the rows to keep.
        """
        return ~np.isnan(self._gains_or_nan(income))

    def gains(self, income: ArrayLike) -> Floats:
        """Each person's utility if approved, less their utility if refused.

        Parameters
        ----------
        income : array-like of shape (n,)
            Each row's income.

        Returns
        -------
        ndarray of shape (n,)
            The gains. One that is not finite and positive raises `InputError`: see `defined`.
        """
        gains = self._gains_or_nan(income)
        if (undefined := np.flatnonzero(np.isnan(gains))).size:
            raise InputError(
                f"{type(self).__name__} gives no finite, positive gain in {undefined.size} rows, first at "
                f"position {undefined[0]}, where income is {np.asarray(income)[undefined[0]]}. It needs "
                f"{self._needs}. Keep the rows that utility.defined(income) marks, or choose another utility."
            )
        return gains

    def _gains_or_nan(self, income: ArrayLike) -> Floats:
        check_aligned(income=income, loan=self.loan)
        incomes = as_floats(income, "income", (None,), finite=False)
        loans = as_floats(self.loan, "loan", incomes.shape if np.ndim(self.loan) else (), finite=False)
        with np.errstate(all="ignore"):
            gains = self._gains(incomes, np.broadcast_to(loans, incomes.shape))
        # A gain below the least normal number has lost digits, and its reciprocal may overflow.
        usable = np.isfinite(incomes) & (loans > 0) & np.isfinite(gains) & (gains >= np.finfo(float).tiny)
        return np.where(usable, gains, np.nan)

    @abstractmethod
    def _gains(self, income: Floats, loan: Floats) -> Floats: ...


def loan_of(utility: Utility) -> ArrayLike:
    """The loan, to be checked against a caller's other columns."""
    if not isinstance(utility, Utility):
        raise InputError(f"utility is {utility!r}, but must be an object such as LogUtility(loan=5000).")
    return utility.loan


@dataclass(frozen=True, eq=False)
class LinearUtility(Utility):
    """`u = income + loan`: a loan is worth as much to the rich as to the poor.

    Parameters
    ----------
    loan : float or array-like of shape (n,)
        One size for all, or each person's, in the income's unit.

    Examples
    --------
    >>> import fairstakes as fs
    >>> fs.LinearUtility(5).gains([10, 100])
    array([5., 5.])
    """

    def _gains(self, income: Floats, loan: Floats) -> Floats:
        return loan


@dataclass(frozen=True, eq=False)
class SeparableUtility(Utility):
    """`u = v(income) + benefit(loan)` if approved, and `v(income)` if not. Any `v` cancels from the gain.

    Parameters
    ----------
    loan : float or array-like of shape (n,)
        One size for all, or each person's, in the income's unit.
    benefit : callable
        Takes an array of loans, and gives what each is worth.

    Examples
    --------
    >>> import fairstakes as fs
    >>> fs.SeparableUtility([4, 9], benefit=lambda loan: loan**0.5).gains([10, 100])
    array([2., 3.])
    """

    benefit: Callable[[Floats], ArrayLike] = field(kw_only=True)
    _needs = "a known income, a positive loan and a positive benefit"

    def _gains(self, income: Floats, loan: Floats) -> Floats:
        return as_floats(self.benefit(loan), "benefit(loan)", loan.shape, finite=False)


@dataclass(frozen=True, eq=False)
class LogUtility(Utility):
    """`u = log(income + loan)`: a loan is worth more to someone poorer. Incomes must be positive.

    Parameters
    ----------
    loan : float or array-like of shape (n,)
        One size for all, or each person's, in the income's unit.

    Examples
    --------
    >>> import fairstakes as fs
    >>> fs.LogUtility(10).gains([10, 100]).round(3)
    array([0.693, 0.095])
    """

    _needs = "a positive income and a positive loan"

    def _gains(self, income: Floats, loan: Floats) -> Floats:
        return np.log1p(loan / income)


@dataclass(frozen=True, eq=False)
class IsoelasticUtility(Utility):
    """`u = (income + loan)^(1 − aversion) / (1 − aversion)`.

    Parameters
    ----------
    loan : float or array-like of shape (n,)
        One size for all, or each person's, in the income's unit.
    aversion : float
        The aversion to inequality, from 0. The utility is linear at 0, and the logarithm at 1.

    Examples
    --------
    >>> import fairstakes as fs
    >>> fs.IsoelasticUtility(10, aversion=2).gains([10, 40])
    array([0.05 , 0.005])
    """

    aversion: float = field(kw_only=True)
    _needs = (
        "a positive loan, and a positive income (or zero, for an aversion below 1) "
        "in a unit small enough that its power does not underflow"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if as_floats(self.aversion, "aversion", ()) < 0:
            raise InputError(f"aversion is {self.aversion}, but must be 0 or more.")

    def _gains(self, income: Floats, loan: Floats) -> Floats:
        power = 1.0 - self.aversion
        growth = np.log1p(loan / income)
        if power == 0:
            return growth
        gains = np.where(income > 0, income**power * np.expm1(power * growth), np.nan)
        return np.where(income == 0, loan**power, gains) / power


@dataclass(frozen=True, eq=False)
class CustomUtility(Utility):
    """Any utility of income and loan.

    Parameters
    ----------
    loan : float or array-like of shape (n,)
        One size for all, or each person's, in the income's unit.
    function : callable
        `function(income, loan)` on arrays, the loan being 0 for someone who is refused.

    Examples
    --------
    >>> import fairstakes as fs
    >>> fs.CustomUtility(9, function=lambda income, loan: (income + loan) ** 0.5).gains([0, 16])
    array([3., 1.])
    """

    function: Callable[[Floats, Floats], ArrayLike] = field(kw_only=True)
    _needs = "a function that is finite at each income, and higher with the loan than without"

    def _gains(self, income: Floats, loan: Floats) -> Floats:
        def utility(amount: Floats) -> Floats:
            return as_floats(self.function(income, amount), "function's result", income.shape, finite=False)

        refused = utility(np.zeros_like(income))
        gains = utility(loan) - refused
        step = 1e-4 * np.abs(income)
        if not (tiny := loan < step).any():
            return gains
        # For a tiny loan, extrapolate the gain per unit lent from three larger loans. Use that only where it
        # agrees with the plain difference to rounding, since the function may have a jump or a kink.
        first, second, third = ((utility(k * step) - refused) / (k * step) for k in (1, 2, 3))
        offset = loan / step - 1
        slope = first + offset * (second - first) + offset * (offset - 1) / 2 * (third - 2 * second + first)
        rounding = 4 * np.finfo(float).eps * (np.abs(refused) + np.abs(slope * income))
        return np.where(tiny & (np.abs(slope * loan - gains) <= rounding), slope * loan, gains)
