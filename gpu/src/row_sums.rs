use cuda_std::prelude::*;

/// The threads in a block of [`row_sums`].
pub const ROW_SUMS_THREADS: usize = 256;

/// A block reduction: the threads sum a row between them, then halve their partial sums down to one.
#[kernel]
pub fn row_sums(input: Matrix<f32>, sums: PerBlock<f32>) {
    let partial = shared![f32; ROW_SUMS_THREADS];
    let t = thread::thread_idx_x() as usize;
    for (row, sum) in sums {
        let mut own = 0.0;
        for column in (t..input.columns()).step_by(ROW_SUMS_THREADS) {
            own += input[(row, column)];
        }
        partial[t].set(own);
        thread::sync_threads();

        let mut half = ROW_SUMS_THREADS / 2;
        while half > 0 {
            if t < half {
                partial[t].set(partial[t].get() + partial[t + half].get());
            }
            thread::sync_threads();
            half /= 2;
        }
        if let Some(sum) = sum {
            *sum = partial[0].get();
        }
    }
}
