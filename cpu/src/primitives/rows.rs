//! Softmax and layer norm over the rows of a matrix.

use gpu::primitives::rows::{self as kernel, HELD, LONG_THREADS, MAX_THREADS, Parts, STAGES};
use half::bf16;
use warpsmith::{Kernels, Launch, Slice, SliceMut};

use self::instances::Instances;
use super::{block_size, launch_teams, team_size, threads_to_fill, together, with_relay};
use crate::{Result, expect_len};

/// The most runs in a row whose threads hold four each.
const SHORT_RUNS: usize = 4 * MAX_THREADS / 2;
/// With longer rows, only one block would fit on a multiprocessor.
const WHOLE_ROW_BYTES: usize = 112 << 10;
/// More than the static shared memory of any of the kernels.
const STATIC_BYTES: usize = 2048;

/// `f32` or `bf16`: the elements of [`softmax`] and [`layer_norm`], which compute in `f32`.
pub trait Real: kernel::Real + Instances {}

/// Queues `exp(x) / sum(exp(x))` along each row of an `input` of this shape.
///
/// Large values do not overflow, and −∞ gives 0. A row that holds a NaN or +∞, or nothing but −∞,
/// becomes all NaN.
pub fn softmax<'a, T: Real>(
    kernels: &Kernels,
    shape: [usize; 2],
    input: impl Into<Slice<'a, T>>,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (input, output) = (input.into(), output.into());
    match Plan::new(kernels, shape, &[input], &output)? {
        Some(plan) => T::softmax(kernels, plan, input, shape[1], output),
        None => Ok(()),
    }
}

/// Queues `(x - mean) / sqrt(variance + epsilon) * weight + bias` along each row of an `input` of
/// this shape. `weight` and `bias` have an element for each column.
///
/// The variance is the mean square distance from the mean, and a large mean does not spoil it. A row
/// that holds a NaN or an infinity becomes all NaN.
pub fn layer_norm<'a, T: Real>(
    kernels: &Kernels,
    shape: [usize; 2],
    input: impl Into<Slice<'a, T>>,
    weight: impl Into<Slice<'a, T>>,
    bias: impl Into<Slice<'a, T>>,
    epsilon: f32,
    output: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let (input, weight, bias, output) = (input.into(), weight.into(), bias.into(), output.into());
    expect_len("weight", weight.len(), &[shape[1]])?;
    expect_len("bias", bias.len(), &[shape[1]])?;
    match Plan::new(kernels, shape, &[input, weight, bias], &output)? {
        Some(plan) => T::layer_norm(kernels, plan, [input, weight, bias], epsilon, output),
        None => Ok(()),
    }
}

/// How the rows are given to threads.
pub enum Plan {
    Short {
        launch: Launch,
        team: u32,
        held: usize,
    },
    Whole {
        launch: Launch,
        team: u32,
    },
    Long(Long),
}

/// Rows that are cut into parts.
pub struct Long {
    shape: [usize; 2],
    /// The elements in 16 bytes.
    run: usize,
}

impl Long {
    /// Blocks whose threads hold so many runs of a row.
    fn launch(blocks: usize, held: usize) -> Launch {
        Launch::new(blocks, LONG_THREADS).shared_bytes(16 * LONG_THREADS * held * STAGES as usize)
    }

    /// The launch and the parts, on a device that holds `resident` blocks at once.
    fn cut(&self, resident: usize) -> (Launch, Parts) {
        let ([rows, columns], unit) = (self.shape, LONG_THREADS * self.run);
        let units = columns.div_ceil(unit);
        let wanted = units.div_ceil(HELD).max((resident / rows).min(units / 2));
        let units_each = units.div_ceil(wanted.clamp(1, resident));
        let per_row = units.div_ceil(units_each);
        // If the groups are a multiple of this, all rows of a block have one alignment.
        let period = self.run / (columns | self.run).isolate_lowest_one();
        let groups = match resident / per_row {
            groups if groups >= rows => rows,
            groups if groups >= 4 * period => groups / period * period,
            groups => groups,
        };
        let launch = Self::launch(groups * per_row, units_each.min(HELD));
        let parts = Parts {
            len: units_each * unit,
            per_row: per_row as u32,
        };
        (together(launch, parts.per_row), parts)
    }
}

impl Plan {
    /// Checks the lengths, and plans the launch unless there is nothing to do.
    fn new<T: Real>(
        kernels: &Kernels,
        shape @ [rows, columns]: [usize; 2],
        inputs: &[Slice<'_, T>],
        output: &SliceMut<'_, T>,
    ) -> Result<Option<Self>> {
        let input = inputs[0];
        expect_len("input", input.len(), &shape)?;
        expect_len("output", output.len(), &shape)?;
        if input.is_empty() {
            return Ok(None);
        }
        let (run, filling) = (16 / size_of::<T>(), threads_to_fill(kernels));
        let runs = columns / run;
        let addresses = inputs
            .iter()
            .fold(output.as_slice().address(), |bits, input| {
                bits | input.address()
            });
        // Rows in shared memory would leave the L1 cache no room for weights as large as these.
        let has_wide_weights = inputs.len() > 1 && size_of::<T>() == 4;
        let longest_short = if has_wide_weights {
            8 * MAX_THREADS
        } else {
            SHORT_RUNS
        };
        if addresses.is_multiple_of(16) && columns.is_multiple_of(run) && runs <= longest_short {
            // With two runs each, a small matrix gets more threads and a narrow one wider loads.
            let held = match runs {
                _ if runs > SHORT_RUNS => 8,
                _ if columns <= 64 || rows * runs <= 2 * filling => 2,
                _ => 4,
            };
            let team = team_size(runs, held).min(runs.div_ceil(held).max(2).next_power_of_two());
            return Ok(Some(Self::Short {
                launch: launch_teams(rows, team),
                team: team as u32,
                held,
            }));
        }
        let room = kernels.device().properties().max_shared_memory - STATIC_BYTES;
        if 16 * runs.next_multiple_of(MAX_THREADS) > room.min(WHOLE_ROW_BYTES) {
            return Ok(Some(Self::Long(Long { shape, run })));
        }
        // Threads take more runs if that keeps a row within a warp, and leaves weights room in L1.
        let longest = if inputs.len() > 1 { 192 } else { 384 };
        let most = if runs <= longest { 12 } else { 8 };
        let team = team_size(runs, (rows * runs).div_ceil(filling).clamp(1, most)).min(MAX_THREADS);
        let launch =
            launch_teams(rows, team).shared_bytes(16 * runs.div_ceil(team) * block_size(team));
        Ok(Some(Self::Whole {
            launch,
            team: team as u32,
        }))
    }
}

mod instances {
    use super::*;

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
}

/// Launches the kernel that a plan asks for.
macro_rules! launch_plan {
    (
        $kernels:ident, $plan:ident, [$($held:pat => $short:ident),*], $whole:ident, $long:ident,
        ($($arg:ident),*), $output:ident
    ) => {
        match $plan {
            Plan::Short { launch, team, held } => {
                let short = match held {
                    $($held => kernel::$short,)*
                };
                Ok($kernels.launch(launch, short($($arg,)* team, $output))?)
            }
            Plan::Whole { launch, team } => {
                Ok($kernels.launch(launch, kernel::$whole($($arg,)* team, $output))?)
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
        [[2 => short_softmax_f32_2, _ => short_softmax_f32_4], softmax_f32, long_softmax_f32]
        [
            [2 => short_layer_norm_f32_2, 4 => short_layer_norm_f32_4, _ => short_layer_norm_f32_8],
            layer_norm_f32,
            long_layer_norm_f32
        ];
    bf16:
        [[2 => short_softmax_bf16_2, _ => short_softmax_bf16_4], softmax_bf16, long_softmax_bf16]
        [
            [2 => short_layer_norm_bf16_2, _ => short_layer_norm_bf16_4],
            layer_norm_bf16,
            long_layer_norm_bf16
        ];
}
