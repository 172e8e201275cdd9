//! The device API for Warpsmith's GPU kernels.
//!
//! ```
//! use cuda_std::prelude::*;
//!
//! #[kernel]
//! pub fn saxpy(a: f32, x: &[f32], y: Each<f32>) {
//!     for (i, y) in y {
//!         *y += a * x[i];
//!     }
//! }
//! ```
//!
//! The crate also compiles for the host, where kernels become typed launchers and their helpers can
//! have ordinary unit tests. Functions that need a GPU, such as [`thread::sync_threads`], panic there.

#![no_std]
#![cfg_attr(
    target_os = "cuda",
    allow(internal_features),
    feature(
        asm_experimental_arch,
        core_float_math,
        core_intrinsics,
        fn_static,
        freeze,
        link_llvm_intrinsics,
        repr_simd,
        stdarch_nvptx
    )
)]

extern crate alloc;
#[cfg(not(target_os = "cuda"))]
extern crate std;

/// Evaluates a block on the device. On the host it panics, and `uses` are marked as used.
macro_rules! on_device {
    ($(uses($($name:ident),*))? $body:block) => {{
        #[cfg(target_os = "cuda")]
        $body
        #[cfg(not(target_os = "cuda"))]
        {
            $($(let _ = $name;)*)?
            $crate::abi::not_on_device()
        }
    }};
}

/// The result of an instruction that reads the state of the device.
/// One that is constant during a launch may be given the option `pure`, so that LLVM merges its reads.
macro_rules! special_register {
    ($class:ident $instruction:literal $(, $option:ident)?) => {
        on_device!({
            let value;
            // SAFETY: writes only its result.
            unsafe { core::arch::asm!($instruction, out($class) value, options($($option,)? nomem, nostack)) };
            value
        })
    };
}

#[doc(hidden)]
pub mod abi;
pub mod async_copy;
pub mod atomic;
mod barrier;
mod cell;
pub mod collective;
pub mod float;
mod float_ext;
mod grid;
mod grid_constant;
pub mod hint;
pub mod intrinsics;
#[cfg(target_os = "cuda")]
#[doc(hidden)]
pub mod io;
mod lanes;
#[cfg(not(target_os = "cuda"))]
pub mod launch;
pub mod mailbox;
mod matrix;
pub mod mem;
pub mod misc;
mod output;
pub mod overlap;
mod pair;
#[cfg(target_os = "cuda")]
mod panic;
mod plain;
pub mod ptr;
pub mod run;
pub mod shared;
#[cfg(any(not(target_os = "cuda"), target_feature = "compute_80"))]
pub mod tensor;
pub mod thread;
mod variable;
pub mod warp;
mod wide;

// These are the very macros of Rust's own prelude, so that a glob import is not ambiguous.
pub use core::{assert_eq, assert_ne};
#[cfg(not(target_os = "cuda"))]
pub use std::{print, println};

pub use bytemuck;
pub use cell::{Cell, Cells};
pub use float::GpuFloat;
pub use float_ext::FloatExt;
pub use glam;
pub use grid::{Cooperative, Grid};
pub use grid_constant::GridConstant;
pub use half::{self, bf16, f16};
pub use lanes::Warp;
pub use matrix::Matrix;
pub use output::*;
pub use pair::{HalfFloat, Pair};
pub use plain::Plain;
pub use variable::{Mirrored, Variable};
pub use warpsmith_macros::{Plain, address_space, externally_visible, global, gpu_only};
pub use wide::Wide;

/// ```
/// # use cuda_std::prelude::*;
/// #[kernel(max_threads = 256, fuse, instances(scale_f32 = <f32>, scale_f64 = <f64>))]
/// pub fn scale<T: Copy + core::ops::MulAssign>(factor: T, values: Each<T>) {
///     for (_, value) in values {
///         *value *= factor;
///     }
/// }
/// ```
///
/// On the device the function is the PTX entry of the same name. On the host it is a launcher that
/// takes the matching host values, and returns a [`launch::Call`] for the runtime to launch. The
/// launcher of an `unsafe` kernel is `unsafe`, and its caller also vouches for the launch's shape.
///
/// | parameter | in PTX | the launcher takes |
/// |---|---|---|
/// | `&[T]` | pointer, length | `&buffer` |
/// | [`Each<T>`], [`PerBlock<T>`], [`Cells<T>`] | pointer, length | `&mut buffer` |
/// | [`Matrix<T>`] | pointer, rows and columns as `u32` | `(&buffer, [rows, columns])` |
/// | [`Each2d<T>`], [`Tiles<T, R, C>`] | the same | `(&mut buffer, [rows, columns])` |
/// | `&[Atomic<T>]` | pointer, length | `&mut buffer` |
/// | [`Grid`] | nothing | [`Cooperative`] |
/// | [`Relay`](collective::Relay) | pointer, length | `&mut buffer` of [`RelayWord`](collective::RelayWord)s |
/// | `*const T`, `*mut T` | pointer | `&buffer`, `&mut buffer` |
/// | [`GridConstant<T>`] | its bytes, read in place | the value |
/// | [`tensor::TensorMap`], [`tensor::TensorMapMut`] | 128 bytes, read in place | a `warpsmith::TensorMap` |
/// | any other `Copy` type but a `fn` | its bytes, or nothing if it has none | the value, if it is [`Plain`](trait@Plain) |
///
/// | option | meaning |
/// |---|---|
/// | `max_threads = N` | No block has more threads, so each thread can have more registers. |
/// | `min_blocks = N` | Registers are limited so that this many blocks fit on a multiprocessor. |
/// | `cluster = N` | Every `N` blocks along x, up to 8, form a [cluster](tensor::cluster). From sm_90. |
/// | `fuse` | `a * b + c` may be rounded once, in the kernel and in all that it calls. |
/// | `fast_math` | `fuse`; subnormals of `f32` and `f16` may flush to zero; and in `f32`, `/`, `sqrt`, `exp`, `ln`, `powf`, `sin` and their kin are approximate. |
/// | `instances(name = <..>, ..)` | The kernels to make from a generic function, by type or constant. |
pub use warpsmith_macros::kernel;

/// ```
/// # use cuda_std::{constant, prelude::*};
/// #[constant]
/// pub static WEIGHTS: [f32; 3] = [0.25, 0.5, 0.25];
///
/// #[kernel]
/// pub fn blur(x: &[f32], y: Each<f32>) {
///     for (i, y) in y {
///         *y = WEIGHTS[0] * x[i] + WEIGHTS[1] * x[i + 1] + WEIGHTS[2] * x[i + 2];
///     }
/// }
/// ```
///
/// The static becomes a [`Variable`], which the host changes with `kernels.set(&WEIGHTS, &weights)`.
/// Constant memory holds 64 KiB, and is fastest when a whole warp reads one address.
pub use warpsmith_macros::constant;

/// What most kernels use.
pub mod prelude {
    pub use alloc::borrow::ToOwned;
    pub use alloc::boxed::Box;
    pub use alloc::rc::Rc;
    pub use alloc::string::{String, ToString};
    pub use alloc::vec::Vec;
    pub use alloc::{format, vec};

    pub use crate::{Cell, Cells, Each2d, Matrix, PerBlock, Tiles, Warp, shared};
    pub use crate::{Each, GpuFloat, Plain, f16, hint, kernel, thread};
    pub use crate::{assert_eq, assert_ne, print, println};
}
