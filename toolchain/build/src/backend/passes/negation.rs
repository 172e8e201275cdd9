//! Repair: `ptxas` does not wrap the results of `neg.s16` and `abs.s16`.
//!
//! It computes them in 32 bits, so that `i16::MIN.wrapping_neg()` compares and widens as 32,768. With
//! the conversions written out, it narrows the result. This works on the PTX, since code generation
//! makes these instructions from others too.

pub(in crate::backend) fn wrap(ptx: &str) -> String {
    let lines = ptx.split_inclusive('\n');
    lines
        .map(|line| in_32_bits(line).unwrap_or_else(|| line.to_owned()))
        .collect()
}

fn in_32_bits(line: &str) -> Option<String> {
    let (operation, operands) = line.trim().split_once(".s16")?;
    let (result, source) = operands.trim().strip_suffix(';')?.split_once(", ")?;
    ["neg", "abs"].contains(&operation).then(|| {
        format!(
            "\t{{ .reg .b32 %wide; cvt.s32.s16 %wide, {source}; {operation}.s32 %wide, %wide; \
             cvt.u16.u32 {result}, %wide; }}\n"
        )
    })
}

#[test]
fn an_absolute_value_is_wrapped_too() {
    let wrapped = wrap("\tabs.s16 \t%rs2, %rs1;\n");
    assert!(
        wrapped.contains("%wide, %rs1; abs.s32 %wide, %wide; cvt.u16.u32 %rs2,"),
        "{wrapped}"
    );
}
