"""Inputs for the tests."""

import numpy as np
import scipy.sparse


def spread(array):
    wide = np.full([2 * length + 1 for length in array.shape], np.nan)
    view = wide[(slice(1, None, 2),) * array.ndim]
    view[...] = array
    return view


def unaligned(array):
    records = np.zeros(array.shape, [("tag", "u1"), ("value", "f8")])
    records["value"] = array
    return records["value"]


def read_only(make):
    def made(array):
        result = make(np.array(array))
        result.flags.writeable = False
        return result

    return made


# Each gives the same numbers, if single precision holds them.
LAYOUTS = {
    "c": read_only(np.ascontiguousarray),
    "fortran": read_only(np.asfortranarray),
    "spread": read_only(spread),
    "reversed": read_only(lambda array: np.flip(np.flip(array).copy())),
    "rolled": read_only(lambda array: np.moveaxis(np.moveaxis(array, 0, -1).copy(), -1, 0)),
    "big-endian": read_only(lambda array: array.astype(">f8")),
    "unaligned": read_only(unaligned),
    "single": read_only(lambda array: array.astype("f4")),
    "long": read_only(lambda array: array.astype(np.longdouble)),
    "objects": lambda array: array.astype(object),
    "lists": np.ndarray.tolist,
}


def lattice(edge, dimensions=2, wind=0.0):
    line = scipy.sparse.diags_array([-1 - wind, 2, -1 + wind], offsets=[-1, 0, 1], shape=(edge, edge))
    matrix = line
    for _ in range(dimensions - 1):
        matrix = scipy.sparse.kronsum(matrix, line)
    return scipy.sparse.csr_array(matrix)


def scrambled(matrix):
    """Compressed rows with 64-bit indices, in which the columns fall and every entry comes in two halves."""
    rows = scipy.sparse.csr_array(matrix)
    order = np.repeat(np.lexsort((-rows.indices, rows.tocoo().row)), 2)
    result = scipy.sparse.csr_array((rows.data[order] / 2, rows.indices[order], 2 * rows.indptr), rows.shape)
    result.indices, result.indptr = result.indices.astype(np.int64), result.indptr.astype(np.int64)
    for part in (result.data, result.indices, result.indptr):
        part.flags.writeable = False
    return result


SPARSE_FORMS = {
    **{
        name: getattr(scipy.sparse, name)
        for name in ("csr_matrix", "csc_array", "coo_matrix", "lil_array", "dok_matrix", "bsr_array")
    },
    "scrambled": scrambled,
    "scrambled columns": lambda matrix: scrambled(matrix.T).T,
}
