//! The simulator's profile of the ladder.

use std::collections::BTreeMap;

use cpu::ladder::{self, Shape, Step};
use warpsmith::Device;
use warpsmith::testing::in_child;

/// Each step once, on 256 × 256 matrices.
fn climb() {
    let device = Device::open().unwrap();
    let (kernels, shape) = (
        cpu::load(&device).unwrap(),
        Shape {
            m: 256,
            n: 256,
            k: 256,
        },
    );
    let ones = device.filled(1.0, 256 * 256).unwrap();
    for step in Step::ALL {
        let mut c = device.filled(f32::NAN, 256 * 256).unwrap();
        ladder::multiply(&kernels, step, shape, &ones, &ones, &mut c).unwrap();
        assert!(c.to_vec().unwrap().iter().all(|&sum| sum == 256.0));
    }
}

/// What Nsight Compute is run on.
#[test]
#[ignore = "needs a GPU"]
fn on_a_gpu() {
    climb();
}

#[test]
fn the_counts_are_nsight_computes() {
    let file = std::env::temp_dir().join(format!("warpsmith-profile-{}", std::process::id()));
    let variables = [
        ("WARPSMITH_DEVICE", "sim".as_ref()),
        ("WARPSMITH_SIM_PROFILE", file.as_os_str()),
    ];
    if in_child(&variables, climb).is_none() {
        return;
    }
    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::remove_file(file).unwrap();
    let mut costs = BTreeMap::<_, u64>::new();
    for row in text.lines().map(|row| Vec::from_iter(row.split('\t'))) {
        *costs.entry((row[0], row[1], row[2])).or_default() += row[4].parse::<u64>().unwrap();
    }
    panic!("{costs:#?}");
}
