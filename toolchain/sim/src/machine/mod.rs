//! Runs a kernel: a launch schedules clusters of blocks, a cluster its warps, and a warp the groups
//! that its lanes have split into.

mod access;
mod call;
mod cluster;
mod diagnose;
mod launch;
mod plain;
mod profile;
mod rows;
mod schedule;
mod warp;
mod watch;

use rustc_hash::FxHashMap;

pub use self::access::{Intent, Places, is_global};
pub use self::cluster::{Block, Common};
pub use self::launch::{Launch, Shape};
pub use self::rows::Rows;
pub use self::warp::{Frame, Warp};
use crate::check::order::Published;
use crate::isa::lanes::{Alu, blend, vectorized};
use crate::{Kind, Report};

/// A set of lanes.
pub type Mask = u32;
/// One register of every lane. A narrow value has arbitrary upper bits.
pub type Row = [u64; 32];

#[inline]
pub fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 32);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// The lanes for which `test` holds.
#[inline(always)]
pub fn lanes_where(test: impl Fn(usize) -> bool) -> Mask {
    // In 64 bits like the rows that it tests, so that vector code need not narrow them.
    (0..32).fold(0, |mask, lane| mask | u64::from(test(lane)) << lane) as Mask
}

/// The lowest lane of a mask that is not empty.
#[inline]
pub fn first(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % 32
}

/// A row of the running function.
#[derive(Clone, Copy, PartialEq)]
pub struct Reg(pub u32);

/// A register or a constant, and how many of its bits are read.
#[derive(Clone, Copy, PartialEq)]
pub struct Src {
    index: u32,
    is_constant: bool,
    bits: u8,
}

impl From<Reg> for Src {
    fn from(Reg(index): Reg) -> Self {
        Self {
            index,
            is_constant: false,
            bits: 64,
        }
    }
}

impl Src {
    pub fn constant(index: u32) -> Self {
        Self {
            index,
            is_constant: true,
            bits: 64,
        }
    }

    pub fn with_width(self, bits: u32) -> Self {
        Self {
            bits: bits.min(64) as u8,
            ..self
        }
    }

    /// The upper half of a 128-bit register.
    pub fn high(self) -> Self {
        Self {
            index: self.index + 1,
            ..self
        }
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    #[inline]
    pub fn register(self) -> Option<Reg> {
        (!self.is_constant).then_some(Reg(self.index))
    }

    #[inline(always)]
    pub fn of<'a>(self, registers: &'a [Row], constants: &'a [Row]) -> &'a Row {
        &(if self.is_constant {
            constants
        } else {
            registers
        })[self.index as usize]
    }
}

/// How an operation ends.
pub enum Step {
    Next,
    /// These lanes cannot go on until other threads have. They try the operation again later.
    Block(Mask),
    /// Nothing was done, since the operation must wait for [`Common::has_turn`].
    AwaitTurn,
}

/// Why a launch ends early.
pub enum Stop {
    Fault(Box<Report>),
    /// The allocation at this address is written, and earlier reads of it were not recorded.
    Watch(u64),
}

impl From<Report> for Stop {
    fn from(report: Report) -> Self {
        Self::Fault(Box::new(report))
    }
}

/// All that an operation can reach.
pub struct Cx<'a> {
    pub launch: &'a Launch<'a>,
    pub common: &'a mut Common,
    /// The blocks of the cluster, by rank.
    pub blocks: &'a mut [Block],
    pub warp: &'a mut Warp,
    pub frame: Frame,
    pub pc: u32,
    /// The lanes that run the operation. It is never empty.
    pub mask: Mask,
}

impl Cx<'_> {
    #[inline]
    pub fn block(&self) -> &Block {
        &self.blocks[self.warp.rank]
    }

    pub fn block_mut(&mut self) -> &mut Block {
        &mut self.blocks[self.warp.rank]
    }

    /// A lane's number in its block.
    #[inline]
    pub fn thread(&self, lane: usize) -> u16 {
        self.warp.index * 32 + lane as u16
    }

    #[inline]
    pub fn row(&self, reg: Reg) -> usize {
        (self.frame.first_row + reg.0) as usize
    }

    #[inline(always)]
    pub fn read(&self, src: Src) -> &Row {
        src.of(
            &self.warp.registers[self.frame.first_row as usize..],
            &self.launch.kernel.module.constants,
        )
    }

    /// Writes the active lanes of a register.
    pub fn write(&mut self, dst: Reg, values: &Row) {
        let (row, mask) = (self.row(dst), self.mask);
        self.warp.poisons.clear(row, mask);
        let register = &mut self.warp.registers[row];
        vectorized(
            #[inline(always)]
            || blend(register, values, mask),
        );
    }

    /// The active lanes in which a predicate is true.
    #[inline]
    pub fn test(&self, predicate: Src) -> Mask {
        let row = self.read(predicate);
        self.mask
            & vectorized(
                #[inline(always)]
                || lanes_where(|lane| row[lane] & 1 != 0),
            )
    }

    #[inline]
    pub fn run_alu(&mut self, alu: &Alu) {
        let registers = &mut self.warp.registers[self.frame.first_row as usize..];
        alu.kernel.run(
            registers,
            &self.launch.kernel.module.constants,
            &alu.operands,
            self.mask,
        );
    }

    /// Says that these lanes looked at something that they may be waiting for, so that a loop around
    /// the operation lets other threads run: those of other blocks too, if it is `global`.
    pub fn poll(&mut self, mask: Mask, global: bool) {
        self.warp.polling |= mask;
        if mask != 0 {
            self.warp.poll_site = self.site();
        }
        self.common.polled_global |= global && mask != 0;
    }

    /// Gives `f` what has been published in the memory that `address` belongs to.
    pub fn with_published<T>(
        &mut self,
        address: u64,
        f: impl FnOnce(&mut FxHashMap<u64, Published>) -> T,
    ) -> T {
        if is_global(address) {
            f(&mut self.launch.published.lock().unwrap())
        } else {
            f(&mut self.common.published)
        }
    }

    /// The operation to blame: this one, or in library code the call that led here.
    #[inline]
    pub fn site(&self) -> u32 {
        self.frame.site(&self.launch.kernel.module, self.pc)
    }

    pub fn describe_lane(&self, lane: usize) -> String {
        self.launch.describe(self.block().number, self.thread(lane))
    }

    /// A fault of one lane here. `what` follows the thread's name, as in "reads 4 bytes".
    pub fn fault(&self, kind: Kind, headline: &str, lane: usize, what: &str) -> Report {
        let label = format!("{} {what}", self.describe_lane(lane));
        self.launch
            .report(kind, headline)
            .at(self.launch.locate(self.site()), &label)
    }

    /// Ends the launch with a [`fault`](Self::fault).
    #[cold]
    pub fn fail<T>(&self, kind: Kind, headline: &str, lane: usize, what: &str) -> Result<T, Stop> {
        Err(self.fault(kind, headline, lane, what).into())
    }
}
