//! The comparison of a kernel with the native function.

use std::fmt::Debug;

use cuda_std::launch::Call;
use warpsmith::{Buffer, Kernels, Launch, Plain};

use crate::Input;

/// Panics unless `kernel` gives `native`'s bits for every input, naming each of `cases` that differs.
pub fn compare<I: Input + Plain + Debug, const N: usize>(
    kernels: &Kernels,
    cases: &[&str],
    native: fn(I, &mut [u128; N]),
    kernel: impl for<'a> FnOnce(&'a Buffer<I>, &'a mut Buffer<[u128; N]>) -> Call<'a>,
) {
    let (device, inputs) = (kernels.device(), I::samples());
    let uploaded = device.upload(&inputs).unwrap();
    let mut results = device.filled([0xdead; N], inputs.len()).unwrap();
    let launch = Launch::over(inputs.len()).block(64);
    kernels
        .launch(launch, kernel(&uploaded, &mut results))
        .unwrap();

    let mut differences = vec![Vec::new(); N];
    for (&input, results) in inputs.iter().zip(results.to_vec().unwrap()) {
        let mut expected = [0; N];
        native(input, &mut expected);
        for case in (0..N).filter(|&case| results[case] != expected[case]) {
            differences[case].push((input, results[case], expected[case]));
        }
    }
    let describe = |(case, differences): (&&str, &Vec<(I, u128, u128)>)| {
        let ((input, result, expected), count) = (differences.first()?, differences.len());
        Some(format!(
            "`{case}` differs {count} times: {input:?} gives {result:#x}, not {expected:#x}\n"
        ))
    };
    let report: String = cases
        .iter()
        .zip(&differences)
        .filter_map(describe)
        .collect();
    assert!(report.is_empty(), "of {} inputs:\n{report}", inputs.len());
}
