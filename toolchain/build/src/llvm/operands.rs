//! Looking into instructions and constants alike, and changing what they use.

use super::{Attribute, Opcode, Type, Value};

impl Value {
    bind! {
        pub fn set_operand(self, index: u32, value: Value) = LLVMSetOperand;
        pub fn as_constant(self) -> Option<Value> = LLVMIsAConstant;
        pub fn as_variable(self) -> Option<Value> = LLVMIsAGlobalVariable;
        pub fn is_undefined(self) -> bool = LLVMIsUndef;
        pub fn is_null(self) -> bool = LLVMIsNull;
        pub fn is_thread_local(self) -> bool = LLVMIsThreadLocal;
        pub fn set_thread_local(self, yes: bool) = LLVMSetThreadLocal;
        pub fn set_constant(self, yes: bool) = LLVMSetGlobalConstant;
        /// The type whose size an offset counts in.
        pub fn stride_type(self) -> Type = LLVMGetGEPSourceElementType;
        /// The function type of a call.
        pub fn called_type(self) -> Type = LLVMGetCalledFunctionType;
        pub fn remove_attribute(self, at: u32, kind: u32) = LLVMRemoveEnumAttributeAtIndex;
        pub fn attribute_at(self, at: u32, kind: u32) -> Option<Attribute> = LLVMGetEnumAttributeAtIndex;
        pub(super) fn call_attribute(self, at: u32, kind: u32) -> Option<Attribute> = LLVMGetCallSiteEnumAttribute;
        fn operand_count(self) -> u32 = LLVMGetNumOperands;
        fn as_expression(self) -> Option<Value> = LLVMIsAConstantExpr;
        fn expression_opcode(self) -> Opcode = LLVMGetConstOpcode;
    }

    pub fn operands(self) -> Vec<Value> {
        (0..self.operand_count()).map(|i| self.operand(i)).collect()
    }

    /// An argument that `cuda_std` gives a constant for, in a call that the back end replaces.
    pub fn constant_argument(self, index: u32) -> u64 {
        let constant = self.operand(index).as_u64();
        constant.expect("`cuda_std` passes a constant")
    }

    /// What this instruction or constant expression does.
    pub fn operation(self) -> Option<Opcode> {
        let constant = || self.as_expression().map(Self::expression_opcode);
        self.as_instruction().map(Self::opcode).or_else(constant)
    }

    /// The name after `llvm.`, if this calls an intrinsic.
    pub fn intrinsic(self) -> Option<String> {
        let name = self.as_instruction()?.callee()?.as_function()?.name();
        name.strip_prefix("llvm.").map(String::from)
    }

    /// The alignment that this call promises for a pointer among its arguments.
    pub fn argument_alignment(self, index: u32) -> u64 {
        let promise = self.call_attribute(index + 1, Attribute::kind("align"));
        promise.map_or(1, Attribute::value)
    }

    /// The parameters of a function that point to their own copy of the argument.
    pub fn copied_parameters(self) -> impl Iterator<Item = Value> {
        let by_value = Attribute::kind("byval");
        (1..)
            .zip(self.parameters())
            .filter_map(move |(at, it)| self.attribute_at(at, by_value).map(|_| it))
    }

    /// The instructions and variables that use this global, directly or inside a constant.
    pub fn holders(self) -> Vec<Value> {
        let through = |user: Value| match user.as_instruction().or(user.as_variable()) {
            Some(holder) => vec![holder],
            None => user.holders(),
        };
        self.users().into_iter().flat_map(through).collect()
    }
}

impl Attribute {
    bind! {
        fn value(self) -> u64 = LLVMGetEnumAttributeValue;
    }
}
