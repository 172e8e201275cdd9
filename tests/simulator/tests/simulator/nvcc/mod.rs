//! PTX that `nvcc` made from `kernels.cu` runs, with no false report.

use crate::raw::Driver;

fn run<T: bytemuck::Pod>(kernel: &str, shape: [u32; 2], mut data: Vec<T>) -> Vec<T> {
    Driver::CHOSEN
        .load(include_str!("kernels.ptx"))
        .unwrap()
        .run(kernel, shape, &mut data)
        .unwrap();
    data
}

#[test]
fn a_tiled_product() {
    let data = run(
        "tiled_product",
        [4, 256],
        (0..3072).map(|i| (i % 13) as f32).collect(),
    );
    let mut expected = [0.0; 1024];
    simulator_kernels::right::native_product(&data[..1024], &data[1024..2048], 32, &mut expected);
    approx::assert_ulps_eq!(data[2048..], expected[..]);
}

#[test]
fn a_sum_with_a_fence_on_the_writers_side_only() {
    assert_eq!(
        run("fenced_sum", [40, 128], (0..5120u32).collect())[0],
        (0..5120).sum()
    );
}

#[test]
fn a_scan_that_spins_on_volatile_flags_of_later_blocks() {
    assert!(
        run("chained_scan", [50, 32], vec![1u32; 1600])
            .into_iter()
            .eq((1..=1600).rev())
    );
}

#[test]
fn recursion_function_pointers_and_the_heap() {
    assert_eq!(
        run("calls", [1, 10], (0..10u32).collect()),
        [0, 1, 1, 9, 3, 25, 8, 49, 21, 81]
    );
}

#[test]
fn printf() {
    if let Some(printed) = warpsmith::testing::in_child(&[], || drop(run("print", [1, 1], vec![7])))
    {
        assert!(
            printed.contains("<-7|7   |0x10000000000|  1.75|text|x|100%>\n"),
            "{printed}"
        );
    }
}
