//! Each element type's kernels.

use cuda_std::launch::Call;
use gpu::matmul::pack::{self, Packing};
use gpu::matmul::{InPlace, ampere, hopper, partials, tiny};
use half::{bf16, f16};
use warpsmith::{Slice, SliceMut};

use super::launch::{Half, Map, MapMut, Order, Packed};
use super::{Problem, cuda_cores};
use crate::Result;

/// An element of matrices that can be multiplied: `f32`, `bf16`, `f16` or `f64`.
pub trait Element: cuda_cores::Element + sealed::Launchers {}

mod sealed {
    use super::*;

    /// These have the safety conditions of an order and of the kernel.
    pub trait Launchers: Sized {
        unsafe fn launch(order: Order<Self>) -> Result<()>;

        unsafe fn tiny<'a>(
            problem: Problem,
            team: u32,
            a: Slice<'a, Self>,
            b: Slice<'a, Self>,
            c: SliceMut<'a, Self>,
        ) -> Call<'a>;
    }
}

macro_rules! elements {
    ($($element:ty: $launch:ident, $tiny:ident $(, $pack:ident, $add:ident)?;)*) => {$(
        impl Element for $element {}

        impl sealed::Launchers for $element {
            unsafe fn launch(order: Order<Self>) -> Result<()> {
                // SAFETY: the caller's promise.
                unsafe { order.$launch() }
            }

            unsafe fn tiny<'a>(
                problem: Problem,
                team: u32,
                a: Slice<'a, Self>,
                b: Slice<'a, Self>,
                c: SliceMut<'a, Self>,
            ) -> Call<'a> {
                // SAFETY: the caller's promise.
                unsafe { tiny::$tiny(problem, team, a, b, c) }
            }
        }

        $(impl Packed for $element {
            unsafe fn pack<'a>(
                packings: [Packing; 2],
                a: Slice<'a, Self>,
                b: Slice<'a, Self>,
                packed: SliceMut<'a, Self>,
            ) -> Call<'a> {
                // SAFETY: the caller's promise.
                unsafe { pack::$pack(packings, a, b, packed) }
            }

            unsafe fn add_partials<'a>(
                work: partials::Work,
                partials: Slice<'a, f32>,
                c: SliceMut<'a, Self>,
            ) -> Call<'a> {
                // SAFETY: the caller's promise.
                unsafe { partials::$add(work, partials, c) }
            }
        })?
    )*};
}

elements! {
    f64: plain, tiny_f64;
    f32: singles, tiny_f32, pack_f32, add_partials_f32;
    bf16: halves, tiny_bf16, pack_bf16, add_partials_bf16;
    f16: halves, tiny_f16, pack_f16, add_partials_f16;
}

macro_rules! halves {
    ($($element:ty: $even:ident, $odd:ident, $large:ident, $($tile:pat => $hopper:ident),*;)*) => {$(
        impl Half for $element {
            unsafe fn ampere<'a>(
                side: usize,
                even: bool,
                work: InPlace,
                [a, b]: [Slice<'a, Self>; 2],
                c: SliceMut<'a, Self>,
                partials: SliceMut<'a, f32>,
            ) -> Call<'a> {
                let kernel = match side {
                    64 if even => ampere::$even,
                    64 => ampere::$odd,
                    _ => ampere::$large,
                };
                // SAFETY: the caller's promise.
                unsafe { kernel(work, a, b, c, partials) }
            }

            unsafe fn hopper<'a>(
                tile: [usize; 2],
                work: hopper::Work,
                [a, b]: [Map<'a, Self>; 2],
                c_map: MapMut<'a, Self>,
                c: *mut Self,
                partials: SliceMut<'a, f32>,
            ) -> Call<'a> {
                let kernel = match tile {
                    $($tile => hopper::$hopper,)*
                };
                // SAFETY: the caller's promise.
                unsafe { kernel(work, a, b, c_map, c, partials) }
            }
        }
    )*};
}

halves! {
    bf16: ampere_bf16_64, ampere_bf16_64_odd, ampere_bf16_128,
        [64, 64] => hopper_bf16_64x64, [64, 128] => hopper_bf16_64x128,
        [64, 192] => hopper_bf16_64x192, [128, 128] => hopper_bf16_128x128,
        [128, 192] => hopper_bf16_128x192, [192, 192] => hopper_bf16_192x192,
        _ => hopper_bf16_128x256;
    f16: ampere_f16_64, ampere_f16_64_odd, ampere_f16_128,
        [64, 64] => hopper_f16_64x64, [64, 128] => hopper_f16_64x128,
        [64, 192] => hopper_f16_64x192, [128, 128] => hopper_f16_128x128,
        [128, 192] => hopper_f16_128x192, [192, 192] => hopper_f16_192x192,
        _ => hopper_f16_128x256;
}
