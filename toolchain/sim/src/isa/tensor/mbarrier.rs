//! `mbarrier`: a barrier in shared memory whose phase ends when its arrivals and bytes are all in.

use crate::Kind;
use crate::check::shadow::{STRONG, WRITE};
use crate::check::view::View;
use crate::machine::{Cx, Intent, Step, Stop, first, lanes, lanes_where};
use crate::program::{Decoded, Decoder};
use crate::ptx::Ty;

/// The most arrivals or bytes that a phase can wait for.
const LIMIT: i64 = (1 << 20) - 1;

#[derive(Default)]
pub struct Mbarrier {
    expected: i64,
    arrivals_left: i64,
    bytes_left: i64,
    phase: u64,
    /// What has been released into it, and that as it was when its last phase ended.
    view: View,
    ended: View,
}

impl Cx<'_> {
    fn touch(&mut self, lane: usize, address: u64, flags: u8) -> Result<u64, Stop> {
        self.access(&[address; 32], 1 << lane, Intent::new(8, flags))?;
        let block = &self.blocks[self.shared_owner(address).0];
        if block.exited == self.launch.shape.threads() && self.launch.checks {
            let headline = "mbarrier in a block that has exited";
            return self.fail(Kind::UseAfterFree, headline, lane, "uses it");
        }
        Ok(self.canonical(address))
    }

    fn mbarrier(&mut self, lane: usize, address: u64, flags: u8) -> Result<&mut Mbarrier, Stop> {
        let key = self.touch(lane, address, flags | STRONG)?;
        if !self.common.mbarriers.contains_key(&key) {
            let headline = "mbarrier that nothing initialised";
            return self.fail(Kind::Uninitialized, headline, lane, "uses it");
        }
        Ok(self.common.mbarriers.entry(key).or_default())
    }

    /// Counts `arrivals` and expects `bytes` more, releasing `view`. Returns the phase that it was in.
    pub(super) fn signal(
        &mut self,
        lane: usize,
        address: u64,
        arrivals: i64,
        bytes: i64,
        view: &View,
    ) -> Result<u64, Stop> {
        self.common.changes += 1;
        let barrier = self.mbarrier(lane, address, WRITE)?;
        let phase = barrier.phase;
        barrier.view.learn(view);
        barrier.arrivals_left -= arrivals;
        barrier.bytes_left += bytes;
        if barrier.arrivals_left < 0 || barrier.bytes_left.abs() > LIMIT {
            let what = "brings more arrivals or bytes than its phase can count";
            return self.fail(Kind::IllegalInstruction, "mbarrier overflow", lane, what);
        }
        if barrier.arrivals_left == 0 && barrier.bytes_left == 0 {
            barrier.phase += 1;
            barrier.arrivals_left = barrier.expected;
            barrier.ended = barrier.view.clone();
        }
        Ok(phase)
    }
}

pub fn decode(d: &mut Decoder) -> Decoded {
    let orders = !d.has("relaxed");
    d.ignore(&["b64", "release", "acquire", "cta", "cluster"]);
    if d.has("arrive") {
        return arrive(d, orders);
    }
    if d.has("try_wait") || d.has("test_wait") {
        return test(d, orders);
    }
    // What one unit of the operand adds to the bytes expected, or nothing to set the barrier up.
    let sign = d.choose(&[
        ("init", None),
        ("inval", None),
        ("expect_tx", Some(1)),
        ("complete_tx", Some(-1)),
    ])?;
    let space = d.space();
    let address = d.address(space)?;
    let count = d.src_if(!d.remaining().is_empty(), Ty::B32)?;
    d.run(move |cx| {
        let addresses = address.get(cx);
        for lane in lanes(cx.mask) {
            match (
                sign,
                count.map(|count| i64::from(cx.read(count)[lane] as u32)),
            ) {
                (Some(sign), Some(bytes)) => {
                    cx.signal(lane, addresses[lane], 0, sign * bytes, &View::default())?;
                }
                (None, Some(expected @ 1..=LIMIT)) => {
                    let key = cx.touch(lane, addresses[lane], WRITE)?;
                    let barrier = Mbarrier {
                        expected,
                        arrivals_left: expected,
                        ..Mbarrier::default()
                    };
                    cx.common.mbarriers.insert(key, barrier);
                }
                (None, None) => {
                    let key = cx.touch(lane, addresses[lane], WRITE)?;
                    cx.common.mbarriers.remove(&key);
                }
                _ => {
                    let what = "gives no count from 1 to 2^20 - 1";
                    return cx.fail(Kind::IllegalInstruction, "bad mbarrier", lane, what);
                }
            }
        }
        Ok(Step::Next)
    });
    Ok(())
}

fn arrive(d: &mut Decoder, releases: bool) -> Decoded {
    d.ignore(&["noComplete"]);
    let (expects, space) = (d.has("expect_tx"), d.space());
    let (state, address) = (d.dst(Ty::B64)?, d.address(space)?);
    let count = d.src_if(!d.remaining().is_empty(), Ty::B32)?;
    d.run(move |cx| {
        let (addresses, mut phases) = (address.get(cx), [0; 32]);
        for lane in lanes(cx.mask) {
            let count = count.map_or(1, |count| i64::from(cx.read(count)[lane] as u32));
            let (arrivals, bytes) = if expects { (1, count) } else { (count, 0) };
            let view = if releases {
                cx.release(1 << lane)
            } else {
                View::default()
            };
            phases[lane] = cx.signal(lane, addresses[lane], arrivals, bytes, &view)?;
        }
        cx.write(state, &phases);
        Ok(Step::Next)
    });
    Ok(())
}

/// Whether a phase has ended, which is named by its parity or by the state that `arrive` gave.
fn test(d: &mut Decoder, acquires: bool) -> Decoded {
    let (ty, space) = (if d.has("parity") { Ty::B32 } else { Ty::B64 }, d.space());
    let (result, address, phase) = (d.dst(Ty::PRED)?, d.address(space)?, d.src(ty)?);
    if !d.remaining().is_empty() {
        d.data(Ty::B32)?;
    }
    d.run(move |cx| {
        let (addresses, phases, mut rest, mut ended) =
            (address.get(cx), *cx.read(phase), cx.mask, 0);
        while rest != 0 {
            let address = addresses[first(rest)];
            let same = rest & lanes_where(|lane| addresses[lane] == address);
            let barrier = cx.mbarrier(first(rest), address, 0)?;
            let passed = same & lanes_where(|lane| (phases[lane] ^ barrier.phase) & 1 != 0);
            let view = barrier.ended.clone();
            if acquires {
                cx.warp.order.acquire(passed, &view);
            }
            (rest, ended) = (rest & !same, ended | passed);
        }
        cx.poll(cx.mask & !ended, false);
        cx.write(
            result,
            &std::array::from_fn(|lane| u64::from(ended >> lane & 1)),
        );
        Ok(Step::Next)
    });
    Ok(())
}
