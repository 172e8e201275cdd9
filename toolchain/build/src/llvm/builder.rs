//! Making instructions.

use super::{
    Attribute, Block, Builder, Context, FUNCTION, Metadata, Module, Opcode, Type, Value, context,
};

/// Where to build.
impl Builder {
    bind! {
        fn create(context: Context) -> Builder = LLVMCreateBuilderInContext;
        fn move_before(self, instruction: Value) = LLVMPositionBuilderBefore;
        fn move_to_end(self, block: Block) = LLVMPositionBuilderAtEnd;
        fn set_location(self, location: Option<Metadata>) = LLVMSetCurrentDebugLocation2;
    }

    /// The one builder of this process.
    fn only() -> Self {
        thread_local!(static BUILDER: Builder = Builder::create(context()));
        BUILDER.with(|builder| *builder)
    }

    /// Builds before `instruction`, on its source line.
    pub fn before(instruction: Value) -> Self {
        let builder = Self::only();
        builder.move_before(instruction);
        builder.set_location(instruction.location());
        builder
    }

    /// Builds before the first instruction of `function`.
    pub fn at_start(function: Value) -> Self {
        Self::before(function.blocks()[0].instructions()[0])
    }

    /// Builds at the end of `block`, on no source line.
    pub fn at_end(block: Block) -> Self {
        let builder = Self::only();
        builder.move_to_end(block);
        builder.set_location(None);
        builder
    }
}

/// Values.
impl Builder {
    bind! {
        fn clone_instruction(instruction: Value) -> Value = LLVMInstructionClone;
        fn insert(self, instruction: Value) = LLVMInsertIntoBuilder;
    }

    instructions! {
        /// An operation on two values, such as [`Opcode::AND`].
        pub fn combine(self, opcode: Opcode, left: Value, right: Value) = LLVMBuildBinOp;
        pub fn negate(self, integer: Value) = LLVMBuildNeg;
        /// `value`, with any undefined bits fixed.
        pub fn freeze(self, value: Value) = LLVMBuildFreeze;
        /// One field of a struct value.
        pub fn field(self, value: Value, index: u32) = LLVMBuildExtractValue;
        /// A cast, such as [`Opcode::ZEXT`]. It is `value` itself if that has the type already.
        pub fn convert(self, opcode: Opcode, value: Value, to: Type) = LLVMBuildCast;
        /// The nearest value of another float type.
        pub fn convert_float(self, value: Value, to: Type) = LLVMBuildFPCast;
        fn raw_resize(self, value: Value, to: Type, signed: bool) = LLVMBuildIntCast2;
    }

    /// `integer`, cut or padded with zeros.
    pub fn resize(self, integer: Value, to: Type) -> Value {
        self.raw_resize(integer, to, false)
    }

    /// `integer`, cut or padded with its sign.
    pub fn resize_signed(self, integer: Value, to: Type) -> Value {
        self.raw_resize(integer, to, true)
    }

    /// The same bits as another type.
    pub fn reinterpret(self, value: Value, to: Type) -> Value {
        let opcode = match (value.ty().is_pointer(), to.is_pointer()) {
            (true, false) => Opcode::PTR_TO_INT,
            (false, true) => Opcode::INT_TO_PTR,
            _ => Opcode::BIT_CAST,
        };
        self.convert(opcode, value, to)
    }

    /// `instruction` again, with other operands.
    pub fn copy(self, instruction: Value, operands: &[Value]) -> Value {
        let copy = Self::clone_instruction(instruction);
        copy.set_location(None);
        for (index, &operand) in (0..).zip(operands) {
            copy.set_operand(index, operand);
        }
        self.insert(copy);
        copy
    }
}

/// Memory.
impl Builder {
    bind! {
        pub fn store(self, value: Value, address: Value) -> Value = LLVMBuildStore;
        fn raw_copy(self, to: Value, to_align: u32, from: Value, from_align: u32, bytes: Value) -> Value = LLVMBuildMemCpy;
    }

    instructions! {
        /// Reads a `ty` at its natural alignment.
        pub fn load(self, ty: Type, address: Value) = LLVMBuildLoad2;
        fn raw_alloca(self, ty: Type) = LLVMBuildAlloca;
        fn raw_offset(self, ty: Type, base: Value, indices: *const Value, count: u32) = LLVMBuildInBoundsGEP2;
        fn raw_index(self, ty: Type, base: Value, indices: *const Value, count: u32) = LLVMBuildGEP2;
    }

    /// Stack space.
    pub fn alloca(self, bytes: u64, align: u64) -> Value {
        let slot = self.raw_alloca(context().int(8).array(bytes));
        slot.set_alignment(align as u32);
        slot
    }

    /// Stack space that starts as a copy of `variable`.
    pub fn copy_on_stack(self, variable: Value) -> Value {
        let (ty, align) = (variable.value_type(), variable.alignment());
        let slot = self.raw_alloca(ty);
        slot.set_alignment(align);
        self.raw_copy(slot, align, variable, align, ty.size());
        slot
    }

    /// The address `bytes` past `base`.
    pub fn offset(self, base: Value, bytes: u64) -> Value {
        let index = context().int(64).constant(bytes);
        self.raw_offset(context().int(8), base, &raw const index, 1)
    }

    /// The address of a part of the `ty`s at `base`.
    pub fn index(self, ty: Type, base: Value, indices: &[Value]) -> Value {
        self.raw_index(ty, base, indices.as_ptr(), indices.len() as u32)
    }

    /// What `pointer` is called within the address space `space`, as an `integer`.
    pub fn address_in(self, space: u32, pointer: Value, integer: Type) -> Value {
        let narrowed = self.convert(Opcode::CAST_SPACE, pointer, context().pointer(space));
        self.reinterpret(narrowed, integer)
    }
}

/// Calls and inline PTX, whose `constraints` are LLVM's.
impl Builder {
    bind! {
        fn inline_asm(ty: Type, text: *const u8, len: usize, constraints: *const u8, constraints_len: usize, side_effects: bool, aligns_stack: bool, dialect: u32, throws: bool) -> Value = LLVMGetInlineAsm;
    }

    instructions! {
        fn raw_call(self, ty: Type, callee: Value, arguments: *const Value, count: u32) = LLVMBuildCall2;
    }

    /// Calls the function `name`, declaring it if it is new.
    pub fn call(self, module: Module, name: &str, result: Type, arguments: &[Value]) -> Value {
        let ty = result.function_of(arguments);
        let (callee, count) = (module.declare(name, ty), arguments.len() as u32);
        self.raw_call(ty, callee, arguments.as_ptr(), count)
    }

    /// Inline PTX that has no result, and may access any memory.
    pub fn ptx(self, text: &str, constraints: &str, inputs: &[Value]) -> Value {
        let all = format!("{constraints},~{{memory}}");
        self.asm(text, &all, true, context().void(), inputs)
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

    fn asm(
        self,
        text: &str,
        constraints: &str,
        effects: bool,
        result: Type,
        inputs: &[Value],
    ) -> Value {
        let ty = result.function_of(inputs);
        let (text, len) = (text.as_ptr(), text.len());
        let (rules, rules_len) = (constraints.as_ptr(), constraints.len());
        let asm = Self::inline_asm(ty, text, len, rules, rules_len, effects, false, 0, false);
        self.raw_call(ty, asm, inputs.as_ptr(), inputs.len() as u32)
    }
}

impl Value {
    /// Erases this instruction in favour of a call to the function `name`.
    pub fn replace_with_call(self, module: Module, name: &str, arguments: &[Value]) {
        self.replace(Builder::before(self).call(module, name, self.ty(), arguments));
    }
}
