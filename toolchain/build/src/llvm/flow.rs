//! Comparisons, branches and phis.

use std::ffi::c_char;

use super::{
    Attribute, Block, Builder, Direct, FUNCTION, Metadata, Opcode, Type, Value, context, message,
};

/// `LLVMIntPredicate`: `==`, `!=`, then `>`, `>=`, `<`, `<=` unsigned, and the same four signed.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Predicate(u32);
impl Direct for Predicate {}

impl Predicate {
    pub const EQ: Self = Self(32);
    pub const NE: Self = Self(33);
    pub const UGT: Self = Self(34);
    pub const UGE: Self = Self(35);
    pub const ULT: Self = Self(36);
    pub const ULE: Self = Self(37);

    /// The predicate that holds where this one does not.
    pub fn inverse(self) -> Self {
        self.reorder([1, 0, 5, 4, 3, 2, 9, 8, 7, 6])
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        self.reorder([0, 1, 4, 5, 2, 3, 8, 9, 6, 7])
    }

    /// Whether it takes no operand for a signed number.
    pub fn is_unsigned(self) -> bool {
        self.0 <= Self::ULE.0
    }

    /// Whether it holds for equal operands.
    pub fn allows_equal(self) -> bool {
        matches!(self.0 - Self::EQ.0, 0 | 3 | 5 | 7 | 9)
    }

    fn reorder(self, places: [u32; 10]) -> Self {
        Self(Self::EQ.0 + places[(self.0 - Self::EQ.0) as usize])
    }
}

impl Value {
    bind! {
        pub fn predicate(self) -> Predicate = LLVMGetICmpPredicate;
        /// Whether the operands of this `or` share no bit.
        pub fn is_disjoint(self) -> bool = LLVMGetIsDisjoint;
        /// Whether the operand of this `zext` has its top bit clear.
        pub fn is_non_negative(self) -> bool = LLVMGetNNeg;
        pub fn set_condition(self, condition: Value) = LLVMSetCondition;
        fn metadata(self, kind: u32) -> Option<Value> = LLVMGetMetadata;
        fn print(self) -> *const c_char = LLVMPrintValueToString;
        fn as_alloca(self) -> Option<Value> = LLVMIsAAllocaInst;
        fn allocated_type(self) -> Type = LLVMGetAllocatedType;
        fn condition(self) -> Value = LLVMGetCondition;
        fn incoming_block(self, index: u32) -> Block = LLVMGetIncomingBlock;
        fn raw_add_incoming(self, values: *const Value, blocks: *const Block, count: u32) = LLVMAddIncoming;
    }

    /// The value of a constant integer of up to 64 bits, as a signed number.
    pub fn as_i64(self) -> Option<i64> {
        let unused = 64 - self.ty().int_bits()?;
        Some((self.as_u64()? << unused) as i64 >> unused)
    }

    /// The condition of a two-way branch, and its targets for `true` and for `false`.
    pub fn two_way_branch(self) -> Option<(Value, [Block; 2])> {
        if self.opcode() != Opcode::TWO_WAY_BRANCH {
            return None;
        }
        Some((self.condition(), self.block().successors().try_into().ok()?))
    }

    /// Tells the optimiser that this branch's condition is almost always true.
    pub fn expect_true(self) {
        let [often, seldom] = [2000, 1].map(|it| context().int(32).constant(it).as_metadata());
        let weights = [Metadata::string("branch_weights"), often, seldom];
        self.set_metadata("prof", Metadata::node(&weights));
    }

    /// Whether this latch's branch already says how its loop is to be unrolled.
    pub fn has_loop_hint(self) -> bool {
        let id = self.metadata(context().metadata_kind("llvm.loop"));
        id.is_some_and(|id| {
            id.operands()
                .into_iter()
                .skip(1)
                .any(|it| message(it.print()).contains("loop.unroll"))
        })
    }

    /// The size of the stack slot that this makes, where it is an array of bytes as rustc's are.
    pub fn stack_bytes(self) -> Option<u64> {
        let ty = self.as_alloca()?.allocated_type();
        let len = ty.array_len()?;
        (ty == context().int(8).array(len)).then_some(len)
    }

    /// The values of a phi, each with the block that it comes from.
    pub fn incoming(self) -> Vec<(Value, Block)> {
        let with_block = |(index, value)| (value, self.incoming_block(index));
        (0..).zip(self.operands()).map(with_block).collect()
    }

    pub fn add_incoming(self, value: Value, from: Block) {
        self.raw_add_incoming(&raw const value, &raw const from, 1);
    }

    /// Whether this is a call that other threads may have to make together with this one.
    pub fn is_convergent_call(self) -> bool {
        let kind = Attribute::kind("convergent");
        self.callee().is_some_and(|callee| {
            let own = callee
                .as_function()
                .and_then(|it| it.attribute_at(FUNCTION, kind));
            own.or(self.call_attribute(FUNCTION, kind)).is_some()
        })
    }
}

impl Block {
    bind! {
        /// The block as an operand of a branch.
        pub fn as_value(self) -> Value = LLVMBasicBlockAsValue;
    }

    /// The blocks that branch here, once for each edge.
    pub fn predecessors(self) -> Vec<Block> {
        let users = self.as_value().users().into_iter();
        users
            .filter_map(Value::as_instruction)
            .map(Value::block)
            .collect()
    }
}

impl Builder {
    bind! {
        /// Ends the block with a choice between two that exist.
        pub fn branch_to(self, condition: Value, yes: Block, no: Block) -> Value = LLVMBuildCondBr;
        fn current_block(self) -> Block = LLVMGetInsertBlock;
        fn raw_return(self, value: Option<Value>) -> Value = LLVMBuildRet;
    }

    instructions! {
        /// A phi with no values yet.
        pub fn phi(self, ty: Type) = LLVMBuildPhi;
        pub fn compare(self, predicate: Predicate, left: Value, right: Value) = LLVMBuildICmp;
        /// `predicate` is an `LLVMRealPredicate`.
        pub fn compare_floats(self, predicate: u32, left: Value, right: Value) = LLVMBuildFCmp;
    }

    /// Ends the block, and returns the new blocks for `true` and for `false`.
    pub fn branch(self, condition: Value) -> [Block; 2] {
        let blocks = [(); 2].map(|()| self.current_block().function().add_block());
        self.branch_to(condition, blocks[0], blocks[1]);
        blocks
    }

    /// Returns the result of `instruction`, if it has one.
    pub fn return_value(self, instruction: Value) {
        self.raw_return(Some(instruction).filter(|it| it.ty() != context().void()));
    }
}
