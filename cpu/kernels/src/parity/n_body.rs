use cuda_std::glam::Vec4;
use cuda_std::prelude::*;

/// Keeps the pull of a body on itself finite.
const SOFTENING: f32 = 0.01;

/// The pull of all bodies on each. A body's `w` is its mass.
#[kernel(fuse)]
pub fn n_body(bodies: &[Vec4], pulls: Each<Vec4>) {
    for (i, pull) in pulls {
        let own = bodies[i];
        let (mut x, mut y, mut z) = (0.0, 0.0, 0.0);
        for other in bodies {
            let (dx, dy, dz) = (other.x - own.x, other.y - own.y, other.z - own.z);
            let inverse = 1.0 / (dx * dx + dy * dy + dz * dz + SOFTENING).sqrt();
            let strength = other.w * inverse * inverse * inverse;
            x += dx * strength;
            y += dy * strength;
            z += dz * strength;
        }
        *pull = Vec4::new(x, y, z, 0.0);
    }
}
