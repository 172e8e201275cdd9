//! What an instruction family uses to turn one instruction into operations.

use smallvec::SmallVec;

use super::body::Body;
use super::{Action, Op, Symbol};
use crate::isa::lanes::{Alu, Flow, Lanes, Operands, vector, vectorized};
use crate::isa::number::Format;
use crate::isa::{self, special};
use crate::machine::{Cx, Reg, Row, Src, Step, Stop};
use crate::memory::{LOCAL_WINDOW, PARAM_WINDOW, SHARED_WINDOW};
use crate::ptx::{Instruction, Operand, Ty};

/// The error says what is wrong with the instruction.
pub type Decoded<T = ()> = Result<T, String>;

#[derive(Clone, Copy, PartialEq)]
pub enum Space {
    /// Global and constant addresses are generic as they are.
    Generic,
    Shared,
    Local,
    Param,
}

impl Space {
    /// The generic address of this space's address 0.
    pub fn window(self) -> u64 {
        match self {
            Self::Generic => 0,
            Self::Shared => SHARED_WINDOW,
            Self::Local => LOCAL_WINDOW,
            Self::Param => PARAM_WINDOW,
        }
    }
}

/// An operand in square brackets.
#[derive(Clone, Copy)]
pub struct Address {
    base: Src,
    offset: u64,
    pub space: Space,
}

impl Address {
    /// Each lane's generic address.
    pub fn get(&self, cx: &Cx) -> Row {
        vectorized(
            #[inline(always)]
            || self.get_inline(cx),
        )
    }

    /// The same, for a caller that is [`vectorized`] itself.
    #[inline(always)]
    pub fn get_inline(&self, cx: &Cx) -> Row {
        let (base, window) = (cx.read(self.base), self.space.window());
        let keep = if window == 0 {
            self.base.mask()
        } else {
            u32::MAX.into()
        };
        let mut addresses = [0; 32];
        for lane in 0..32 {
            addresses[lane] = base[lane].wrapping_add(self.offset) & keep | window;
        }
        addresses
    }
}

/// One instruction, whose modifiers and operands are consumed as they are understood. Any that are
/// left over make it an error, so nothing is ignored by accident.
pub struct Decoder<'b, 'a> {
    pub body: &'b mut Body<'a>,
    /// The name before the first dot.
    pub opcode: &'a str,
    modifiers: SmallVec<&'a str, 8>,
    operands: &'a [Operand<'a>],
    guard: Option<(Src, bool)>,
    uses: Vec<Src>,
}

/// The bits of a literal as a value of type `ty`.
pub fn immediate(operand: &Operand, ty: Ty) -> Option<u64> {
    Some(match (operand, ty.format(), ty.bits) {
        (&Operand::Integer(value), _, 1) => (value != 0).into(),
        (&Operand::Integer(value), None, _) => value,
        (&Operand::Single(bits), Some(Format::F64), _) => f64::from(f32::from_bits(bits)).to_bits(),
        (&Operand::Single(bits), _, 32) => bits.into(),
        (&Operand::Double(value), Some(Format::F32), 32) => (value as f32).to_bits().into(),
        (&Operand::Double(value), _, 64) => value.to_bits(),
        _ => return None,
    })
}

impl<'b, 'a> Decoder<'b, 'a> {
    pub fn decode(body: &'b mut Body<'a>, instruction: &'a Instruction<'a>) -> Decoded {
        let mut parts = instruction.name.split('.');
        let (opcode, operands) = (parts.next().unwrap_or_default(), &instruction.operands[..]);
        let mut d = Self {
            body,
            opcode,
            modifiers: parts.collect(),
            operands,
            guard: None,
            uses: Vec::new(),
        };
        let mut decode = || {
            d.guard = match instruction.guard {
                None => None,
                Some(Operand::Name(name, 0)) => Some((d.register(name, Ty::PRED)?.into(), false)),
                Some(Operand::Not(name)) => Some((d.register(name, Ty::PRED)?.into(), true)),
                Some(_) => return Err("its guard is no predicate".into()),
            };
            isa::decode(&mut d)?;
            match (d.modifiers.first(), d.operands.len()) {
                (Some(modifier), _) => Err(format!(
                    "`.{modifier}` is wrong here, or the simulator lacks it"
                )),
                (None, 1..) => Err("it has too many operands".into()),
                (None, 0) => Ok(()),
            }
        };
        decode().map_err(|why: String| format!("`{}`: {why}", instruction.name))
    }

    /// Consumes a modifier if the instruction has it.
    pub fn has(&mut self, modifier: &str) -> bool {
        self.pick(&[(modifier, ())]).is_some()
    }

    /// Consumes the first modifier that `choices` lists, and returns what that stands for.
    pub fn pick<T: Copy>(&mut self, choices: &[(&str, T)]) -> Option<T> {
        self.take(|modifier| {
            choices
                .iter()
                .find(|choice| choice.0 == modifier)
                .map(|choice| choice.1)
        })
    }

    /// Like [`pick`](Self::pick), for a choice that the instruction must make.
    pub fn choose<T: Copy>(&mut self, choices: &[(&str, T)]) -> Decoded<T> {
        let names = || {
            choices
                .iter()
                .map(|choice| choice.0)
                .collect::<Vec<_>>()
                .join(", .")
        };
        self.pick(choices)
            .ok_or_else(|| format!("it needs one of .{}", names()))
    }

    /// Consumes the first modifier that `understand` accepts.
    pub fn take<T>(&mut self, understand: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (at, value) = self
            .modifiers
            .iter()
            .enumerate()
            .find_map(|(at, word)| Some((at, understand(word)?)))?;
        self.modifiers.remove(at);
        Some(value)
    }

    /// Consumes modifiers that make no difference to the result.
    pub fn ignore(&mut self, modifiers: &[&str]) {
        self.modifiers
            .retain(|modifier| !modifiers.contains(modifier));
    }

    /// Consumes all that is left, and returns the modifiers.
    pub fn rest(&mut self) -> String {
        self.operands = &[];
        self.modifiers
            .drain(..)
            .map(|modifier| format!(".{modifier}"))
            .collect()
    }

    /// Consumes the next type.
    pub fn ty(&mut self) -> Decoded<Ty> {
        self.take(Ty::named).ok_or_else(|| "it needs a type".into())
    }

    /// The next type, left in place.
    pub fn peek_ty(&self) -> Option<Ty> {
        self.modifiers
            .iter()
            .find_map(|modifier| Ty::named(modifier))
    }

    /// Consumes the next state space, if there is one.
    pub fn space(&mut self) -> Space {
        let space = self.take(|modifier| match modifier {
            "global" | "const" => Some(Space::Generic),
            "shared" | "shared::cta" | "shared::cluster" => Some(Space::Shared),
            "local" | "param::func" => Some(Space::Local),
            "param" | "param::entry" => Some(Space::Param),
            _ => None,
        });
        match space {
            Some(Space::Param) if !self.body.function().is_kernel => Space::Local,
            space => space.unwrap_or(Space::Generic),
        }
    }

    /// The operands that are not consumed yet.
    pub fn remaining(&self) -> &'a [Operand<'a>] {
        self.operands
    }

    /// Consumes the next operand.
    pub fn operand(&mut self) -> Decoded<&'a Operand<'a>> {
        self.operands
            .split_off_first()
            .ok_or_else(|| "it has too few operands".into())
    }

    /// Consumes the next operand, as the elements of a vector or as a list of one.
    pub fn list(&mut self) -> Decoded<&'a [Operand<'a>]> {
        Ok(match self.operand()? {
            Operand::List(elements) => elements,
            single => std::slice::from_ref(single),
        })
    }

    /// A register that can hold `ty`. The sink `_` is a register that nobody reads.
    pub fn register(&mut self, name: &'a str, ty: Ty) -> Decoded<Reg> {
        match self.body.lookup(name) {
            Some(Symbol::Register(reg, own))
                if own.bits >= ty.bits && (own.bits == 1) == (ty.bits == 1) =>
            {
                Ok(reg)
            }
            Some(Symbol::Register(..)) => Err(format!("the register `{name}` has the wrong type")),
            None if name == "_" && ty.bits <= 64 => Ok(self.body.scratch()),
            _ => Err(format!("`{name}` is no declared register")),
        }
    }

    pub fn dst_of(&mut self, operand: &'a Operand<'a>, ty: Ty) -> Decoded<Reg> {
        match operand {
            Operand::Name(name, 0) => self.register(name, ty),
            _ => Err("a result must be a register".into()),
        }
    }

    /// Consumes the next operand as a result.
    pub fn dst(&mut self, ty: Ty) -> Decoded<Reg> {
        let operand = self.operand()?;
        self.dst_of(operand, ty)
    }

    /// Consumes `d|p` or `d`, and returns `d` and the predicate.
    pub fn dst_pair(&mut self, ty: Ty) -> Decoded<(Reg, Option<Reg>)> {
        match self.operand()? {
            Operand::Pair(value, flag) => Ok((
                self.register(value, ty)?,
                Some(self.register(flag, Ty::PRED)?),
            )),
            operand => Ok((self.dst_of(operand, ty)?, None)),
        }
    }

    pub fn constant(&mut self, value: u64) -> Src {
        Src::constant(self.body.loader.constant(value))
    }

    /// A value that the operation only moves, and whose poison it therefore handles itself.
    pub fn data_of(&mut self, operand: &'a Operand<'a>, ty: Ty) -> Decoded<Src> {
        let src = match *operand {
            Operand::Name(name, offset) => match self.body.lookup(name) {
                Some(Symbol::Register(..)) if offset == 0 => self.register(name, ty)?.into(),
                Some(symbol) if ty.bits <= 64 => self.symbol_address(symbol, offset as u64)?,
                None if ty.bits <= 64 => special::read(self, name)?,
                _ => return Err(format!("`{name}` is no 128-bit register")),
            },
            Operand::Not(name) if ty == Ty::PRED => {
                let predicate = self.register(name, ty)?.into();
                self.compute(Flow::Bits, &[predicate], vector(|[a, ..]| !a))
            }
            _ => {
                let value = immediate(operand, ty).filter(|_| ty.bits <= 64);
                self.constant(value.ok_or("an operand has the wrong form or type")?)
            }
        };
        Ok(src.with_width(ty.bits))
    }

    /// A value that the operation depends on, so that it must not be poisoned.
    pub fn src_of(&mut self, operand: &'a Operand<'a>, ty: Ty) -> Decoded<Src> {
        let src = self.data_of(operand, ty)?;
        self.uses.push(src);
        Ok(src)
    }

    /// Consumes the next operand as with [`src_of`](Self::src_of).
    pub fn src(&mut self, ty: Ty) -> Decoded<Src> {
        let operand = self.operand()?;
        self.src_of(operand, ty)
    }

    /// Like [`src`](Self::src), for an operand that only some forms of the instruction have.
    pub fn src_if(&mut self, is_there: bool, ty: Ty) -> Decoded<Option<Src>> {
        is_there.then(|| self.src(ty)).transpose()
    }

    /// Consumes the next operand as with [`data_of`](Self::data_of).
    pub fn data(&mut self, ty: Ty) -> Decoded<Src> {
        let operand = self.operand()?;
        self.data_of(operand, ty)
    }

    /// Consumes the next operand, which must be an integer literal.
    pub fn literal(&mut self) -> Decoded<u64> {
        match self.operand()? {
            Operand::Integer(value) => Ok(*value),
            _ => Err("an operand must be an integer constant".into()),
        }
    }

    /// The address of a symbol in its own state space.
    fn symbol_address(&mut self, symbol: Symbol, offset: u64) -> Decoded<Src> {
        let base = match symbol {
            Symbol::Register(..) => return Err("only an address can add to a register".into()),
            Symbol::Global(address) => address,
            Symbol::KernelParameter(slot) => slot.offset.into(),
            Symbol::Function(index) => self.body.loader.function_address(index),
            Symbol::Frame(slot) => {
                let offset = offset.wrapping_add(slot.offset.into());
                return Ok(self.uniform(move |cx| offset.wrapping_add(cx.frame.start.into())));
            }
            Symbol::Shared(index) => {
                self.body.function().shared.push(index);
                return Ok(self.uniform(move |cx| {
                    offset.wrapping_add(cx.launch.kernel.shared_offsets[index].into())
                }));
            }
        };
        Ok(self.constant(base.wrapping_add(offset)))
    }

    /// What stands inside square brackets, as an address in `space`.
    pub fn address_of(&mut self, operand: &'a Operand<'a>, space: Space) -> Decoded<Address> {
        let Operand::Name(name, offset) = *operand else {
            return Ok(Address {
                base: self.src_of(operand, Ty::B64)?,
                offset: 0,
                space,
            });
        };
        let symbol = self
            .body
            .lookup(name)
            .ok_or_else(|| format!("`{name}` is not declared"))?;
        let (base, space) = match symbol {
            Symbol::Register(reg, ty) => (Src::from(reg).with_width(ty.bits), space),
            Symbol::Frame(_) => (self.symbol_address(symbol, 0)?, Space::Local),
            Symbol::Shared(_) => (self.symbol_address(symbol, 0)?, Space::Shared),
            Symbol::KernelParameter(_) => (self.symbol_address(symbol, 0)?, Space::Param),
            _ => (self.symbol_address(symbol, 0)?, Space::Generic),
        };
        self.uses.push(base);
        Ok(Address {
            base,
            offset: offset as u64,
            space,
        })
    }

    /// Consumes the next operand as an address in `space`.
    pub fn address(&mut self, space: Space) -> Decoded<Address> {
        match self.operand()? {
            Operand::Address(inside) if inside.len() == 1 => self.address_of(&inside[0], space),
            _ => Err("an address must stand in square brackets".into()),
        }
    }

    /// Whether another store is next to this one of `size` bytes, as those that copy a struct are.
    pub fn stores_beside(&self, size: i64) -> bool {
        super::body::destination(self.operands).is_some_and(|(base, offset)| {
            let range = (base, offset.saturating_sub(16))..=(base, offset.saturating_add(size));
            self.body.stores.range(range).any(|store| store.1 != offset)
        })
    }

    pub fn emit(&mut self, action: Action) {
        self.body.emit(Op {
            guard: self.guard,
            action,
        });
    }

    /// Emits a pure function of up to four values.
    pub fn alu(&mut self, flow: Flow, dst: Reg, sources: &[Src], kernel: Box<dyn Lanes>) {
        let mut src = [self.constant(0); 4];
        src[..sources.len()].copy_from_slice(sources);
        self.emit(Action::Alu(Alu {
            kernel,
            operands: Operands { dst, src },
            flow,
        }));
    }

    /// Like [`alu`](Self::alu), for a value that only this instruction needs.
    pub fn compute(&mut self, flow: Flow, sources: &[Src], kernel: Box<dyn Lanes>) -> Src {
        let dst = self.body.scratch();
        self.alu(flow, dst, sources, kernel);
        dst.into()
    }

    /// Consumes a result and one source for each of `sources`, and emits a pure function of them.
    pub fn simple(
        &mut self,
        flow: Flow,
        result: Ty,
        sources: &[Ty],
        kernel: Box<dyn Lanes>,
    ) -> Decoded {
        if result.bits > 64 {
            return Err("it takes no 128-bit type".into());
        }
        let dst = self.dst(result)?;
        let sources: SmallVec<Src, 4> = sources
            .iter()
            .map(|&ty| self.data(ty))
            .collect::<Decoded<_>>()?;
        self.alu(flow, dst, &sources, kernel);
        Ok(())
    }

    /// Emits an operation that depends on the sources and addresses decoded since the last one.
    pub fn run(&mut self, run: impl Fn(&mut Cx) -> Result<Step, Stop> + Send + Sync + 'static) {
        let uses = std::mem::take(&mut self.uses).into();
        self.emit(Action::Run {
            run: Box::new(run),
            uses,
        });
    }

    /// A value that depends on where the warp runs.
    pub fn query(&mut self, value: impl Fn(&mut Cx) -> Row + Send + Sync + 'static) -> Src {
        let dst = self.body.scratch();
        let run = move |cx: &mut Cx| {
            let row = value(cx);
            cx.write(dst, &row);
            Ok(Step::Next)
        };
        self.emit(Action::Run {
            run: Box::new(run),
            uses: Box::new([]),
        });
        dst.into()
    }

    /// Like [`query`](Self::query), for a value that is the same in every lane.
    pub fn uniform(&mut self, value: impl Fn(&Cx) -> u64 + Send + Sync + 'static) -> Src {
        self.query(move |cx| [value(cx); 32])
    }
}
