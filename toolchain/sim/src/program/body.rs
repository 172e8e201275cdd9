//! Decodes the statements of one function.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::load::Loader;
use super::scope::{Scope, Symbol, place};
use super::{Action, Decoder, Function, Op, Source};
use crate::device::LOCAL_BYTES;
use crate::machine::Reg;
use crate::ptx::{self, Error, Operand, Statement, Ty, Variable};

/// A function that is being decoded.
pub struct Body<'a> {
    pub loader: &'a mut Loader,
    globals: &'a Scope<'a>,
    scopes: Vec<Scope<'a>>,
    index: usize,
    pub source: Source,
    /// The register and offset of each store's address.
    pub stores: BTreeSet<(&'a str, i64)>,
    /// Rows that hold a value for the length of one instruction, and how many of them are in use.
    scratch: Vec<Reg>,
    scratch_used: usize,
    /// The rows of registers that are dead.
    free: Vec<Reg>,
    short_lived: FxHashSet<&'a str>,
}

pub fn decode<'a>(
    loader: &'a mut Loader,
    globals: &'a Scope<'a>,
    ast: &'a ptx::Function<'a>,
) -> Result<(), Error> {
    let (Some(&Symbol::Function(index)), Some(statements)) =
        (globals.symbols.get(ast.name), &ast.body)
    else {
        return Err(ast.at.defined_twice(ast.name));
    };
    let entry = loader.module.code.len();
    let function = &mut loader.module.functions[index];
    function.entry = Some(entry as u32);
    let symbol = if ast.is_kernel {
        Symbol::KernelParameter
    } else {
        Symbol::Frame
    };
    let parameters = ast
        .parameters
        .iter()
        .zip(&function.parameters)
        .chain(ast.results.iter().zip(&function.results));
    let symbols = parameters
        .map(|(variable, &slot)| (variable.name, symbol(slot)))
        .collect();
    let outer = Scope {
        symbols,
        frame_top: function.frame_size,
        ..Scope::default()
    };

    // Code before a function's first line belongs to that line.
    let loc = statements.iter().find_map(line_of);
    let source = Source {
        ptx_line: loader.line(ast.at),
        loc,
    };
    let stores = statements
        .iter()
        .filter_map(|statement| match statement {
            Statement::Instruction(store) if store.name.starts_with("st.") => {
                destination(&store.operands)
            }
            _ => None,
        })
        .collect();
    let mut deaths = super::lifetimes::deaths(statements);
    let mut body = Body {
        loader,
        globals,
        stores,
        scopes: vec![outer],
        index,
        source,
        scratch: Vec::new(),
        scratch_used: 0,
        free: Vec::new(),
        short_lived: deaths.iter().map(|death| death.1).collect(),
    };
    let mut blocks = labelled_scopes(statements)?.into_iter();
    let mut labels = FxHashMap::default();
    for (number, statement) in statements.iter().enumerate() {
        match statement {
            Statement::Open => {
                let frame_top = body.scope().frame_top;
                body.scopes
                    .extend(blocks.next().map(|scope| Scope { frame_top, ..scope }));
            }
            Statement::Close => drop(body.scopes.pop()),
            Statement::Declare(variables) => variables
                .iter()
                .try_for_each(|variable| body.declare(variable))?,
            Statement::Label(..) => {
                labels.insert(number as u32, body.loader.module.code.len() as u32);
            }
            Statement::Targets(..) => {}
            Statement::Loc(_) => body.source.loc = line_of(statement).or(body.source.loc),
            Statement::Instruction(instruction) => {
                body.source.ptx_line = body.loader.line(instruction.at);
                body.scratch_used = 0;
                Decoder::decode(&mut body, instruction)
                    .map_err(|message| instruction.at.error(message))?;
                while let Some((_, name)) = deaths.pop_if(|death| death.0 == number) {
                    if let Some(Symbol::Register(reg, _)) = body.lookup(name) {
                        body.free.push(reg);
                    }
                }
            }
        }
    }
    body.emit(Op {
        guard: None,
        action: if ast.is_kernel {
            Action::Exit
        } else {
            Action::Return
        },
    });
    for op in &mut body.loader.module.code[entry..] {
        match &mut op.action {
            Action::Branch(target) => *target = labels[target],
            Action::Switch { targets, .. } => targets
                .iter_mut()
                .for_each(|target| *target = labels[target]),
            _ => {}
        }
    }
    Ok(())
}

/// The register and offset of an address that is the first operand.
pub fn destination<'a>(operands: &[Operand<'a>]) -> Option<(&'a str, i64)> {
    match operands {
        [Operand::Address(inside), ..] if let [Operand::Name(base, offset)] = inside[..] => {
            Some((base, offset))
        }
        _ => None,
    }
}

/// Line 0 marks code that the compiler made up, which stays with the line before it.
fn line_of(statement: &Statement) -> Option<[u32; 3]> {
    match statement {
        Statement::Loc(loc) if loc[1] != 0 => Some(*loc),
        _ => None,
    }
}

/// Each pair of braces with its labels, which branches may name ahead of their place.
fn labelled_scopes<'a>(statements: &'a [Statement<'a>]) -> Result<Vec<Scope<'a>>, Error> {
    let (mut scopes, mut open) = (Vec::<Scope>::new(), Vec::new());
    for (number, statement) in statements.iter().enumerate() {
        match (statement, open.last().copied()) {
            (Statement::Open, _) => {
                open.push(scopes.len());
                scopes.push(Scope::default());
            }
            (Statement::Close, _) => drop(open.pop()),
            (Statement::Label(at, name), Some(scope)) => {
                let earlier = scopes[scope].labels.insert(name, number as u32);
                if earlier.is_some() {
                    return Err(at.error(format!("the label `{name}` is defined twice")));
                }
            }
            (Statement::Targets(name, labels), Some(scope)) => {
                scopes[scope].targets.insert(name, labels);
            }
            _ => {}
        }
    }
    Ok(scopes)
}

impl<'a> Body<'a> {
    pub fn function(&mut self) -> &mut Function {
        &mut self.loader.module.functions[self.index]
    }

    fn scope(&mut self) -> &mut Scope<'a> {
        self.scopes
            .last_mut()
            .expect("the parameters' scope stays open")
    }

    fn declare(&mut self, variable: &'a Variable<'a>) -> Result<(), Error> {
        let symbol = match variable.space {
            "reg" if variable.size != Some(variable.ty.bytes().into()) => {
                return Err(variable
                    .at
                    .error("the simulator lacks vector and array registers"));
            }
            "reg" => {
                self.scope()
                    .registers
                    .insert(variable.name, (variable.ty, variable.range));
                return Ok(());
            }
            "local" | "param" => {
                let slot = place(variable, &mut self.scope().frame_top, LOCAL_BYTES)?;
                let function = self.function();
                function.frame_size = function.frame_size.max(slot.offset + slot.size);
                function.frame_align = function.frame_align.max(variable.align as u32);
                Symbol::Frame(slot)
            }
            _ => self.loader.variable(variable)?,
        };
        self.scope().symbols.insert(variable.name, symbol);
        self.loader.initialize(variable, symbol, self.globals)
    }

    pub fn emit(&mut self, op: Op) {
        self.loader.module.code.push(op);
        self.loader.module.sources.push(self.source);
    }

    fn rows(&mut self, count: u32) -> Reg {
        self.function().registers += count;
        Reg(self.function().registers - count)
    }

    pub fn scratch(&mut self) -> Reg {
        if self.scratch_used == self.scratch.len() {
            let reg = self.rows(1);
            self.scratch.push(reg);
        }
        self.scratch_used += 1;
        self.scratch[self.scratch_used - 1]
    }

    pub fn lookup(&mut self, name: &'a str) -> Option<Symbol> {
        for depth in (0..self.scopes.len()).rev() {
            if let Some(&symbol) = self.scopes[depth].symbols.get(name) {
                return Some(symbol);
            }
            if let Some(ty @ Ty { bits, .. }) = self.scopes[depth].register(name) {
                // Only a short-lived register may take a used row: any other can be live from earlier.
                let reused = self
                    .free
                    .pop_if(|_| bits <= 64 && self.short_lived.contains(name));
                let symbol =
                    Symbol::Register(reused.unwrap_or_else(|| self.rows(bits.div_ceil(64))), ty);
                self.scopes[depth].symbols.insert(name, symbol);
                return Some(symbol);
            }
        }
        self.globals.symbols.get(name).copied()
    }

    pub fn label(&self, name: &str) -> Result<u32, String> {
        let found = self
            .scopes
            .iter()
            .rev()
            .find_map(|scope| scope.labels.get(name));
        found
            .copied()
            .ok_or_else(|| format!("the label `{name}` is not defined"))
    }

    pub fn targets(&self, name: &str) -> Result<Box<[u32]>, String> {
        let found = self
            .scopes
            .iter()
            .rev()
            .find_map(|scope| scope.targets.get(name));
        let labels = found.ok_or_else(|| format!("`{name}` is no list of branch targets"))?;
        labels.iter().map(|label| self.label(label)).collect()
    }
}
