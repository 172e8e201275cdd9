//! `ldmatrix` and `stmatrix`: 8 × 8 matrices of 16-bit elements, between shared memory and a warp.
//!
//! Each eight lanes give the addresses of one matrix's rows. In registers, lane `4 * row + pair`
//! holds two neighbouring elements of each matrix.

use super::copy::Piece;
use super::together;
use crate::check::poison::{Poison, Source};
use crate::check::shadow::WRITE;
use crate::isa::memory::{results, values};
use crate::machine::{Intent, Mask, lanes};
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

#[derive(Clone, Copy)]
struct Form {
    matrices: usize,
    transposed: bool,
}

impl Form {
    fn take(d: &mut Decoder) -> Decoded<Self> {
        d.choose(&[("m8n8", ())])?;
        d.choose(&[("b16", ())])?;
        let matrices = d.choose(&[("x1", 1), ("x2", 2), ("x4", 4)])?;
        Ok(Self {
            matrices,
            transposed: d.has("trans"),
        })
    }

    fn check(self, registers: usize) -> Decoded {
        (registers == self.matrices).ok_or_else(|| format!("it needs {} registers", self.matrices))
    }

    /// The lanes that give addresses.
    fn rows(self) -> Mask {
        Mask::MAX >> (32 - 8 * self.matrices)
    }

    /// The row, counted over all the matrices, and the place in it of one byte of a lane's register.
    fn place(self, matrix: usize, lane: usize, byte: usize) -> (usize, usize) {
        let (across, along) = (lane / 4, 2 * (lane % 4) + byte / 2);
        let (row, column) = if self.transposed {
            (along, across)
        } else {
            (across, along)
        };
        (8 * matrix + row, 2 * column + byte % 2)
    }
}

pub fn load(d: &mut Decoder) -> Decoded {
    let (form, space, list) = (Form::take(d)?, d.space(), d.list()?);
    let (registers, address) = (results(d, list, Ty::B32)?, d.address(space)?);
    form.check(registers.len())?;
    together(d, move |cx| {
        let places = cx.access(&address.get(cx), form.rows(), Intent::new(16, 0))?;
        let mut rows = [Piece::ZEROS; 32];
        // SAFETY: those lanes made the access.
        lanes(form.rows()).for_each(|lane| unsafe { rows[lane].read(0, 16, &places, lane) });
        for (matrix, &register) in registers.iter().enumerate() {
            let word = |lane, of: fn(&Piece, usize) -> u8| {
                let bytes = [0, 1, 2, 3].map(|byte| form.place(matrix, lane, byte));
                u64::from(u32::from_le_bytes(
                    bytes.map(|(row, at)| of(&rows[row], at)),
                ))
            };
            cx.write(
                register,
                &std::array::from_fn(|lane| word(lane, |row, at| row.data[at])),
            );
            for lane in 0..32 {
                let bits = word(lane, |row, at| row.written[at].wrapping_sub(1));
                cx.set_poison(register, lane, Poison::new(bits, cx.site(), Source::Shared));
            }
        }
        Ok(())
    });
    Ok(())
}

pub fn store(d: &mut Decoder) -> Decoded {
    let (form, space) = (Form::take(d)?, d.space());
    let (address, list) = (d.address(space)?, d.list()?);
    let registers = values(d, list, Ty::B32)?;
    form.check(registers.len())?;
    together(d, move |cx| {
        let mut rows = [Piece::ZEROS; 32];
        for (matrix, &register) in registers.iter().enumerate() {
            cx.require_delivered(register);
            for (lane, byte) in (0..32).flat_map(|lane| (0..4).map(move |byte| (lane, byte))) {
                let (row, at) = form.place(matrix, lane, byte);
                rows[row].data[at] = cx.read(register)[lane].to_le_bytes()[byte];
                rows[row].written[at] =
                    (cx.poison(register, lane).bits.to_le_bytes()[byte] == 0).into();
            }
        }
        let places = cx.access(&address.get(cx), form.rows(), Intent::new(16, WRITE))?;
        // SAFETY: those lanes made the access.
        lanes(form.rows()).for_each(|lane| unsafe { rows[lane].write(0, 16, &places, lane) });
        Ok(())
    });
    Ok(())
}
