//! Puts data in shared and constant memory, which Rust has no words for.
//!
//! Code keeps generic pointers to it, and LLVM narrows each access where it can see the variable.

use std::collections::HashMap;

use super::shared_bases;
use crate::backend::Result;
use crate::llvm::{Builder, Linkage, Module, Opcode, Value, context};

pub(super) const GENERIC: u32 = 0;
pub(super) const GLOBAL: u32 = 1;
pub(super) const SHARED: u32 = 3;
const CONSTANT: u32 = 4;
pub(super) const LOCAL: u32 = 5;

pub(in crate::backend) fn place(module: Module) -> Result<()> {
    module
        .variables()
        .into_iter()
        .try_for_each(|variable| move_static(module, variable))?;

    // `shared_array!`: one variable for each place and type. The key is a constant `TypeId`.
    let mut arrays = HashMap::new();
    for call in module.calls_to("__warpsmith_shared") {
        let key = call
            .operand(0)
            .initializer()
            .expect("the key is a constant");
        let [bytes, align] = [1, 2].map(|index| call.constant_argument(index));
        let array = arrays.entry(key).or_insert_with(|| {
            let array = shared_bytes(module, "__warpsmith_shared_array", bytes.max(1));
            array.set_alignment(align as u32);
            array.set_initializer(array.value_type().undefined());
            array.set_linkage(Linkage::ON_DEMAND);
            array
        });
        shared_bases::wrap(module, call, generic(*array), align);
    }

    // Every `extern` shared variable names the start of the launch's dynamic shared memory.
    for call in module.calls_to("__warpsmith_dynamic_shared") {
        let align = call.constant_argument(0);
        let name = format!("__warpsmith_dynamic_shared_{align}");
        let start = module
            .variable(&name)
            .unwrap_or_else(|| shared_bytes(module, &name, 0));
        start.set_alignment(align as u32);
        shared_bases::wrap(module, call, generic(start), align);
    }

    // Inline PTX takes addresses within a space. As casts, they cancel with those made above.
    for (name, space) in [
        ("__warpsmith_global_address", GLOBAL),
        ("__warpsmith_shared_address", SHARED),
    ] {
        for call in module.calls_to(name) {
            call.replace(Builder::before(call).address_in(space, call.operand(0), call.ty()));
        }
    }
    Ok(())
}

/// Moves a static that has `#[address_space(..)]`, which the macro writes as a `link_section`.
fn move_static(module: Module, variable: Value) -> Result<()> {
    let space = match &*variable.section() {
        ".warpsmith.global" => GLOBAL,
        ".warpsmith.shared" => SHARED,
        ".warpsmith.constant" => CONSTANT,
        _ => return Ok(()),
    };
    let Some(initializer) = variable.initializer() else {
        let name = variable.rust_name();
        return Err(format!(
            "error: `{name}` has an address space but no definition"
        ));
    };
    if space == SHARED && !initializer.is_undefined() {
        return Err(format!(
            "error: `{}` is in shared memory, which cannot start with a value{}\n  \
             = help: make it `[MaybeUninit::uninit(); N]`, and fill it in the kernel",
            variable.rust_name(),
            variable.place_of_use(),
        ));
    }
    // LLVM would drop the store without a word.
    if let Some(store) = write_through(variable).filter(|_| space == CONSTANT) {
        return Err(format!(
            "error: `{}` is in constant memory, which kernels cannot write{}\n  \
             = help: leave out `#[address_space(constant)]`",
            variable.rust_name(),
            store.place(),
        ));
    }
    let (name, ty) = (variable.name(), variable.value_type());
    variable.set_name("");
    let moved = module.add_variable(&name, ty, space);
    moved.set_initializer(initializer);
    moved.set_alignment(variable.alignment());
    moved.set_linkage(variable.linkage());
    variable.replace_uses(generic(moved));
    variable.delete_variable();
    Ok(())
}

fn write_through(address: Value) -> Option<Value> {
    address
        .users()
        .into_iter()
        .find_map(|user| match user.operation()? {
            Opcode::OFFSET => write_through(user),
            Opcode::STORE => (user.operand(1) == address).then_some(user),
            _ => None,
        })
}

fn shared_bytes(module: Module, name: &str, len: u64) -> Value {
    module.add_variable(name, context().int(8).array(len), SHARED)
}

fn generic(variable: Value) -> Value {
    variable.cast_address_space(context().pointer(GENERIC))
}
