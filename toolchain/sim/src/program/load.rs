//! From text to a [`Module`]: checks the target, allocates variables and decodes functions.

use rustc_hash::FxHashMap;

use super::scope::{Scope, Symbol, place};
use super::{Function, Module, SharedVariable, body};
use crate::device::{CONSTANT_BYTES, Device, LOCAL_BYTES, PARAMETER_BYTES};
use crate::driver::{Code, Failure};
use crate::isa::system::Builtin;
use crate::memory::{self, FUNCTION_WINDOW, Origin};
use crate::ptx::{self, Error, Operand, Position, Variable};
use crate::{Kind, Location, Report};

const NEWEST_PTX: (u32, u32) = (9, 0);

/// A module that is being loaded.
pub struct Loader {
    pub module: Module,
    constants: FxHashMap<u64, u32>,
    /// The position of each line's end, in descending order.
    line_ends: Vec<usize>,
    context: usize,
    constant_bytes: u64,
}

impl Module {
    pub fn load(text: &str, device: &Device, context: usize) -> Result<Self, Failure> {
        let line_ends = text
            .match_indices('\n')
            .map(|(at, _)| text.len() - at)
            .collect();
        let (module, constants) = Default::default();
        let mut loader = Loader {
            module,
            constants,
            line_ends,
            context,
            constant_bytes: 0,
        };
        let ast = ptx::parse(text).map_err(|error| loader.reject(Code::InvalidPtx, error))?;
        if ast.version > NEWEST_PTX {
            let ((major, minor), newest) = (ast.version, NEWEST_PTX);
            let message = format!(
                "PTX {major}.{minor} is newer than the simulator's {}.{}",
                newest.0, newest.1
            );
            return Err(loader.reject(Code::UnsupportedPtxVersion, ast.version_at.error(message)));
        }
        loader
            .load(&ast, device)
            .map_err(|error| loader.reject(Code::InvalidPtx, error))?;
        Ok(loader.module)
    }
}

fn target(ast: &ptx::Module, device: &Device) -> Result<u32, Error> {
    let number = ast
        .target
        .strip_prefix("sm_")
        .and_then(|arch| arch.trim_end_matches(['a', 'f']).parse().ok());
    match number {
        Some(arch)
            if arch == device.arch || arch < device.arch && !ast.target.ends_with(['a', 'f']) =>
        {
            Ok(arch)
        }
        _ => Err(ast.target_at.error(format!(
            "PTX for `{}` cannot run on sm_{}",
            ast.target, device.arch
        ))),
    }
}

impl Loader {
    pub fn line(&self, at: Position) -> u32 {
        1 + self.line_ends.partition_point(|&end| end > at.0.max(1)) as u32
    }

    fn reject(&self, code: Code, error: Error) -> Failure {
        let line = self.line(error.at);
        let report = Report::new(
            Kind::InvalidModule,
            format!("line {line} of the PTX: {}", error.message),
        );
        Failure::new(
            code,
            report.at(Location::in_ptx(line), "the module is rejected here"),
        )
    }

    /// The number of a constant row.
    pub fn constant(&mut self, value: u64) -> u32 {
        *self.constants.entry(value).or_insert_with(|| {
            let index = self.module.constants.len();
            self.module.constants.resize(index + 1, [value; 32]);
            index as u32
        })
    }

    fn load(&mut self, ast: &ptx::Module, device: &Device) -> Result<(), Error> {
        let mut scope = Scope::default();
        self.module.target = target(ast, device)?;
        self.module.files = ast.files.iter().cloned().collect();
        for function in &ast.functions {
            self.function(function, &mut scope)?;
        }
        for &(alias, function) in &ast.aliases {
            let symbol = scope.symbols.get(function).copied();
            let missing = || {
                ast.target_at.error(format!(
                    "`.alias` names `{function}`, which is not declared"
                ))
            };
            scope.symbols.insert(alias, symbol.ok_or_else(missing)?);
        }
        for variable in &ast.variables {
            let symbol = self.variable(variable)?;
            if scope.symbols.insert(variable.name, symbol).is_some() {
                return Err(variable.at.defined_twice(variable.name));
            }
        }
        for variable in &ast.variables {
            self.initialize(variable, scope.symbols[variable.name], &scope)?;
        }
        let mut defined = ast
            .functions
            .iter()
            .filter(|function| function.body.is_some());
        defined.try_for_each(|function| body::decode(self, &scope, function))
    }

    fn function<'a>(
        &mut self,
        ast: &ptx::Function<'a>,
        scope: &mut Scope<'a>,
    ) -> Result<(), Error> {
        let (mut top, mut frame_align) = (0, 16);
        let limit = if ast.is_kernel {
            PARAMETER_BYTES
        } else {
            LOCAL_BYTES
        };
        let mut slots = |variables: &[Variable]| -> Result<Vec<_>, Error> {
            let slot = |variable: &Variable| {
                frame_align = frame_align.max(variable.align as u32);
                place(variable, &mut top, limit)
            };
            variables.iter().map(slot).collect()
        };
        let function = Function {
            name: ast.name.into(),
            is_kernel: ast.is_kernel,
            // The real entry is set as the body is decoded.
            entry: ast.body.as_ref().map(|_| 0),
            builtin: Builtin::named(ast.name).filter(|_| ast.body.is_none()),
            parameters: slots(&ast.parameters)?,
            results: slots(&ast.results)?,
            frame_size: if ast.is_kernel { 0 } else { top },
            frame_align,
            directives: ast
                .directives
                .iter()
                .map(|(name, values)| (name.to_string(), values.clone()))
                .collect(),
            ..Function::default()
        };
        let functions = &mut self.module.functions;
        match scope.symbols.get(ast.name) {
            Some(&Symbol::Function(known)) if functions[known].entry.is_none() => {
                functions[known] = function
            }
            Some(_) if ast.body.is_some() => {
                return Err(ast.at.defined_twice(ast.name));
            }
            Some(_) => {}
            None => {
                scope
                    .symbols
                    .insert(ast.name, Symbol::Function(functions.len()));
                functions.push(function);
            }
        }
        Ok(())
    }

    /// Makes room for a shared, global or constant variable.
    pub fn variable(&mut self, variable: &Variable) -> Result<Symbol, Error> {
        let Variable {
            at,
            name,
            space,
            size,
            ..
        } = *variable;
        if space == "shared" {
            let size = size.map(|size| size.min(1 << 30) as u32);
            self.module.shared.push(SharedVariable {
                size,
                align: variable.align as u32,
            });
            return Ok(Symbol::Shared(self.module.shared.len() - 1));
        }
        let size = size.ok_or_else(|| at.error(format!("`{name}` has no size")))?;
        let mut origin = Origin::Global(name.into());
        if space == "const" {
            origin = Origin::Constant(name.into());
            self.constant_bytes = self.constant_bytes.saturating_add(size);
            if self.constant_bytes > CONSTANT_BYTES {
                let total = self.constant_bytes;
                return Err(at.error(format!(
                    "{total} bytes of constant memory exceed the limit of {CONSTANT_BYTES}"
                )));
            }
        }
        let allocation = memory::allocate(size, origin, self.context)
            .ok_or_else(|| at.error(format!("out of memory for the {size} bytes of `{name}`")))?;
        let base = allocation.base;
        // A function's own variable may reuse a name.
        let taken = self.module.globals.contains_key(name);
        self.module.globals.insert(
            if taken {
                format!("{name} {base}")
            } else {
                name.into()
            },
            allocation,
        );
        Ok(Symbol::Global(base))
    }

    pub fn initialize(
        &mut self,
        variable: &Variable,
        symbol: Symbol,
        scope: &Scope,
    ) -> Result<(), Error> {
        if variable.initializer.is_empty() {
            return Ok(());
        }
        let fail = |why: &str| {
            variable
                .at
                .error(format!("the initialiser of `{}` {why}", variable.name))
        };
        let memory::Found::Live(allocation) = memory::find(if let Symbol::Global(base) = symbol {
            base
        } else {
            0
        }) else {
            return Err(fail("is not allowed in this state space"));
        };
        let size = variable.ty.bytes() as usize;
        let mut bytes = Vec::new();
        for initial in &variable.initializer {
            let value = match initial.value {
                Operand::Name(name, offset) => match scope.symbols.get(name) {
                    Some(&Symbol::Global(address)) => address.wrapping_add_signed(offset),
                    Some(&Symbol::Function(index)) => self.function_address(index),
                    _ => {
                        return Err(fail(&format!(
                            "names `{name}`, which is no global or function"
                        )));
                    }
                },
                ref number => super::decoder::immediate(number, variable.ty)
                    .ok_or_else(|| fail("has the wrong type"))?,
            };
            let value = initial.mask.map_or(value, |mask| {
                (value & mask).unbounded_shr(mask.trailing_zeros())
            });
            bytes.extend(&u128::from(value).to_le_bytes()[..size]);
        }
        if bytes.len() as u64 > allocation.len {
            return Err(fail("is too long"));
        }
        // SAFETY: the allocation is at least this long, and no kernel can reach it yet.
        unsafe { allocation.data.copy_from(bytes.as_ptr(), bytes.len()) };
        Ok(())
    }

    pub fn function_address(&mut self, index: usize) -> u64 {
        self.module.functions[index].address_taken = true;
        FUNCTION_WINDOW + 16 * index as u64
    }
}
