//! Atomic operations and fences.

use std::sync::Mutex;

use super::float::{extreme_of, with_payload};
use super::memory::{
    Ordering, WRITTEN, cache_hints, cache_policy, gather, results, scatter, values, vector_len,
};
use super::number::{Format, NEAREST};
use crate::check::poison::{Poison, Source};
use crate::check::shadow::WRITE;
use crate::machine::{Intent, Step, is_global, lanes, lanes_where};
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

/// Keeps atomics of launches on different host threads atomic with each other.
static GLOBAL_MEMORY: Mutex<()> = Mutex::new(());

#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Add,
    Min,
    Max,
    And,
    Or,
    Xor,
    Inc,
    Dec,
    Exchange,
    CompareExchange,
}

pub const OPERATIONS: [(&str, Operation); 10] = [
    ("add", Operation::Add),
    ("min", Operation::Min),
    ("max", Operation::Max),
    ("and", Operation::And),
    ("or", Operation::Or),
    ("xor", Operation::Xor),
    ("inc", Operation::Inc),
    ("dec", Operation::Dec),
    ("exch", Operation::Exchange),
    ("cas", Operation::CompareExchange),
];

impl Operation {
    /// The new value of one element. In global memory, adding `f32` flushes subnormals.
    pub fn apply(self, ty: Ty, old: u64, value: u64, global: bool) -> u64 {
        let (old, value) = (old & ty.mask(), value & ty.mask());
        if ty.paired {
            let half = |shift: u32| {
                self.apply(ty.element(), old >> shift, value >> shift, global) << shift
            };
            return half(0) | half(ty.bits / 2);
        }
        ty.mask()
            & match (self, ty.format()) {
                (Self::Add, Some(Format::F64)) => {
                    // Global memory's adder passes a NaN on as it is.
                    let nan = [value, old]
                        .into_iter()
                        .find(|&bits| global && f64::from_bits(bits).is_nan());
                    nan.unwrap_or_else(|| {
                        with_payload(f64::from_bits(old) + f64::from_bits(value), [old, value])
                    })
                }
                (Self::Add, Some(format)) => {
                    let flush = |bits| format.flush(bits, global && format == Format::F32);
                    flush(format.fused(
                        format.decode(flush(old)),
                        1.0,
                        format.decode(flush(value)),
                        NEAREST,
                    ))
                }
                (Self::Min | Self::Max, Some(format)) => {
                    extreme_of(format, old, value, self == Self::Max)
                }
                (Self::Add, None) => old.wrapping_add(value),
                (Self::Min, None) => ty.integer(old).min(ty.integer(value)) as u64,
                (Self::Max, None) => ty.integer(old).max(ty.integer(value)) as u64,
                (Self::And, _) => old & value,
                (Self::Or, _) => old | value,
                (Self::Xor, _) => old ^ value,
                (Self::Inc, _) => {
                    if old >= value {
                        0
                    } else {
                        old + 1
                    }
                }
                (Self::Dec, _) => {
                    if old == 0 || old > value {
                        value
                    } else {
                        old - 1
                    }
                }
                (Self::Exchange | Self::CompareExchange, _) => value,
            }
    }
}

/// `atom` and `red`.
pub fn atomic(d: &mut Decoder) -> Decoded {
    let (mut ordering, space, operation, ty) = (
        Ordering::take(d),
        d.space(),
        d.choose(&OPERATIONS)?,
        d.ty()?,
    );
    let (len, has_policy, returns) = (vector_len(d), cache_hints(d), d.opcode == "atom");
    d.ignore(&["noftz"]);
    ordering.acquires &= returns;
    let dsts = if returns {
        d.list().and_then(|list| results(d, list, ty))?
    } else {
        Default::default()
    };
    let address = d.address(space)?;
    let mut next = || d.list().and_then(|list| values(d, list, ty));
    let expected = if operation == Operation::CompareExchange {
        next()?
    } else {
        Default::default()
    };
    let operands = next()?;
    cache_policy(d, has_policy)?;
    let (size, rows) = (ty.bytes().min(8) as usize, operands.len());
    if ty.bits < 16
        || rows * size != len * ty.bytes() as usize
        || dsts.len() > rows
        || expected.len() > rows
    {
        return Err("its operands do not fit its type".into());
    }
    d.run(move |cx| {
        let addresses = address.get(cx);
        let global = cx.mask & lanes_where(|lane| is_global(addresses[lane]));
        if global != 0 && !cx.common.has_turn {
            return Ok(Step::AwaitTurn);
        }
        let places = cx.access(
            &addresses,
            cx.mask,
            Intent::new(rows * size, WRITE | ordering.flags()),
        )?;
        let lock = (global != 0).then(|| GLOBAL_MEMORY.lock());
        let (mut olds, mut poisons, mut changed, mut wrote) =
            (vec![[0; 32]; rows], Vec::new(), 0, 0);
        for lane in lanes(cx.mask) {
            let (one, tracked) = (1 << lane, places.tracked & 1 << lane);
            for (row, old) in olds.iter_mut().enumerate() {
                // SAFETY: the rows make up the access, and there is a flag for each byte.
                let (value, flags) = unsafe {
                    (
                        gather(&places.data, one, row * size, size),
                        gather(&places.written, tracked, row * size, size),
                    )
                };
                old[lane] = value[lane];
                let bits = if tracked == 0 {
                    0
                } else {
                    ((flags[lane] ^ WRITTEN) * 0xff) & ty.mask()
                };
                let poison = Poison::new(bits, cx.site(), Source::at(addresses[lane]));
                // A compare-and-swap on a word stands for atomics on its bytes, not all of them written.
                match operation {
                    _ if bits == 0 => {}
                    Operation::Exchange => poisons.push((row, lane, poison)),
                    Operation::CompareExchange if bits != ty.mask() => {}
                    _ => cx.use_poison(poison, lane, "is updated atomically"),
                }
                let operand = cx.poison(operands[row], lane);
                if operand.bits != 0 && global & one != 0 && expected.is_empty() {
                    cx.use_poison(operand, lane, "is an atomic's operand");
                }
            }
            if expected
                .iter()
                .zip(&olds)
                .any(|(&src, old)| cx.read(src)[lane] & src.mask() != old[lane])
            {
                continue;
            }
            wrote |= one;
            for (row, (&src, old)) in operands.iter().zip(&olds).enumerate() {
                let new = operation.apply(ty, old[lane], cx.read(src)[lane], global & one != 0);
                changed |= u32::from(new != old[lane]) << lane;
                // SAFETY: as above.
                unsafe {
                    scatter(&places.data, one, row * size, size, &[new; 32]);
                    scatter(&places.written, tracked, row * size, size, &[WRITTEN; 32]);
                }
            }
        }
        drop(lock);
        for lane in lanes(if cx.launch.checks { cx.mask } else { 0 }) {
            let address = cx.canonical(addresses[lane]);
            if returns {
                cx.observe(lane, address, ordering.acquire());
            }
            if cx.launch.shape.is_barrier_counter(address) && operation == Operation::Add {
                // The last block to arrive flips the top bit.
                let (old, share) = (olds[0][lane], cx.read(operands[0])[lane]);
                let completes = (old ^ old.wrapping_add(share)) >> 31 & 1 != 0;
                cx.arrive_at_grid_barrier(lane, address, ordering.release(), completes);
            } else if wrote >> lane & 1 != 0 {
                cx.publish(lane, address, ordering.release(), true);
            }
        }
        cx.common.changes += u64::from(changed != 0);
        cx.poll(if returns { cx.mask & !changed } else { 0 }, global != 0);
        dsts.iter()
            .zip(&olds)
            .for_each(|(&dst, old)| cx.write(dst, old));
        for (row, lane, poison) in poisons.into_iter().filter(|poison| poison.0 < dsts.len()) {
            cx.set_poison(dsts[row], lane, poison);
        }
        Ok(Step::Next)
    });
    Ok(())
}

/// `fence` and `membar`.
pub fn fence(d: &mut Decoder) -> Decoded {
    // Memory has one view here, so there are no proxies to order.
    if d.has("proxy") {
        return super::memory::hint(d);
    }
    d.ignore(&[
        "mbarrier_init",
        "sync_restrict::shared::cta",
        "sync_restrict::shared::cluster",
    ]);
    let Ordering {
        scope,
        acquires,
        releases,
        is_stated,
    } = Ordering::take(d);
    d.run(move |cx| {
        cx.fence(scope, acquires, releases || !is_stated);
        Ok(Step::Next)
    });
    Ok(())
}
