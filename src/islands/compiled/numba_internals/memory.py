"""Operations on memory, for kernels.

The arrays are contiguous and of one type. Positions count items from the start of an array,
whatever its shape, and are not checked.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic


def _address_of_item(context: Any, builder: Any, array_type: Any, array: Any, position: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(data, [position])


def _item_size(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    return context.make_array(array_type)(context, builder, array).itemsize


def _type_copy(_: Any, source: Any, start: Any, target: Any, to: Any, count: Any) -> Any:
    assert source.layout == target.layout == "C"
    assert source.dtype == target.dtype

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source_array, start, target_array, to, count = values
        destination = _address_of_item(context, builder, target, target_array, to)
        origin = _address_of_item(context, builder, source, source_array, start)
        item_size = _item_size(context, builder, source, source_array)
        cgutils.raw_memmove(builder, destination, origin, count, item_size)
        return context.get_dummy_value()

    return types.void(source, types.intp, target, types.intp, types.intp), generate


def _type_compare(_: Any, first: Any, start: Any, second: Any, other: Any, count: Any) -> Any:
    assert first.layout == second.layout == "C"
    assert first.dtype == second.dtype

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first_array, start, second_array, other, count = values
        left = _address_of_item(context, builder, first, first_array, start)
        right = _address_of_item(context, builder, second, second_array, other)
        size = builder.mul(count, _item_size(context, builder, first, first_array))

        pointer = cgutils.voidptr_t
        prototype = ir.FunctionType(cgutils.int32_t, [pointer, pointer, cgutils.intp_t])
        memcmp = cgutils.get_or_insert_function(builder.module, prototype, "memcmp")
        arguments = [builder.bitcast(left, pointer), builder.bitcast(right, pointer), size]
        return builder.call(memcmp, arguments)

    return types.int32(first, types.intp, second, types.intp, types.intp), generate


# copy_items(source, start, target, to, count) is C's `memmove`.
copy_items: Callable[..., None] = intrinsic(_type_copy)
# compare_items(first, start, second, other, count) is C's `memcmp`.
compare_items: Callable[..., int] = intrinsic(_type_compare)
