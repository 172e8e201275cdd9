use cuda_std::prelude::*;

/// One Jacobi step: each element becomes the mean of its four neighbours, and the border is copied.
#[kernel]
pub fn stencil(input: Matrix<f32>, output: Each2d<f32>) {
    for ((r, c), out) in output {
        let inside = r > 0 && c > 0 && r + 1 < input.rows() && c + 1 < input.columns();
        *out = if inside {
            0.25 * (input[(r - 1, c)] + input[(r + 1, c)] + input[(r, c - 1)] + input[(r, c + 1)])
        } else {
            input[(r, c)]
        };
    }
}
