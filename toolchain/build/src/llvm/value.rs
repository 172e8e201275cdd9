//! Globals, functions, blocks and instructions.

use std::ffi::c_char;

use super::{
    Attribute, Block, Context, Direct, Metadata, Type, Use, Value, borrowed, c_string, context,
    list, message,
};

/// The attribute position of a function itself. Parameter `n` is at `n + 1`.
pub const FUNCTION: u32 = u32::MAX;

/// `LLVMLinkage`.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Linkage(u32);
impl Direct for Linkage {}

impl Linkage {
    pub const EXTERNAL: Self = Self(0);
    /// Linked only where something refers to it, and then once.
    pub const ON_DEMAND: Self = Self(3);
    pub const INTERNAL: Self = Self(8);
    pub const PRIVATE: Self = Self(9);

    pub fn is_local(self) -> bool {
        self == Self::INTERNAL || self == Self::PRIVATE
    }
}

/// `LLVMOpcode`.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Opcode(u32);
impl Direct for Opcode {}

impl Opcode {
    pub const UNREACHABLE: Self = Self(7);
    pub const ADD: Self = Self(8);
    pub const FADD: Self = Self(9);
    pub const SUB: Self = Self(10);
    pub const FSUB: Self = Self(11);
    pub const MUL: Self = Self(12);
    pub const FMUL: Self = Self(13);
    pub const UDIV: Self = Self(14);
    pub const FDIV: Self = Self(16);
    pub const FREM: Self = Self(19);
    pub const SHL: Self = Self(20);
    pub const AND: Self = Self(23);
    pub const OR: Self = Self(24);
    pub const XOR: Self = Self(25);
    pub const ALLOCA: Self = Self(26);
    pub const LOAD: Self = Self(27);
    pub const STORE: Self = Self(28);
    pub const OFFSET: Self = Self(29);
    pub const TRUNC: Self = Self(30);
    pub const ZEXT: Self = Self(31);
    pub const SEXT: Self = Self(32);
    pub const FP_TO_UI: Self = Self(33);
    pub const FP_TO_SI: Self = Self(34);
    pub const UI_TO_FP: Self = Self(35);
    pub const SI_TO_FP: Self = Self(36);
    pub const FP_TRUNC: Self = Self(37);
    pub const FP_EXT: Self = Self(38);
    pub const PTR_TO_INT: Self = Self(39);
    pub const INT_TO_PTR: Self = Self(40);
    pub const BIT_CAST: Self = Self(41);
    pub const ICMP: Self = Self(42);
    pub const FCMP: Self = Self(43);
    pub const PHI: Self = Self(44);
    pub const CALL: Self = Self(45);
    pub const SELECT: Self = Self(46);
    pub const FENCE: Self = Self(55);
    pub const COMPARE_EXCHANGE: Self = Self(56);
    pub const ATOMIC_UPDATE: Self = Self(57);
    pub const CAST_SPACE: Self = Self(60);
    pub const FNEG: Self = Self(66);
    pub const FREEZE: Self = Self(68);
    pub const TWO_WAY_BRANCH: Self = Self(71);
}

/// Any value.
impl Value {
    bind! {
        pub fn ty(self) -> Type = LLVMTypeOf;
        pub fn replace_uses(self, with: Value) = LLVMReplaceAllUsesWith;
        pub fn operand(self, index: u32) -> Value = LLVMGetOperand;
        pub fn as_function(self) -> Option<Value> = LLVMIsAFunction;
        pub fn as_instruction(self) -> Option<Value> = LLVMIsAInstruction;
        pub fn as_inline_asm(self) -> Option<Value> = LLVMIsAInlineAsm;
        pub fn as_metadata(self) -> Metadata = LLVMValueAsMetadata;
        pub fn asm_has_side_effects(self) -> bool = LLVMGetInlineAsmHasSideEffects;
        /// This constant pointer, in another address space.
        pub fn cast_address_space(self, to: Type) -> Value = LLVMConstAddrSpaceCast;
        fn as_constant_float(self) -> Option<Value> = LLVMIsAConstantFP;
        fn raw_double(self, inexact: *mut u32) -> f64 = LLVMConstRealGetDouble;
        fn as_constant_int(self) -> Option<Value> = LLVMIsAConstantInt;
        fn zero_extended(self) -> u64 = LLVMConstIntGetZExtValue;
        fn raw_bytes(self, len: *mut usize) -> *const u8 = LLVMGetAsString;
        fn raw_name(self, len: *mut usize) -> *const c_char = LLVMGetValueName2;
        fn raw_set_name(self, name: *const u8, len: usize) = LLVMSetValueName2;
        fn first_use(self) -> Option<Use> = LLVMGetFirstUse;
    }

    pub fn name(self) -> String {
        let mut len = 0;
        borrowed(self.raw_name(&raw mut len), len)
    }

    pub fn set_name(self, name: &str) {
        self.raw_set_name(name.as_ptr(), name.len());
    }

    /// The name as the Rust source has it.
    pub fn rust_name(self) -> String {
        format!("{:#}", rustc_demangle::demangle(&self.name()))
    }

    /// The value of a constant integer of up to 64 bits.
    pub fn as_u64(self) -> Option<u64> {
        self.as_constant_int().map(Self::zero_extended)
    }

    /// The value of a constant float.
    pub fn as_f64(self) -> Option<f64> {
        let mut inexact = 0;
        Some(self.as_constant_float()?.raw_double(&raw mut inexact))
    }

    /// The contents of a constant byte array.
    pub fn bytes(self) -> Vec<u8> {
        let mut len = 0;
        let bytes = self.raw_bytes(&raw mut len);
        // SAFETY: LLVM returned this pointer and length together.
        unsafe { std::slice::from_raw_parts(bytes, len) }.to_vec()
    }

    /// What uses this value, once for each use.
    pub fn users(self) -> Vec<Value> {
        let uses = list(self.first_use(), Use::next);
        uses.into_iter().map(Use::user).collect()
    }
}

impl Use {
    bind! {
        fn next(self) -> Option<Use> = LLVMGetNextUse;
        fn user(self) -> Value = LLVMGetUser;
    }
}

/// Functions and global variables.
impl Value {
    bind! {
        pub fn is_declaration(self) -> bool = LLVMIsDeclaration;
        pub fn linkage(self) -> Linkage = LLVMGetLinkage;
        pub fn set_linkage(self, linkage: Linkage) = LLVMSetLinkage;
        pub fn alignment(self) -> u32 = LLVMGetAlignment;
        pub fn set_alignment(self, bytes: u32) = LLVMSetAlignment;
        /// The type of a function, or of what a variable holds.
        pub fn value_type(self) -> Type = LLVMGlobalGetValueType;
        pub fn initializer(self) -> Option<Value> = LLVMGetInitializer;
        pub fn set_initializer(self, value: Value) = LLVMSetInitializer;
        pub fn set_externally_initialized(self, yes: bool) = LLVMSetExternallyInitialized;
        pub fn delete_variable(self) = LLVMDeleteGlobal;
        fn raw_section(self) -> *const c_char = LLVMGetSection;
        fn raw_set_section(self, name: *const c_char) = LLVMSetSection;
        fn set_visibility(self, visibility: u32) = LLVMSetVisibility;
        pub(super) fn next_variable(self) -> Option<Value> = LLVMGetNextGlobal;
    }

    /// The `link_section`, or nothing.
    pub fn section(self) -> String {
        let name = self.raw_section();
        if name.is_null() {
            String::new()
        } else {
            message(name)
        }
    }

    pub fn set_section(self, name: &str) {
        self.raw_set_section(c_string(name).as_ptr());
    }

    /// Makes this definition private to its module.
    pub fn internalize(self) {
        self.set_visibility(0);
        self.set_linkage(Linkage::INTERNAL);
    }
}

/// Functions.
impl Value {
    bind! {
        pub fn set_calling_convention(self, convention: u32) = LLVMSetFunctionCallConv;
        pub fn add_attribute(self, at: u32, attribute: Attribute) = LLVMAddAttributeAtIndex;
        pub fn append_block(self, block: Block) = LLVMAppendExistingBasicBlock;
        pub fn delete_function(self) = LLVMDeleteFunction;
        fn remove_keyed(self, at: u32, key: *const u8, len: u32) = LLVMRemoveStringAttributeAtIndex;
        fn parameter_count(self) -> u32 = LLVMCountParams;
        fn parameter(self, index: u32) -> Value = LLVMGetParam;
        fn raw_add_block(context: Context, function: Value, name: *const c_char) -> Block = LLVMAppendBasicBlockInContext;
        fn first_block(self) -> Option<Block> = LLVMGetFirstBasicBlock;
        fn keyed(self, at: u32, key: *const u8, len: u32) -> Option<Attribute> = LLVMGetStringAttributeAtIndex;
        pub(super) fn next_function(self) -> Option<Value> = LLVMGetNextFunction;
    }

    pub fn has_text_attribute(self, key: &str) -> bool {
        self.keyed(FUNCTION, key.as_ptr(), key.len() as u32)
            .is_some()
    }

    pub fn remove_text_attribute(self, key: &str) {
        self.remove_keyed(FUNCTION, key.as_ptr(), key.len() as u32);
    }

    pub fn parameters(self) -> impl Iterator<Item = Value> {
        (0..self.parameter_count()).map(move |index| self.parameter(index))
    }

    /// Adds an empty block to this function.
    pub fn add_block(self) -> Block {
        Self::raw_add_block(context(), self, c"".as_ptr())
    }

    pub fn blocks(self) -> Vec<Block> {
        list(self.first_block(), Block::next)
    }

    pub fn instructions(self) -> Vec<Value> {
        let blocks = self.blocks().into_iter();
        blocks.flat_map(Block::instructions).collect()
    }

    /// The instructions that call this function.
    pub fn calls(self) -> Vec<Value> {
        let mut users = self.users();
        users.retain(|user| user.as_instruction().and_then(Value::callee) == Some(self));
        users
    }
}

/// Instructions.
impl Value {
    bind! {
        pub fn opcode(self) -> Opcode = LLVMGetInstructionOpcode;
        pub fn block(self) -> Block = LLVMGetInstructionParent;
        pub fn erase(self) = LLVMInstructionEraseFromParent;
        pub fn add_call_attribute(self, at: u32, attribute: Attribute) = LLVMAddCallSiteAttribute;
        pub fn remove_call_attribute(self, at: u32, kind: u32) = LLVMRemoveCallSiteEnumAttribute;
        pub fn takes_fast_math_flags(self) -> bool = LLVMCanValueUseFastMathFlags;
        pub fn fast_math_flags(self) -> u32 = LLVMGetFastMathFlags;
        pub fn set_fast_math_flags(self, flags: u32) = LLVMSetFastMathFlags;
        fn called_value(self) -> Value = LLVMGetCalledValue;
        fn argument_count(self) -> u32 = LLVMGetNumArgOperands;
        fn successor_count(self) -> u32 = LLVMGetNumSuccessors;
        fn successor(self, index: u32) -> Block = LLVMGetSuccessor;
        fn next_instruction(self) -> Option<Value> = LLVMGetNextInstruction;
        fn raw_set_metadata(self, kind: u32, node: Option<Value>) = LLVMSetMetadata;
    }

    /// What this instruction calls, if it is a call: a function, inline assembly or a pointer.
    pub fn callee(self) -> Option<Value> {
        (self.opcode() == Opcode::CALL).then(|| self.called_value())
    }

    /// The arguments of a call.
    pub fn arguments(self) -> Vec<Value> {
        (0..self.argument_count())
            .map(|i| self.operand(i))
            .collect()
    }

    pub fn set_metadata(self, kind: &str, node: Metadata) {
        self.raw_set_metadata(context().metadata_kind(kind), Some(context().wrap(node)));
    }

    pub fn remove_metadata(self, kind: &str) {
        self.raw_set_metadata(context().metadata_kind(kind), None);
    }

    /// Erases this instruction in favour of `value`.
    pub fn replace(self, value: Value) {
        self.replace_uses(value);
        self.erase();
    }
}

impl Block {
    bind! {
        pub fn function(self) -> Value = LLVMGetBasicBlockParent;
        pub fn terminator(self) -> Value = LLVMGetBasicBlockTerminator;
        pub fn detach(self) = LLVMRemoveBasicBlockFromParent;
        fn next(self) -> Option<Block> = LLVMGetNextBasicBlock;
        fn first_instruction(self) -> Option<Value> = LLVMGetFirstInstruction;
    }

    pub fn instructions(self) -> Vec<Value> {
        list(self.first_instruction(), Value::next_instruction)
    }

    pub fn successors(self) -> Vec<Block> {
        let end = self.terminator();
        (0..end.successor_count())
            .map(|i| end.successor(i))
            .collect()
    }
}
