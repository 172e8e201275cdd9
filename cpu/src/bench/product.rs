//! The race of any matrix product against cuBLAS.

use anyhow::{Context, Result, ensure};
use cpu::check::Product;
use cpu::data;
use warpsmith::Buffer;

use super::cublas::Element;
use super::{Outcome, Rig, Work};

/// A peer whose relative error is above this has formed some other product. It is not held to our
/// check of each element, since cuBLAS's fastest algorithms may round partial sums to 16 bits.
const MAX_PEER_ERROR: f64 = 0.02;

impl Rig {
    /// Checks `ours(a, b, c)` on normal random data, and races it against cuBLAS's best algorithm.
    pub fn race_product<T: Element>(
        &self,
        product: Product,
        ours: impl FnMut(&Buffer<T>, &Buffer<T>, &mut Buffer<T>) -> cpu::Result<()>,
    ) -> Result<Outcome> {
        let [a_len, b_len, _] = product.lengths();
        self.race_product_of(
            product,
            [data::normal(1, a_len), data::normal(2, b_len)],
            ours,
        )
    }

    /// Like [`race_product`](Self::race_product), on these operands.
    pub fn race_product_of<T: Element>(
        &self,
        product: Product,
        [host_a, host_b]: [Vec<T>; 2],
        mut ours: impl FnMut(&Buffer<T>, &Buffer<T>, &mut Buffer<T>) -> cpu::Result<()>,
    ) -> Result<Outcome> {
        let (device, [.., c_len]) = (&self.device, product.lengths());
        let (a, b) = (device.upload(&host_a)?, device.upload(&host_b)?);
        let (mut c, mut peer_c) = (device.filled(T::NAN, c_len)?, device.filled(T::NAN, c_len)?);

        ours(&a, &b, &mut c)?;
        let error = product.check(&host_a, &host_b, &c.to_vec()?)?;
        let peers = self.cublas()?.products(product, &a, &b, &mut peer_c)?;
        let work = Work::Operations(product.operations());
        let outcome = self.race(work, || Ok(ours(&a, &b, &mut c)?), peers)?;
        let peer_error = product
            .error(&host_a, &host_b, &peer_c.to_vec()?)
            .context("the peer failed its check")?;
        ensure!(
            peer_error <= MAX_PEER_ERROR,
            "the peer failed its check: its relative error is {peer_error:.1e}"
        );
        Ok(Outcome {
            errors: Some([error, peer_error]),
            ..outcome
        })
    }
}
