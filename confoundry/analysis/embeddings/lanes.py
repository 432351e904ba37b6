"""Eight floats as one value, so that compiled loops can shuffle a vector at no cost.

Numba only vectorises loops over consecutive numbers, and EARP's permutations are not consecutive.
LLVM lowers these operations to whatever the processor has. Nothing here checks bounds.
"""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

WIDTH = 8
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INT = ir.IntType(32)
# Callers do not pass the first argument, which type checkers cannot know.
intrinsic: Any = extending.intrinsic


class Lane(types.Type):
    def __init__(self) -> None:
        super().__init__("Lane")


@register_model(Lane)
class _LaneModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lane: Lane) -> None:
        super().__init__(manager, lane, _VECTOR)


_LANE = Lane()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


def _call(builder: Any, name: str, returns: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(returns, [each.type for each in arguments])
    function = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(function, arguments, **flags)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array[start : start + WIDTH]`"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _LANE(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, start: Any, lane: Any) -> Any:
    """`array[start : start + WIDTH] = lane`"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.none(array, types.intp, _LANE), emit


@intrinsic
def prefetch(_: Any, array: Any, start: Any) -> Any:
    """Ask for the line of cache that holds `array[start]`, without waiting for it."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(
            _address(context, builder, signature, arguments), cgutils.voidptr_t
        )
        to_read, second_level, is_data = _INT(0), _INT(2), _INT(1)
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, to_read, second_level, is_data)

    return types.none(array, types.intp), emit


@intrinsic
def filled(_: Any, value: Any) -> Any:
    """A lane with the value in every place."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lane = _VECTOR(None)
        for place in range(WIDTH):
            lane = builder.insert_element(lane, arguments[0], _INT(place))
        return lane

    return _LANE(types.float32), emit


@intrinsic
def multiply_add(_: Any, first: Any, second: Any, third: Any) -> Any:
    """`first * second + third`"""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{WIDTH}f32", _VECTOR, *arguments)

    return _LANE(_LANE, _LANE, _LANE), emit


@intrinsic
def total(_: Any, lane: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        name, zero = f"llvm.vector.reduce.fadd.v{WIDTH}f32", ir.FloatType()(-0.0)
        return _call(builder, name, zero.type, zero, arguments[0], fastmath=("reassoc",))

    return types.float32(_LANE), emit
