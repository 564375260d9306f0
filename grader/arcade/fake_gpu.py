"""Runs torch code on the CPU, and raises where a GPU would object to the device that a tensor is on.

Each tensor is tracked as being in one of three places:

    GPU    sent to `DEVICE`, which is what the `.device` of such a tensor gives, or computed from such tensors
    CPU    made with no device at all, or by `.cpu()` or `torch.from_numpy`, or computed from such tensors
    None   unknown: made earlier, or given any other device, since "cpu" here may be "cuda" on another machine

Only a clash of known places is an error, and only in operations where CUDA is known to refuse it.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self

import torch
from torch import Tensor

Place = Literal["GPU", "CPU"] | None
DEVICE = torch.device("cpu", 0)  # torch accepts it, and never reports it for a tensor of its own

# Operations that need all their tensors on one device. In-place and reflected forms go by the same names.
ONE_DEVICE = """
    add sub rsub mul div truediv rdiv floordiv rfloordiv remainder mod rmod pow rpow maximum minimum max min clamp
    eq ne lt le gt ge and iand or ior xor ixor logical_and logical_or where masked_fill
    cat concat concatenate stack hstack vstack gather take_along_dim index_select scatter
    matmul mm mv dot einsum linear conv2d mse_loss huber_loss smooth_l1_loss
""".split()  # noqa: SIM905
OPERATORS = {"add", "sub", "mul", "div"}  # in these, even a GPU tensor with no dimensions is not taken for a number
FACTORIES = {"zeros", "ones", "full", "arange"}  # a tensor among their arguments is only a size or a value
CONVERSIONS = {"tensor", "as_tensor", "asarray"}


class MixedDevicesError(RuntimeError):
    """A tensor on the CPU met one on the GPU."""


class NumPyOnGPUError(TypeError):
    """A tensor on the GPU was read as a NumPy array."""


class FakeGPU(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """A context in which `DEVICE` stands for a GPU."""

    def __enter__(self) -> Self:
        self.places: dict[int, tuple[Place, Tensor]] = {}  # by id. Keeping the tensor stops its id from being reused.
        # from_numpy is not passed to a mode, as other functions are.
        self.from_numpy = torch.from_numpy
        torch.from_numpy = lambda array: self._put(self.from_numpy(array), "CPU")
        super().__enter__()
        return self

    def __exit__(self, *error: object) -> None:
        torch.from_numpy = self.from_numpy
        super().__exit__(*error)

    def place(self, tensor: object) -> Place:
        return self.places.get(id(tensor), (None,))[0]

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, _name(function)
        if name == "get device" and self.place(args[0]) == "GPU":
            return DEVICE
        if name == "get device" and self.place(args[0]) == "CPU":
            # As in `if x.device != device:`, which may lead to moves that are made only where there is a GPU.
            self.places = {key: known for key, known in self.places.items() if known[0] == "GPU"}
        result = function(*args, **kwargs)
        if name in ("numpy", "array") and self.place(args[0]) == "GPU" and not kwargs.get("force"):
            raise NumPyOnGPUError("On a GPU this would fail, as NumPy cannot read a tensor there. Call `.cpu()` first.")
        if name == "set data":
            self._put(args[0], self.place(args[1]))
        if name in ("getitem", "setitem"):
            self._check_indexing(name, *args)
        if not (made := list(_tensors([result]))):
            return result
        given = list(_tensors([*args, *kwargs.values()]))
        if name in ONE_DEVICE:
            self._check_together(given if name in OPERATORS and not kwargs else _with_dimensions(given))
        place = self._destination(name, args, kwargs, given)
        moves = name in ("to", "cpu", "type", "type_as", *CONVERSIONS)
        if moves and given and result is given[0] and place != self.place(result):
            return self._put(result.clone(), place)  # on a GPU, the original would stay where it is
        for tensor in made:
            if not any(tensor is other for other in given):
                self._put(tensor, place)
        return result

    def _put(self, tensor: Tensor, place: Place) -> Tensor:
        self.places[id(tensor)] = place, tensor
        return tensor

    def _destination(self, name: str, args: Any, kwargs: dict[str, Any], given: list[Tensor]) -> Place:
        """Where the result of an operation would be."""
        device = kwargs.get("device")
        if name == "to" and args[1:] and isinstance(args[1], str | torch.device):
            device = args[1]
        if device is not None:
            return "GPU" if str(device) == str(DEVICE) else None
        if name == "cpu":
            return "CPU"
        if name == "type" and not any(isinstance(arg, torch.dtype) for arg in args):
            return None  # torch.FloatTensor here may be torch.cuda.FloatTensor elsewhere
        if name in ("to", "type_as"):
            return self.place(given[-1])
        if name == "getitem":
            return self.place(args[0])
        if name in FACTORIES or name in CONVERSIONS or not given:
            if torch._C._len_torch_function_stack():  # another mode, such as `with torch.device(...)`, may choose
                return None
            converts = name in CONVERSIONS and any(isinstance(arg, Tensor) for arg in (*args, *kwargs.values()))
            return self.place(given[0]) if converts else "CPU"
        places = {self.place(tensor) for tensor in given}
        if name in ONE_DEVICE and "GPU" in map(self.place, _with_dimensions(given)):
            return "GPU"
        if name not in ONE_DEVICE and not hasattr(Tensor, name) and not _with_dimensions(given):
            return None  # it may be another factory, such as linspace
        return places.pop() if len(places) == 1 else None

    def _check_together(self, tensors: list[Tensor]) -> None:
        on_cpu = [tensor for tensor in _with_dimensions(tensors) if self.place(tensor) == "CPU"]
        if on_cpu and "GPU" in map(self.place, tensors):
            raise _mixed(on_cpu[0])

    def _check_indexing(self, name: str, table: Tensor, index: Any, value: Any = None) -> None:
        """Indices may be on the CPU, and a plain slice may be assigned from any device."""
        indices = _with_dimensions(index if isinstance(index, tuple) else [index])
        if name == "getitem" and self.place(table) == "CPU" and "GPU" in map(self.place, indices):
            raise _mixed(table)
        if indices and isinstance(value, Tensor) and value.numel() > 1:
            self._check_together([table, value])


def _name(function: Any) -> str:
    """As in "add" for `add`, `add_` and `__add__`, and "get device" for reading that property."""
    name: str = getattr(function, "__name__", "")
    if name in ("__get__", "__set__"):
        return f"{name.strip('_')} {getattr(function.__self__, '__name__', '')}"
    return name.strip("_")


def _with_dimensions(values: Iterable[Any]) -> list[Tensor]:
    """The tensors that are neither a single number nor empty. CUDA makes allowances for those."""
    return [value for value in values if isinstance(value, Tensor) and value.ndim and value.numel()]


def _mixed(on_cpu: Tensor) -> MixedDevicesError:
    return MixedDevicesError(
        f"On a GPU this would fail, as it mixes tensors there with one of shape {list(on_cpu.shape)} on the CPU. "
        "Make that one with `device=x.device`, or move it with `.to(x.device)`, where x is one that you were given."
    )


def _tensors(values: Iterable[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors(value)
