"""Plain data on a pipe: a 4-byte length, then MessagePack with extensions for numeric arrays, sets and other objects.

Nothing is ever unpickled, and every message is checked against the type that its reader expects.
"""

import math
from collections.abc import Mapping, Sequence, Set
from functools import cache
from typing import IO, Annotated, Any

import numpy as np
from msgspec import Meta, msgpack

MAX_ARRAY_CELLS = 1 << 28


class TooLarge(ValueError):
    """A message is longer than its reader allows."""


class Members:
    """A set. MessagePack would make a list of a real one."""

    def __init__(self, items: list[Any]) -> None:
        self.items = items


class Opaque:
    """An object that is not plain data, and so cannot be compared."""

    def __init__(self, kind: str) -> None:
        self.kind = kind


def encode(message: object) -> bytes:
    return _ENCODER.encode(message)


def decode(data: bytes, kind: Any) -> Any:
    return _decoder(kind).decode(data)


def send(pipe: IO[bytes], data: bytes) -> None:
    pipe.write(len(data).to_bytes(4))
    pipe.write(data)
    pipe.flush()


def receive(pipe: IO[bytes], limit: int = 1 << 32) -> bytes:
    header = pipe.read(4)
    if (size := int.from_bytes(header)) > limit:
        raise TooLarge
    data = pipe.read(size)
    if len(header) < 4 or len(data) < size:
        raise EOFError
    return data


def plain(value: Any) -> Any:
    """A copy of `value` as numbers, text, lists, dicts, Members and arrays. Any other object becomes Opaque."""
    kind = type(value)
    if (kind is int and abs(value) < 1 << 63) or kind is float or kind is bool or value is None:
        return value
    if kind is np.int64:  # what most choices of action are, by the thousand
        return int(value)
    if kind is np.ndarray and value.ndim and value.dtype.kind in "biuf":
        return value.copy()
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return float(value) if value.dtype.kind == "f" else value.item()
    if isinstance(value, int):
        return int(value) if abs(value) < 1 << 63 else Opaque(f"int of {value.bit_length()} bits")
    if isinstance(value, str):
        return value.encode(errors="backslashreplace").decode()
    if isinstance(value, bytes | Members | Opaque):
        return value
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        return array.copy() if array.ndim and array.dtype.kind in "biuf" else plain(array.tolist())
    if isinstance(value, Mapping):
        return {_key(key): plain(item) for key, item in value.items()}
    if isinstance(value, Sequence):
        return (tuple if isinstance(value, tuple) else list)(map(plain, value))
    if isinstance(value, Set):
        return Members(sorted(map(plain, value), key=encode))
    return float(value) if hasattr(value, "__float__") else Opaque(type(value).__name__)


def _key(key: Any) -> Any:
    if isinstance(key, tuple):
        return tuple(map(_key, key))
    return made if isinstance(made := plain(key), str | bytes | int | float | None) else ascii(key)


def _pack(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        return msgpack.Ext(1, msgpack.encode((value.dtype.str, value.shape, value.tobytes())))
    if isinstance(value, Members):
        return msgpack.Ext(2, msgpack.encode(value.items, enc_hook=_pack))
    if isinstance(value, Opaque):
        return msgpack.Ext(3, value.kind.encode(errors="replace"))
    raise TypeError(f"a {type(value).__name__} cannot be sent to an answer: use numbers, lists and arrays")


def _unpack(code: int, data: memoryview) -> object:
    if code == 2:
        return Members(decode(bytes(data), list))
    if code == 3:
        return Opaque(bytes(data[:80]).decode(errors="replace"))
    dtype, shape, cells = _ARRAY.decode(data)
    # An empty array can claim any shape, and would be costly to print or to walk.
    if len(dtype) > 4 or dtype[1:2] not in "biuf" or math.prod(filter(None, shape[:65])) > MAX_ARRAY_CELLS:
        raise ValueError("not a numeric array")
    return np.frombuffer(cells, dtype).reshape(shape)


@cache
def _decoder(kind: Any) -> msgpack.Decoder[Any]:
    return msgpack.Decoder(kind, ext_hook=_unpack)


_ARRAY = msgpack.Decoder(tuple[str, tuple[Annotated[int, Meta(ge=0)], ...], bytearray])
_ENCODER = msgpack.Encoder(enc_hook=_pack)
