//! The instruction set, one module for each family.
//!
//! To add an instruction, write a function that consumes its modifiers and operands from a
//! [`Decoder`] and emits operations, and name it in [`decode`].

mod atomic;
pub mod barrier;
mod bits;
mod compare;
mod control;
mod convert;
mod float;
mod integer;
pub mod lanes;
pub mod memory;
mod moves;
pub mod number;
pub mod special;
pub mod system;
pub mod tensor;
pub mod warp;

use crate::Kind;
use crate::machine::first;
use crate::program::{Decoded, Decoder};

pub fn decode(d: &mut Decoder) -> Decoded {
    let is_float = d.peek_ty().is_some_and(|ty| ty.format().is_some());
    let opcode = d.opcode;
    match opcode {
        "add" | "sub" | "mul" | "mad" | "fma" | "div" | "sqrt" | "rcp" if is_float => {
            float::rounded(d)
        }
        "min" | "max" if is_float => float::extreme(d),
        "abs" | "neg" | "copysign" if is_float => float::sign(d),
        "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => float::approximate(d),
        "testp" => float::classify(d),
        "add" | "sub" | "addc" | "subc" => integer::add(d),
        "mul" | "mad" | "madc" | "mul24" | "mad24" => integer::multiply(d),
        "div" | "rem" | "min" | "max" | "abs" | "neg" | "sad" => integer::other(d),
        "dp4a" | "dp2a" => integer::dot(d),
        "and" | "or" | "xor" | "not" | "cnot" | "lop3" => bits::logic(d),
        "shl" | "shr" | "shf" => bits::shift(d),
        "popc" | "clz" | "bfind" | "brev" | "fns" => bits::count(d),
        "bfe" | "bfi" | "bmsk" | "szext" => bits::field(d),
        "prmt" => bits::permute(d),
        "setp" | "set" => compare::compare(d),
        "selp" | "slct" => compare::select(d),
        "cvt" => convert::convert(d),
        "mov" => moves::mov(d),
        "cvta" | "isspacep" => moves::address(d),
        "ld" | "ldu" => memory::load(d),
        "st" => memory::store(d),
        "prefetch" | "prefetchu" | "createpolicy" | "applypriority" | "griddepcontrol"
        | "pmevent" | "setmaxnreg" => memory::hint(d),
        "atom" | "red" => atomic::atomic(d),
        "fence" | "membar" => atomic::fence(d),
        "bar" | "barrier" if d.has("warp") => warp::sync(d),
        "barrier" if d.has("cluster") => tensor::cluster::barrier(d),
        "bar" | "barrier" => barrier::barrier(d),
        "shfl" => warp::shuffle(d),
        "vote" | "match" | "redux" | "elect" => warp::combine(d),
        "activemask" => warp::active_mask(d),
        "bra" | "brx" | "ret" | "exit" | "trap" | "brkpt" | "nanosleep" => control::control(d),
        "call" => control::call(d),
        "cp" => tensor::copy::decode(d),
        "mbarrier" => tensor::mbarrier::decode(d),
        "mapa" => tensor::cluster::map_address(d),
        "ldmatrix" => tensor::fragments::load(d),
        "stmatrix" => tensor::fragments::store(d),
        "mma" => tensor::product::warp(d),
        "wgmma" => tensor::product::warpgroup(d),
        "alloca"
        | "clusterlaunchcontrol"
        | "discard"
        | "getctarank"
        | "movmatrix"
        | "multimem"
        | "stackrestore"
        | "stacksave"
        | "suld"
        | "suq"
        | "sured"
        | "sust"
        | "tcgen05"
        | "tensormap"
        | "tex"
        | "tld4"
        | "txq"
        | "wmma" => lacking(d),
        _ => Err("it is no instruction, or the simulator lacks it".into()),
    }
}

/// An instruction that fails only if it is reached, so that the module's other kernels still run.
pub fn lacking(d: &mut Decoder) -> Decoded {
    let opcode = d.opcode;
    let headline = format!("the simulator lacks the instruction `{opcode}{}`", d.rest());
    d.run(move |cx| {
        cx.fail(
            Kind::IllegalInstruction,
            &headline,
            first(cx.mask),
            "reaches it",
        )
    });
    Ok(())
}
