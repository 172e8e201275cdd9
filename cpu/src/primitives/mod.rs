//! Parallel building blocks whose speed is that of memory.
//!
//! Each function checks its sizes, queues one launch and returns. It takes any length, and slices
//! that start at any element. Matrices are stored row after row, and their shape is
//! `[rows, columns]`. A call repeated on the same device and slices gives the same bits.

mod gemv;
mod histogram;
mod reduce;
pub mod reference;
mod rows;
mod scan;
mod transpose;

use cuda_std::collective::{Relay, RelayWord};
use cuda_std::launch::Call;
use warpsmith::{Kernels, Launch, Slice, SliceMut};

pub use self::gemv::{gemv, gemv_transposed};
pub use self::histogram::histogram;
pub use self::reduce::{argmax, max, min, sum};
pub use self::rows::{Real, layer_norm, softmax};
pub use self::scan::{exclusive_scan, inclusive_scan, select};
pub use self::transpose::transpose;
pub use gpu::primitives::Filter;

/// The memory behind a kernel's relay.
type Words<'a> = SliceMut<'a, RelayWord>;

/// `u32`, `i32` or `f32`: the elements of reductions, scans and selections.
pub trait Number: gpu::primitives::Number + instances::Instances {}

mod instances {
    use cuda_std::collective::Prefix;
    use gpu::primitives::{reduce, scan};

    use super::*;

    /// Declares a method for each kernel, and implements it with each type's instance.
    macro_rules! instances {
        ($(fn $name:ident $parameters:tt = $module:ident::{$u32:ident, $i32:ident, $f32:ident};)*) => {
            pub trait Instances: Sized {
                $(fn $name<'a> $parameters -> Call<'a>;)*
            }
            instances!(u32: $($name $parameters $module::$u32)*);
            instances!(i32: $($name $parameters $module::$i32)*);
            instances!(f32: $($name $parameters $module::$f32)*);
        };
        ($ty:ty: $($name:ident($($arg:ident: $arg_ty:ty),*) $module:ident::$kernel:ident)*) => {
            impl Number for $ty {}

            impl Instances for $ty {
                $(fn $name<'a>($($arg: $arg_ty),*) -> Call<'a> {
                    $module::$kernel($($arg),*)
                })*
            }
        };
    }

    instances! {
        fn sum(input: Slice<'a, Self>, relay: Words<'a>, result: SliceMut<'a, Self>)
            = reduce::{sum_u32, sum_i32, sum_f32};
        fn least(input: Slice<'a, Self>, relay: Words<'a>, result: SliceMut<'a, Self>)
            = reduce::{min_u32, min_i32, min_f32};
        fn greatest(input: Slice<'a, Self>, relay: Words<'a>, result: SliceMut<'a, Self>)
            = reduce::{max_u32, max_i32, max_f32};
        fn argmax(input: Slice<'a, Self>, relay: Words<'a>, result: SliceMut<'a, usize>)
            = reduce::{argmax_u32, argmax_i32, argmax_f32};
        fn scan(input: Slice<'a, Self>, prefix: Prefix, relay: Words<'a>, output: SliceMut<'a, Self>)
            = scan::{scan_u32, scan_i32, scan_f32};
        fn select(
            input: Slice<'a, Self>, filter: Filter<Self>, relay: Words<'a>,
            output: SliceMut<'a, Self>, count: SliceMut<'a, usize>
        ) = scan::{select_u32, select_i32, select_f32};
    }
}

/// Runs `launch` with scratch memory for a relay that has so many slots for a `T`.
fn with_relay<T>(
    kernels: &Kernels,
    slots: usize,
    launch: impl FnOnce(Words<'_>) -> warpsmith::Result<()>,
) -> crate::Result<()> {
    Ok(kernels.with_scratch(Relay::words::<T>(slots), launch)?)
}

/// The threads in a block whose teams are segments of a warp.
const SMALL_TEAMS_BLOCK: usize = 128;

/// The threads for a row of `runs` runs, if each should take `per_thread` of them: a segment of a warp
/// or some whole warps.
fn team_size(runs: usize, per_thread: usize) -> usize {
    match runs.div_ceil(per_thread) {
        // Four lanes move 64 adjacent bytes, which is the least that memory serves well.
        ..=4 => runs.clamp(1, 4).next_power_of_two(),
        threads @ ..=32 => threads.next_power_of_two(),
        threads => threads.next_multiple_of(32),
    }
}

/// The threads in a block of teams of this size.
fn block_size(team: usize) -> usize {
    if team > 32 { team } else { SMALL_TEAMS_BLOCK }
}

/// A launch of so many teams.
fn launch_teams(teams: usize, size: usize) -> Launch {
    Launch::new(teams.div_ceil(block_size(size) / size), block_size(size))
}

/// A launch whose blocks share each row among so many `parts`. Several wait for one another, so they
/// must all run at once.
fn together(launch: Launch, parts: u32) -> Launch {
    match parts {
        1 => launch,
        _ => launch.cooperative(),
    }
}

/// About how many threads keep the device's memory busy.
fn threads_to_fill(kernels: &Kernels) -> usize {
    kernels.device().properties().multiprocessors * 1024
}
