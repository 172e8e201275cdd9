//! PTX as it is written. Instructions are parsed by their common shape, and `isa` gives them meaning.

mod parse;
mod token;
mod types;

pub use parse::parse;
pub use types::{Class, Ty};

/// A place in the text, as the number of bytes that follow it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Position(pub usize);

/// Why a module was rejected.
#[derive(Debug)]
pub struct Error {
    pub at: Position,
    pub message: String,
}

impl Position {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error {
            at: self,
            message: message.into(),
        }
    }

    pub fn defined_twice(self, name: &str) -> Error {
        self.error(format!("`{name}` is defined twice"))
    }
}

#[derive(Default)]
pub struct Module<'a> {
    pub version: (u32, u32),
    pub version_at: Position,
    pub target: &'a str,
    pub target_at: Position,
    pub files: Vec<(u32, String)>,
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<Function<'a>>,
    /// Other names for functions: the alias, then the function.
    pub aliases: Vec<(&'a str, &'a str)>,
}

#[derive(Clone)]
pub struct Variable<'a> {
    pub at: Position,
    /// The state space, without its dot.
    pub space: &'a str,
    pub name: &'a str,
    pub ty: Ty,
    pub align: u64,
    /// The size in bytes, or `None` for an array of unstated length.
    pub size: Option<u64>,
    /// The `N` of `%r<N>`.
    pub range: Option<u64>,
    pub initializer: Vec<Initial<'a>>,
}

/// One element of an initialiser.
#[derive(Clone)]
pub struct Initial<'a> {
    pub value: Operand<'a>,
    /// Selects one byte of the value, as in `0xff00(name)`.
    pub mask: Option<u64>,
}

pub struct Function<'a> {
    pub at: Position,
    pub name: &'a str,
    pub is_kernel: bool,
    pub results: Vec<Variable<'a>>,
    pub parameters: Vec<Variable<'a>>,
    /// Directives such as `.maxntid 256, 1, 1`, without their dots.
    pub directives: Vec<(&'a str, Vec<u64>)>,
    pub body: Option<Vec<Statement<'a>>>,
}

pub enum Statement<'a> {
    Open,
    Close,
    Declare(Vec<Variable<'a>>),
    Label(Position, &'a str),
    /// A named list of labels, for `brx.idx`.
    Targets(&'a str, Vec<&'a str>),
    /// File number, line and column of what follows.
    Loc([u32; 3]),
    Instruction(Instruction<'a>),
}

pub struct Instruction<'a> {
    pub at: Position,
    pub guard: Option<Operand<'a>>,
    /// The whole dotted name, as in `ld.global.f32`.
    pub name: &'a str,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Operand<'a> {
    /// A register, variable or label, plus a constant.
    Name(&'a str, i64),
    /// `!p`
    Not(&'a str),
    Integer(u64),
    /// `0f3f800000`
    Single(u32),
    Double(f64),
    /// `[a+4]`, or `[map, {x, y}]`
    Address(Vec<Operand<'a>>),
    /// `{a, b}`, or a call's `(a, b)`
    List(Vec<Operand<'a>>),
    /// `d|p`
    Pair(&'a str, &'a str),
}
