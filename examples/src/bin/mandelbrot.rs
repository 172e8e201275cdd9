//! Draws the Mandelbrot set: `cargo run --bin mandelbrot -- picture.png`.

use anyhow::{Context, Result};
use example_kernels::mandelbrot::{View, mandelbrot};
use warpsmith::{Device, Launch};

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1);
    let path = path.context("name the file to write, such as `picture.png`")?;

    let (rows, columns) = (600, 800);
    let pixels = draw(whole_set(columns), rows, columns)?;

    let mut png = Vec::new();
    let mut encoder = png::Encoder::new(&mut png, columns as u32, rows as u32);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    std::fs::write(&path, png).with_context(|| format!("cannot write {}", path.display()))
}

fn whole_set(columns: usize) -> View {
    View {
        left: -2.3,
        top: 1.2,
        pixel_size: 3.2 / columns as f32,
        max_steps: 100,
    }
}

/// The pixels, row after row.
fn draw(view: View, rows: usize, columns: usize) -> warpsmith::Result<Vec<[u8; 3]>> {
    let device = Device::open()?;
    let kernels = device.load(warpsmith::include_kernels!("example_kernels"))?;
    let mut picture = device.zeroed(rows * columns)?;
    let call = mandelbrot(view, (&mut picture, [rows, columns]));
    kernels.launch(Launch::over((columns, rows)), call)?;
    picture.to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_device_draws_what_the_host_does() -> Result<()> {
        let (rows, columns) = (45, 61);
        let view = whole_set(columns);
        let expected = (0..rows * columns).map(|i| view.colour(i / columns, i % columns));
        assert_eq!(draw(view, rows, columns)?, Vec::from_iter(expected));
        Ok(())
    }

    #[test]
    fn the_set_is_black() -> Result<()> {
        // On the real line, the set runs from -2 to 0.25. These pixels are -3, -2, -1, 0 and 1.
        let view = View {
            left: -3.0,
            top: 0.0,
            pixel_size: 1.0,
            max_steps: 100,
        };
        let black = draw(view, 1, 5)?.into_iter().map(|pixel| pixel == [0; 3]);
        assert_eq!(Vec::from_iter(black), [false, true, true, true, false]);
        Ok(())
    }
}
