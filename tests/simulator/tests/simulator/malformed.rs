//! Bad PTX gets an error with its line, never a panic or a hang.

use warpsmith::sim::{Kind, with_settings};

use crate::raw::{Driver, Failure, HEADER};

const INVALID_PTX: u32 = 218;

/// A right module that has most of the grammar.
const SAMPLE: &str = r#".file 1 "kernel.rs"
.extern .func (.param .b64 result) malloc(.param .b64 size);
.global .align 4 .b8 table[8] = {1, 2, 3, 4, 0xFF(twice), 0xFF00(twice)};
.const .f32 scale[2] = {0f3F800000, 2.5e-1};
.global .u64 pointers[] = {generic(table) + 4, twice};
.extern .shared .align 16 .b8 dynamic[];
.func (.param .b32 result) twice(.param .b32 value) {
    .reg .b32 %r<3>;
    ld.param.b32 %r1, [value];
    shl.b32 %r2, %r1, 1;
    st.param.b32 [result + 0], %r2;
    ret;
}
.visible .entry main(.param .u64 .ptr .global .align 4 data) .maxntid 64, 1, 1 {
    .local .align 8 .b8 depot[16];
    .shared .align 4 .b32 tile[64];
    .reg .pred %p<3>; .reg .b16 %h<3>; .reg .b32 %r<9>; .reg .b64 %d<5>; .reg .b128 %q;
    .loc 1 7 5
    ld.param.u64 %d0, [data];
    mov.u32 %r0, %tid.x;
    mad.wide.u32 %d1, %r0, 16, %d0;
    ld.global.v4.b32 {%r1, %r2, %r3, %r4}, [%d1];
    mov.u32 %r5, tile;
    mad.lo.s32 %r5, %r0, 4, %r5;
    st.shared.b32 [%r5], %r1;
    barrier.red.popc.u32 %r6, 0, !%p0;
    shfl.sync.bfly.b32 %r2 | %p1, %r0, 1, 31, -1;
    mov.b32 {%h0, %h1}, %r2;
    fma.rn.f16 %h2, %h0, %h1, %h0;
    cvt.rzi.s32.f32 %r3, %r4;
    mov.b128 %q, {%d0, %d1};
    atom.acq_rel.gpu.global.add.u32 %r4, [table], 1;
    st.local.b64 [depot + 8], %d1;
    .shared .align 16 .b8 staged[1024];
    .shared .b64 arrivals;
    mov.u32 %r8, staged;
    mad.lo.s32 %r8, %r0, 16, %r8;
    cp.async.cg.shared.global [%r8], [%d1], 16, 8;
    cp.async.wait_all;
    setp.eq.u32 %p1, %r0, 0;
    @%p1 mbarrier.init.shared.b64 [arrivals], 64;
    bar.sync 1, 64;
    mbarrier.arrive.shared.b64 _, [arrivals];
    ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r1, %r2, %r3, %r4}, [%r8];
    mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%r1, %r2, %r3, %r4},
        {%r1, %r2, %r3, %r4}, {%r0, %r0}, {%r1, %r2, %r3, %r4};
again:
    { /* a call through a pointer */
        .param .b32 argument; .param .b32 returned;
        ld.global.u64 %d2, [pointers + 8];
        st.param.b32 [argument], %r0;
        shape: .callprototype (.param .b32 _) _ (.param .b32 _);
        call (returned), %d2, (argument), shape;
        ld.param.b32 %r7, [returned];
    }
    sub.s32 %r6, %r6, 32;
    setp.gt.and.s32 %p2, %r6, 0, !%p0;
    @%p2 bra again;
    choices: .branchtargets done, again;
    brx.idx 0, choices;
done:
    st.global.b32 [%d1], %r7; // the result
    ret;
}
"#;

fn rejection(body: &str) -> String {
    let ptx = format!("{HEADER}.entry main() {{\n.reg .b32 %r<2>; .reg .pred %p;\n{body}\n}}");
    let Err(Failure(INVALID_PTX, Some(report))) = Driver::SIMULATOR.load(&ptx) else {
        panic!("`{body}` loads")
    };
    assert_eq!(report.locations()[0].line, 6, "{report}");
    report.to_string()
}

#[test]
fn errors_name_their_line_and_cause() {
    for (body, cause) in [
        ("frobnicate.b32 %r0;", "`frobnicate.b32`"),
        ("add.s32 %r0, %r1, %r2;", "`%r2` is not declared"),
        ("add.s32 %r0, %r1;", "too few operands"),
        ("add.odd.s32 %r0, %r1, 1;", "`.odd`"),
        ("add.s64 %r0, %r1, 1;", "wrong type"),
        ("bra nowhere;", "`nowhere` is not defined"),
        ("add.s32 %r0 %r1, 1;", "expected `,` or `;`"),
        (".local .b8 huge[99999999999];", "the limit is 524288"),
        (&"{".repeat(100_000), "expected an instruction"),
        (
            &format!("mov.b32 %r0, {};", "[".repeat(100_000)),
            "expected an operand",
        ),
    ] {
        let text = rejection(body);
        assert!(text.contains(cause), "{text}");
    }
}

#[test]
fn an_instruction_that_the_simulator_lacks_is_named_when_reached() {
    let ptx = format!(
        "{HEADER}.entry main(.param .u64 data) {{ .reg .b32 %r; txq.width.b32 %r, [data]; }}"
    );
    let report = Driver::SIMULATOR
        .load(&ptx)
        .unwrap()
        .run("main", [1, 1], &mut [0])
        .unwrap_err()
        .1
        .unwrap();
    assert_eq!(report.kind(), Kind::IllegalInstruction);
    assert!(report.to_string().contains("`txq.width.b32`"), "{report}");
}

#[test]
fn cubins_and_oversized_launches_are_refused() {
    assert!(matches!(
        Driver::SIMULATOR.load("\x7fELF\x02\x01"),
        Err(Failure(209, Some(_)))
    ));
    let module = Driver::SIMULATOR
        .load(&format!("{HEADER}{SAMPLE}"))
        .unwrap();
    for shape in [[1, 65], [0, 1], [1, 0], [1 << 31, 1]] {
        assert!(
            matches!(
                module.run("main", shape, &mut [0]),
                Err(Failure(1, Some(_)))
            ),
            "{shape:?}"
        );
    }
}

#[test]
fn mutated_modules_are_rejected_with_a_line_or_run_to_an_end() {
    let text = format!("{HEADER}{SAMPLE}");
    let mut data = [[0u32; 4]; 64];
    Driver::SIMULATOR
        .load(&text)
        .unwrap()
        .run("main", [1, 64], &mut data)
        .unwrap();
    assert!(data.iter().map(|row| row[0]).eq((0..64).map(|t| 2 * t)));

    let pieces: Vec<&str> = text
        .split_inclusive(|c: char| !c.is_alphanumeric())
        .collect();
    let odd = [
        "0",
        "-1",
        "4294967296",
        "18446744073709551615",
        "b128 ",
        "pred ",
        "f64 ",
        "f16x2 ",
        "e4m3 ",
        "u8 ",
        "_",
        "é",
        "\"",
        "/*",
    ];
    let (mut random, mut loaded) = (fastrand::Rng::with_seed(5), 0);
    for _ in 0..10_000 {
        let mut mutant = pieces.clone();
        for _ in 0..random.usize(1..3) {
            let (at, other) = (
                random.usize(..mutant.len()),
                pieces[random.usize(..pieces.len())],
            );
            match random.u8(..16) {
                0 => mutant.truncate(at + 1),
                1..4 => mutant[at] = "",
                4..7 => mutant.insert(at, other),
                7..11 => mutant[at] = other,
                _ => mutant[at] = odd[random.usize(..odd.len())],
            }
        }
        let mutant = mutant.concat();
        match Driver::SIMULATOR.load(&mutant) {
            Ok(module) => {
                loaded += 1;
                let outcome = with_settings(
                    |settings| settings.budget = 2000,
                    || module.run("main", [1, 64], &mut data),
                );
                assert!(!matches!(&outcome, Err(Failure(700.., None))), "{mutant}");
            }
            Err(Failure(code, report)) => {
                let report =
                    report.unwrap_or_else(|| panic!("code {code} has no report:\n{mutant}"));
                let lines = 1..=mutant.split('\n').count() as u32;
                assert!(
                    report
                        .locations()
                        .first()
                        .is_some_and(|place| lines.contains(&place.line)),
                    "{report}\n{mutant}"
                );
            }
        }
    }
    assert!(
        loaded > 500,
        "only {loaded} mutants load, which tests the interpreter too little"
    );
}
