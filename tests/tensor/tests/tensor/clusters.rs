//! Launches in clusters.

use tensor_kernels::clusters::{in_threes, places};
use warpsmith::{Launch, Result};

use crate::open;

/// What `places` writes in six blocks of one thread.
fn expected(size: u32) -> Vec<[u32; 3]> {
    Vec::from_iter((0..6).map(|block| [block / size, 6 / size, block % size]))
}

#[test]
fn a_launch_chooses_the_size_of_its_clusters() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (mut output, six) = (gpu.zeroed(6)?, Launch::new(6, 1));
    for (launch, size) in [
        (six, 1),
        (six.cluster(1), 1),
        (six.cluster(2), 2),
        (six.cluster(3).cooperative(), 3),
        (Launch::over(4).block(1).cluster(6), 6),
    ] {
        kernels.launch(launch, places(&mut output))?;
        assert_eq!(output.to_vec()?, expected(size), "{launch:?}");
    }
    Ok(())
}

#[test]
fn a_graph_keeps_its_launches_clusters() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (mut output, launch) = (gpu.zeroed(6)?, Launch::new(6, 1).cluster(3));
    let mut graph = gpu.capture(|| kernels.launch(launch, places(&mut output)))?;
    graph.replay(&mut output)?;
    assert_eq!(output.to_vec()?, expected(3));
    Ok(())
}

#[test]
fn a_grid_that_is_not_given_is_whole_clusters() -> Result<()> {
    let (gpu, kernels) = open()?;
    let blocks = |launch| {
        kernels
            .shape(launch, &in_threes())
            .map(|shape| shape.unwrap().0.x as usize)
    };
    assert_eq!(blocks(Launch::over(100).block(32))?, 6);
    // Each of these blocks has a multiprocessor to itself.
    let whole = Launch::by_occupancy().shared_bytes(gpu.properties().max_shared_memory);
    let (resident, most) = (blocks(whole)?, gpu.properties().multiprocessors);
    assert!(resident.is_multiple_of(3) && (most / 2..=most).contains(&resident));
    kernels.launch(whole.cooperative(), in_threes())?;
    gpu.synchronize()
}

#[test]
fn impossible_clusters_are_refused_with_the_cause() -> Result<()> {
    let (gpu, kernels) = open()?;
    let (mut output, six) = (gpu.zeroed(6)?, Launch::new(6, 1));
    for (launched, cause) in [
        (
            kernels.launch(six.cluster(0), places(&mut output)),
            "1 to 8",
        ),
        (
            kernels.launch(six.cluster(9), places(&mut output)),
            "1 to 8",
        ),
        (
            kernels.launch(six.cluster(4), places(&mut output)),
            "its grid of 6",
        ),
        (
            kernels.launch(six.cluster(2), in_threes()),
            "declares clusters of 3",
        ),
        (
            kernels.launch(Launch::new(4, 1), in_threes()),
            "its grid of 4",
        ),
    ] {
        let message = launched.expect_err(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
    Ok(())
}
