//! Runs one function natively and as a kernel, over edge and seeded random inputs, and compares bits.
//!
//! A kernel crate lists expressions with [`suite!`], and its tests name the suites in [`tests!`].

#![cfg_attr(target_os = "cuda", no_std)]

mod bits;
#[cfg(not(target_os = "cuda"))]
mod compare;
#[cfg(not(target_os = "cuda"))]
mod inputs;

pub use bits::{Bits, Digest, digest};
#[cfg(not(target_os = "cuda"))]
pub use {compare::compare, inputs::Input};

/// Defines the kernel `$name`, which evaluates every expression for each input, and a module of that
/// name through which the host evaluates the same.
#[macro_export]
macro_rules! suite {
    ($name:ident($($argument:ident: $ty:ty),+) { $($case:expr;)+ }) => {
        #[doc = concat!("The expressions of `", stringify!($name), "`.")]
        pub mod $name {
            #[allow(unused_imports)]
            use super::*;

            /// The text of each expression.
            pub const CASES: &[&str] = &[$(stringify!($case)),+];

            /// The bits of each expression.
            #[inline(always)]
            pub fn evaluate(($($argument,)+): ($($ty,)+), results: &mut [u128; CASES.len()]) {
                let mut results = results.iter_mut();
                $(*results.next().unwrap() = $crate::Bits::bits($case);)+
            }
        }

        /// Evaluates the expressions for each input.
        #[cuda_std::kernel]
        pub fn $name(inputs: &[($($ty,)+)], results: cuda_std::Each<[u128; $name::CASES.len()]>) {
            for (i, results) in results {
                $name::evaluate(inputs[i], results);
            }
        }
    };
}

/// One test for each of the suites in `$module`, which runs on what `$kernels` gives.
#[macro_export]
macro_rules! tests {
    ($kernels:expr, $($module:ident)::+: $suites:tt) => {
        use $($module)::+ as suites;
        $crate::tests!(@each $kernels, $suites);
    };
    (@each $kernels:expr, [$($suite:ident),+ $(,)?]) => {$(
        #[test]
        fn $suite() {
            use suites::$suite::{CASES, evaluate};
            $crate::compare($kernels, CASES, evaluate, |inputs, results| suites::$suite(inputs, results));
        }
    )+};
}
