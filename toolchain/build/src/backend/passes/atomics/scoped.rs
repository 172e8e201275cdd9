//! Makes LLVM's atomic instructions of the calls in `cuda_std::atomic`.

use super::SCOPES;
use crate::llvm::{Builder, Module, Order, Type, Update, Value, context};

/// In the order of `cuda_std`'s codes, each with the ordering of a failed exchange.
const ORDERS: [(Order, Order); 5] = [
    (Order::RELAXED, Order::RELAXED),
    (Order::ACQUIRE, Order::ACQUIRE),
    (Order::RELEASE, Order::RELAXED),
    (Order::ACQ_REL, Order::ACQUIRE),
    (Order::SEQ_CST, Order::SEQ_CST),
];

/// In the order of `cuda_std`'s codes. The two after these add IEEE floats and `bf16`.
const INTEGER_UPDATES: [Update; 9] = [
    Update::SWAP,
    Update::ADD,
    Update::AND,
    Update::OR,
    Update::XOR,
    Update::MAX,
    Update::MIN,
    Update::UNSIGNED_MAX,
    Update::UNSIGNED_MIN,
];

pub(in crate::backend) fn create(module: Module) {
    for kind in ["fence", "load", "store", "update", "compare"] {
        for call in module.calls_to(&format!("__warpsmith_atomic_{kind}")) {
            let instruction = instruction(kind, call);
            if call.ty() != context().void() {
                let builder = Builder::before(call);
                let bits = builder.reinterpret(instruction, word(call));
                // A `Cell` may be updated before its first write, or in a race with a plain one.
                call.replace_uses(builder.resize(builder.freeze(bits), call.ty()));
            }
            call.erase();
        }
    }
}

/// The arguments are the ordering, the scope, the size, the address, and then the kind's own.
fn instruction(kind: &str, call: Value) -> Value {
    let builder = Builder::before(call);
    let (order, failure) = ORDERS[code(call, 0)];
    let scope = context().scope(SCOPES[code(call, 1)].0);
    let value = |index| builder.resize(call.operand(index), word(call));
    let access = |access: Value| {
        access.set_order(order);
        access.set_scope(scope);
        access.set_alignment(code(call, 2) as u32);
        access
    };
    match kind {
        "fence" => builder.fence(order, scope),
        "load" => access(builder.load(word(call), call.operand(3))),
        "store" => access(builder.store(value(4), call.operand(3))),
        "update" => {
            let (update, ty) = match (
                code(call, 5).checked_sub(INTEGER_UPDATES.len()),
                code(call, 2),
            ) {
                (None, _) => (INTEGER_UPDATES[code(call, 5)], word(call)),
                (Some(0), 2) => (Update::FLOAT_ADD, context().f16()),
                (Some(0), 4) => (Update::FLOAT_ADD, context().f32()),
                (Some(0), _) => (Update::FLOAT_ADD, context().f64()),
                (Some(_), _) => (Update::FLOAT_ADD, context().bf16()),
            };
            let value = builder.reinterpret(value(4), ty);
            builder.atomic_update(update, call.operand(3), value, order, scope)
        }
        _ => {
            let (address, current, new) = (call.operand(3), value(4), value(5));
            let pair = builder.compare_exchange(address, current, new, order, failure, scope);
            builder.field(pair, 0)
        }
    }
}

/// The integer type of the size that `call` accesses.
fn word(call: Value) -> Type {
    context().int(8 * code(call, 2) as u32)
}

fn code(call: Value, index: u32) -> usize {
    call.constant_argument(index) as usize
}
