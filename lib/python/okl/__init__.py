"""Kernels and fused lazy arrays, compiled at run time for CPUs and GPUs."""

import math as _python_math
import os as _os

from okl import _array, _hooks, _info, _kernels, _okl
from okl import _exchange as _exchange
from okl import fft as fft
from okl import layout as layout
from okl import linalg as linalg
from okl._array import *
from okl._creation import *
from okl._devices import *
from okl._dtypes import *
from okl._errors import *
from okl._exchange import *
from okl._function import *
from okl._graphs import *
from okl._kernels import *
from okl._language import *
from okl._linear_algebra import *
from okl._manipulation import *
from okl._math import *
from okl._searching import *
from okl._sorting import *
from okl._statistics import *

__version__ = _okl.version
__array_api_version__ = _array.API_VERSIONS[-1]
__array_namespace_info__ = _info.Info

e, inf, nan, pi = _python_math.e, _python_math.inf, _python_math.nan, _python_math.pi
newaxis = None

_okl.connect(_hooks, _array.Array, _kernels.Named, _array.Array.__array_ufunc__.__code__)
_os.register_at_fork(
    before=_okl.before_fork,
    after_in_parent=_okl.after_fork_in_parent,
    after_in_child=_okl.after_fork_in_child,
)
