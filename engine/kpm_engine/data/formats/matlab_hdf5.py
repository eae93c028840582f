"""Read the variables of a MATLAB file of version 7.3, which is HDF5."""

from typing import Any, BinaryIO

import numpy as np

from kpm_engine.data.formats.arrays import Tree
from kpm_engine.data.formats.limits import check_bytes, check_shape
from kpm_engine.runtime.messages import InputError
from kpm_engine.runtime.task import checkpoint


def read_matlab_hdf5(file: BinaryIO) -> Tree:
    import h5py

    with h5py.File(file, "r") as root:
        sizes: list[int] = []
        root.visititems(lambda _, node: sizes.append(_size(node)))
        check_bytes(sum(sizes), unpacked=True)
        return {name: _value(root, node) for name, node in _members(root).items()}


def as_variable(array: Any) -> Any:
    """Squeeze a vector, since MATLAB has only matrices. Of cells, keep those of single values."""
    if array.dtype == object:
        if any(np.size(cell) > 1 for cell in array.flat):
            return None
        texts = [str(np.ravel(cell)[0]) if np.size(cell) else "" for cell in array.flat]
        array = np.reshape(texts, array.shape)
    return array.squeeze() if array.size == max(array.shape) else array


def _value(root: Any, node: Any) -> Any:
    if _class_of(node) == "struct":
        return {name: _value(root, field) for name, field in _members(node).items()}
    return as_variable(_array(root, node))


def _members(group: Any) -> dict[str, Any]:
    """List what the group itself holds, since a link may lead to another file."""
    import h5py

    own = (name for name in group if isinstance(group.get(name, getlink=True), h5py.HardLink))
    return {name: group[name] for name in own if not name.startswith("#")}


def _size(node: Any) -> int:
    if getattr(node, "external", None) or getattr(node, "is_virtual", False):
        raise InputError("This MAT file takes its data from other files, which are not read.")
    return int(getattr(node, "nbytes", 0))


def _class_of(node: Any) -> str:
    kind = node.attrs.get("MATLAB_class", b"double")
    return kind.decode() if isinstance(kind, bytes) else str(kind)


def _array(root: Any, node: Any) -> np.ndarray:
    checkpoint()
    kind = _class_of(node)
    if "MATLAB_object_decode" in node.attrs or node.attrs.get("MATLAB_empty"):
        return np.empty(0)  # an object, such as a table, is in a format that only MATLAB reads
    if "MATLAB_sparse" in node.attrs:
        from scipy.sparse import csc_array

        parts = _members(node)
        shape = int(node.attrs["MATLAB_sparse"]), len(parts["jc"]) - 1
        check_shape(max(shape), min(shape))
        matrix = csc_array(tuple(parts[key][()] for key in ("data", "ir", "jc")), shape)
        matrix.check_format()
        return matrix.toarray()
    if not hasattr(node, "shape"):
        return np.empty(0)
    values = np.transpose(node[()])
    if kind == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values])
    if kind != "cell":
        return values
    nodes = (root[reference] for reference in values.flat)
    cells = [np.empty(0) if _class_of(one) == "cell" else _array(root, one) for one in nodes]
    return np.fromiter(cells, object).reshape(values.shape)
