//! Turns loops over iterators into the counted loops that LLVM can analyse.
//!
//! `next` returns an `Option`, on which its caller at once branches. Only jump threading joins that
//! branch to the one inside `next`, and LLVM skips the pass on a GPU. Even `for i in 0..n` is then
//! left with `i += (i < n) as usize`. So the pass runs here as if for no machine, before anything has
//! merged the branches into selects. It never copies a convergent call.

use crate::llvm::Module;

/// A niche's test becomes a comparison only in `instcombine`, so threading runs again after it.
const PASSES: &str = "cgscc(inline,function(lower-expect,sroa,early-cse,jump-threading,\
                      instcombine<no-verify-fixpoint>,jump-threading))";

pub(in crate::backend) fn thread(module: Module) {
    // With no machine to ask, the inliner wants these equal in caller and callee. NVPTX ignores them.
    for function in module.functions() {
        function.remove_text_attribute("target-cpu");
        function.remove_text_attribute("target-features");
    }
    module.run_for(None, PASSES);
}
