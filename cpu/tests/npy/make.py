"""Saves the files in this folder with NumPy. Run it here."""

import numpy as np

a = np.arange(15, dtype="<f4").reshape(3, 5) - 4
b = np.arange(10, dtype="<f4").reshape(5, 2) / 2

np.save("a.npy", a)
np.save("a_fortran.npy", np.asfortranarray(a))
np.save("a_float64.npy", a.astype("<f8"))
np.save("b.npy", b)
np.save("b_big_endian_fortran.npy", np.asfortranarray(b.astype(">f4")))
np.save("c.npy", a @ b)
np.save("vector.npy", a[0])
np.save("no_columns.npy", a[:, :0])
np.save("no_rows.npy", b[:0])
