//! One launch: its shape, and what its clusters share.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::Stop;
use super::profile::Profile;
use super::watch::Watched;
use crate::check::order::Published;
use crate::check::view::FIRST_AGENT;
use crate::device::Device;
use crate::driver::Limits;
use crate::program::Kernel;
use crate::{Kind, Location, Report, Settings};

/// After this many allocations turn out to need watching, all are watched.
const MAX_RESTARTS: usize = 4;

#[derive(Clone, Copy)]
pub struct Shape {
    /// In blocks.
    pub grid: [u32; 3],
    /// In blocks. It divides `grid`.
    pub cluster: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: u32,
    /// In a cooperative launch, the address of zeroed memory for the grid's barrier. Else 0.
    pub workspace: u64,
}

impl Shape {
    /// Whether `address` is the word of the workspace in which blocks count their arrivals.
    pub fn is_barrier_counter(&self, address: u64) -> bool {
        self.workspace != 0 && address == self.workspace + 4
    }

    /// The coordinates of the `number`th point of `extent`, with x varying fastest.
    #[inline]
    pub fn coordinates(number: u64, extent: [u32; 3]) -> [u32; 3] {
        let [x, y, _] = extent.map(u64::from);
        [number % x, number / x % y, number / x / y].map(|coordinate| coordinate as u32)
    }

    pub fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn cluster_blocks(&self) -> usize {
        self.cluster.iter().product::<u32>() as usize
    }

    /// The grid's extent in clusters.
    pub fn clusters(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.grid[axis] / self.cluster[axis])
    }

    /// The number and index in the grid of one block of a cluster.
    pub fn block_of(&self, cluster: u64, rank: usize) -> (u32, [u32; 3]) {
        let (outer, inner) = (
            Self::coordinates(cluster, self.clusters()),
            Self::coordinates(rank as u64, self.cluster),
        );
        let index = [0, 1, 2].map(|axis| outer[axis] * self.cluster[axis] + inner[axis]);
        let number = (0..3).rev().fold(0u32, |number, axis| {
            number
                .wrapping_mul(self.grid[axis])
                .wrapping_add(index[axis])
        });
        (number, index)
    }
}

pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    pub shape: Shape,
    pub parameters: &'a [u8],
    pub device: Device,
    pub limits: Limits,
    pub context: usize,
    pub checks: bool,
    pub profile: Option<Profile>,
    pub(super) budget: u64,
    pub(super) threads: usize,
    /// What `printf` has printed.
    pub output: Mutex<Vec<u8>>,
    /// The allocations whose reads are recorded from the start, or `None` for all.
    pub(super) watch: Option<Vec<u64>>,
    pub(super) touched: Mutex<BTreeMap<u64, Arc<Watched>>>,
    pub(super) published: Mutex<FxHashMap<u64, Published>>,
    /// The lowest cluster that has faulted.
    pub(super) first_fault: AtomicU64,
    pub(super) blocks_raced: AtomicBool,
}

impl<'a> Launch<'a> {
    /// Runs a kernel whose shape and parameters are valid.
    ///
    /// Two shortcuts are taken, and the launch is undone and run again without the one that fails.
    /// Reads of an allocation are not recorded, which is right if nothing writes it. And blocks run
    /// on several threads, which gives the same report every time unless they race.
    pub fn run(
        kernel: &'a Kernel,
        shape: Shape,
        parameters: &'a [u8],
        (device, context, limits): (Device, usize, Limits),
        settings: Settings,
    ) -> Result<(), Report> {
        // `malloc` and `free` cannot be undone.
        let can_undo = !(kernel.uses_heap && settings.checks);
        let mut watch = can_undo.then(Vec::new);
        let mut threads = if can_undo { settings.threads.get() } else { 1 };
        loop {
            let (output, touched, published, blocks_raced) = Default::default();
            let Settings { checks, budget, .. } = settings;
            let first_fault = u64::MAX.into();
            let launch = Launch {
                kernel,
                shape,
                parameters,
                device,
                limits,
                context,
                checks,
                profile: Profile::if_asked(),
                budget,
                threads,
                output,
                watch,
                touched,
                published,
                first_fault,
                blocks_raced,
            };
            let outcome = launch.schedule();
            watch = launch.watch.clone();
            match outcome {
                Err(Stop::Watch(base)) => {
                    watch.take_if(|watched| watched.len() == MAX_RESTARTS);
                    watch.iter_mut().for_each(|watched| watched.push(base));
                }
                Err(_) if threads > 1 && launch.blocks_raced.load(Relaxed) => threads = 1,
                outcome => {
                    let mut stdout = std::io::stdout().lock();
                    // Like a GPU's, the output is lost if nobody listens.
                    let _ = stdout
                        .write_all(&launch.output.lock().unwrap())
                        .and_then(|()| stdout.flush());
                    return if let Err(Stop::Fault(report)) = outcome {
                        Err(*report)
                    } else {
                        launch.profile.iter().try_for_each(|it| it.save(&launch))
                    };
                }
            }
            launch
                .touched
                .into_inner()
                .unwrap()
                .values()
                .for_each(|watched| watched.undo());
        }
    }

    pub fn report(&self, kind: Kind, headline: &str) -> Report {
        Report::new(
            kind,
            format!("{headline} in kernel `{}`", self.kernel.function().name),
        )
    }

    pub fn locate(&self, site: u32) -> Location {
        self.kernel.locate(site)
    }

    pub fn describe(&self, block: u32, thread: u16) -> String {
        let point = |number: u64, extent| {
            let [x, y, z] = Shape::coordinates(number, extent);
            format!("({x}, {y}, {z})")
        };
        let block = point(block.into(), self.shape.grid);
        if thread >= FIRST_AGENT {
            return format!("an asynchronous operation of block {block}");
        }
        format!(
            "thread {} of block {block}",
            point(thread.into(), self.shape.block)
        )
    }
}
