"""The README's program in Python, which scripts/test-release runs on an installed package."""

import okl

x = okl.asarray([1, 2, 3], dtype=okl.float32)
y = okl.asarray([10, 20, 30], dtype=okl.float32)
okl.build("axpy.okl", "axpy")(3, 2.0, x, y)
print(*(int(y[i]) for i in range(3)))
