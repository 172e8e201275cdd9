//! The context, and the types, constants and attributes that live in it.

use std::ffi::c_char;

use super::{Attribute, Context, Metadata, Type, Value};

/// The one context of this process.
pub fn context() -> Context {
    thread_local!(static CONTEXT: Context = Context::create());
    CONTEXT.with(|context| *context)
}

impl Context {
    bind! {
        fn create() -> Context = LLVMContextCreate;
        pub fn void(self) -> Type = LLVMVoidTypeInContext;
        pub fn int(self, bits: u32) -> Type = LLVMIntTypeInContext;
        pub fn f16(self) -> Type = LLVMHalfTypeInContext;
        pub fn bf16(self) -> Type = LLVMBFloatTypeInContext;
        pub fn f32(self) -> Type = LLVMFloatTypeInContext;
        pub fn f64(self) -> Type = LLVMDoubleTypeInContext;
        pub fn pointer(self, address_space: u32) -> Type = LLVMPointerTypeInContext;
        pub(super) fn wrap(self, metadata: Metadata) -> Value = LLVMMetadataAsValue;
        fn attribute_kind(name: *const u8, len: usize) -> u32 = LLVMGetEnumAttributeKindForName;
        fn enum_attribute(self, kind: u32, value: u64) -> Attribute = LLVMCreateEnumAttribute;
        fn typed(self, kind: u32, ty: Type) -> Attribute = LLVMCreateTypeAttribute;
        fn keyed(self, key: *const u8, key_len: u32, value: *const u8, len: u32) -> Attribute = LLVMCreateStringAttribute;
        fn metadata_kind_id(self, name: *const u8, len: u32) -> u32 = LLVMGetMDKindIDInContext;
        fn metadata_string(self, text: *const c_char, len: usize) -> Metadata = LLVMMDStringInContext2;
        fn metadata_node(self, items: *const Metadata, len: usize) -> Metadata = LLVMMDNodeInContext2;
        fn temporary_node(self, items: *const Metadata, len: usize) -> Metadata = LLVMTemporaryMDNode;
    }

    pub(super) fn metadata_kind(self, name: &str) -> u32 {
        self.metadata_kind_id(name.as_ptr(), name.len() as u32)
    }
}

impl Attribute {
    /// The number of one of LLVM's own attributes.
    pub fn kind(name: &str) -> u32 {
        let kind = Context::attribute_kind(name.as_ptr(), name.len());
        assert_ne!(kind, 0, "LLVM has no attribute `{name}`");
        kind
    }

    /// One of LLVM's own attributes, such as `convergent`.
    pub fn flag(name: &str) -> Self {
        Self::number(name, 0)
    }

    /// One of LLVM's own attributes that takes a number, such as `align`.
    pub fn number(name: &str, value: u64) -> Self {
        context().enum_attribute(Self::kind(name), value)
    }

    /// One of LLVM's own attributes that takes a type, such as `byval`.
    pub fn of_type(name: &str, ty: Type) -> Self {
        context().typed(Self::kind(name), ty)
    }

    /// A `"key"="value"` attribute.
    pub fn text(key: &str, value: &str) -> Self {
        let (key_len, len) = (key.len() as u32, value.len() as u32);
        context().keyed(key.as_ptr(), key_len, value.as_ptr(), len)
    }
}

impl Metadata {
    bind! {
        fn replace_temporary(self, with: Metadata) = LLVMMetadataReplaceAllUsesWith;
    }

    pub fn string(text: &str) -> Self {
        context().metadata_string(text.as_ptr().cast(), text.len())
    }

    pub fn node(items: &[Self]) -> Self {
        context().metadata_node(items.as_ptr(), items.len())
    }

    /// A node whose first item is itself, as `llvm.loop` wants.
    pub fn loop_id(property: Self) -> Self {
        let placeholder = context().temporary_node(std::ptr::null(), 0);
        let node = Self::node(&[placeholder, property]);
        placeholder.replace_temporary(node);
        node
    }
}

impl Type {
    bind! {
        pub fn array(self, len: u64) -> Type = LLVMArrayType2;
        pub fn vector(self, len: u32) -> Type = LLVMVectorType;
        /// A constant of this float type.
        pub fn real(self, value: f64) -> Value = LLVMConstReal;
        pub fn undefined(self) -> Value = LLVMGetUndef;
        pub fn all_ones(self) -> Value = LLVMConstAllOnes;
        /// The address space of a pointer type.
        pub fn address_space(self) -> u32 = LLVMGetPointerAddressSpace;
        /// The size in bytes, as a constant expression.
        pub(super) fn size(self) -> Value = LLVMSizeOf;
        fn raw_array_len(self) -> u64 = LLVMGetArrayLength2;
        fn kind(self) -> u32 = LLVMGetTypeKind;
        fn width(self) -> u32 = LLVMGetIntTypeWidth;
        fn function_type(self, parameters: *const Type, count: u32, variadic: bool) -> Type = LLVMFunctionType;
        fn integer(self, value: u64, signed: bool) -> Value = LLVMConstInt;
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Type]) -> Type {
        self.function_type(parameters.as_ptr(), parameters.len() as u32, false)
    }

    /// The type of a function from `arguments` to this type.
    pub fn function_of(self, arguments: &[Value]) -> Type {
        self.function(&Vec::from_iter(arguments.iter().map(|it| it.ty())))
    }

    /// A constant of this integer type.
    pub fn constant(self, value: u64) -> Value {
        self.integer(value, false)
    }

    pub fn is_pointer(self) -> bool {
        const POINTER: u32 = 12;
        self.kind() == POINTER
    }

    /// The length of an array type.
    pub(super) fn array_len(self) -> Option<u64> {
        const ARRAY: u32 = 11;
        (self.kind() == ARRAY).then(|| self.raw_array_len())
    }

    /// The width of an integer type.
    pub fn int_bits(self) -> Option<u32> {
        const INTEGER: u32 = 8;
        (self.kind() == INTEGER).then(|| self.width())
    }
}
