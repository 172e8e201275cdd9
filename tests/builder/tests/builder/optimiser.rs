//! What plain, safe Rust compiles to. `tests/safety` checks that the results stay the same.

use crate::scratch::{Scratch, assert_lacks, entry};

/// The most times that `instruction` stands between two branches.
fn longest_run(text: &str, instruction: &str) -> usize {
    let runs = text
        .split("bra")
        .map(|run| run.matches(instruction).count());
    runs.max().unwrap_or(0)
}

/// Whether some loop has loads, and no branch but the one back to its start.
fn has_unchecked_loop(text: &str) -> bool {
    text.split("\n$L__").skip(1).any(|block| {
        let (label, body) = block.split_once(':').unwrap();
        body.split_once("bra").is_some_and(|(run, after)| {
            let target = after.split(';').next().unwrap();
            run.contains("ld.global.nc") && target.ends_with(label)
        })
    })
}

#[test]
fn checked_loops_are_unrolled_and_small_arrays_stay_in_registers() {
    let ptx = Scratch::new(
        "optimised",
        "#[kernel] pub fn strided(x: &[f32], n: usize, step: usize, out: Each<f32>) {
            for (i, out) in out { *out = 0.0; for k in 0..n { *out += x[k * step + i] } }
        }
        #[kernel] pub fn enumerated(x: &[f32], y: &[f32], out: Each<f32>) {
            for (i, out) in out {
                let mut sum = 0.0;
                for (k, x) in x.iter().enumerate() { sum += x * y[2 * k + i] }
                *out = sum;
            }
        }
        #[kernel] pub fn windowed(out: Each<u32>) {
            for (_, out) in out {
                let mut w = [*out; 100];
                for i in 3..100 { w[i] = (w[i - 1].rotate_left(5) ^ w[i - 3] >> 3).wrapping_mul(w[i - 2]) }
                *out = w[99];
            }
        }
        #[kernel] pub fn shared_sum(out: Each<u32>) {
            let cells = shared![u32; 16];
            cells[thread::thread_idx_x() as usize].set(1);
            thread::sync_threads();
            for (_, out) in out { *out = cells.iter().map(Cell::get).sum() }
        }",
    )
    .ptx();
    let text = entry(&ptx, "strided");
    assert!(longest_run(text, "ld.global.nc") >= 8, "{text}");
    let text = entry(&ptx, "enumerated");
    assert!(has_unchecked_loop(text), "{text}");
    assert_lacks(entry(&ptx, "windowed"), &[".local"]);
    let text = entry(&ptx, "shared_sum");
    assert_eq!(longest_run(text, "ld.shared.v4"), 4, "{text}");
}
