//! The race of any matrix product against cuBLAS.

use anyhow::{Context, Result};
use cpu::check::Product;
use cpu::data;
use warpsmith::Buffer;

use super::cublas::Element;
use super::{Outcome, Rig, Work};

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
        let check = |c: &Buffer<T>| anyhow::Ok(product.check(&host_a, &host_b, &c.to_vec()?)?);

        ours(&a, &b, &mut c)?;
        let error = check(&c)?;
        let peers = self.cublas()?.products(product, &a, &b, &mut peer_c)?;
        let work = Work::Operations(product.operations());
        let outcome = self.race(work, || Ok(ours(&a, &b, &mut c)?), peers)?;
        let peer_error = check(&peer_c).context("the peer failed its check")?;
        Ok(Outcome {
            errors: Some([error, peer_error]),
            ..outcome
        })
    }
}
