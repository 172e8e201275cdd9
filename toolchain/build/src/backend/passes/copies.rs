//! Repair: NVPTX copies and fills long runs of memory a byte at a time, whatever their alignment.
//!
//! `ptxas` then unrolls that loop and holds each byte in a register, so moving a 160-byte struct
//! takes 160 of them. Here the loop moves the widest words that the alignment allows.

use crate::llvm::{Builder, Linkage, Module, TargetMachine, Value, context};

/// NVPTX expands a shorter run well by itself.
const SHORTEST: u64 = 128;
const WIDEST: u64 = 16;

#[derive(Clone, Copy)]
enum Run {
    Copy,
    Fill,
}

pub(in crate::backend) fn widen(machine: TargetMachine, module: Module) {
    let mut changed = false;
    for (intrinsic, run) in [
        ("llvm.memcpy.p0.p0.i64", Run::Copy),
        ("llvm.memset.p0.i64", Run::Fill),
    ] {
        for call in module.calls_to(intrinsic) {
            let Some(width) = width(call, run) else {
                continue;
            };
            let whole = call.operand(2).as_u64().is_some_and(|len| len % width == 0);
            let name = format!("__warpsmith_{intrinsic}.{width}.{whole}");
            if module.function(&name).is_none() {
                let helper = Module::parse(&helper(&name, run, width, whole));
                machine.adopt(helper);
                module.link(helper);
                module
                    .function(&name)
                    .expect("it was linked")
                    .set_linkage(Linkage::INTERNAL);
            }
            changed = true;
            Builder::before(call).call(module, &name, context().void(), &call.arguments()[..3]);
            call.erase();
        }
    }
    if changed {
        machine.run(module, "always-inline");
    }
}

/// The bytes in a word, if `call` gains from having words.
fn width(call: Value, run: Run) -> Option<u64> {
    let width = match run {
        Run::Copy => call.argument_alignment(0).min(call.argument_alignment(1)),
        Run::Fill => call.argument_alignment(0),
    };
    let short = call.operand(2).as_u64().is_some_and(|len| len < SHORTEST);
    let volatile = !call.operand(3).is_null();
    (width > 1 && !short && !volatile).then_some(width.min(WIDEST))
}

/// A function that moves whole words, and then any bytes that are left, unless the run is `whole`.
fn helper(name: &str, run: Run, width: u64, whole: bool) -> String {
    let sweep = |part: &str, width: u64, before: &str, start: &str, end: &str, after: &str| {
        let (ty, ones) = (
            format!("i{}", 8 * width),
            (u128::MAX / 255) >> (128 - 8 * width),
        );
        let value = match run {
            Run::Copy => format!(
                "%{part}.from = getelementptr inbounds i8, ptr %source, i64 %{part}.at
                 %{part}.value = load {ty}, ptr %{part}.from, align {width}"
            ),
            Run::Fill if width == 1 => format!("%{part}.value = bitcast i8 %source to i8"),
            Run::Fill => format!(
                "%{part}.byte = zext i8 %source to {ty}
                 %{part}.value = mul {ty} %{part}.byte, {ones}"
            ),
        };
        format!(
            "{part}:
                %{part}.at = phi i64 [{start}, %{before}], [%{part}.next, %{part}.body]
                %{part}.more = icmp ult i64 %{part}.at, {end}
                br i1 %{part}.more, label %{part}.body, label %{after}
            {part}.body:
                {value}
                %{part}.to = getelementptr inbounds i8, ptr %target, i64 %{part}.at
                store {ty} %{part}.value, ptr %{part}.to, align {width}
                %{part}.next = add nuw i64 %{part}.at, {width}
                br label %{part}"
        )
    };
    let source = match run {
        Run::Copy => "ptr",
        Run::Fill => "i8",
    };
    format!(
        "define void @{name}(ptr %target, {source} %source, i64 %len) alwaysinline nounwind {{
        start:
            %whole = and i64 %len, -{width}
            br label %words
        {}
        {}
        end:
            ret void
        }}",
        sweep("words", width, "start", "0", "%whole", "bytes"),
        match whole {
            true => "bytes: br label %end".into(),
            false => sweep("bytes", 1, "words", "%whole", "%len", "end"),
        },
    )
}
