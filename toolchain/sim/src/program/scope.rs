//! What names mean.

use rustc_hash::FxHashMap;

use super::Slot;
use crate::machine::Reg;
use crate::ptx::{Error, Ty, Variable};

#[derive(Clone, Copy)]
pub enum Symbol {
    /// A `.b128` register also has the row after it.
    Register(Reg, Ty),
    /// A global or constant variable, by its address.
    Global(u64),
    Shared(usize),
    /// A local variable or a function's parameter.
    Frame(Slot),
    KernelParameter(Slot),
    Function(usize),
}

/// The names of the module, or of one pair of braces.
#[derive(Default)]
pub struct Scope<'a> {
    pub symbols: FxHashMap<&'a str, Symbol>,
    /// Registers, which get a row when first used: each name or prefix, with its type and range.
    pub registers: FxHashMap<&'a str, (Ty, Option<u64>)>,
    /// Labels, by their number in the function.
    pub labels: FxHashMap<&'a str, u32>,
    pub targets: FxHashMap<&'a str, &'a [&'a str]>,
    /// How much of the frame is in use here.
    pub frame_top: u32,
}

impl Scope<'_> {
    /// The type of a register that is declared here.
    pub fn register(&self, name: &str) -> Option<Ty> {
        if let Some(&(ty, None)) = self.registers.get(name) {
            return Some(ty);
        }
        let digits = name
            .bytes()
            .rev()
            .take(10)
            .take_while(u8::is_ascii_digit)
            .count();
        (name.len() - digits..name.len()).find_map(|split| {
            let (prefix, number) = name.split_at(split);
            let &(ty, range) = self.registers.get(prefix)?;
            (number.parse::<u64>().ok()? < range?).then_some(ty)
        })
    }
}

/// Puts a variable at or after `top` and advances that, unless it would pass `limit`.
pub fn place(variable: &Variable, top: &mut u32, limit: u32) -> Result<Slot, Error> {
    let Variable {
        at, name, space, ..
    } = variable;
    let size = variable
        .size
        .ok_or_else(|| at.error(format!("`{name}` has no size")))?;
    let offset = u64::from(*top).next_multiple_of(variable.align);
    let end = offset.saturating_add(size);
    if end > limit.into() {
        return Err(at.error(format!(
            "`{name}` takes {space} memory to {end} bytes, and the limit is {limit}"
        )));
    }
    *top = end as u32;
    Ok(Slot {
        offset: offset as u32,
        size: size as u32,
    })
}
