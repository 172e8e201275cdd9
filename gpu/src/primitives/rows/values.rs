//! The elements of a short row in a team's registers, and arithmetic across them.

use cuda_std::collective::warp;
use cuda_std::prelude::*;

use super::{Real, fold};
use crate::primitives::team::Team;

/// Some groups of `N` elements. Where one is missing, others of the row stand in for it.
#[derive(Clone, Copy)]
pub(super) struct Groups<const N: usize, const LEN: usize> {
    pub(super) values: [[f32; N]; LEN],
    exist: [bool; LEN],
}

impl<const N: usize, const LEN: usize> Groups<N, LEN> {
    #[inline(always)]
    pub(super) fn load<T: Real>(places: Places<LEN>, load: impl Fn(usize) -> [T; N]) -> Self {
        Self {
            values: places.map(|(at, _)| load(at)).map(T::widen),
            exist: places.map(|(_, exists)| exists),
        }
    }

    #[inline(always)]
    fn map(&mut self, change: impl Fn(f32) -> f32) {
        self.values = self.values.map(|group| group.map(&change));
    }

    #[inline(always)]
    fn sum(&self, term: impl Fn(f32) -> f32) -> f32 {
        let of_group = |i: usize| {
            let sum = self.values[i].into_iter().map(&term).sum();
            if self.exist[i] { sum } else { 0.0 }
        };
        (0..LEN).map(of_group).sum()
    }
}

/// Where each group is, and whether it exists. If not, the place is 0.
pub(super) type Places<const LEN: usize> = [(usize, bool); LEN];

/// A thread's elements of a row: aligned runs, and perhaps one from each side of the row's runs.
pub(super) struct Values<const N: usize, const RUNS: usize, const EDGES: usize> {
    pub(super) team: Team,
    pub(super) runs: Groups<N, RUNS>,
    pub(super) edges: Groups<1, EDGES>,
}

impl<const N: usize, const RUNS: usize, const EDGES: usize> Values<N, RUNS, EDGES> {
    /// Replaces each element with `change` of it.
    #[inline(always)]
    pub(super) fn map(&mut self, change: impl Fn(f32) -> f32) {
        self.runs.map(&change);
        self.edges.map(&change);
    }

    /// The row's greatest element, or the least finite number if that is greater.
    #[inline(always)]
    pub(super) fn max(&self) -> f32 {
        let runs = fold(self.runs.values, |x| x, f32::max).max(f32::MIN);
        let own = self.edges.values.iter().fold(runs, |max, x| max.max(x[0]));
        self.reduce(own, f32::MIN, f32::max)
    }

    /// The sum of `term` of each of the row's elements.
    #[inline(always)]
    pub(super) fn sum(&self, term: impl Fn(f32) -> f32) -> f32 {
        let own = self.runs.sum(&term) + self.edges.sum(&term);
        self.reduce(own, 0.0, |a, b| a + b)
    }

    /// Like [`Team::reduce`], with one barrier less. So each `op` serves only once in a launch.
    #[inline(always)]
    fn reduce(&self, own: f32, identity: f32, op: impl Fn(f32, f32) -> f32) -> f32 {
        let (size, rank) = (self.team.size(), self.team.rank());
        let own = warp::reduce_segments(size.min(32) as u32, own, &op);
        if size <= 32 {
            return own;
        }
        let (totals, lane) = (shared![f32; 32], rank % 32);
        if lane == 0 {
            totals[rank / 32 % 32].set(own);
        }
        thread::sync_threads();
        let total = totals.get(lane).filter(|_| lane < size / 32);
        warp::reduce(total.map_or(identity, Cell::get), op)
    }
}
