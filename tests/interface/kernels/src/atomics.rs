use core::hint::black_box;
use core::sync::atomic::{self, AtomicBool, AtomicI16, AtomicPtr, AtomicU8, AtomicU32, AtomicU64};

use cuda_std::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use cuda_std::atomic::{Atomic, Block, Cluster, Device, Number, Scope, System, fence};
use cuda_std::prelude::*;
use cuda_std::{bf16, shared_array};

/// How many values [`every_operation`] returns.
pub const STEPS: usize = 12;

/// Applies each operation to `atomic` with one of `operands`, and returns what each saw.
#[inline(always)]
pub fn every_operation<T: Number, S: Scope>(atomic: &Atomic<T, S>, operands: [T; 8]) -> [T; STEPS] {
    let [a, b, c, d, e, f, g, h] = operands;
    let either = |(Ok(value) | Err(value)): Result<T, T>| value;
    atomic.store(a, Release);
    [
        atomic.fetch_add(b, Relaxed),
        atomic.fetch_sub(c, Acquire),
        atomic.fetch_min(d, Release),
        atomic.fetch_max(e, AcqRel),
        atomic.fetch_and(f, SeqCst),
        atomic.fetch_or(g, Relaxed),
        atomic.fetch_xor(h, Relaxed),
        atomic.swap(a, AcqRel),
        either(atomic.compare_exchange(b, c, Release, Acquire)),
        either(atomic.compare_exchange(a, d, SeqCst, Relaxed)),
        either(atomic.try_update(Relaxed, Relaxed, |_| Some(e))),
        atomic.load(Acquire),
    ]
}

#[inline(never)]
fn anywhere<T: Number>(atomic: &Atomic<T>, operands: [T; 8]) -> [T; STEPS] {
    every_operation(atomic, operands)
}

/// [`every_operation`] in global, shared and local memory, then through a pointer of unknown space
/// to global and to local memory. Blocks have up to 64 threads.
#[kernel(instances(
    operations_u8 = <u8>, operations_i8 = <i8>, operations_u16 = <u16>, operations_i16 = <i16>,
    operations_u32 = <u32>, operations_i32 = <i32>, operations_u64 = <u64>, operations_i64 = <i64>,
    operations_f16 = <f16>, operations_bf16 = <bf16>, operations_f32 = <f32>, operations_f64 = <f64>,
))]
pub fn operations<T: Number>(
    operands: &[[T; 8]],
    cells: &[Atomic<T>],
    seen: Each<[[T; STEPS]; 5]>,
) {
    let shared = shared_array![T; 64];
    for (i, seen) in seen {
        // SAFETY: no other thread has this element, and it is written before it is read.
        let shared = unsafe {
            Atomic::<T, Block>::from_ptr(shared.add(thread::thread_idx_x() as usize % 64))
        };
        *seen = [
            every_operation(&cells[i], operands[i]),
            every_operation(shared, operands[i]),
            every_operation(&Atomic::<T>::default(), operands[i]),
            anywhere(black_box(&cells[i]), operands[i]),
            anywhere(black_box(&Atomic::default()), operands[i]),
        ];
    }
}

/// Every thread adds `step` to one of `sums`.
#[kernel(instances(
    contend_u8 = <u8>, contend_u16 = <u16>, contend_u32 = <u32>, contend_i64 = <i64>,
    contend_f16 = <f16>, contend_bf16 = <bf16>, contend_f32 = <f32>, contend_f64 = <f64>,
))]
pub fn contend<T: Number>(step: T, sums: &[Atomic<T>]) {
    sums[thread::rank() % sums.len()].fetch_add(step, Relaxed);
}

/// Applies `core`'s atomics to local variables.
pub fn core_on_locals(x: u64) -> [u64; 8] {
    let (byte, short) = (AtomicU8::new(x as u8), AtomicI16::new(x as i16));
    let (word, long, flag) = (
        AtomicU32::new(x as u32),
        AtomicU64::new(x),
        AtomicBool::new(x & 1 == 0),
    );
    let pointer = AtomicPtr::new(core::ptr::null_mut::<u8>());
    black_box(&byte).fetch_add(200, SeqCst);
    black_box(&short).fetch_max(-5, AcqRel);
    word.fetch_sub(7, Release);
    black_box(&word).fetch_nand(0xff00, Relaxed);
    atomic::compiler_fence(SeqCst);
    let exchanged = long.compare_exchange(x, !x, SeqCst, SeqCst).is_ok();
    atomic::fence(Acquire);
    black_box(&flag).fetch_xor(true, Relaxed);
    black_box(&pointer).swap(core::ptr::without_provenance_mut(x as usize), SeqCst);
    [
        byte.into_inner().into(),
        short.into_inner() as u64,
        word.load(SeqCst).into(),
        exchanged.into(),
        long.swap(1, Acquire),
        long.into_inner(),
        flag.into_inner().into(),
        pointer.into_inner().addr() as u64,
    ]
}

#[kernel]
pub fn core_locals(inputs: &[u64], results: Each<[u64; 8]>) {
    for (i, result) in results {
        *result = core_on_locals(inputs[i]);
    }
}

#[kernel]
pub fn core_orderings(counter: &[AtomicU32], tickets: Each<u32>) {
    for (_, ticket) in tickets {
        *ticket = counter[0].fetch_add(1, AcqRel);
        counter[1].swap(3, SeqCst);
    }
}

/// Counts the low four bits of `values` in shared memory, and then adds the counts to `totals`.
#[kernel]
pub fn histogram(values: &[u32], totals: &[Atomic<u32>]) {
    let (bins, lane) = (shared_array![u32; 16], thread::thread_idx_x() as usize);
    // SAFETY: the index is in bounds, and each bin is stored before the barrier.
    let bin = |index: usize| unsafe { Atomic::<u32, Block>::from_ptr(bins.add(index % 16)) };
    bin(lane).store(0, Relaxed);
    thread::sync_threads();
    if let Some(&value) = values.get(thread::rank()) {
        bin(value as usize).fetch_add(1, Relaxed);
    }
    thread::sync_threads();
    if lane < 16 {
        totals[lane].fetch_add(bin(lane).load(Relaxed), Relaxed);
    }
}

/// Each block waits for the sum of the one that started before it, and adds its own number.
#[kernel]
pub fn chain(tickets: &[Atomic<u32>], ready: &[Atomic<u32>], sums: &[Atomic<u64>]) {
    let turn = tickets[0].fetch_add(1, Relaxed) as usize;
    let mut sum = turn as u64;
    if let Some(before) = turn.checked_sub(1) {
        while ready[before].load(Acquire) == 0 {}
        sum += sums[before].load(Relaxed);
    }
    sums[turn].store(sum, Relaxed);
    ready[turn].store(1, Release);
}

#[kernel]
pub fn scopes(wide: &[Atomic<u32, System>]) {
    static COUNT: Atomic<u64> = Atomic::new(0);
    wide[0].fetch_or(COUNT.fetch_add(1, Acquire) as u32, Release);
    fence::<Block>(AcqRel);
    fence::<Cluster>(Acquire);
    fence::<Device>(SeqCst);
}

#[kernel]
pub fn load_that_releases(cells: &[Atomic<u32>]) {
    cells[0].load(Release);
}
