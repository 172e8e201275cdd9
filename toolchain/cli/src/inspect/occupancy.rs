//! How many blocks of a kernel fit on one multiprocessor.

use cuda_builder::{NvvmArch, Resources};

pub(super) struct Occupancy {
    pub(super) blocks: u32,
    /// The share of the multiprocessor's warps that those blocks fill.
    pub(super) percent: u32,
    pub(super) limit: &'static str,
}

/// The warps, blocks and KiB of shared memory that a multiprocessor holds, from the technical
/// specifications in NVIDIA's CUDA programming guide.
fn capacity(arch: NvvmArch) -> (u32, u32, u32) {
    match arch.name().trim_end_matches(['a', 'f']) {
        "sm_75" => (32, 16, 64),
        "sm_80" => (64, 32, 164),
        "sm_86" => (48, 16, 100),
        "sm_87" => (48, 16, 164),
        "sm_90" | "sm_100" | "sm_103" => (64, 32, 228),
        "sm_110" => (48, 24, 228),
        _ => (48, 24, 100),
    }
}

pub(super) fn of(arch: NvvmArch, resources: &Resources, threads: u32) -> Occupancy {
    let (most_warps, most_blocks, shared_kib) = capacity(arch);
    let warps = threads.div_ceil(32);
    // Each of four schedulers has 16,384 registers, and hands them out 256 at a time.
    let warps_by_registers = 4 * (16_384 / (32 * resources.registers.max(1)).next_multiple_of(256));
    // From sm_80 the driver takes 1 KiB for each block.
    let shared = match arch {
        NvvmArch::Compute75 => resources.shared_bytes.next_multiple_of(256),
        _ => (resources.shared_bytes + 1024).next_multiple_of(128),
    };
    let limits = [
        (most_warps / warps, "threads"),
        (most_blocks, "blocks"),
        (warps_by_registers / warps, "registers"),
        (shared_kib * 1024 / shared.max(1), "shared memory"),
    ];
    let (blocks, limit) = limits.into_iter().min_by_key(|it| it.0).unwrap_or_default();
    Occupancy {
        blocks,
        percent: 100 * blocks * warps / most_warps,
        limit,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_resource_can_be_the_limit() {
        let hopper = |registers, shared_bytes, threads| {
            let resources = Resources {
                registers,
                shared_bytes,
                ..Resources::default()
            };
            let it = of(NvvmArch::Compute90a, &resources, threads);
            (it.blocks, it.percent, it.limit)
        };
        assert_eq!(hopper(32, 0, 256), (8, 100, "threads"));
        assert_eq!(hopper(32, 0, 32), (32, 50, "blocks"));
        assert_eq!(hopper(33, 0, 256), (6, 75, "registers"));
        assert_eq!(hopper(255, 0, 512), (0, 0, "registers"));
        assert_eq!(hopper(32, 48 << 10, 128), (4, 25, "shared memory"));
    }
}
