//! The back end's changes to LLVM IR, one to a file. [`super::Job`] and
//! [`super::optimise`] give their order.
//!
//! Some give what rustc cannot express. Others repair a fault of rustc, LLVM or `ptxas`, name it,
//! and can go when it is fixed upstream.

pub(super) mod address_spaces;
pub(super) mod asm_positions;
pub(super) mod atomics;
pub(super) mod bounds_checks;
pub(super) mod c_math;
pub(super) mod calls;
pub(super) mod cells;
pub(super) mod checks;
pub(super) mod convergence;
pub(super) mod copies;
pub(super) mod entries;
pub(super) mod floats;
pub(super) mod formatting;
pub(super) mod halves;
pub(super) mod inverse_roots;
pub(super) mod iterators;
pub(super) mod libcalls;
pub(super) mod line_tables;
pub(super) mod local_arrays;
pub(super) mod locals;
pub(super) mod messages;
pub(super) mod narrow_compares;
pub(super) mod negation;
pub(super) mod nulls;
pub(super) mod offsets;
pub(super) mod panic_paths;
pub(super) mod panics;
pub(super) mod printing;
pub(super) mod shared_bases;
pub(super) mod signs;
pub(super) mod ties;
pub(super) mod undefined;
pub(super) mod unroll;
pub(super) mod visibility;
