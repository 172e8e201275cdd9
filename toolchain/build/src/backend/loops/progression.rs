//! Integers that change by the same amount in each round of a loop.

use super::Loop;
use crate::llvm::{Block, Builder, Opcode, Type, Value, context};

/// How many operations deep an index is followed.
const MAX_DEPTH: u32 = 8;

/// The value `first + round * step`, in wrapping arithmetic. Both are known before the loop.
#[derive(Clone)]
pub(super) struct Progression {
    pub(super) first: Value,
    pub(super) step: Value,
    /// The narrower values that were widened to make this one. The formula holds while none wraps.
    pub(super) widened: Vec<Progression>,
}

/// A loop, with the one block that leads into it.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) inner: &'a Loop,
    pub(super) preheader: Block,
}

impl Scope<'_> {
    /// Builds just before the loop.
    pub(super) fn before(self) -> Builder {
        Builder::before(self.preheader.terminator())
    }

    pub(super) fn is_invariant(self, value: Value) -> bool {
        (value.as_instruction()).is_none_or(|it| !self.inner.blocks.contains(&it.block()))
    }

    /// `value` as a progression, if it is one. A pointer counts as its address.
    pub(super) fn progression(self, value: Value) -> Option<Progression> {
        self.follow(value, MAX_DEPTH)
    }

    fn follow(self, value: Value, depth: u32) -> Option<Progression> {
        let (ty, builder) = (integer_type(value)?, self.before());
        let plain = |first, step| Progression {
            first: builder.reinterpret(first, ty),
            step,
            widened: Vec::new(),
        };
        if self.is_invariant(value) {
            return Some(plain(value, ty.constant(0)));
        }
        let operand = |index| self.follow(value.operand(index), depth.checked_sub(1)?);
        let pairwise = |opcode, a: Progression, b: Progression| Progression {
            first: builder.combine(opcode, a.first, b.first),
            step: builder.combine(opcode, a.step, b.step),
            widened: [a.widened, b.widened].concat(),
        };
        let scaled = |opcode, index: u32| {
            let by = Some(value.operand(1 - index)).filter(|&it| self.is_invariant(it))?;
            Some(pairwise(opcode, operand(index)?, plain(by, by)))
        };
        match value.opcode() {
            Opcode::PHI => self.counter(value).map(|(first, step)| plain(first, step)),
            Opcode::SUB => Some(pairwise(Opcode::SUB, operand(0)?, operand(1)?)),
            _ if is_sum(value) => Some(pairwise(Opcode::ADD, operand(0)?, operand(1)?)),
            Opcode::MUL => scaled(Opcode::MUL, 0).or_else(|| scaled(Opcode::MUL, 1)),
            Opcode::SHL => scaled(Opcode::SHL, 0),
            Opcode::TRUNC | Opcode::ZEXT => {
                let from = operand(0)?;
                let (first, step) = (
                    builder.resize(from.first, ty),
                    builder.resize_signed(from.step, ty),
                );
                let widened = match value.opcode() {
                    Opcode::ZEXT => vec![from],
                    _ => from.widened,
                };
                Some(Progression {
                    first,
                    step,
                    widened,
                })
            }
            _ => None,
        }
    }

    /// The first value and the step of a phi that each round adds an invariant to.
    fn counter(self, phi: Value) -> Option<(Value, Value)> {
        let from = |block| phi.incoming().into_iter().find(|&(_, it)| it == block);
        let (first, _) = from(self.preheader)?;
        let next = from(self.inner.latches[0])?.0.as_instruction()?;
        let step = match next.operands()[..] {
            [a, step] | [step, a] if a == phi && is_sum(next) => step,
            _ => return None,
        };
        (self.is_invariant(step) && Some(step.ty()) == integer_type(phi)).then_some((first, step))
    }
}

fn integer_type(value: Value) -> Option<Type> {
    let ty = value.ty();
    match ty.int_bits() {
        Some(bits) => (bits <= 64).then_some(ty),
        None => (ty.is_pointer() && ty.address_space() == 0).then(|| context().int(64)),
    }
}

/// Whether the instruction adds its two operands, which have one width.
fn is_sum(instruction: Value) -> bool {
    match instruction.opcode() {
        Opcode::ADD => true,
        Opcode::OR => instruction.is_disjoint(),
        Opcode::OFFSET => {
            instruction.stride_type() == context().int(8)
                && matches!(instruction.operands()[..], [_, bytes] if bytes.ty() == context().int(64))
        }
        _ => false,
    }
}
