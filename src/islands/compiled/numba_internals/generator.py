"""NumPy's `Generator` within compiled code, where Numba cannot make one."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

_GENERATOR = types.NumPyRandomGeneratorType("NumPyRandomGeneratorType")
_BIT_GENERATOR = types.NumPyRandomBitGeneratorType("bit_generator")
_STATE = types.CPointer(types.uint64)
_RETURNED = {"next_uint64": types.uint64, "next_uint32": types.uint32, "next_double": types.float64}


def generator_maker(**draws: Callable) -> Callable:
    """A function for kernels, which makes a generator whose state is the array that it is given.

    Args:
        draws: The three functions of NumPy's `bitgen_t`. Each takes a pointer to the state.
    """

    def typed(_: Any, state: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            source = cgutils.create_struct_proxy(_BIT_GENERATOR)(context, builder)
            data = context.make_array(state)(context, builder, values[0]).data
            source.state = builder.ptrtoint(data, cgutils.intp_t)
            for name, draw in draws.items():
                function = _as_c_function(context, builder.module, draw, _RETURNED[name])
                setattr(source, f"fnptr_{name}", builder.ptrtoint(function, cgutils.intp_t))
            whole = cgutils.create_struct_proxy(_GENERATOR)(context, builder)
            whole.bit_generator = source._getvalue()
            return whole._getvalue()

        return _GENERATOR(state), generate

    return intrinsic(typed)


def _as_c_function(context: Any, module: Any, draw: Callable, returned: Any) -> Any:
    prototype = ir.FunctionType(context.get_value_type(returned), [cgutils.intp_t])
    function = ir.Function(module, prototype, module.get_unique_name("draw"))
    function.linkage = "internal"
    builder = ir.IRBuilder(function.append_basic_block())
    state = builder.inttoptr(function.args[0], context.get_value_type(_STATE))
    signature = returned(_STATE)
    compiled = context.compile_subroutine(builder, draw, signature)
    _, value = context.call_internal_no_propagate(builder, compiled.fndesc, signature, [state])
    builder.ret(value)
    return function
