//! An update whose result nothing uses becomes `red`, for which no answer travels back.
//!
//! Neither NVPTX nor `ptxas` makes one of an `atom`.

use super::SCOPES;
use crate::backend::passes::address_spaces::{GLOBAL, SHARED};
use crate::llvm::{Builder, Module, Opcode, Order, Update, Value, context};

pub(super) fn write_out(module: Module) {
    for atomic in module.instructions() {
        if atomic.opcode() == Opcode::ATOMIC_UPDATE && atomic.users().is_empty() {
            reduce(atomic);
        }
    }
}

fn reduce(atomic: Value) -> Option<()> {
    let order = match atomic.order() {
        Order::RELAXED => "relaxed",
        Order::RELEASE => "release",
        _ => return None,
    };
    let (builder, ty, update) = (Builder::before(atomic), atomic.ty(), atomic.update());
    let (address, mut value) = (atomic.operand(0), atomic.operand(1));
    let floats = [
        (context().f16(), 16, "add.noftz.f"),
        (context().bf16(), 16, "add.noftz.bf"),
        (context().f32(), 32, "add.f"),
        (context().f64(), 64, "add.f"),
    ];
    let (bits, operation) = match floats.into_iter().find(|&(float, ..)| float == ty) {
        Some((_, bits, operation)) if update == Update::FLOAT_ADD => (bits, operation),
        _ => (ty.int_bits()?, integer_operation(update)?),
    };
    if update == Update::SUB {
        value = builder.negate(value);
    }
    let space = match address.ty().address_space() {
        GLOBAL => ".global",
        SHARED => ".shared",
        _ => "",
    };
    let is_scope = |(name, _): &(&str, &str)| context().scope(name) == atomic.scope();
    let (_, scope) = SCOPES.into_iter().find(is_scope).unwrap_or(("", "sys"));
    let register = match bits {
        16 => "h",
        32 => "r",
        _ => "l",
    };

    let text = format!("red.{order}.{scope}{space}.{operation}{bits} [$0], $1;");
    let inputs = [(address, 64), (value, bits)];
    let inputs = inputs.map(|(input, bits)| builder.reinterpret(input, context().int(bits)));
    builder.ptx(&text, &format!("l,{register}"), &inputs);
    atomic.erase();
    Some(())
}

/// The operation and the kind of its type.
fn integer_operation(update: Update) -> Option<&'static str> {
    Some(match update {
        Update::ADD | Update::SUB => "add.u",
        Update::AND => "and.b",
        Update::OR => "or.b",
        Update::XOR => "xor.b",
        Update::MAX => "max.s",
        Update::MIN => "min.s",
        Update::UNSIGNED_MAX => "max.u",
        Update::UNSIGNED_MIN => "min.u",
        _ => return None,
    })
}
