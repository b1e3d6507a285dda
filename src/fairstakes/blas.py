"""NumPy and SciPy each bring a BLAS, whose threads compete when small calls alternate between the two."""

from contextlib import AbstractContextManager
from functools import cache

from threadpoolctl import ThreadpoolController

_libraries = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[object]:
    limit: AbstractContextManager[object] = _libraries().limit(limits=1, user_api="blas")
    return limit
