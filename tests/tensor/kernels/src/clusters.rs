//! How blocks are grouped.

use cuda_std::prelude::*;
use cuda_std::tensor::cluster;

/// Gives each thread's element its cluster's number, the number of clusters and its block's rank.
#[kernel]
pub fn places(output: Each<[u32; 3]>) {
    cluster::sync();
    for (_, place) in output {
        *place = [cluster::index(), cluster::count(), cluster::rank()];
    }
}

/// Does nothing, in clusters of three.
#[kernel(cluster = 3)]
pub fn in_threes() {}
