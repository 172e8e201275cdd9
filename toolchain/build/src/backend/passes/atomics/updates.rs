//! Repair: NVPTX drops the ordering and the scope of a read-modify-write.
//!
//! Each is written out as inline PTX, and as `red` where nothing waits for its result.

use super::SCOPES;
use crate::llvm::{Builder, Order, Update, Value, context};

pub(super) fn write_out(atomic: Value) {
    let (builder, ty, update) = (Builder::before(atomic), atomic.ty(), atomic.update());
    let (address, mut value) = (atomic.operand(0), atomic.operand(1));
    let floats = [
        (context().f16(), 16, "add.noftz.f"),
        (context().bf16(), 16, "add.noftz.bf"),
        (context().f32(), 32, "add.f"),
        (context().f64(), 64, "add.f"),
    ];
    let (bits, operation) = match floats.into_iter().find(|&(float, ..)| float == ty) {
        Some((_, bits, operation)) => (bits, operation),
        None => (ty.int_bits().unwrap_or(64), integer_operation(update)),
    };
    if update == Update::SUB {
        value = builder.negate(value);
    }
    let space = match address.ty().address_space() {
        1 => ".global",
        3 => ".shared",
        _ => "",
    };
    let is_scope = |(name, _): &(&str, &str)| context().scope(name) == atomic.scope();
    let (_, scope) = SCOPES.into_iter().find(is_scope).unwrap_or(("", "sys"));
    let (fence, order) = match atomic.order() {
        Order::RELAXED => (String::new(), "relaxed"),
        Order::ACQUIRE => (String::new(), "acquire"),
        Order::RELEASE => (String::new(), "release"),
        Order::ACQ_REL => (String::new(), "acq_rel"),
        _ => (format!("fence.sc.{scope};\n\t"), "acquire"),
    };
    let register = match bits {
        16 => "h",
        32 => "r",
        _ => "l",
    };

    let name = format!("{order}.{scope}{space}.{operation}{bits}");
    let word = context().int(bits);
    let address = builder.reinterpret(address, context().int(64));
    let inputs = [address, builder.reinterpret(value, word)];
    if atomic.users().is_empty() && update != Update::SWAP && order.starts_with("rel") {
        let text = format!("red.{name} [$0], $1;");
        builder.ptx(&text, &format!("l,{register}"), None, &inputs);
        atomic.erase();
    } else {
        let text = format!("{fence}atom.{name} $0, [$1], $2;");
        let constraints = format!("={register},l,{register}");
        let before = builder.ptx(&text, &constraints, Some(word), &inputs);
        atomic.replace(builder.reinterpret(before, ty));
    }
}

/// The operation and the kind of its type.
fn integer_operation(update: Update) -> &'static str {
    match update {
        Update::SWAP => "exch.b",
        Update::ADD | Update::SUB => "add.u",
        Update::AND => "and.b",
        Update::OR => "or.b",
        Update::XOR => "xor.b",
        Update::MAX => "max.s",
        Update::MIN => "min.s",
        Update::UNSIGNED_MAX => "max.u",
        Update::UNSIGNED_MIN => "min.u",
        _ => unreachable!("LLVM has expanded the other updates"),
    }
}
