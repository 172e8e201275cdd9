//! Counts what would slow a GPU down, for `cargo xtask profile`.
//!
//! Where `WARPSMITH_SIM_PROFILE` names a file, each launch appends a line for each instruction, with
//! tabs between: kernel, block shape, `global`, `shared` or `branch`, how often a warp ran it, what
//! that cost, the least that it could have cost, source line, source file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::sync::Mutex;

use smallvec::SmallVec;

use super::access::window;
use super::{Cx, Launch, Mask, Row, is_global, lanes, lanes_where};
use crate::memory::SHARED_WINDOW;
use crate::{Kind, Report};

/// Global memory serves whole, aligned sectors.
const SECTOR: u64 = 32;
/// Shared memory serves one word from each bank at a time.
const BANKS: usize = 32;

pub struct Profile {
    file: PathBuf,
    /// By operation and kind: runs, cost, least cost.
    counts: Mutex<BTreeMap<(u32, &'static str), [u64; 3]>>,
}

impl Profile {
    pub fn if_asked() -> Option<Self> {
        let file = std::env::var_os("WARPSMITH_SIM_PROFILE").filter(|path| !path.is_empty())?;
        Some(Self {
            file: file.into(),
            counts: Mutex::default(),
        })
    }

    fn add(&self, site: u32, kind: &'static str, (cost, least): (usize, usize)) {
        let mut counts = self.counts.lock().unwrap();
        let counts = counts.entry((site, kind)).or_default();
        *counts = [
            counts[0] + 1,
            counts[1] + cost as u64,
            counts[2] + least as u64,
        ];
    }

    pub(super) fn save(&self, launch: &Launch) -> Result<(), Report> {
        let (kernel, [x, y, z]) = (&launch.kernel.function().name, launch.shape.block);
        let row = |(&(site, kind), [runs, cost, least]): (&(u32, &str), &[u64; 3])| {
            let place = launch.locate(site);
            let (line, file) = (place.line, place.file.replace('\n', " "));
            format!("{kernel}\t{x}x{y}x{z}\t{kind}\t{runs}\t{cost}\t{least}\t{line}\t{file}\n")
        };
        // One write, so that processes which share the file do not mix their lines.
        let text = String::from_iter(self.counts.lock().unwrap().iter().map(row));
        let file = File::options().create(true).append(true).open(&self.file);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| {
                let why = format!(
                    "cannot write the profile to `{}`: {error}",
                    self.file.display()
                );
                Report::new(Kind::Refused, why)
            })
    }
}

impl Cx<'_> {
    /// Counts one instruction's access of `size` bytes by each lane of `mask`.
    #[cold]
    pub fn count_access(&self, profile: &Profile, addresses: &Row, mask: Mask, size: usize) {
        let global = mask & lanes_where(|lane| is_global(addresses[lane]));
        let shared = mask & lanes_where(|lane| window(addresses[lane]) == SHARED_WINDOW);
        if global != 0 {
            profile.add(self.site(), "global", sectors(addresses, global, size));
        }
        if shared != 0 {
            profile.add(self.site(), "shared", wavefronts(addresses, shared, size));
        }
    }

    /// Counts a conditional branch that the lanes of `warp` reached, and the active ones take.
    #[cold]
    pub(super) fn count_branch(&self, profile: &Profile, warp: Mask) {
        let paths = if self.mask == 0 || self.mask == warp {
            1
        } else {
            2
        };
        profile.add(self.site(), "branch", (paths, 1));
    }
}

/// The different values of `address / unit` among the lanes of `mask`.
fn distinct(addresses: &Row, mask: Mask, unit: u64) -> SmallVec<u64, 32> {
    let mut units = SmallVec::<u64, 32>::from_iter(lanes(mask).map(|lane| addresses[lane] / unit));
    units.sort_unstable();
    units.dedup();
    units
}

/// How many sectors an access touches, and how many would hold its bytes.
fn sectors(addresses: &Row, mask: Mask, size: usize) -> (usize, usize) {
    let bytes = distinct(addresses, mask, 1).len() * size;
    (
        distinct(addresses, mask, SECTOR).len(),
        bytes.div_ceil(SECTOR as usize),
    )
}

/// How many passes through the banks an access takes, and how many it would without conflicts.
///
/// Accesses of 8 bytes are served half a warp at a time, and those of 16 a quarter. Twice as many
/// lanes go together where each shares its address with the lane one away, or each with that two away.
fn wavefronts(addresses: &Row, mask: Mask, size: usize) -> (usize, usize) {
    let pairs = |step: usize| {
        lanes(mask)
            .all(|lane| mask >> (lane ^ step) & 1 == 0 || addresses[lane ^ step] == addresses[lane])
    };
    let words = size.div_ceil(4).min(4);
    let together = (BANKS / words * if pairs(1) || pairs(2) { 2 } else { 1 }).min(32);
    let groups = (0..32)
        .step_by(together)
        .map(|start| mask & Mask::MAX >> (32 - together) << start);
    groups
        .filter(|&group| group != 0)
        .fold((0, 0), |(cost, least), group| {
            let mut depths = [0; BANKS];
            for unit in distinct(addresses, group, 4 * words as u64) {
                depths[unit as usize % (BANKS / words)] += 1;
            }
            (cost + depths.into_iter().max().unwrap_or(0), least + 1)
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn strided(bytes: u64) -> Row {
        std::array::from_fn(|lane| lane as u64 * bytes)
    }

    #[test]
    fn sectors_count_what_is_fetched_and_what_is_needed() {
        assert_eq!(sectors(&strided(4), Mask::MAX, 4), (4, 4));
        assert_eq!(sectors(&strided(4).map(|it| it + 4), Mask::MAX, 4), (5, 4));
        assert_eq!(sectors(&strided(1024), Mask::MAX, 4), (32, 4));
        assert_eq!(sectors(&strided(0), Mask::MAX, 4), (1, 1));
    }

    #[test]
    fn only_different_words_of_one_bank_conflict() {
        assert_eq!(wavefronts(&strided(4), Mask::MAX, 4), (1, 1));
        assert_eq!(wavefronts(&strided(0), Mask::MAX, 4), (1, 1));
        assert_eq!(wavefronts(&strided(1), Mask::MAX, 1), (1, 1));
        assert_eq!(wavefronts(&strided(128), Mask::MAX, 4), (32, 1));
        assert_eq!(wavefronts(&strided(132), Mask::MAX, 4), (1, 1));
        assert_eq!(wavefronts(&strided(16), Mask::MAX, 16), (4, 4));
        assert_eq!(wavefronts(&strided(32), Mask::MAX, 16), (8, 4));
        assert_eq!(wavefronts(&strided(0), Mask::MAX, 16), (2, 2));
    }
}
