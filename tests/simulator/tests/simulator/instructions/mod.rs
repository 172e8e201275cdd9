//! Each arithmetic instruction gives the GPU's bits.
//!
//! `sm_90.txt` holds a digest of the GPU's results for each form, so that a machine with no GPU
//! checks against them too. After changing the forms, run the GPU test with `WARPSMITH_DIGESTS` set
//! to the path to write that file to.

mod forms;
mod operands;

use std::fmt::Write;

use self::forms::Form;
use self::operands::{THREADS, layout, mix, operands};
use crate::raw::{Driver, HEADER};

/// Each form's result for each of its operands.
fn results(driver: Driver, forms: &[Form]) -> Vec<Vec<u64>> {
    let kernels = forms
        .iter()
        .enumerate()
        .map(|(at, form)| form.kernel(&format!("k{at}")));
    let ptx = HEADER.to_string() + &kernels.collect::<String>();
    let module = driver.load(&ptx).unwrap();
    let run = |(at, form)| {
        let mut rows = operands(form);
        module
            .run(&format!("k{at}"), [THREADS as u32 / 256, 256], &mut rows)
            .unwrap();
        rows.iter().map(|row| row[0]).collect()
    };
    forms.iter().enumerate().map(run).collect()
}

fn digests(forms: &[Form], results: &[Vec<u64>]) -> Vec<String> {
    let exact = forms
        .iter()
        .zip(results)
        .filter(|(form, _)| !form.is_approximate());
    let digest = |values: &[u64]| values.iter().fold(1, |digest, value| mix(digest ^ value)) as u32;
    exact
        .map(|(form, values)| format!("{:08x} {}\n", digest(values), form.label))
        .collect()
}

fn agree(form: &Form, ours: u64, theirs: u64) -> bool {
    let value = |bits: u64| match form.result.as_str() {
        "f16" => cuda_std::f16::from_bits(bits as u16).to_f64(),
        "bf16" => cuda_std::bf16::from_bits(bits as u16).to_f64(),
        "f32" => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    };
    let Some((_, fraction)) = layout(&form.result).filter(|_| form.is_approximate()) else {
        return ours == theirs;
    };
    // PTX promises 11 bits of `tanh`, and about 20 of the others.
    let promised = if form.label.starts_with("tanh") {
        11
    } else {
        20
    };
    let (ours, theirs, bound) = (
        value(ours),
        value(theirs),
        2f64.powi(1 - fraction.min(promised) as i32),
    );
    ours.is_nan() && theirs.is_nan()
        || approx::relative_eq!(ours, theirs, epsilon = bound, max_relative = bound)
}

#[test]
fn results_match_those_recorded_on_a_gpu() {
    let forms = forms::all();
    let ours = digests(&forms, &results(Driver::SIMULATOR, &forms));
    let recorded: Vec<&str> = include_str!("sm_90.txt").split_inclusive('\n').collect();
    assert_eq!(ours.len(), recorded.len(), "the forms have changed");
    let wrong: String = ours
        .iter()
        .zip(recorded)
        .filter(|(ours, theirs)| ours != theirs)
        .map(|pair| pair.1)
        .collect();
    assert!(wrong.is_empty(), "these differ from the GPU:\n{wrong}");
}

#[test]
#[ignore = "needs a GPU"]
fn results_match_the_gpu() {
    assert!(!warpsmith::Device::open().unwrap().is_simulator());
    let forms = forms::all();
    let (ours, theirs) = (
        results(Driver::SIMULATOR, &forms),
        results(Driver::CHOSEN, &forms),
    );
    if let Some(path) = std::env::var_os("WARPSMITH_DIGESTS") {
        std::fs::write(path, digests(&forms, &theirs).concat()).unwrap();
    }
    let mut wrong = String::new();
    for ((form, ours), theirs) in forms.iter().zip(ours).zip(theirs) {
        let differing: Vec<usize> = (0..THREADS)
            .filter(|&at| !agree(form, ours[at], theirs[at]))
            .collect();
        let (rows, count) = (operands(form), differing.len());
        for &at in differing.iter().step_by(count.div_ceil(5).max(1)) {
            let (label, inputs) = (&form.label, &rows[at][..form.operands.len()]);
            writeln!(
                wrong,
                "{label} ({count} differ): {inputs:x?} gives {:x}, not {:x}",
                ours[at], theirs[at]
            )
            .unwrap();
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}
