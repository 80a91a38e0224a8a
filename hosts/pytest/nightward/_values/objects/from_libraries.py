"""Converters for msgspec, scipy's sparse arrays and xarray."""

from typing import Any

from ..classes import class_name, package_of
from ..nodes import Bulk, Members, attributes, instance
from ..state import instance_state
from .nodes import Whole, typed, unless_empty, with_others

_SPARSE_ATTRIBUTES = {
    *["_has_canonical_format", "_has_sorted_indices", "_shape", "col", "coords", "data", "dtype"],
    *["has_canonical_format", "indices", "indptr", "maxprint", "offsets", "row", "rows"],
}


def _convert_struct(struct: Any) -> Members:
    fields = instance_state(struct) | attributes(struct, struct.__struct_fields__)
    return instance(class_name(type(struct)), fields)


def _convert_sparse(array: Any) -> Members:
    """By its cells that are not zero, in the order of their positions."""
    cells = array.tocoo(copy=True)
    cells.sum_duplicates()
    axes = cells.coords if hasattr(cells, "coords") else (cells.row, cells.col)
    rows = zip(*(axis.tolist() for axis in axes), cells.data.tolist(), strict=True)
    entries = sorted((row for row in rows if row[-1] != 0), key=lambda row: row[:-1])
    content = typed(array, dtype=array.dtype.name, shape=array.shape, entries=Bulk(entries))
    return with_others(content, array, _SPARSE_ATTRIBUTES)


def _variable(variable: Any) -> dict[str, object]:
    data = variable.data
    # Any other kind of array may hold more than its cells, such as a unit.
    values = variable.values if package_of(type(data)) == "dask" else data
    return {"dims": variable.dims, "data": values, **unless_empty(attrs=dict(variable.attrs))}


def _variables(arrays: Any) -> dict[object, object]:
    return {name: _variable(array.variable) for name, array in arrays.items()}


def _convert_data_array(array: Any) -> Members:
    labels = unless_empty(name=array.name, coords=_variables(array.coords))
    return typed(array, **_variable(array.variable), **labels)


def _convert_dataset(data: Any) -> Members:
    labels = unless_empty(coords=_variables(data.coords), attrs=dict(data.attrs))
    return typed(data, data_vars=_variables(data.data_vars), **labels)


def _convert_tree(tree: Any) -> Members:
    return typed(tree, name=tree.name, dataset=tree.to_dataset(), children=dict(tree.children))


def _has_no_variables(tree: Any) -> bool:
    return not any(node.variables for node in tree.subtree)


_SPARSE = Whole(_convert_sparse)
FORMS = {
    "msgspec.Ext": Whole(lambda ext: typed(ext, code=ext.code, data=bytes(ext.data))),
    "msgspec.Raw": Whole(lambda raw: typed(raw, value=bytes(raw))),
    "msgspec.Struct": Whole(_convert_struct, has_identity=True),
    "msgspec.UnsetType": Whole(typed),
    "scipy._spbase": _SPARSE,
    "scipy.spmatrix": _SPARSE,
    "xarray.Coordinates": Whole(
        lambda coords: typed(coords, items=_variables(coords)), False, lambda coords: not coords
    ),
    "xarray.DataArray": Whole(_convert_data_array),
    "xarray.DataTree": Whole(_convert_tree, keeps_old_form=_has_no_variables),
    "xarray.Dataset": Whole(_convert_dataset, keeps_old_form=lambda data: not data.variables),
    "xarray.Variable": Whole(lambda variable: typed(variable, **_variable(variable))),
}
