//! The kernels for each element, and how a plan launches them.

use gpu::primitives::rows::{self as kernel, HELD, Parts};
use half::bf16;
use warpsmith::{Kernels, Slice, SliceMut};

use super::Real;
use super::plan::{Long, Plan};
use crate::Result;
use crate::primitives::with_relay;

pub trait Instances: Sized {
    fn softmax(
        kernels: &Kernels,
        plan: Plan,
        input: Slice<'_, Self>,
        columns: usize,
        output: SliceMut<'_, Self>,
    ) -> Result<()>;

    fn layer_norm(
        kernels: &Kernels,
        plan: Plan,
        inputs: [Slice<'_, Self>; 3],
        epsilon: f32,
        output: SliceMut<'_, Self>,
    ) -> Result<()>;
}

/// Launches the kernel that a plan asks for.
macro_rules! launch_plan {
    (
        $kernels:ident, $plan:ident, [$($kind:pat => $short:ident),*], $whole:ident, $long:ident,
        ($($arg:ident),*), $output:ident
    ) => {
        match $plan {
            Plan::Short { launch, teams, kind } => {
                let short = match kind {
                    $($kind => kernel::$short,)*
                };
                Ok($kernels.launch(launch, short($($arg,)* teams, $output))?)
            }
            Plan::Whole { launch, teams } => {
                Ok($kernels.launch(launch, kernel::$whole($($arg,)* teams, $output))?)
            }
            Plan::Long(long) => {
                let (mut $output, none) = ($output, Parts::default());
                let resident = $kernels.with_scratch(0, |relay| {
                    let call = kernel::$long($($arg,)* none, relay, &mut $output);
                    $kernels.resident_blocks(Long::launch(1, HELD), &call)
                })?;
                let (launch, parts) = long.cut(resident.max(1));
                let slots = long.shape[0] * parts.per_row as usize;
                with_relay::<[f32; 3]>($kernels, slots, |relay| {
                    $kernels.launch(launch, kernel::$long($($arg,)* parts, relay, $output))
                })
            }
        }
    };
}

macro_rules! reals {
    ($($ty:ty: [$($softmax:tt),*] [$($norm:tt),*];)*) => {$(
        impl Real for $ty {}

        impl Instances for $ty {
            fn softmax(
                kernels: &Kernels,
                plan: Plan,
                input: Slice<'_, Self>,
                columns: usize,
                output: SliceMut<'_, Self>,
            ) -> Result<()> {
                launch_plan!(kernels, plan, $($softmax),*, (input, columns), output)
            }

            fn layer_norm(
                kernels: &Kernels,
                plan: Plan,
                [input, weight, bias]: [Slice<'_, Self>; 3],
                epsilon: f32,
                output: SliceMut<'_, Self>,
            ) -> Result<()> {
                launch_plan!(kernels, plan, $($norm),*, (input, weight, bias, epsilon), output)
            }
        }
    )*};
}

reals! {
    f32:
        [
            [
                (_, true) => edged_softmax_f32_4,
                (2, _) => short_softmax_f32_2,
                _ => short_softmax_f32_4
            ],
            softmax_f32,
            long_softmax_f32
        ]
        [
            [
                (4, true) => edged_layer_norm_f32_4,
                (_, true) => edged_layer_norm_f32_8,
                (2, _) => short_layer_norm_f32_2,
                (4, _) => short_layer_norm_f32_4,
                _ => short_layer_norm_f32_8
            ],
            layer_norm_f32,
            long_layer_norm_f32
        ];
    bf16:
        [
            [
                (3, true) => edged_softmax_bf16_3,
                (_, true) => edged_softmax_bf16_4,
                (2, _) => short_softmax_bf16_2,
                _ => short_softmax_bf16_4
            ],
            softmax_bf16,
            long_softmax_bf16
        ]
        [
            [
                (3, true) => edged_layer_norm_bf16_3,
                (_, true) => edged_layer_norm_bf16_4,
                (2, _) => short_layer_norm_bf16_2,
                _ => short_layer_norm_bf16_4
            ],
            layer_norm_bf16,
            long_layer_norm_bf16
        ];
}
