//! Follows values that came from memory that nothing wrote, bit by bit, until they are used.
//!
//! Loading such a value is no fault: compilers copy padding and load ahead of the branch that needs
//! the value. Branching on it, making an address of it or storing it as a result is.

use std::array::from_fn;

use crate::Kind;
use crate::isa::lanes::{Alu, Flow, Operands};
use crate::machine::{Cx, Mask, Reg, Row, Src, is_global, lanes};

/// The undefined part of one lane's value.
#[derive(Clone, Copy, Default)]
pub struct Poison {
    pub bits: u64,
    /// Where it was read.
    pub site: u32,
    pub source: Source,
    /// Whether it went through arithmetic, and so is no mere copy.
    pub computed: bool,
}

impl Poison {
    /// Undefined `bits` as they are read at `site`.
    #[inline]
    pub fn new(bits: u64, site: u32, source: Source) -> Self {
        Self {
            bits,
            site,
            source,
            computed: false,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub enum Source {
    #[default]
    Global,
    Shared,
    /// A shuffle from a lane that took no part in it.
    Lane,
    /// The sums of a `wgmma` that was issued at this time, and has not been waited for.
    Product(u32),
}

impl Source {
    /// The memory that a generic address is in.
    #[inline]
    pub fn at(address: u64) -> Self {
        if is_global(address) {
            Self::Global
        } else {
            Self::Shared
        }
    }
}

/// The poison in a warp's registers.
#[derive(Default)]
pub struct Poisons {
    /// The poisoned lanes of each register. Empty until there is poison.
    lanes: Vec<Mask>,
    details: Vec<Option<Box<[Poison; 32]>>>,
}

impl Poisons {
    #[inline]
    pub fn any(&self) -> bool {
        !self.lanes.is_empty()
    }

    /// Makes good the sums of the products issued before `time`, and plain copies of them.
    pub fn deliver_products(&mut self, time: u32) {
        for (mask, details) in self.lanes.iter_mut().zip(&self.details) {
            let Some(details) = details else { continue };
            for lane in lanes(*mask) {
                let Poison {
                    source, computed, ..
                } = details[lane];
                if matches!(source, Source::Product(issued) if issued < time) && !computed {
                    *mask &= !(1 << lane);
                }
            }
        }
    }

    #[inline]
    pub fn clear(&mut self, row: usize, mask: Mask) {
        if let Some(lanes) = self.lanes.get_mut(row) {
            *lanes &= !mask;
        }
    }
}

impl Cx<'_> {
    /// The active lanes in which `src` holds poison.
    #[inline]
    pub fn poisoned(&self, src: Src) -> Mask {
        let lanes = src
            .register()
            .and_then(|reg| self.warp.poisons.lanes.get(self.row(reg)));
        lanes.map_or(0, |lanes| lanes & self.mask)
    }

    pub fn poison(&self, src: Src, lane: usize) -> Poison {
        let reg = src
            .register()
            .filter(|_| self.poisoned(src) >> lane & 1 != 0);
        let details = reg.and_then(|reg| self.warp.poisons.details[self.row(reg)].as_ref());
        let poison = details.map_or_default(|details| details[lane]);
        Poison {
            bits: poison.bits & src.mask(),
            ..poison
        }
    }

    /// Marks a register that was just written.
    pub fn set_poison(&mut self, reg: Reg, lane: usize, poison: Poison) {
        if poison.bits == 0 || !self.launch.checks {
            return;
        }
        let (row, poisons) = (self.row(reg), &mut self.warp.poisons);
        if poisons.lanes.len() <= row {
            poisons.lanes.resize(row + 1, 0);
            poisons.details.resize(row + 1, None);
        }
        poisons.lanes[row] |= 1 << lane;
        poisons.details[row].get_or_insert_default()[lane] = poison;
    }

    /// Notes a fault if `src` is poisoned in an active lane. `usage` completes "the value ...".
    pub fn require_defined(&mut self, src: Src, usage: &str) {
        if let Some(lane) = lanes(self.poisoned(src)).find(|&lane| self.poison(src, lane).bits != 0)
        {
            self.use_poison(self.poison(src, lane), lane, usage);
        }
    }

    /// Notes a fault if `src`, which is being stored, came from a product that was still in flight.
    pub fn require_delivered(&mut self, src: Src) {
        let early = |&lane: &usize| matches!(self.poison(src, lane).source, Source::Product(_));
        if let Some(lane) = lanes(self.poisoned(src)).find(early) {
            self.use_poison(self.poison(src, lane), lane, "is stored");
        }
    }

    /// Notes the fault in `Common::suspect`. From here on the cluster touches nothing that other
    /// clusters could observe the order of.
    pub fn use_poison(&mut self, poison: Poison, lane: usize, usage: &str) {
        if self.common.suspect.is_some() {
            return;
        }
        let (kind, headline) = match poison.source {
            Source::Global => (
                Kind::Uninitialized,
                "use of global memory that nothing wrote",
            ),
            Source::Shared => (
                Kind::Uninitialized,
                "use of shared memory that nothing wrote",
            ),
            Source::Product(_) => (Kind::Race, "use of a product's sums before the wait for it"),
            Source::Lane => (
                Kind::Divergence,
                "use of a shuffle from a lane that took no part in it",
            ),
        };
        let used = format!("the value {usage} in {}", self.describe_lane(lane));
        let report = self
            .launch
            .report(kind, headline)
            .at(self.launch.locate(poison.site), "the value is read here")
            .at(self.launch.locate(self.site()), &used);
        (self.common.suspect, self.common.has_turn) = (Some(report), false);
    }

    /// Runs an arithmetic operation in a warp that holds poison.
    pub fn run_poisoned(&mut self, alu: &Alu) {
        let Operands { dst, src } = alu.operands;
        let mask = src.iter().fold(0, |mask, &src| mask | self.poisoned(src));
        let mut result = [Poison::default(); 32];
        let mut inputs = [[0; 32]; 4];
        for lane in lanes(mask) {
            for (src, input) in src.iter().zip(&mut inputs) {
                let poison = self.poison(*src, lane);
                input[lane] = poison.bits;
                if poison.bits != 0 {
                    result[lane] = Poison {
                        bits: poison.bits | result[lane].bits,
                        ..poison
                    };
                }
            }
        }
        let changed =
            (mask != 0 && alu.flow == Flow::Bits).then(|| self.sensitive_bits(alu, &inputs, mask));
        self.run_alu(alu);
        self.warp.poisons.clear(self.row(dst), self.mask);
        for lane in lanes(mask) {
            let Poison { bits, computed, .. } = result[lane];
            let bits = match &changed {
                Some(changed) => changed[lane],
                None if alu.flow == Flow::Carries => bits | bits.wrapping_neg(),
                None => u64::from(bits != 0).wrapping_neg(),
            };
            self.set_poison(
                dst,
                lane,
                Poison {
                    bits,
                    computed: computed || changed.is_none(),
                    ..result[lane]
                },
            );
        }
    }

    /// The bits of the result that change as the undefined bits of each input are cleared or set.
    fn sensitive_bits(&self, alu: &Alu, undefined: &[Row; 4], mask: Mask) -> Row {
        let clean = (0..4).fold(0, |set, input| {
            set | usize::from(undefined[input] == [0; 32]) << input
        });
        let operands = Operands {
            dst: Reg(4),
            src: from_fn(|input| Reg(input as u32).into()),
        };
        let (mut ones, mut zeros) = ([0; 32], [0; 32]);
        for set in (0..16).filter(|set| set & clean == 0) {
            let mut rows = [[0; 32]; 5];
            for (input, &src) in alu.operands.src.iter().enumerate() {
                let (value, undefined) = (self.read(src), &undefined[input]);
                let fill = ((set >> input & 1) as u64).wrapping_neg();
                rows[input] =
                    from_fn(|lane| value[lane] & !undefined[lane] | fill & undefined[lane]);
            }
            alu.kernel.run(&mut rows, &[], &operands, mask);
            for lane in 0..32 {
                ones[lane] |= rows[4][lane];
                zeros[lane] |= !rows[4][lane];
            }
        }
        from_fn(|lane| ones[lane] & zeros[lane])
    }
}
