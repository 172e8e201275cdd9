"""Runs the Rust kernel `vector_add` on PyTorch tensors.

cargo xtask build-ptx
python3 cpu/examples/torch_tensor.py target/ptx/gpu.sm_90a/vector_add.cubin

Name the cubin of the card's architecture, or any PTX file that is no newer than the card.
"""

import ctypes
import os
import sys
from ctypes import byref, c_uint64, c_void_p

import torch

THREADS = 256


def call(name: str, *arguments: object) -> None:
    """Calls a function of the CUDA driver."""
    code: int = getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments)
    if code != 0:
        raise RuntimeError(f"{name} failed with CUDA error {code}")


def main(path: str) -> None:
    # The first tensor makes PyTorch's context current, and the module is loaded into that.
    a, b = torch.randn(2, 1_000_000, device="cuda")
    total = torch.empty_like(a)
    module, kernel = c_void_p(), c_void_p()
    call("cuModuleLoad", byref(module), os.fsencode(path))
    call("cuModuleGetFunction", byref(kernel), module, b"vector_add")

    # fn vector_add(a: &[f32], b: &[f32], sum: Each<f32>): each is a pointer, then a length.
    # Nothing checks them here: they must be contiguous float32, and `sum` must overlap no other.
    words = [c_uint64(word) for t in (a, b, total) for word in (t.data_ptr(), t.numel())]
    parameters = (c_void_p * len(words))(*map(ctypes.addressof, words))
    grid, block = ((total.numel() + THREADS - 1) // THREADS, 1, 1), (THREADS, 1, 1)
    # On PyTorch's stream, the kernel runs in order with the tensors' other work.
    stream = c_void_p(torch.cuda.current_stream().cuda_stream)
    call("cuLaunchKernel", kernel, *grid, *block, 0, stream, parameters, None)

    if not torch.equal(total, a + b):
        sys.exit("the sums differ from PyTorch's")
    print(f"{total.numel()} sums equal PyTorch's, on {torch.cuda.get_device_name()}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
