use anyhow::{Result, ensure};
use cpu::data;
use rayon::prelude::*;
use sha2::{Digest, Sha256};
use warpsmith::Launch;

use super::nvcc::cuda;
use super::{Duel, Outcome, Sides, Work};

pub const MESSAGES: usize = 1 << 22;

pub fn run(duel: &Duel<'_>) -> Result<Outcome> {
    let device = &duel.rig.device;
    let messages = data::random(1, MESSAGES, |random| [(); 16].map(|()| random.u32(..)));
    let sides = Sides {
        work: Work::Bytes(size_of_val(&messages[..])),
        launch: Launch::over(MESSAGES),
        kernels: duel.extra,
        output: device.zeroed::<[u32; 8]>(MESSAGES)?,
    };
    let is_right = |(message, digest): (&[u32; 16], &[u32; 8])| {
        let expected = Sha256::digest(message.map(u32::to_be_bytes).as_flattened());
        expected[..] == *digest.map(u32::to_be_bytes).as_flattened()
    };
    duel.run(
        sides,
        &device.upload(&messages)?,
        |messages, digests| bench_kernels::parity::sha256(messages, digests),
        // SAFETY: these are its parameters, and both buffers have this length.
        |messages, digests| unsafe {
            cuda!(sha256(messages => *const [u32; 16], digests => *mut [u32; 8], MESSAGES as i32 => i32))
        },
        |digests| {
            ensure!(messages.par_iter().zip(digests).all(is_right), "a digest is wrong");
            Ok(())
        },
    )
}
