//! The device that the simulator presents, and its limits.

use std::sync::LazyLock;

use crate::settings::variable;

pub const MAX_THREADS: u32 = 1024;
pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];
/// The shared memory that a block gets without opting in to more.
pub const DEFAULT_SHARED: u32 = 48 << 10;
pub const CONSTANT_BYTES: u64 = 64 << 10;
pub const PARAMETER_BYTES: u32 = 32764;
pub const LOCAL_BYTES: u32 = 512 << 10;
pub const MEMORY_BYTES: u64 = 64 << 30;

/// The figures that differ between architectures.
#[derive(Clone, Copy)]
pub struct Device {
    /// The compute capability, as in `sm_90`.
    pub arch: u32,
    pub multiprocessors: u32,
    pub threads_per_multiprocessor: u32,
    pub blocks_per_multiprocessor: u32,
    pub shared_per_multiprocessor: u32,
}

const fn model(arch: u32, count: u32, threads: u32, blocks: u32, shared_kib: u32) -> Device {
    Device {
        arch,
        multiprocessors: count,
        threads_per_multiprocessor: threads,
        blocks_per_multiprocessor: blocks,
        shared_per_multiprocessor: shared_kib << 10,
    }
}

const H100: Device = model(90, 132, 2048, 32, 228);
const MODELS: [Device; 7] = [
    model(75, 40, 1024, 16, 64),
    model(80, 108, 2048, 32, 164),
    model(86, 82, 1536, 16, 100),
    model(89, 128, 1536, 24, 100),
    H100,
    model(100, 148, 2048, 32, 228),
    model(120, 170, 1536, 24, 100),
];

impl Device {
    /// The device that `WARPSMITH_SIM_ARCH` asks for.
    pub fn get() -> Result<Device, String> {
        static DEVICE: LazyLock<Result<Device, String>> = LazyLock::new(|| {
            let names = MODELS.map(|model| format!("sm_{}", model.arch));
            let expected = format!("one of {}", names.join(", "));
            let find = |text: &str| {
                names
                    .iter()
                    .position(|name| name == text.trim_end_matches('a'))
            };
            Ok(variable("WARPSMITH_SIM_ARCH", &expected, find)?.map_or(H100, |at| MODELS[at]))
        });
        DEVICE.clone()
    }

    /// The shared memory that the system keeps for itself in each block.
    pub fn reserved_shared(&self) -> u32 {
        if self.arch >= 80 { 1024 } else { 0 }
    }

    /// The most shared memory that a block can opt in to.
    pub fn max_shared(&self) -> u32 {
        self.shared_per_multiprocessor - self.reserved_shared()
    }

    /// How many blocks fit on one multiprocessor. PTX has no register count, so registers set no limit.
    pub fn occupancy(&self, threads: u32, shared: u64) -> u32 {
        if threads == 0 || threads > MAX_THREADS || shared > self.max_shared().into() {
            return 0;
        }
        let shared = (shared as u32 + self.reserved_shared())
            .next_multiple_of(128)
            .max(1);
        (self.threads_per_multiprocessor / threads.next_multiple_of(32))
            .min(self.shared_per_multiprocessor / shared)
            .min(self.blocks_per_multiprocessor)
    }
}
