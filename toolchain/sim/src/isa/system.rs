//! The functions that the driver gives every module: `printf`, the heap and `assert`.

use std::ffi::CString;

use super::memory::gather;
use crate::Kind;
use crate::machine::{Cx, Intent, Stop, lanes};
use crate::memory::{self, Found, Origin};
use crate::program::Call;

/// The widest field that `printf` pads to.
const MAX_FIELD: usize = 1 << 16;

#[derive(Clone, Copy)]
pub enum Builtin {
    Printf,
    Malloc,
    Free,
    AssertFail,
}

impl Builtin {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "vprintf" => Self::Printf,
            "malloc" => Self::Malloc,
            "free" => Self::Free,
            "__assertfail" => Self::AssertFail,
            _ => return None,
        })
    }

    pub fn run(self, cx: &mut Cx, call: &Call) -> Result<(), Stop> {
        let frame = cx.frame;
        for lane in lanes(cx.mask) {
            let [a, b] = [0, 1].map(|at| {
                let bytes = call
                    .arguments
                    .get(at)
                    .map_or(&mut [][..], |&slot| cx.warp.slot(lane, &frame, slot));
                bytes
                    .iter()
                    .take(8)
                    .rev()
                    .fold(0, |value, &byte| value << 8 | u64::from(byte))
            });
            let result = match self {
                Self::Printf => printf(cx, lane, a, b)?,
                Self::Malloc if memory::heap_used().saturating_add(a) > cx.launch.limits.heap => 0,
                Self::Malloc => memory::allocate(a, Origin::Heap, cx.launch.context)
                    .map_or(0, |block| block.base),
                Self::Free if a == 0 || memory::free(a, |origin| *origin == Origin::Heap) => 0,
                Self::Free => {
                    let (kind, headline) = match memory::find(a) {
                        Found::Freed => (Kind::UseAfterFree, "double free"),
                        _ => (
                            Kind::InvalidPointer,
                            "free of a pointer that `malloc` did not return",
                        ),
                    };
                    return cx.fail(kind, headline, lane, "frees it here");
                }
                Self::AssertFail => {
                    let what =
                        format!("fails `{}`", String::from_utf8_lossy(&string(cx, lane, a)?));
                    return cx.fail(Kind::Trap, "failed assertion", lane, &what);
                }
            };
            if let Some(&slot) = call.results.first() {
                cx.warp
                    .slot(lane, &frame, slot)
                    .iter_mut()
                    .zip(result.to_le_bytes())
                    .for_each(|(to, byte)| *to = byte);
            }
        }
        cx.common.changes += 1;
        Ok(())
    }
}

fn read(cx: &mut Cx, lane: usize, address: u64, size: usize) -> Result<u64, Stop> {
    let places = cx.access(&[address; 32], 1 << lane, Intent::new(size, 0))?;
    // SAFETY: this is the access that was checked.
    Ok(unsafe { gather(&places.data, 1 << lane, 0, size) }[lane])
}

fn string(cx: &mut Cx, lane: usize, address: u64) -> Result<Vec<u8>, Stop> {
    bounded_string(cx, lane, address, usize::MAX)
}

fn bounded_string(cx: &mut Cx, lane: usize, address: u64, limit: usize) -> Result<Vec<u8>, Stop> {
    let mut text = Vec::new();
    while text.len() < limit
        && let byte @ 1.. = read(cx, lane, address.wrapping_add(text.len() as u64), 1)?
    {
        text.push(byte as u8);
    }
    Ok(text)
}

/// Formats with the C library, one conversion at a time, and returns how many arguments it took.
fn printf(cx: &mut Cx, lane: usize, format: u64, mut arguments: u64) -> Result<u64, Stop> {
    let (format, mut output, mut count) = (string(cx, lane, format)?, Vec::new(), 0);
    let mut next = |cx: &mut Cx, size: u64| {
        count += 1;
        arguments = (arguments.wrapping_add(size - 1) & !(size - 1)).wrapping_add(size);
        read(cx, lane, arguments.wrapping_sub(size), size as usize)
    };
    let mut rest = &format[..];
    while let Some(start) = rest.iter().position(|&byte| byte == b'%')
        && let Some(len) = rest[start + 1..]
            .iter()
            .position(|byte| !b"-+ #.*0123456789hlz".contains(byte))
    {
        let (modifiers, conversion) = (&rest[start + 1..][..len], rest[start + 1 + len]);
        output.extend(&rest[..start]);
        rest = &rest[start + len + 2..];
        let mut spec = String::from("%");
        for &byte in modifiers.iter().filter(|byte| !b"hlz".contains(byte)) {
            if byte == b'*' {
                spec += &(next(cx, 4)? as i32).to_string()
            } else {
                spec.push(byte.into())
            }
        }
        let is_long = modifiers.iter().any(|byte| b"lz".contains(byte));
        let halves = modifiers
            .iter()
            .filter(|&&byte| byte == b'h')
            .count()
            .min(2);
        let precision = spec
            .split_once('.')
            .and_then(|(_, digits)| digits.parse().ok());
        let size = if is_long { "ll" } else { &"hh"[..halves] };
        let spec = |size: &str| {
            CString::new(format!("{spec}{size}{}", conversion as char)).unwrap_or_default()
        };
        // Each `snprintf` below has one conversion, of the type of its one argument.
        macro_rules! convert {
            ($size:expr, $value:expr) => {{
                let (spec, value) = (spec($size), $value);
                // SAFETY: the conversion matches the argument, and the buffer has the length given.
                let print = |to: &mut [u8]| unsafe {
                    libc::snprintf(to.as_mut_ptr().cast(), to.len(), spec.as_ptr(), value)
                };
                let mut text = vec![0; (print(&mut []).max(0) as usize).min(MAX_FIELD) + 1];
                print(&mut text);
                output.extend(&text[..text.len() - 1]);
            }};
        }
        match conversion {
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' if is_long => convert!(size, next(cx, 8)?),
            b'd' | b'i' | b'u' | b'o' | b'x' | b'X' => convert!(size, next(cx, 4)? as u32),
            b'c' => convert!("", next(cx, 4)? as u32),
            b'p' => convert!("", next(cx, 8)? as *const u8),
            b'f' | b'F' | b'e' | b'E' | b'g' | b'G' | b'a' | b'A' => {
                convert!("", f64::from_bits(next(cx, 8)?))
            }
            b's' => {
                let text = match next(cx, 8)? {
                    0 => b"(null)".into(),
                    address => bounded_string(cx, lane, address, precision.unwrap_or(usize::MAX))?,
                };
                let text = CString::new(text).unwrap_or_default();
                convert!("", text.as_ptr());
            }
            other => output.push(other),
        }
    }
    output.extend(rest);
    cx.launch.output.lock().unwrap().extend(output);
    Ok(count)
}
