//! Leaves panic messages that hold only a few numbers for the host to format.
//!
//! `assert_eq!(a, b)`, `panic!("bad index {i}")` and `x.clamp(low, high)` would otherwise bring all
//! of `core::fmt` into a kernel, with its registers, its stack and its calls through pointers. Each
//! becomes a text with the placeholders of `cuda_std::mailbox`, and the bits of its numbers.

use std::collections::HashSet;

use crate::llvm::{Attribute, Builder, FUNCTION, Module, Opcode, TargetMachine, Value, context};
use crate::stack::FORMATTED_PANIC;

/// Takes the text and its length, the number of operands, the operands and the location.
const REPORT: &str = "__warpsmith_report";
const MOST_OPERANDS: usize = 4;

/// What stands between `format_args!` and the function that formats a panic.
const ON_THE_WAY: [&str; 3] = [
    "<core::fmt::Arguments>::as_str",
    "<core::fmt::Arguments>::new",
    "<core::fmt::rt::Argument>::new",
];

/// A number in memory, and how it is to be shown.
struct Number {
    address: Value,
    /// How many references lie between `address` and the number.
    references: usize,
    bits: u32,
    signed: bool,
    placeholder: String,
}

type Message = (String, Vec<Number>);

pub(in crate::backend) fn defer(machine: TargetMachine, module: Module) {
    for function in module.functions() {
        let name = function.name();
        let on_the_way = || {
            ON_THE_WAY
                .iter()
                .any(|it| function.rust_name().starts_with(it))
        };
        if name.contains("4core3fmt") && on_the_way() {
            function.add_attribute(FUNCTION, Attribute::flag("alwaysinline"));
        }
    }
    machine.run(module, "always-inline");
    let mut assertions = module.functions();
    assertions.retain(|function| function.name().contains("13assert_failed"));
    let panics = assertions
        .iter()
        .copied()
        .chain(module.function(FORMATTED_PANIC));
    let callers: HashSet<_> = panics
        .flat_map(Value::calls)
        .map(|call| call.block().function())
        .collect();
    for function in module
        .functions()
        .into_iter()
        .filter(|it| callers.contains(it))
    {
        // Afterwards the template is a constant, and the arguments go straight into their array.
        machine.run_on(function, "sroa,instcombine<no-verify-fixpoint>");
    }

    for call in module.calls_to(FORMATTED_PANIC) {
        send(module, call, formatted(call));
    }
    for function in assertions {
        for call in function.calls() {
            send(module, call, assertion(&function.rust_name(), call));
        }
    }
}

fn send(module: Module, call: Value, message: Option<Message>) {
    let Some((text, numbers)) = message.filter(|(_, numbers)| numbers.len() <= MOST_OPERANDS)
    else {
        return;
    };
    let (builder, word) = (Builder::before(call), context().int(64));
    let mut arguments = vec![
        module.add_text(&text),
        word.constant(text.len() as u64),
        context().int(32).constant(numbers.len() as u64),
    ];
    arguments.extend(numbers.iter().map(|number| number.read(builder)));
    arguments.resize(3 + MOST_OPERANDS, word.constant(0));
    arguments.extend(call.arguments().last());
    builder.call(module, REPORT, context().void(), &arguments);
    call.erase();
}

/// The message of `assert_failed::<T, T>(kind, &left, &right, None)`.
fn assertion(function: &str, call: Value) -> Option<Message> {
    let types = function.strip_circumfix("core::panicking::assert_failed::<", '>')?;
    let (left_type, right_type) = types.split_once(", ")?;
    let [kind, left, right, note, _, _location] = call.arguments()[..] else {
        return None;
    };
    let operator = ["==", "!="].get(kind.as_u64()? as usize)?;
    let (left, right) = (
        Number::new(left, left_type, true)?,
        Number::new(right, right_type, true)?,
    );
    let text = format!(
        "assertion `left {operator} right` failed\n  left: {}\n right: {}",
        left.placeholder, right.placeholder
    );
    note.is_null().then_some((text, vec![left, right]))
}

/// The message of `report_formatted(template, arguments)`, whose layout `core::fmt::Arguments` documents.
fn formatted(call: Value) -> Option<Message> {
    const PLAIN_PLACEHOLDER: u8 = 0xc0;
    const NUMBERED_PLACEHOLDER: u8 = 0xc8;
    let array = call.operand(1);
    if array.operation() != Some(Opcode::ALLOCA) {
        return None;
    }
    let template = call.operand(0).as_variable()?.initializer()?.bytes();
    let (mut text, mut numbers) = (String::new(), Vec::new());
    let (mut rest, mut next) = (&template[..], 0);
    loop {
        let index;
        (index, rest) = match rest {
            [0, ..] => return Some((text, numbers)),
            [len @ 1..0x80, rest @ ..] => {
                let (piece, rest) = rest.split_at_checked(*len as usize)?;
                text += str::from_utf8(piece).ok().filter(|it| !it.contains('{'))?;
                (None, rest)
            }
            [PLAIN_PLACEHOLDER, rest @ ..] => (Some(next), rest),
            [NUMBERED_PLACEHOLDER, index, 0, rest @ ..] => (Some(u64::from(*index)), rest),
            _ => return None,
        };
        if let Some(index) = index {
            let number = argument(array, index)?;
            text += &number.placeholder;
            numbers.push(number);
            next = index + 1;
        }
    }
}

/// An element of the array of arguments: an address, and then the function that formats it.
fn argument(array: Value, index: u64) -> Option<Number> {
    let [address] = stored(array, 16 * index)[..] else {
        return None;
    };
    let [formatter] = stored(array, 16 * index + 8)[..] else {
        return None;
    };
    let name = formatter.as_function()?.rust_name();
    let (ty, style) = name.strip_prefix('<')?.split_once(" as core::fmt::")?;
    match style {
        "Display>::fmt" => Number::new(address, ty, false),
        "Debug>::fmt" => Number::new(address, ty, true),
        _ => None,
    }
}

/// The values that are stored `offset` bytes past `base`.
fn stored(base: Value, offset: u64) -> Vec<Value> {
    let inside = |user: Value| match (user.opcode(), &user.operands()[..]) {
        (Opcode::STORE, &[value, address]) if address == base && offset == 0 => Some(vec![value]),
        (Opcode::OFFSET, &[_, steps]) => {
            let bytes = steps
                .as_u64()
                .filter(|_| user.stride_type().int_bits() == Some(8))?;
            Some(stored(user, offset.checked_sub(bytes)?))
        }
        _ => None,
    };
    base.users()
        .into_iter()
        .filter_map(inside)
        .flatten()
        .collect()
}

impl Number {
    /// The `ty` at `address`, if that is a number of up to 64 bits, or a reference to one.
    fn new(address: Value, ty: &str, debug: bool) -> Option<Self> {
        let number = ty.trim_start_matches('&');
        let (kind, bits) = number.split_at_checked(1)?;
        let bits = match bits {
            "size" => 64,
            "8" | "16" | "32" | "64" => bits.parse().ok()?,
            _ => return None,
        };
        let placeholder = match (kind, bits) {
            ("u", _) => "{}".into(),
            ("i", _) => "{i64}".into(),
            ("f", 32 | 64) => format!("{{{number}{}}}", if debug { "?" } else { "" }),
            _ => return None,
        };
        Some(Self {
            address,
            references: ty.len() - number.len(),
            bits,
            signed: kind == "i",
            placeholder,
        })
    }

    fn read(&self, builder: Builder) -> Value {
        let follow = |address, _| builder.load(context().pointer(0), address);
        let address = (0..self.references).fold(self.address, follow);
        let value = builder.load(context().int(self.bits), address);
        let widen = if self.signed {
            Opcode::SEXT
        } else {
            Opcode::ZEXT
        };
        builder.convert(widen, value, context().int(64))
    }
}
