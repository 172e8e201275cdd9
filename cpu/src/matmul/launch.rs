//! Carries a plan out.

use std::array;

use cuda_std::launch::Call;
use gpu::matmul::pack::Packing;
use gpu::matmul::{Access, InPlace, Schedule, ampere, hopper, partials, split, tiny};
use warpsmith::{Kernels, Launch, Slice, SliceMut, TensorMap};

use super::operand::Lines;
use super::plan::{MAX_CACHED_BYTES, Task};
use super::{Element, Kernel, Plan, Problem, cuda_cores};
use crate::Result;

/// A plan with its memory. The task's matrices are in the slices, and the plan is one of its own.
pub struct Order<'a, T> {
    pub(super) kernels: &'a Kernels,
    pub(super) task: &'a Task,
    pub(super) plan: Plan,
    pub(super) schedule: Schedule,
    pub(super) a: Slice<'a, T>,
    pub(super) b: Slice<'a, T>,
    pub(super) c: SliceMut<'a, T>,
}

pub type Map<'a, T> = TensorMap<'a, Slice<'a, T>>;
pub type MapMut<'a, T> = TensorMap<'a, SliceMut<'a, T>, 16>;

/// The launchers of an element that tensor cores multiply, with their kernels' safety conditions.
pub trait Packed: Element<Sum = f32> + cuda_std::tensor::Element + Send {
    unsafe fn pack<'a>(
        packings: [Packing; 2],
        a: Slice<'a, Self>,
        b: Slice<'a, Self>,
        packed: SliceMut<'a, Self>,
    ) -> Call<'a>;

    unsafe fn add_partials<'a>(
        work: partials::Work,
        partials: Slice<'a, f32>,
        c: SliceMut<'a, Self>,
    ) -> Call<'a>;
}

/// Likewise, for the 16-bit elements.
pub trait Half: Packed {
    unsafe fn ampere<'a>(
        side: usize,
        even: bool,
        work: InPlace,
        operands: [Slice<'a, Self>; 2],
        c: SliceMut<'a, Self>,
        partials: SliceMut<'a, f32>,
    ) -> Call<'a>;

    unsafe fn hopper<'a>(
        tile: [usize; 2],
        work: hopper::Work,
        operands: [Map<'a, Self>; 2],
        c_map: MapMut<'a, Self>,
        c: *mut Self,
        partials: SliceMut<'a, f32>,
    ) -> Call<'a>;
}

impl<T: Element> Order<'_, T> {
    /// Runs a plan that needs no tensor cores.
    pub(super) unsafe fn plain(self) -> Result<()> {
        let Self {
            kernels,
            task,
            plan,
            a,
            b,
            c,
            ..
        } = self;
        // SAFETY: the order is sound.
        unsafe {
            match plan.kernel {
                Kernel::Tiny => {
                    let call = T::tiny(task.problem, task.tiny_team() as u32, a, b, c);
                    let threads = task.tiny_teams() * task.tiny_team();
                    Ok(kernels.launch(Launch::over(threads).block(tiny::THREADS), call)?)
                }
                _ => cuda_cores::multiply(kernels, task.problem, a, b, c),
            }
        }
    }

    fn packed_len(&self) -> usize {
        self.task.packed_len(self.plan.kernel)
    }

    fn partials_len(&self) -> usize {
        let Some([rows, columns, _]) = self.task.tile(self.plan.kernel) else {
            return 0;
        };
        self.schedule.sliced as usize * self.plan.slices * rows * columns
    }

    /// The clusters of a kernel that stays until all jobs are done.
    fn workers(&self) -> usize {
        let jobs = self.schedule.jobs() as usize;
        jobs.min(self.task.workers(self.plan.kernel))
    }

    fn in_place(&self) -> InPlace {
        let Task { problem, a, b, .. } = *self.task;
        let [a, b] = [a, b].map(|operand| operand.access.unwrap_or_default());
        InPlace {
            problem,
            schedule: self.schedule,
            a,
            b,
        }
    }
}

impl<T: Packed> Order<'_, T> {
    /// Adds up the slices that a launch has left in `partials`, if there are several.
    unsafe fn add_slices(&mut self, partials: Slice<f32>) -> Result<()> {
        let Plan { kernel, slices } = self.plan;
        let Some([rows, columns, _]) = self.task.tile(kernel).filter(|_| slices > 1) else {
            return Ok(());
        };
        let (problem, tile) = match kernel {
            Kernel::Split { swapped: true, .. } => {
                (self.task.problem.transposed(), [columns, rows])
            }
            _ => (self.task.problem, [rows, columns]),
        };
        // A warp has eight loads in flight.
        let team = (slices.div_ceil(8).next_power_of_two() as u32).min(partials::WARPS);
        let (schedule, tile) = (self.schedule, tile.map(|side| side as u32));
        let warps = self.partials_len() / slices / partials::BLOCK * team as usize;
        let launch = Launch::over(32 * warps).block(32 * partials::WARPS);
        let work = partials::Work {
            problem,
            schedule,
            tile,
            team,
        };
        // SAFETY: the launch ahead had this schedule, and the kernel waits for it.
        unsafe {
            let call = T::add_partials(work, partials, self.c.slice_mut(..));
            Ok(self.kernels.launch(launch.overlapping(), call)?)
        }
    }

    /// Packs the operands that need it into `scratch`, and returns where each one's lines are.
    unsafe fn pack<'s>(
        &self,
        [a, b]: [Slice<'s, T>; 2],
        scratch: &'s mut SliceMut<T>,
    ) -> Result<[(Slice<'s, T>, Lines); 2]> {
        let (task, [left, right]) = (self.task, self.task.lines(self.plan.kernel));
        let packings = [
            task.a.packing(left, 0),
            task.b.packing(right, left.packed_len),
        ];
        let runs = packings[0].runs + packings[1].runs;
        if runs > 0 {
            // SAFETY: the scratch memory has the plan's `packed_len`, which bounds the runs.
            let call = unsafe { T::pack(packings, a, b, scratch.slice_mut(..)) };
            self.kernels.launch(Launch::over(runs), call)?;
        }
        let packed = scratch.as_slice();
        Ok(
            [(a, left, 0), (b, right, left.packed_len)].map(|(own, lines, start)| {
                match lines.packed_len {
                    0 => (own, lines),
                    _ => (packed.slice(start..), lines),
                }
            }),
        )
    }

    /// Like [`pack`](Self::pack), and describes both operands to the device.
    unsafe fn maps<'s>(
        &self,
        operands: [Slice<'s, T>; 2],
        scratch: &'s mut SliceMut<T>,
    ) -> Result<[Map<'s, T>; 2]> {
        // SAFETY: the caller's promise.
        let [a, b] = unsafe { self.pack(operands, scratch) }?.map(|(memory, lines)| {
            let extents = [self.task.problem.batch, lines.extents[0], lines.extents[1]];
            TensorMap::strided(self.kernels.device(), memory, extents, lines.strides)
        });
        Ok([a?, b?])
    }

    fn hopper_launch(&self, [rows, columns]: [usize; 2]) -> (Launch, hopper::Work) {
        let (task, [a, b]) = (self.task, self.task.lines(self.plan.kernel));
        let [tile, cluster] =
            [[rows, columns], self.plan.kernel.cluster()].map(|pair| pair.map(|it| it as u32));
        let work = hopper::Work {
            problem: task.problem,
            schedule: self.schedule,
            a_by_rows: a.along_k,
            b_by_columns: b.along_k,
            sites: array::from_fn(|rank| hopper::Site::new(tile, cluster, rank as u32)),
            streamed: (task.reads(&self.schedule))
                .map(|(bytes, jobs)| jobs == 1 && bytes > MAX_CACHED_BYTES),
            mapped: task.maps_c(&self.schedule),
        };
        let blocks = self.workers() * self.plan.kernel.blocks();
        let launch =
            Launch::new(blocks, hopper::threads(rows, columns)).cluster(self.plan.kernel.blocks());
        let launch = launch.shared_bytes(hopper::shared_bytes(rows, columns));
        match self.packed_len() {
            0 => (launch, work),
            // SAFETY: the kernel waits for the packing before its first load.
            _ => (unsafe { launch.overlapping() }, work),
        }
    }
}

impl<T: Half> Order<'_, T> {
    /// Runs any plan for 16-bit matrices.
    pub(super) unsafe fn halves(mut self) -> Result<()> {
        let (kernels, task, operands) = (self.kernels, self.task, [self.a, self.b]);
        match self.plan.kernel {
            Kernel::Ampere { side } => kernels.with_scratch(self.partials_len(), |mut partials| {
                let mut work = self.in_place();
                // compute-sanitizer would take a partial copy at the very end for an overrun.
                work.a.aligned &= self.a.len().is_multiple_of(8);
                work.b.aligned &= self.b.len().is_multiple_of(8);
                let launch = Launch::new(work.schedule.jobs(), ampere::threads(side));
                // SAFETY: the order is sound, and the launch and the partial sums are sized for it.
                unsafe {
                    let call = T::ampere(
                        side,
                        task.is_even(),
                        work,
                        operands,
                        self.c.slice_mut(..),
                        partials.slice_mut(..),
                    );
                    kernels.launch(launch.shared_bytes(ampere::shared_bytes(side)), call)?;
                    self.add_slices(partials.as_slice())
                }
            }),
            Kernel::Hopper { rows, columns, .. } => {
                // The kernel takes a map of C even if it does not use it. A spare chunk stands in.
                const SPARE: usize = 8;
                let (device, (launch, work)) =
                    (kernels.device(), self.hopper_launch([rows, columns]));
                kernels.with_scratch(self.packed_len() + SPARE, |scratch| {
                    kernels.with_scratch(self.partials_len(), |mut partials| {
                        let (mut packed, spare) = scratch.split_at(self.packed_len());
                        // SAFETY: as above; and C is lent to the stream for this launch.
                        unsafe {
                            let maps = self.maps(operands, &mut packed)?;
                            let Problem { m, n, batch, c, .. } = task.problem;
                            let address = self.c.address_for_launch(device.stream())? as *mut T;
                            let c_map = match work.mapped {
                                true => TensorMap::strided(
                                    device,
                                    self.c.slice_mut(..),
                                    [batch, m, n],
                                    [c.batch, c.row],
                                ),
                                false => TensorMap::new(device, spare, [1, SPARE]),
                            };
                            let call = T::hopper(
                                [rows, columns],
                                work,
                                maps,
                                c_map?,
                                address,
                                partials.slice_mut(..),
                            );
                            kernels.launch(launch, call)?;
                            self.add_slices(partials.as_slice())
                        }
                    })
                })
            }
            // SAFETY: the order is sound.
            _ => unsafe { self.plain() },
        }
    }
}

impl Order<'_, f32> {
    /// Runs any plan for `f32` matrices.
    pub(super) unsafe fn singles(mut self) -> Result<()> {
        let (kernels, task, a, b) = (self.kernels, self.task, self.a, self.b);
        let scratch_len = self.packed_len() + self.partials_len();
        match self.plan.kernel {
            Kernel::TinyDense => {
                /// Blocks are of one warp where they can be, and small enough that many are in flight.
                const FLOATS: usize = 6 << 10;
                let Problem { m, n, k, batch, .. } = task.problem;
                let (team, room) = (m * n / 16, tiny::room([m, n, k]));
                let per_block = (32 / team).min(FLOATS / room).max(1);
                let launch = Launch::new(batch.div_ceil(per_block), per_block * team);
                // SAFETY: the order is sound, and the launch is sized for it.
                let call =
                    unsafe { tiny::tiny_dense(task.problem, per_block as u32, a, b, self.c) };
                Ok(kernels.launch(
                    launch.shared_bytes(per_block * room * size_of::<f32>()),
                    call,
                )?)
            }
            Kernel::Split {
                columns,
                swapped,
                packed,
            } => kernels.with_scratch(scratch_len, |scratch| {
                let (mut copies, mut partials) = scratch.split_at(self.packed_len());
                let (mut work, mut a, mut b) = (self.in_place(), a, b);
                if packed {
                    // SAFETY: the order is sound, and the scratch memory is sized for it.
                    let [left, right] = unsafe { self.pack([a, b], &mut copies) }?;
                    (a, work.problem.a) = (left.0, left.1.operand_strides());
                    (b, work.problem.b) = (right.0, right.1.operand_strides().transposed());
                    [work.a, work.b] = [left, right].map(|(_, lines)| Access {
                        along_k: lines.along_k,
                        aligned: true,
                    });
                }
                if swapped {
                    (work.problem, work.a, work.b, a, b) =
                        (work.problem.transposed(), work.b, work.a, b, a);
                }
                let launch = Launch::new(self.workers(), split::THREADS);
                let kernel = if columns == 32 {
                    split::split_32
                } else {
                    split::split_128
                };
                // SAFETY: the order is sound, and the launch and the partial sums are sized for it.
                unsafe {
                    let call = kernel(work, a, b, self.c.slice_mut(..), partials.slice_mut(..));
                    kernels.launch(launch.shared_bytes(split::shared_bytes(columns)), call)?;
                    self.add_slices(partials.as_slice())
                }
            }),
            Kernel::Hopper { rows, columns, .. } => {
                let (launch, work) = self.hopper_launch([rows, columns]);
                kernels.with_scratch(scratch_len, |scratch| {
                    let (mut packed, mut partials) = scratch.split_at(self.packed_len());
                    let kernel = if rows == 64 {
                        hopper::hopper_tf32_64x128
                    } else {
                        hopper::hopper_tf32_128x256
                    };
                    // SAFETY: as above.
                    unsafe {
                        let [a, b] = self.maps([a, b], &mut packed)?;
                        let call = kernel(work, a, b, self.c.slice_mut(..), partials.slice_mut(..));
                        kernels.launch(launch, call)?;
                        self.add_slices(partials.as_slice())
                    }
                })
            }
            // SAFETY: the order is sound.
            _ => unsafe { self.plain() },
        }
    }
}
