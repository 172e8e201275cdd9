//! Gives libdevice's functions to code that declares those of C's `math.h`, such as `sinf`.
//!
//! Otherwise some would come from Rust's own `libm`, which is slow on a GPU, and the rest from nowhere.

use crate::llvm::Module;

/// The names for `f64`. Those for `f32` end in an `f`.
const FUNCTIONS: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc \
    exp exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ilogb j0 j1 jn ldexp lgamma \
    llrint llround log log10 log1p log2 logb modf nearbyint nextafter pow remainder remquo rint round \
    scalbn sin sincos sinh tan tanh tgamma trunc y0 y1 yn";

/// Whether [`redirect`] replaces a declaration of `symbol`.
pub(crate) fn is_c_math(symbol: &str) -> bool {
    let mut names = FUNCTIONS.split_whitespace().chain(["sqrt"]);
    names.any(|name| matches!(symbol.strip_prefix(name), Some("" | "f")))
}

pub(in crate::backend) fn redirect(module: Module) {
    let both = |name: &str| [format!("{name}f"), name.to_owned()];
    let names = FUNCTIONS.split_whitespace().flat_map(both);
    let same = names.map(|name| (format!("__nv_{name}"), name));
    // `__nv_sqrtf` is approximate unless a module asks otherwise.
    let roots = [("__nv_fsqrt_rn", "sqrtf"), ("__nv_dsqrt_rn", "sqrt")];
    for (replacement, name) in same.chain(roots.map(|(to, from)| (to.into(), from.into()))) {
        if let Some(function) = module.function(&name).filter(|it| it.is_declaration()) {
            function.replace_uses(module.declare(&replacement, function.value_type()));
            function.delete_function();
        }
    }
}
