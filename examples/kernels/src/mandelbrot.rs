//! A picture in which every pixel is a job of its own.

use cuda_std::prelude::*;

/// The part of the complex plane to draw. `Plain` lets a kernel take it by value.
#[derive(Clone, Copy, Plain)]
pub struct View {
    /// The real part at the left edge.
    pub left: f32,
    /// The imaginary part at the top edge.
    pub top: f32,
    /// The distance between neighbouring pixels.
    pub pixel_size: f32,
    /// A point that has not escaped after this many steps counts as inside the set.
    pub max_steps: u32,
}

/// Draws the Mandelbrot set, in red, green and blue.
#[kernel]
pub fn mandelbrot(view: View, picture: Each2d<[u8; 3]>) {
    for ((row, column), pixel) in picture {
        *pixel = view.colour(row, column);
    }
}

impl View {
    /// One pixel. This is plain Rust, so the host can call it too.
    pub fn colour(&self, row: usize, column: usize) -> [u8; 3] {
        let re = self.left + column as f32 * self.pixel_size;
        let im = self.top - row as f32 * self.pixel_size;
        let (mut x, mut y) = (0.0, 0.0);
        for step in 0..self.max_steps {
            (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
            if x * x + y * y > 4.0 {
                let glow = (step as f32 / self.max_steps as f32).sqrt();
                return [glow * glow * 2.0, glow * 1.5, 0.2 + glow]
                    .map(|part| (part * 255.0) as u8);
            }
        }
        [0, 0, 0]
    }
}
