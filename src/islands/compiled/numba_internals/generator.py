"""NumPy's `Generator` on one of our streams, within compiled code, where Numba cannot make one."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import carray
from numba.core import cgutils, types
from numba.extending import intrinsic

from islands.compiled.random import bits, uniform

_GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")
_BIT_GENERATOR = types.NumPyRandomBitGeneratorType("bit_generator")
_STATE = types.CPointer(types.uint64)

# What a bit generator offers, as in NumPy's `bitgen_t`.
_DRAWS: dict[str, tuple[Any, Callable]] = {
    "next_uint64": (types.uint64, lambda state: bits(carray(state, 1))),
    "next_uint32": (types.uint32, lambda state: np.uint32(bits(carray(state, 1)) >> np.uint64(32))),
    "next_double": (types.float64, lambda state: uniform(carray(state, 1))),
}


def _as_c_function(context: Any, module: Any, name: str) -> Any:
    returned, draw = _DRAWS[name]
    prototype = ir.FunctionType(context.get_value_type(returned), [cgutils.intp_t])
    function = ir.Function(module, prototype, module.get_unique_name(f"stream_{name}"))
    function.linkage = "internal"
    builder = ir.IRBuilder(function.append_basic_block())
    state = builder.inttoptr(function.args[0], context.get_value_type(_STATE))
    signature = returned(_STATE)
    compiled = context.compile_subroutine(builder, draw, signature)
    _, value = context.call_internal_no_propagate(builder, compiled.fndesc, signature, [state])
    builder.ret(value)
    return function


def _type_generator(_: Any, stream: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source = cgutils.create_struct_proxy(_BIT_GENERATOR)(context, builder)
        counter = context.make_array(stream)(context, builder, values[0]).data
        source.state = builder.ptrtoint(counter, cgutils.intp_t)
        for name in _DRAWS:
            function = _as_c_function(context, builder.module, name)
            setattr(source, f"fnptr_{name}", builder.ptrtoint(function, cgutils.intp_t))
        whole = cgutils.create_struct_proxy(_GENERATOR)(context, builder)
        whole.bit_generator = source._getvalue()
        return whole._getvalue()

    return _GENERATOR(stream), generate


# generator_on(stream) draws from the stream itself, which must outlast it.
generator_on: Callable[..., np.random.Generator] = intrinsic(_type_generator)
