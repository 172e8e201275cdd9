//! Writing new functions, and converting the values in them.

use std::ffi::c_char;

use super::builder::UNNAMED;
use super::{Block, Builder, Context, Type, Value, context};

impl Context {
    bind! {
        pub fn f16(self) -> Type = LLVMHalfTypeInContext;
        pub fn bf16(self) -> Type = LLVMBFloatTypeInContext;
        fn add_block(self, function: Value, name: *const c_char) -> Block = LLVMAppendBasicBlockInContext;
    }
}

impl Type {
    bind! {
        /// The address space of a pointer type.
        pub fn address_space(self) -> u32 = LLVMGetPointerAddressSpace;
    }
}

impl Value {
    bind! {
        fn operand_count(self) -> u32 = LLVMGetNumOperands;
        fn clone_instruction(self) -> Value = LLVMInstructionClone;
    }

    pub fn operands(self) -> Vec<Value> {
        (0..self.operand_count()).map(|i| self.operand(i)).collect()
    }

    /// Adds an empty block to this function.
    pub fn add_block(self) -> Block {
        context().add_block(self, UNNAMED)
    }
}

impl Builder {
    bind! {
        fn move_to_end(self, block: Block) = LLVMPositionBuilderAtEnd;
        fn current_block(self) -> Block = LLVMGetInsertBlock;
        fn insert(self, instruction: Value) = LLVMInsertIntoBuilder;
        fn raw_return(self, value: Option<Value>) -> Value = LLVMBuildRet;
        /// Ends the block with a choice between two that exist.
        pub fn branch_to(self, condition: Value, yes: Block, no: Block) -> Value = LLVMBuildCondBr;
        fn raw_field(self, value: Value, index: u32, name: *const c_char) -> Value = LLVMBuildExtractValue;
        fn raw_convert(self, value: Value, to: Type, name: *const c_char) -> Value = LLVMBuildFPCast;
        fn raw_compare_floats(self, predicate: u32, a: Value, b: Value, name: *const c_char) -> Value = LLVMBuildFCmp;
        fn raw_negate(self, value: Value, name: *const c_char) -> Value = LLVMBuildNeg;
        fn raw_resize(self, value: Value, to: Type, signed: bool, name: *const c_char) -> Value = LLVMBuildIntCast2;
        fn raw_reinterpret(self, value: Value, to: Type, name: *const c_char) -> Value = LLVMBuildBitCast;
        fn pointer_to_integer(self, value: Value, to: Type, name: *const c_char) -> Value = LLVMBuildPtrToInt;
        fn integer_to_pointer(self, value: Value, to: Type, name: *const c_char) -> Value = LLVMBuildIntToPtr;
    }

    /// Builds at the end of `block`, on no source line.
    pub fn at_end(block: Block) -> Self {
        let builder = Self::only();
        builder.move_to_end(block);
        builder.set_location(None);
        builder
    }

    /// Returns the result of `instruction`, if it has one.
    pub fn return_value(self, instruction: Value) {
        self.raw_return(Some(instruction).filter(|it| it.ty() != context().void()));
    }

    /// Ends the block, and returns the new blocks for `true` and for `false`.
    pub fn branch(self, condition: Value) -> [Block; 2] {
        let blocks = [(); 2].map(|()| self.current_block().function().add_block());
        self.branch_to(condition, blocks[0], blocks[1]);
        blocks
    }

    /// `instruction` again, with other operands.
    pub fn copy(self, instruction: Value, operands: &[Value]) -> Value {
        let copy = instruction.clone_instruction();
        copy.set_location(None);
        (0..)
            .zip(operands)
            .for_each(|(index, &operand)| copy.set_operand(index, operand));
        self.insert(copy);
        copy
    }

    /// One field of a struct value.
    pub fn field(self, value: Value, index: u32) -> Value {
        self.raw_field(value, index, UNNAMED)
    }

    pub fn negate(self, integer: Value) -> Value {
        self.raw_negate(integer, UNNAMED)
    }

    /// `integer`, cut or padded with zeros.
    pub fn resize(self, integer: Value, to: Type) -> Value {
        self.raw_resize(integer, to, false, UNNAMED)
    }

    /// The nearest value of another float type.
    pub fn convert_float(self, value: Value, to: Type) -> Value {
        self.raw_convert(value, to, UNNAMED)
    }

    pub fn compare_floats(self, predicate: u32, a: Value, b: Value) -> Value {
        self.raw_compare_floats(predicate, a, b, UNNAMED)
    }

    /// `integer`, cut or padded with its sign.
    pub fn resize_signed(self, integer: Value, to: Type) -> Value {
        self.raw_resize(integer, to, true, UNNAMED)
    }

    /// The same bits as another type.
    pub fn reinterpret(self, value: Value, to: Type) -> Value {
        match (value.ty().is_pointer(), to.is_pointer()) {
            (true, false) => self.pointer_to_integer(value, to, UNNAMED),
            (false, true) => self.integer_to_pointer(value, to, UNNAMED),
            _ => self.raw_reinterpret(value, to, UNNAMED),
        }
    }
}
