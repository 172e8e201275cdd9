//! What the PTX holds.

use std::fs;

use object::{Object, ObjectSection};

use crate::scratch::{Scratch, assert_has, assert_lacks, entry, kernel};

#[test]
fn ptxas_sees_that_a_panic_can_part_a_warp() {
    let source = "
        #[kernel] pub fn by_some(x: &[u32], n: usize, out: Each<u32>) {
            for (i, out) in out { *out += if i % 3 == 0 { x[n] } else { 1 } }
        }
        #[kernel] pub fn by_arm(x: &[u32], n: usize, out: Each<u32>) {
            for (i, out) in out {
                match *out { 0 => *out = x[n], 1 => *out = i as u32, 2 => panic!(), 5 => *out /= 7, _ => {} }
            }
        }
        #[kernel] pub fn by_winner(x: &[u32], n: usize, flag: &cuda_std::atomic::Atomic<u32>) {
            use core::sync::atomic::Ordering::Relaxed;
            let won = flag.compare_exchange(0, 1, Relaxed, Relaxed).is_ok();
            flag.fetch_add(if won { x[n] } else { 1 }, Relaxed);
        }
        #[kernel] pub fn by_all(x: &[u32], n: usize, out: Each<u32>) {
            let value = x[n];
            for (i, out) in out { *out = value + x[i] }
        }";
    let ptx = Scratch::new("panic_paths", source).ptx();
    assert_lacks(&ptx, &[".noreturn"]);
    for name in ["by_some", "by_arm", "by_winner"] {
        assert_has(entry(&ptx, name), &["%lanemask_eq"]);
    }
    assert_lacks(entry(&ptx, "by_all"), &["%lanemask_eq"]);
}

#[test]
fn a_barrier_is_never_copied_into_branches() {
    let around = |name: &str, wait: &str| {
        format!(
            "#[kernel] pub unsafe fn {name}(n: u32, data: *mut u32) {{
                let i = thread::thread_idx_x();
                let inside = i < n;
                if inside {{ unsafe {{ *data.add(i as usize) = i }} }}
                {wait};
                if inside {{ unsafe {{ *data.add(i as usize + 64) = *data.add(i as usize ^ 1) }} }}
            }}\n"
        )
    };
    let kernels = [
        ("direct", "thread::sync_threads()"),
        ("in_helper", "helper()"),
        ("in_other_crate", "other::wait()"),
    ];
    let source = kernels.map(|(name, wait)| around(name, wait)).concat();
    let scratch = Scratch::new(
        "barriers",
        &(source + "fn helper() { thread::sync_threads() }"),
    );
    scratch.manifest("other = { path = 'other' }");
    scratch.package("other", "other", "");
    scratch.write(
        "other/src/lib.rs",
        "pub fn wait() { cuda_std::thread::sync_threads() }",
    );

    let ptx = scratch.ptx();
    for (name, _) in kernels {
        let text = entry(&ptx, name);
        assert_eq!(text.matches("barrier.sync").count(), 1, "{text}");
    }
}

#[test]
fn a_slice_is_a_global_pointer_and_a_length() {
    let ptx = Scratch::new(
        "slices",
        "type Input<'a> = &'a [f32];
        #[kernel] pub unsafe fn frozen(input: Input, out: *mut f32) { unsafe { *out = input[3] } }
        #[kernel] pub unsafe fn cells(input: &[core::cell::Cell<f32>], out: *mut f32) {
            unsafe { *out = input[3].get() }
        }",
    )
    .ptx();
    let frozen = entry(&ptx, "frozen");
    let parameters = frozen.split_once(')').unwrap().0;
    assert_eq!(parameters.matches(".param").count(), 3, "{parameters}");
    assert_eq!(parameters.matches(".param .u64").count(), 3, "{parameters}");
    assert_has(frozen, &["ld.global.nc.", "st.global."]);
    assert_has(entry(&ptx, "cells"), &["ld.global."]);
    assert_lacks(entry(&ptx, "cells"), &[".nc"]);
}

#[test]
fn line_tables_name_the_users_lines_and_cost_nothing() {
    let scratch = Scratch::new(
        "lines",
        "#[kernel] pub fn sums(x: &[f32], out: Each<f32>) {
            for (i, out) in out {
                *out = x.iter().skip(i).map(|x| x.sqrt()).sum();
            }
        }",
    );
    let machine_code = |line_info| {
        let built = scratch.build_with(scratch.builder().generate_line_info(line_info));
        let cubin = fs::read(&built.kernels[0].cubin).unwrap();
        let file = object::File::parse(&*cubin).unwrap();
        let code = file
            .section_by_name(".text.sums")
            .unwrap()
            .data()
            .unwrap()
            .to_vec();
        (fs::read_to_string(built.ptx).unwrap(), code)
    };
    let ((with, code_with), (without, code_without)) = (machine_code(true), machine_code(false));

    assert_has(&with, &[".target sm_75\n", ".loc\t1 4 "]);
    let files: Vec<_> = with.lines().filter(|line| line.contains(".file")).collect();
    assert!(
        matches!(files[..], [file] if file.ends_with("/lines/src/lib.rs\"")),
        "{files:?}"
    );
    assert_lacks(&without, &[".loc\t", ".file"]);
    assert!(
        code_with == code_without,
        "line tables changed the machine code"
    );
}

#[test]
fn the_unroll_hint_keeps_an_array_in_registers() {
    let hinted = |name: &str, hint: &str| {
        format!(
            "#[kernel] pub unsafe fn {name}(x: &[f32], out: *mut f32) {{
                let mut sums = [0.0f32; 128];
                for &x in x {{
                    // Sums that all threads share could go to the uniform registers.
                    let x = x + thread::index_1d() as f32;
                    for i in 0..128 {{ {hint}; sums[i] += x * i as f32; }}
                }}
                for i in 0..128 {{ {hint}; unsafe {{ *out.add(i * x.len()) = sums[i] }} }}
            }}\n"
        )
    };
    let source = hinted("unrolled", "hint::unroll()") + &hinted("rolled", "hint::unroll_by::<1>()");
    let scratch = Scratch::new("unrolling", &source);
    let built = scratch.build_with(scratch.builder());
    assert_eq!(kernel(&built, "unrolled").resources.stack_bytes, 0);
    assert!(kernel(&built, "unrolled").resources.registers >= 128);
    assert_eq!(kernel(&built, "rolled").resources.stack_bytes, 512);
}

#[test]
fn floats_are_relaxed_only_in_the_kernels_that_ask() {
    let kernel = |name: &str, options: &str| {
        format!(
            "#[kernel({options})] pub fn {name}(a: f32, out: Each<f32>) {{
                for (_, y) in out {{ *y = (shared(a, *y) / a).sqrt() }}
            }}\n"
        )
    };
    let source = [("exact", ""), ("fused", "fuse"), ("fast", "fast_math")]
        .map(|(name, options)| kernel(name, options));
    let helper = "fn shared(a: f32, y: f32) -> f32 { a * y + 3.0 }";
    let scratch = Scratch::new("floats", &(source.concat() + helper));

    let ptx = scratch.ptx();
    assert_has(
        entry(&ptx, "exact"),
        &["mul.rn.f32", "add.rn.f32", "div.rn.f32", "sqrt.rn.f32"],
    );
    assert_lacks(entry(&ptx, "exact"), &["fma"]);
    assert_has(
        entry(&ptx, "fused"),
        &["fma.rn.f32", "div.rn.f32", "sqrt.rn.f32"],
    );
    assert_has(entry(&ptx, "fast"), &["fma.rn.ftz.f32", ".approx.ftz.f32"]);
    assert_lacks(entry(&ptx, "fast"), &["div.rn", "sqrt.rn"]);

    let everywhere = scratch
        .builder()
        .fma_contraction(true)
        .ftz(true)
        .fast_div(true);
    let ptx = fs::read_to_string(everywhere.build().unwrap()).unwrap();
    assert_has(
        entry(&ptx, "exact"),
        &["fma.rn.ftz.f32", ".approx.ftz.f32", "sqrt.rn.ftz.f32"],
    );
}

#[test]
fn fast_math_makes_exp_one_approximate_instruction() {
    let source = "#[kernel(fast_math)] pub fn fast(out: Each<f32>) {
        for (_, y) in out { *y = y.exp() }
    }";
    let ptx = Scratch::new("fast_exp", source).ptx();
    assert_has(entry(&ptx, "fast"), &["ex2.approx.ftz.f32"]);
    assert_lacks(entry(&ptx, "fast"), &["fma"]);
}

#[test]
fn fast_math_flushes_the_approximate_logarithm_and_inverse_root() {
    let source = "#[kernel(fast_math)] pub fn fast(out: Each<f32>) {
        for (_, y) in out { *y = unsafe { cuda_std::intrinsics::rsqrtf(y.log2()) } }
    }";
    let ptx = Scratch::new("fast_flushes", source).ptx();
    assert_has(&ptx, &["lg2.approx.ftz.f32", "rsqrt.approx.ftz.f32"]);
}

#[test]
fn only_the_fast_tanh_is_the_approximate_instruction() {
    let source = "#[kernel] pub unsafe fn fast(y: *mut f32) {
        unsafe { *y = cuda_std::intrinsics::fast_tanhf(*y) }
    }
    #[kernel] pub unsafe fn exact(y: *mut f32) { unsafe { *y = (*y).tanh() } }";
    let ptx = Scratch::new("fast_tanh", source).ptx();
    assert_has(entry(&ptx, "fast"), &["tanh.approx.f32"]);
    assert_lacks(entry(&ptx, "fast"), &["fma"]);
    assert_lacks(entry(&ptx, "exact"), &["tanh.approx"]);
}

#[test]
fn kernels_with_different_floats_share_their_statics() {
    let ptx = Scratch::new(
        "shared_statics",
        "static mut TOTAL: f32 = 0.0;
        #[kernel(fuse)] pub unsafe fn add(x: f32) { unsafe { TOTAL += x * x } }
        #[kernel] pub unsafe fn read(out: *mut f32) { unsafe { *out = TOTAL } }",
    )
    .ptx();
    let is_total = |line: &&str| line.contains(".global .align") && line.contains("TOTAL");
    assert_eq!(ptx.lines().filter(is_total).count(), 1, "{ptx}");
    assert_has(entry(&ptx, "read"), &["TOTAL"]);
}

#[test]
fn shared_memory_wide_accesses_and_launch_bounds_reach_the_ptx() {
    let scratch = Scratch::new(
        "features",
        "use core::mem::MaybeUninit;
        use cuda_std::{Wide, address_space, shared, shared_array};
        const THREADS: usize = 128;
        #[address_space(shared)]
        static mut NAMED: [MaybeUninit<f32>; 64] = [MaybeUninit::uninit(); 64];
        fn scratch<T>() -> *mut T { shared_array![T; 256] }

        #[kernel(max_threads = THREADS, min_blocks = 4)]
        pub unsafe fn stage(input: *const f32, out: *mut f32) {
            let i = 4 * thread::thread_idx_x() as usize;
            let places = [
                (&raw mut NAMED).cast(), scratch::<f32>(), scratch::<f32>(), scratch::<f64>().cast(),
                shared_array![f32; 256], shared::dynamic_shared_mem(),
            ];
            for place in places {
                hint::unroll();
                unsafe { Wide::store(place.add(i), Wide::<f32, 4>::load(input.add(i))) };
                thread::sync_threads();
                unsafe { Wide::store(out.add(i), Wide::<f32, 4>::load(place.add(i ^ 4))) };
            }
        }",
    );
    let built = scratch.build_with(scratch.builder());
    assert_eq!(
        kernel(&built, "stage").resources.shared_bytes,
        256 + 1024 + 2048 + 1024
    );
    let ptx = fs::read_to_string(built.ptx).unwrap();
    assert_has(&ptx, &[".extern .shared"]);
    let stage = entry(&ptx, "stage");
    assert_has(stage, &[".maxntid 128", ".minnctapersm 4"]);
    for access in ["ld.global.v", "st.shared.v", "ld.shared.v", "st.global.v"] {
        assert_eq!(stage.matches(access).count(), 6, "{access} in {stage}");
    }
}

#[test]
fn the_ptx_declares_the_oldest_isa_that_suffices() {
    let kernel = |instruction: &str| {
        format!(
            "#![feature(asm_experimental_arch)]
            #[cuda_std::kernel] pub unsafe fn k() {{ unsafe {{ core::arch::asm!({instruction:?}) }} }}"
        )
    };
    let scratch = Scratch::new("isa", "");
    scratch.write("src/lib.rs", &kernel("membar.gl;"));
    assert_has(&scratch.ptx(), &[".version 7.0\n"]);
    scratch.write(
        "src/lib.rs",
        &kernel("{{ .reg .b32 r; bmsk.clamp.b32 r, 1, 2; }}"),
    );
    assert_has(&scratch.ptx(), &[".version 7.6\n"]);
}

#[test]
fn a_wide_load_is_not_put_off_until_the_round_that_uses_it() {
    let source = "
        #[kernel] pub unsafe fn ahead(input: *const f32, rounds: usize, output: *mut f32) {
            let load = |round: usize| unsafe { cuda_std::Wide::<f32, 4>::load(input.add(4 * round)) };
            let ([mut a, mut b, mut c, mut d], mut sum) = (load(0), 1.0);
            for round in 0..rounds {
                hint::unroll_by::<1>();
                sum = (sum * a + b) * c + d;
                thread::sync_threads();
                [a, b, c, d] = load(round + 1);
            }
            unsafe { *output = sum }
        }";
    let ptx = Scratch::new("ahead", source).ptx();
    // One before the loop, and one at its end.
    assert_eq!(ptx.matches("ld.global.v4").count(), 2, "{ptx}");
}

/// Whether the narrowed null then equals the first byte depends on the device, so the PTX is checked.
#[test]
fn null_is_never_narrowed_to_an_address_space() {
    let ptx = Scratch::new(
        "nulls",
        "fn last(items: &[u32], wanted: u32) -> u32 {
            let found = items.iter().fold(None, |old, it| if *it == wanted { Some(it) } else { old });
            thread::sync_threads();
            found.map_or(1, |it| unsafe { (&raw const *it).read_volatile() })
        }
        #[cuda_std::address_space(constant)] #[unsafe(no_mangle)] static TABLE: [u32; 64] = [0; 64];
        #[kernel] pub unsafe fn in_shared(n: usize, out: *mut u32) {
            unsafe { *out = last(core::slice::from_raw_parts(cuda_std::shared_array![u32; 64], n), *out) }
        }
        #[kernel] pub unsafe fn in_constant(n: usize, out: *mut u32) { unsafe { *out = last(&TABLE[..n], *out) } }
        #[kernel] pub unsafe fn in_local(n: usize, out: *mut u32) {
            unsafe { *out = last(&core::hint::black_box([1; 64])[..n], *out) }
        }",
    )
    .ptx();
    assert_lacks(&ptx, &["cvta.to.shared", "cvta.to.const", "cvta.to.local"]);
}

/// The fault is in `ptxas`, so the simulator cannot show it.
#[test]
fn sixteen_bits_are_negated_in_thirty_two() {
    let ptx = Scratch::new(
        "negation",
        "#[kernel] pub unsafe fn signs(x: i16, y: i16, out: *mut [i64; 2]) {
            unsafe { *out = [x.wrapping_neg().into(), y.wrapping_abs().into()] }
        }",
    )
    .ptx();
    assert_has(&ptx, &["neg.s32"]);
    assert_lacks(&ptx, &["neg.s16", "abs.s16"]);
}
