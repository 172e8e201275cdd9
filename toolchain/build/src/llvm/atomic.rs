//! Atomic instructions.

use super::{Builder, Context, Direct, Opcode, Value};

/// `LLVMAtomicOrdering`.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Order(u32);
impl Direct for Order {}

impl Order {
    pub const RELAXED: Self = Self(2);
    pub const ACQUIRE: Self = Self(4);
    pub const RELEASE: Self = Self(5);
    pub const ACQ_REL: Self = Self(6);
    pub const SEQ_CST: Self = Self(7);
}

/// `LLVMAtomicRMWBinOp`.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Update(u32);
impl Direct for Update {}

impl Update {
    pub const SWAP: Self = Self(0);
    pub const ADD: Self = Self(1);
    pub const SUB: Self = Self(2);
    pub const AND: Self = Self(3);
    pub const OR: Self = Self(5);
    pub const XOR: Self = Self(6);
    pub const MAX: Self = Self(7);
    pub const MIN: Self = Self(8);
    pub const UNSIGNED_MAX: Self = Self(9);
    pub const UNSIGNED_MIN: Self = Self(10);
    pub const FLOAT_ADD: Self = Self(11);
}

impl Context {
    bind! {
        fn raw_scope(self, name: *const u8, len: usize) -> u32 = LLVMGetSyncScopeID;
    }

    /// The number of the synchronisation scope `name`.
    pub fn scope(self, name: &str) -> u32 {
        self.raw_scope(name.as_ptr(), name.len())
    }
}

impl Value {
    bind! {
        pub fn is_atomic(self) -> bool = LLVMIsAtomic;
        pub fn order(self) -> Order = LLVMGetOrdering;
        pub fn set_order(self, order: Order) = LLVMSetOrdering;
        pub fn scope(self) -> u32 = LLVMGetAtomicSyncScopeID;
        pub fn set_scope(self, scope: u32) = LLVMSetAtomicSyncScopeID;
        pub fn update(self) -> Update = LLVMGetAtomicRMWBinOp;
    }

    /// The address that an atomic instruction accesses. A fence has none.
    pub fn atomic_address(self) -> Option<Value> {
        let index = u32::from(self.opcode() == Opcode::STORE);
        (self.is_atomic() && self.opcode() != Opcode::FENCE).then(|| self.operand(index))
    }
}

impl Builder {
    bind! {
        pub fn atomic_update(self, update: Update, address: Value, value: Value, order: Order, scope: u32) -> Value = LLVMBuildAtomicRMWSyncScope;
        pub fn compare_exchange(self, address: Value, current: Value, new: Value, success: Order, failure: Order, scope: u32) -> Value = LLVMBuildAtomicCmpXchgSyncScope;
    }

    instructions! {
        pub fn fence(self, order: Order, scope: u32) = LLVMBuildFenceSyncScope;
    }
}
