//! Making instructions.

use std::ffi::c_char;

use super::{Builder, Context, Metadata, Module, Type, Value, context};

pub(super) const UNNAMED: *const c_char = c"".as_ptr();

impl Builder {
    bind! {
        pub fn store(self, value: Value, address: Value) -> Value = LLVMBuildStore;
        fn create(context: Context) -> Builder = LLVMCreateBuilderInContext;
        fn move_before(self, instruction: Value) = LLVMPositionBuilderBefore;
        pub(super) fn set_location(self, location: Option<Metadata>) = LLVMSetCurrentDebugLocation2;
        fn raw_load(self, ty: Type, address: Value, name: *const c_char) -> Value = LLVMBuildLoad2;
        fn raw_freeze(self, value: Value, name: *const c_char) -> Value = LLVMBuildFreeze;
        fn raw_alloca(self, ty: Type, name: *const c_char) -> Value = LLVMBuildAlloca;
        fn raw_offset(self, ty: Type, base: Value, indices: *const Value, count: u32, name: *const c_char) -> Value = LLVMBuildInBoundsGEP2;
        fn raw_cast_space(self, pointer: Value, to: Type, name: *const c_char) -> Value = LLVMBuildAddrSpaceCast;
        fn raw_to_integer(self, pointer: Value, to: Type, name: *const c_char) -> Value = LLVMBuildPtrToInt;
        pub(super) fn raw_call(self, ty: Type, callee: Value, arguments: *const Value, count: u32, name: *const c_char) -> Value = LLVMBuildCall2;
    }

    /// Builds before `instruction`, on its source line.
    pub fn before(instruction: Value) -> Self {
        let builder = Self::only();
        builder.move_before(instruction);
        builder.set_location(instruction.location());
        builder
    }

    /// The one builder of this process.
    pub(super) fn only() -> Self {
        thread_local!(static BUILDER: Builder = Builder::create(context()));
        BUILDER.with(|builder| *builder)
    }

    /// Stack space.
    pub fn alloca(self, bytes: u64, align: u64) -> Value {
        let slot = self.raw_alloca(context().int(8).array(bytes), UNNAMED);
        slot.set_alignment(align as u32);
        slot
    }

    /// Reads a `ty` at its natural alignment.
    pub fn load(self, ty: Type, address: Value) -> Value {
        self.raw_load(ty, address, UNNAMED)
    }

    /// `value`, with any undefined bits fixed.
    pub fn freeze(self, value: Value) -> Value {
        self.raw_freeze(value, UNNAMED)
    }

    /// The address `bytes` past `base`.
    pub fn offset(self, base: Value, bytes: u64) -> Value {
        let index = context().int(64).constant(bytes);
        self.raw_offset(context().int(8), base, &raw const index, 1, UNNAMED)
    }

    /// What `pointer` is called within the address space `space`, as an `integer`.
    pub fn address_in(self, space: u32, pointer: Value, integer: Type) -> Value {
        let narrowed = self.raw_cast_space(pointer, context().pointer(space), UNNAMED);
        self.raw_to_integer(narrowed, integer, UNNAMED)
    }

    /// Calls the function `name`, declaring it if it is new.
    pub fn call(self, module: Module, name: &str, result: Type, arguments: &[Value]) -> Value {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        let ty = result.function(&types);
        let (callee, count) = (module.declare(name, ty), arguments.len() as u32);
        self.raw_call(ty, callee, arguments.as_ptr(), count, UNNAMED)
    }
}
