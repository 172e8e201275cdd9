//! What the simulator keeps in the 128 opaque bytes of a tensor map.

/// Tells a map from other bytes.
const MARK: u64 = u64::from_le_bytes(*b"simtmap1");

/// `CU_TENSOR_MAP_DATA_TYPE_TFLOAT32` and its flushing form.
const TF32: [u32; 2] = [11, 12];

/// A tensor, and the box in which it is copied. The fastest dimension comes first.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct TensorMap {
    mark: u64,
    address: u64,
    extents: [u64; 5],
    /// In bytes. The first is the size of an element.
    strides: [u64; 5],
    box_extents: [u32; 5],
    rank: u32,
    data_type: u32,
    /// The width in bytes of a swizzled line, or 16 for none.
    pub swizzle: u32,
}

impl TensorMap {
    /// A map with the arguments of `cuTensorMapEncodeTiled`, or why the driver would refuse them.
    pub fn new(
        (data_type, address): (u32, u64),
        (extents, strides): (&[u64], &[u64]),
        (box_extents, swizzle): (&[u32], u32),
    ) -> Result<Self, &'static str> {
        let sizes = [1, 2, 4, 4, 8, 8, 2, 4, 8, 2, 4, 4, 4];
        let size = *sizes
            .get(data_type as usize)
            .ok_or("the data type is unknown")?;
        let swizzle = *[16, 32, 64, 128]
            .get(swizzle as usize)
            .ok_or("the swizzle is unknown")?;
        let line = u64::from(box_extents[0]) * size;
        if !address.is_multiple_of(16) {
            return Err("the address must be aligned to 16 bytes");
        } else if !extents.iter().all(|extent| (1..=1 << 32).contains(extent)) {
            return Err("each extent must be from 1 to 2^32");
        } else if !strides
            .iter()
            .all(|&stride| stride.is_multiple_of(16) && stride < 1 << 40)
        {
            return Err("each stride must be a multiple of 16 below 2^40");
        } else if !box_extents.iter().all(|extent| (1..=256).contains(extent)) {
            return Err("each side of the box must be from 1 to 256");
        } else if !line.is_multiple_of(16) || swizzle > 16 && line > swizzle.into() {
            return Err(
                "a line of the box must be a multiple of 16 bytes, within the swizzle's width",
            );
        }
        fn padded<T: Copy>(values: &[T], fill: T) -> [T; 5] {
            std::array::from_fn(|at| values.get(at).copied().unwrap_or(fill))
        }
        Ok(Self {
            mark: MARK,
            address,
            extents: padded(extents, 1),
            strides: padded(&[&[size], strides].concat(), 0),
            box_extents: padded(box_extents, 1),
            rank: extents.len() as u32,
            data_type,
            swizzle,
        })
    }

    /// The map in `bytes`, if it is one that [`new`](Self::new) could have made.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        assert_eq!(bytes.len(), size_of::<Self>());
        // SAFETY: the size is right, and any bits are valid integers.
        let map = unsafe { bytes.as_ptr().cast::<Self>().read_unaligned() };
        let rank =
            (map.mark == MARK && (1..=5).contains(&map.rank)).then_some(map.rank as usize)?;
        let swizzle = map.swizzle.checked_ilog2()?.checked_sub(4)?;
        let layout = (&map.extents[..rank], &map.strides[1..rank]);
        Self::new(
            (map.data_type, map.address),
            layout,
            (&map.box_extents[..rank], swizzle),
        )
        .ok()
    }

    pub fn rounds_to_tf32(&self) -> bool {
        TF32.contains(&self.data_type)
    }

    /// The 16-byte pieces of the box at `corner`: each one's address, and how many of its bytes are
    /// inside the tensor.
    pub fn pieces(&self, corner: &[i64]) -> Result<Vec<(u64, usize)>, &'static str> {
        let (size, lines) = (
            self.strides[0] as i64,
            self.box_extents[1..].iter().map(|&it| u64::from(it)),
        );
        let (line_bytes, lines) = (
            i64::from(self.box_extents[0]) * size,
            lines.product::<u64>(),
        );
        if corner.len() != self.rank as usize {
            return Err("gives another number of coordinates than the tensor map has");
        } else if corner[0] * size % 16 != 0 {
            return Err("starts a box at a column that is not aligned to 16 bytes");
        } else if lines * line_bytes as u64 >= 1 << 20 {
            return Err("copies a box that is larger than shared memory");
        }

        let mut pieces = Vec::new();
        for line in 0..lines {
            let (mut rest, mut start) = (line, Some(self.address));
            for (axis, &corner) in corner.iter().enumerate().skip(1) {
                let side = u64::from(self.box_extents[axis]);
                let index = (corner + (rest % side) as i64) as u64;
                let inside = start.filter(|_| index < self.extents[axis]);
                start =
                    inside.map(|start| start.wrapping_add(index.wrapping_mul(self.strides[axis])));
                rest /= side;
            }
            pieces.extend(
                (corner[0] * size..)
                    .step_by(16)
                    .take(line_bytes as usize / 16)
                    .map(|byte| {
                        let len = (self.extents[0] as i64 * size - byte).clamp(0, 16) as usize;
                        let start = start.filter(|_| byte >= 0);
                        start.map_or((0, 0), |start| (start.wrapping_add(byte as u64), len))
                    }),
            );
        }
        Ok(pieces)
    }
}
