//! Crates written for rust-cuda, run by a plain `cust` program.

use std::error::Error;

use old_kernels::Spring;
use warpsmith::cust;
use warpsmith::cust::error::CudaResult;
use warpsmith::cust::prelude::*;
use warpsmith::testing::in_child;

const OLD: &str = include_str!(concat!(env!("OUT_DIR"), "/old.ptx"));
const NEW: &str = include_str!(concat!(env!("OUT_DIR"), "/new.ptx"));

/// The context comes last, so that it is dropped last.
fn load(ptx: &str) -> CudaResult<(Module, Stream, Context)> {
    let context = cust::quick_init()?;
    let stream = Stream::new(StreamFlags::NON_BLOCKING, None)?;
    Ok((Module::from_ptx(ptx, &[])?, stream, context))
}

/// Launches a kernel, and waits for it.
macro_rules! run {
    ($module:ident.$kernel:ident<<<$grid:expr, $block:expr, $shared:expr, $stream:ident>>>($($argument:expr),*)) => {
        // SAFETY: these are the kernel's parameters, and the shape that it expects.
        unsafe { launch!($module.$kernel<<<$grid, $block, $shared, $stream>>>($($argument),*)) }
            .and_then(|()| $stream.synchronize())
    };
}

#[test]
fn parameters_are_passed_as_rust_cuda_passes_them() -> CudaResult<()> {
    let (module, stream, _context) = &load(OLD)?;
    let spring = Spring {
        stiffness: 10.0,
        damped: true,
        rest: [0.0, 12.0],
    };
    let (xs, out) = (
        DeviceBuffer::from_slice(&[5.0f32, 9.0])?,
        DeviceBuffer::<f32>::zeroed(2)?,
    );
    run!(module.forces<<<1, 32, 0, stream>>>(spring, xs.as_device_ptr(), xs.len(), 3u128 << 100, out.as_device_ptr()))?;
    assert_eq!(out.as_host_vec()?, [68.0, 78.0]);
    Ok(())
}

#[test]
fn atomics_warps_and_constants_go_by_their_old_names() -> CudaResult<()> {
    let (module, stream, _context) = &load(OLD)?;
    module.get_global::<u32>(c"OFFSET")?.copy_from(&1)?;
    let values = DeviceBuffer::from_slice(&Vec::from_iter(0..96u32))?;
    let counts = DeviceBuffer::<u32>::zeroed(4)?;
    let (sum, debt) = (
        DeviceBuffer::<f32>::zeroed(1)?,
        DeviceBuffer::<f64>::zeroed(1)?,
    );
    run!(module.totals<<<3, 32, 128, stream>>>(
        values.as_device_ptr(), values.len(), counts.as_device_ptr(), sum.as_device_ptr(), debt.as_device_ptr()
    ))?;
    assert_eq!(counts.as_host_vec()?, [96 * 97 / 2, 96, 9, 6]);
    assert_eq!(
        (sum.as_host_vec()?, debt.as_host_vec()?),
        (vec![48.0], vec![-192.0])
    );
    Ok(())
}

#[test]
fn a_visible_function_stays_in_the_ptx() {
    let declares = |line: &str| line.starts_with(".visible .func") && line.contains(" triple(");
    assert!(OLD.lines().any(declares), "{OLD}");
}

#[test]
fn a_shared_static_holds_a_tile() -> CudaResult<()> {
    let (module, stream, _context) = &load(NEW)?;
    let input = DeviceBuffer::from_slice(&Vec::from_iter((0..64u8).map(f32::from)))?;
    let output = DeviceBuffer::<f32>::zeroed(64)?;
    run!(module.transpose<<<(2, 2), (4, 4), 0, stream>>>(input.as_device_ptr(), 64usize, output.as_device_ptr(), 8usize))?;
    let expected = Vec::from_iter((0..64u8).map(|i| f32::from(i % 8 * 8 + i / 8)));
    assert_eq!(output.as_host_vec()?, expected);
    Ok(())
}

fn use_heap(spare_bytes: usize) -> CudaResult<Vec<[usize; 4]>> {
    let (module, stream, _context) = &load(NEW)?;
    let results = DeviceBuffer::<[usize; 4]>::zeroed(40)?;
    run!(module.heap<<<2, 20, 0, stream>>>(spare_bytes, results.as_device_ptr()))?;
    results.as_host_vec()
}

#[test]
fn collections_live_on_the_heap() -> CudaResult<()> {
    assert_eq!(
        use_heap(100)?,
        Vec::from_iter((0..40).map(new_kernels::allocate))
    );
    Ok(())
}

#[test]
fn a_full_heap_is_a_panic() {
    if let Some(printed) = in_child(&[], || assert!(use_heap(1 << 30).is_err())) {
        assert!(
            printed.contains("memory allocation of 1073741824 bytes failed"),
            "{printed}"
        );
    }
}

/// Has 40 threads print a line for each of `widths`, if they are as many as `expected`.
fn speak(widths: &[usize], expected: u32) -> Result<(), Box<dyn Error>> {
    let (module, stream, _context) = &load(NEW)?;
    for &width in widths {
        run!(module.speak<<<1, 40, 0, stream>>>(width, expected))?;
    }
    Ok(())
}

#[test]
fn printed_lines_are_whole_and_percent_is_text() {
    // Around the length at which a line moves to the heap, and far beyond it.
    let widths = [3, 235, 236, 237, 3000];
    let Some(printed) = in_child(&[], || speak(&widths, 40).unwrap()) else {
        return;
    };
    let mut lines = Vec::from_iter(
        printed
            .lines()
            .filter_map(|line| Some(&line[line.find('<')?..])),
    );
    let mut expected = Vec::new();
    for width in widths {
        let line = |i: u8| {
            format!(
                "<{i:02} {:5.1}% %s %n {:-<width$}>",
                f32::from(i) / 2.0,
                'é'
            )
        };
        expected.extend((0..40).map(line));
        expected.push("<no newline, nul␀>".into());
    }
    lines.sort_unstable();
    expected.sort_unstable();
    assert_eq!(lines, expected);
}

#[test]
fn a_failed_assertion_shows_both_sides() {
    if let Some(printed) = in_child(&[], || assert!(speak(&[1], 41).is_err())) {
        assert!(
            printed.contains("failed\n  left: 40\n right: 41"),
            "{printed}"
        );
    }
}
