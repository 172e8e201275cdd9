//! Tests, made before a loop, that a condition holds in all its rounds.

use super::Loop;
use super::progression::{Progression, Scope};
use crate::llvm::{Block, Opcode, Predicate, Value, context};

pub(in crate::backend) struct Rounds<'a> {
    scope: Scope<'a>,
    pub(in crate::backend) preheader: Block,
    /// A round, counted from 0 in 64 bits, and a test that the loop gets no further.
    last: Option<(Value, Value)>,
}

/// `moving predicate fixed`.
struct Comparison {
    moving: Progression,
    predicate: Predicate,
    fixed: Value,
}

impl<'a> Rounds<'a> {
    /// Gives each loop one block before it and one latch, and has its values leave through phis.
    pub(in crate::backend) const PREPARATION: &'static str = "loop-simplify,lcssa";

    /// `None` unless the loop has been prepared. It may leave unused instructions before the loop.
    pub(in crate::backend) fn of(inner: &'a Loop) -> Option<Self> {
        let mut entries = inner.header.predecessors();
        entries.retain(|block| !inner.blocks.contains(block));
        let (&[preheader], &[latch]) = (&entries[..], &inner.latches[..]) else {
            return None;
        };
        if preheader.successors().len() != 1 {
            return None;
        }
        let mut rounds = Self {
            scope: Scope { inner, preheader },
            preheader,
            last: None,
        };
        rounds.last = rounds.last_by(latch);
        Some(rounds)
    }

    /// The most rounds that the loop can make, if that is a constant.
    pub(in crate::backend) fn limit(&self) -> Option<u64> {
        let (last, ends) = self.last?;
        last.as_u64()?
            .checked_add(1)
            .filter(|_| ends.as_u64() == Some(1))
    }

    /// A test that `condition` is `wanted` in every round. It may be false although that is so.
    pub(in crate::backend) fn always(&self, condition: Value, wanted: bool) -> Option<Value> {
        let truth = |value: bool| context().int(1).constant(value.into());
        if self.scope.is_invariant(condition) {
            return Some(self.test(Predicate::EQ, condition, truth(wanted)));
        }
        let joint = if wanted { Opcode::AND } else { Opcode::OR };
        let both = match (condition.opcode(), &condition.operands()[..]) {
            (opcode, &[a, b]) if opcode == joint => Some([a, b]),
            (Opcode::SELECT, &[a, b, other]) if wanted && other == truth(false) => Some([a, b]),
            (Opcode::SELECT, &[a, other, b]) if !wanted && other == truth(true) => Some([a, b]),
            _ => None,
        };
        if let Some([a, b]) = both {
            return Some(self.all([self.always(a, wanted)?, self.always(b, wanted)?]));
        }

        let (last, ends) = self.last?;
        let Comparison {
            moving,
            predicate,
            fixed,
        } = self.comparison(condition, wanted)?;
        let predicate = match predicate {
            // LLVM writes `i < len` this way where `i` counts up by one.
            Predicate::NE => Predicate::ULT,
            Predicate::ULT | Predicate::ULE | Predicate::UGT | Predicate::UGE => predicate,
            _ => return None,
        };
        let [start, end] =
            [moving.first, self.at(&moving, last)].map(|it| self.test(predicate, it, fixed));
        Some(self.all([ends, self.never_wraps(&moving, last), start, end]))
    }

    /// Guesses the round in which `latch` leaves the loop. The test makes any guess sound.
    fn last_by(&self, latch: Block) -> Option<(Value, Value)> {
        let (condition, targets) = latch.terminator().two_way_branch()?;
        let [yes, no] = targets.map(|it| self.scope.inner.blocks.contains(&it));
        let Comparison {
            moving,
            predicate,
            fixed,
        } = self.comparison(condition, yes).filter(|_| yes != no)?;
        let step = moving.step.as_i64().filter(|&step| step != 0)?;

        let (builder, ty) = (self.scope.before(), fixed.ty());
        let (from, to) = if step > 0 {
            (moving.first, fixed)
        } else {
            (fixed, moving.first)
        };
        let round_up = ty.constant(step.unsigned_abs() - u64::from(!predicate.allows_equal()));
        let distance = builder.combine(
            Opcode::ADD,
            builder.combine(Opcode::SUB, to, from),
            round_up,
        );
        let last = builder.combine(Opcode::UDIV, distance, ty.constant(step.unsigned_abs()));
        let last = builder.resize(self.fixed(last), context().int(64));

        let leaves = self.test(predicate.inverse(), self.at(&moving, last), fixed);
        let exact = moving.widened.iter().map(|it| self.never_wraps(it, last));
        Some((last, self.all(exact.chain([leaves]))))
    }

    /// The comparison that holds where `condition` is `wanted`.
    fn comparison(&self, condition: Value, wanted: bool) -> Option<Comparison> {
        condition
            .as_instruction()
            .filter(|it| it.opcode() == Opcode::ICMP)?;
        let (left, right, predicate) = (
            condition.operand(0),
            condition.operand(1),
            condition.predicate(),
        );
        let predicate = if wanted {
            predicate
        } else {
            predicate.inverse()
        };
        let (moving, predicate, fixed) = match [left, right].map(|it| self.scope.is_invariant(it)) {
            [_, true] => (left, predicate, right),
            [true, _] => (right, predicate.swapped(), left),
            _ => return None,
        };
        Some(Comparison {
            moving: self.scope.progression(moving)?,
            predicate,
            fixed: self.scope.progression(fixed)?.first,
        })
    }

    fn at(&self, moving: &Progression, round: Value) -> Value {
        let builder = self.scope.before();
        let round = builder.resize(round, moving.first.ty());
        let moved = builder.combine(Opcode::MUL, round, moving.step);
        builder.combine(Opcode::ADD, moving.first, moved)
    }

    /// A test that up to round `last` the values only rise or only fall, as unsigned numbers.
    fn never_wraps(&self, moving: &Progression, last: Value) -> Value {
        let (builder, wide) = (self.scope.before(), context().int(128));
        let exact = Progression {
            first: builder.resize(moving.first, wide),
            step: builder.resize_signed(moving.step, wide),
            widened: Vec::new(),
        };
        let max = builder.resize(moving.first.ty().all_ones(), wide);
        let fits = self.test(Predicate::ULE, self.at(&exact, last), max);
        let parts = moving.widened.iter().map(|it| self.never_wraps(it, last));
        self.all(parts.chain([fits]))
    }

    fn test(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        self.fixed(self.scope.before().compare(predicate, left, right))
    }

    /// Freezes `value`, since the loop might have left before it used an operand that is poison.
    fn fixed(&self, value: Value) -> Value {
        match value.as_u64() {
            Some(_) => value,
            None => self.scope.before().freeze(value),
        }
    }

    fn all(&self, tests: impl IntoIterator<Item = Value>) -> Value {
        let and = |a, b| self.scope.before().combine(Opcode::AND, a, b);
        tests.into_iter().fold(context().int(1).constant(1), and)
    }
}
