"""Spares the CPU from launching each of a function's GPU kernels, which takes longer than these small ones run."""

import contextlib
import gc
import warnings
from collections.abc import Callable
from typing import Any

import torch

REHEARSALS = 3  # plain calls first, in which optimisers and libraries set themselves up
warnings.filterwarnings("ignore", "This instance was constructed with capturable")  # Adam, in a rehearsal


class Graphed:
    """A function of tensors, recorded as a CUDA graph and from then on replayed.

    Its Python no longer runs then, so it must depend on tensors alone, of the same shapes each time. Each call
    overwrites the last one's results. A function that waits for the GPU cannot be recorded, and is simply called.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.function, self.calls = function, 0
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self, *tensors: torch.Tensor) -> Any:
        self.calls += 1
        if tensors[0].is_cuda and self.calls == REHEARSALS + 1:
            self._record([tensor.clone() for tensor in tensors])
        if not self.graph:
            return self.function(*tensors)
        for given, tensor in zip(self.given, tensors):
            given.copy_(tensor)
        self.graph.replay()
        return self.results

    def _record(self, given: list[torch.Tensor]) -> None:
        gc.collect()  # an earlier learner's graphs must not be freed in mid-recording
        graph, stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(RuntimeError):
            with torch.cuda.graph(graph, stream=stream):
                torch.cuda.set_sync_debug_mode("error")  # most waits then raise before they reach CUDA
                try:
                    self.given, self.results = given, self.function(*given)
                finally:
                    torch.cuda.set_sync_debug_mode("default")
            self.graph = graph
