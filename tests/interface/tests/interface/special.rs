use approx::relative_eq;
use interface_kernels::special::*;
use warpsmith::{Launch, Result};

use crate::open;

/// The functions at 0.3, from their series, in the kernel's order.
const EXPECTED: [(&str, f64); 26] = [
    ("cospi", 0.58778525229247),
    ("sinpi", 0.80901699437495),
    ("sincospi.0", 0.80901699437495),
    ("sincospi.1", 0.58778525229247),
    ("erf", 0.32862675945913),
    ("erfc", 0.67137324054087),
    ("erfcinv", 0.73286907795922),
    ("erfcx", 0.73459933456766),
    ("frexp.0", 0.6),
    ("ldexp", 2.4),
    ("scale_by_n", 0.075),
    ("j0", 0.9776262465383),
    ("j1", 0.1483188162731),
    ("jn", 0.011165861949064),
    ("y0", -0.80727357780452),
    ("y1", -2.2931051383885),
    ("yn", -14.480094011452),
    ("gamma", 2.9915689876876),
    ("log_gamma", 1.0957979948181),
    ("log1p", 0.26236426446749),
    ("norm_cdf", 0.61791142218895),
    ("inv_norm_cdf", -0.52440051270804),
    ("rcbrt", 1.4938015821857),
    ("saturate", 1.0),
    ("frexp.1", -1.0),
    ("unbiased_exp", -2.0),
];

#[test]
fn each_special_function_is_the_one_it_names() -> Result<()> {
    let (device, kernels) = open()?;
    let mut results = device.zeroed(2)?;
    kernels.launch(Launch::over(1), functions_f32(0.3, results.slice_mut(..1)))?;
    kernels.launch(Launch::over(1), functions_f64(0.3, results.slice_mut(1..)))?;
    for (results, tolerance) in results.to_vec()?.into_iter().zip([2e-6, 1e-12]) {
        for (result, (name, expected)) in results.into_iter().zip(EXPECTED) {
            let near = relative_eq!(result, expected, max_relative = tolerance);
            assert!(near, "{name}: {result}, not {expected}");
        }
    }
    Ok(())
}

#[test]
fn libdevice_is_called_by_name() -> Result<()> {
    let (device, kernels) = open()?;
    let (n, mut results) = (0x1234_5678i32, device.filled(([0; 4], [0.0; 3]), 1)?);
    kernels.launch(Launch::over(1), libdevice(2.25, n, &mut results))?;
    let (integers, floats) = results.to_vec()?[0];
    let high = (i64::from(n).pow(2) >> 32) as i32;
    assert_eq!(integers, [n.reverse_bits(), n.swap_bytes(), high, 3]);
    assert_eq!(
        floats.map(f32::to_bits),
        [0.25, 2.0, 2.25f32.next_up()].map(f32::to_bits)
    );
    Ok(())
}
