//! Making instructions.

use std::ffi::c_char;

use super::{
    Attribute, Builder, Context, FUNCTION, Metadata, Module, Opcode, Type, Value, context,
};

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
        fn raw_call(self, ty: Type, callee: Value, arguments: *const Value, count: u32, name: *const c_char) -> Value = LLVMBuildCall2;
        fn raw_index(self, ty: Type, base: Value, indices: *const Value, count: u32, name: *const c_char) -> Value = LLVMBuildGEP2;
        fn raw_combine(self, opcode: Opcode, left: Value, right: Value, name: *const c_char) -> Value = LLVMBuildBinOp;
        fn raw_cast(self, opcode: Opcode, value: Value, to: Type, name: *const c_char) -> Value = LLVMBuildCast;
        fn raw_copy(self, to: Value, to_align: u32, from: Value, from_align: u32, bytes: Value) -> Value = LLVMBuildMemCpy;
        fn inline_asm(ty: Type, text: *const u8, len: usize, constraints: *const u8, constraints_len: usize, side_effects: bool, aligns_stack: bool, dialect: u32, throws: bool) -> Value = LLVMGetInlineAsm;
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

    /// Builds before the first instruction of `function`.
    pub fn at_start(function: Value) -> Self {
        Self::before(function.blocks()[0].instructions()[0])
    }

    /// An operation on two values, such as [`Opcode::AND`].
    pub fn combine(self, opcode: Opcode, left: Value, right: Value) -> Value {
        self.raw_combine(opcode, left, right, UNNAMED)
    }

    /// A cast, such as [`Opcode::ZEXT`]. It is `value` itself if that has the type already.
    pub fn convert(self, opcode: Opcode, value: Value, to: Type) -> Value {
        self.raw_cast(opcode, value, to, UNNAMED)
    }

    /// The address of a part of the `ty`s at `base`.
    pub fn index(self, ty: Type, base: Value, indices: &[Value]) -> Value {
        self.raw_index(ty, base, indices.as_ptr(), indices.len() as u32, UNNAMED)
    }

    /// Inline PTX. `constraints` are LLVM's.
    pub(super) fn asm(
        self,
        text: &str,
        constraints: &str,
        effects: bool,
        result: Type,
        inputs: &[Value],
    ) -> Value {
        let types: Vec<_> = inputs.iter().map(|input| input.ty()).collect();
        let ty = result.function(&types);
        let (text, len) = (text.as_ptr(), text.len());
        let (rules, rules_len) = (constraints.as_ptr(), constraints.len());
        let asm = Self::inline_asm(ty, text, len, rules, rules_len, effects, false, 0, false);
        self.raw_call(ty, asm, inputs.as_ptr(), inputs.len() as u32, UNNAMED)
    }

    /// Inline PTX that only computes `$0` from `input`, which is `$1` and of the same type.
    pub fn pure_asm(self, text: &str, constraints: &str, input: Value) -> Value {
        let call = self.asm(text, constraints, false, input.ty(), &[input]);
        // `memory` without a value is `memory(none)`.
        for name in ["memory", "nounwind", "willreturn"] {
            call.add_call_attribute(FUNCTION, Attribute::flag(name));
        }
        call
    }

    /// Stack space that starts as a copy of `variable`.
    pub fn copy_on_stack(self, variable: Value) -> Value {
        let (ty, align) = (variable.value_type(), variable.alignment());
        let slot = self.raw_alloca(ty, UNNAMED);
        slot.set_alignment(align);
        self.raw_copy(slot, align, variable, align, ty.size());
        slot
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
