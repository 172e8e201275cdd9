"""Times PyTorch, eager and compiled, for the benchmarks.

Each line of input is `OPERATION ELEMENT ROWS COLUMNS`. The reply is one line of JSON, with
each contestant's times in seconds. As in Warpsmith's timer, the contestants take turns, and
each run starts from a cold L2 cache and lies between two device events.
"""

import json
import sys
from collections.abc import Callable

import torch
from torch import Tensor

WARM_UP_ROUNDS = 5
ROUNDS = 41
# Enough flushes to keep the device busy while Python queues the run.
FLUSHES = 4


def transpose(x: Tensor, _weight: Tensor, _bias: Tensor) -> Tensor:
    """The transpose, as a new matrix."""
    return x.t().contiguous()


def softmax(x: Tensor, _weight: Tensor, _bias: Tensor) -> Tensor:
    """Softmax along each row."""
    return torch.softmax(x, dim=1)


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    """Layer norm along each row."""
    return torch.nn.functional.layer_norm(x, weight.shape, weight, bias)


OPERATIONS = {"transpose": transpose, "softmax": softmax, "layer_norm": layer_norm}
ELEMENTS = {"f32": torch.float32, "bf16": torch.bfloat16}


def measure(
    contestants: dict[str, Callable[..., Tensor]], inputs: list[Tensor]
) -> dict[str, list[float]]:
    """The seconds that each run of each contestant took."""
    cache = torch.cuda.get_device_properties(0).L2_cache_size
    flush = torch.empty(cache, dtype=torch.int32, device="cuda")
    runs = []
    for _ in range(WARM_UP_ROUNDS + ROUNDS):
        for name, contestant in contestants.items():
            start, end = (torch.Event(enable_timing=True) for _ in range(2))
            for _ in range(FLUSHES):
                flush.zero_()
            start.record()
            contestant(*inputs)
            end.record()
            runs.append((name, start, end))
    torch.cuda.synchronize()
    seconds: dict[str, list[float]] = {name: [] for name in contestants}
    for name, start, end in runs[WARM_UP_ROUNDS * len(contestants) :]:
        seconds[name].append(start.elapsed_time(end) / 1e3)
    return seconds


def main() -> None:
    """Answers requests until the input ends."""
    for line in sys.stdin:
        name, element, rows, columns = line.split()
        shapes = [(int(rows), int(columns)), (int(columns),), (int(columns),)]
        inputs = [torch.randn(s, dtype=ELEMENTS[element], device="cuda") for s in shapes]
        # Each shape gets code of its own, however many came before it.
        torch.compiler.reset()
        contestants: dict[str, Callable[..., Tensor]] = {
            "PyTorch": OPERATIONS[name],
            "torch.compile": torch.compile(OPERATIONS[name], dynamic=False),
        }
        print(json.dumps(measure(contestants, inputs)), flush=True)


if __name__ == "__main__":
    main()
