//! The simulator's profile of the ladder.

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
    let rows = Vec::from_iter(text.lines().map(|row| Vec::from_iter(row.split('\t'))));
    let total = |key: [&str; 3], column: usize| -> u64 {
        let matching = rows.iter().filter(|row| row[..3] == key);
        matching
            .map(|row| row[column].parse::<u64>().unwrap())
            .sum()
    };

    // `memory_l2_theoretical_sectors_global` and its `_ideal`, from Nsight Compute on an H200.
    for (kernel, block, sectors) in [
        ("sgemm_naive", "1x256x1", [17_367_040, 2_629_632]),
        ("sgemm_naive", "32x8x1", [2_629_632, 2_629_632]),
        ("sgemm_shared_tiles", "32x32x1", [139_264, 139_264]),
        ("sgemm_register_tiles", "16x16x1", [98_304, 40_960]),
    ] {
        assert_eq!(
            [4, 5].map(|column| total([kernel, block, "global"], column)),
            sectors
        );
    }
    // `memory_l1_wavefronts_shared` less its `_ideal`, and no divergent branch.
    for (kernel, block, conflicts) in [
        ("sgemm_shared_tiles", "32x32x1", 0),
        ("sgemm_register_tiles", "16x16x1", 69_632),
    ] {
        let excess = |kind| total([kernel, block, kind], 4) - total([kernel, block, kind], 5);
        assert_eq!([excess("shared"), excess("branch")], [conflicts, 0]);
    }
}
