//! A loaded module: its variables in memory, and its functions decoded into operations.

mod body;
mod decoder;
mod kernel;
mod lifetimes;
mod load;
mod scope;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use self::decoder::{Address, Decoded, Decoder, Space};
pub use self::kernel::Kernel;
pub use self::scope::Symbol;
use crate::isa::lanes::Alu;
use crate::isa::system::Builtin;
use crate::machine::{Cx, Rows, Src, Step, Stop};
use crate::memory::{self, Allocation};

#[derive(Default)]
pub struct Module {
    /// The operations of all functions, one after another.
    pub code: Vec<Op>,
    /// Where each operation came from.
    pub sources: Vec<Source>,
    /// Immediate operands, repeated for each lane so that they read like registers.
    pub constants: Rows,
    pub functions: Vec<Function>,
    pub files: FxHashMap<u32, String>,
    pub globals: FxHashMap<String, Arc<Allocation>>,
    pub shared: Vec<SharedVariable>,
    /// The architecture that the PTX was written for.
    pub target: u32,
}

impl Drop for Module {
    fn drop(&mut self) {
        for global in self.globals.values() {
            memory::free(global.base, |_| true);
        }
    }
}

#[derive(Clone, Copy)]
pub struct Source {
    pub ptx_line: u32,
    /// File number, line and column. Library code has none, and is reported at its call.
    pub loc: Option<[u32; 3]>,
}

pub struct SharedVariable {
    /// `None` for dynamic shared memory.
    pub size: Option<u32>,
    pub align: u32,
}

/// A parameter's place in a stack frame, or among a kernel's parameters.
#[derive(Clone, Copy)]
pub struct Slot {
    pub offset: u32,
    pub size: u32,
}

#[derive(Default)]
pub struct Function {
    pub name: String,
    pub is_kernel: bool,
    /// Its first operation, if the module defines it.
    pub entry: Option<u32>,
    pub builtin: Option<Builtin>,
    pub registers: u32,
    pub frame_size: u32,
    pub frame_align: u32,
    pub parameters: Vec<Slot>,
    pub results: Vec<Slot>,
    pub directives: FxHashMap<String, Vec<u64>>,
    pub callees: Vec<usize>,
    pub calls_indirectly: bool,
    pub address_taken: bool,
    /// The shared variables that it names.
    pub shared: Vec<usize>,
}

/// One step of a warp. An instruction decodes to one or a few.
pub struct Op {
    /// A predicate, and whether it is negated.
    pub guard: Option<(Src, bool)>,
    pub action: Action,
}

pub type Run = Box<dyn Fn(&mut Cx) -> Result<Step, Stop> + Send + Sync>;

pub enum Action {
    /// A pure function of registers.
    Alu(Alu),
    /// Anything else that goes on to the next operation. It depends on the values in `uses`.
    Run {
        run: Run,
        uses: Box<[Src]>,
    },
    Branch(u32),
    Switch {
        index: Src,
        targets: Box<[u32]>,
    },
    Call(Box<Call>),
    Return,
    Exit,
}

pub struct Call {
    /// The function's address.
    pub target: Src,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
}
