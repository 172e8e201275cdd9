//! Calls and returns. Parameters and results live in the frames, and are copied between them.

use super::warp::{Frame, Group, State};
use super::{Cx, Mask, Stop, Warp, first, lanes};
use crate::Kind;
use crate::memory::FUNCTION_WINDOW;
use crate::program::{Action, Call, Function, Slot};

impl Warp {
    /// Makes room for a frame of `function`.
    pub(super) fn reserve(&mut self, frame: &Frame, function: &Function) {
        let rows = (frame.first_row + function.registers) as usize;
        if self.registers.len() < rows {
            self.registers.resize(rows, [0; 32]);
        }
        let (old, needed) = (self.local_stride(), frame.end as usize);
        if old < needed {
            let new = needed.max(2 * old);
            self.local.resize(32 * new, 0);
            for lane in (1..32).rev() {
                self.local
                    .copy_within(lane * old..(lane + 1) * old, lane * new);
            }
        }
    }

    #[inline]
    pub(super) fn local_stride(&self) -> usize {
        self.local.len() / 32
    }

    /// One lane's copy of a variable of `frame`.
    pub fn slot(&mut self, lane: usize, frame: &Frame, slot: Slot) -> &mut [u8] {
        let start = lane * self.local_stride() + (frame.start + slot.offset) as usize;
        &mut self.local[start..][..slot.size as usize]
    }

    fn pass(&mut self, mask: Mask, from: (&Frame, &[Slot]), to: (&Frame, &[Slot])) {
        let stride = self.local_stride();
        for (source, target) in from.1.iter().zip(to.1) {
            for base in lanes(mask).map(|lane| lane * stride) {
                let start = base + (from.0.start + source.offset) as usize;
                let bytes = start..start + source.size.min(target.size) as usize;
                self.local
                    .copy_within(bytes, base + (to.0.start + target.offset) as usize);
            }
        }
    }
}

impl Cx<'_> {
    pub(super) fn call(
        &mut self,
        group: &mut Group,
        call: &Call,
        deadline: u64,
    ) -> Result<(), Stop> {
        self.require_defined(call.target, "is called");
        let (module, caller) = (&*self.launch.kernel.module, self.frame);
        let targets = self.by_value(call.target);
        let function_at = |address: u64| {
            let index = address.wrapping_sub(FUNCTION_WINDOW).rotate_right(4) as usize;
            let callable = |function: &&Function| {
                !function.is_kernel && function.parameters.len() == call.arguments.len()
            };
            Some((index, module.functions.get(index).filter(callable)?))
        };
        let is_builtin =
            |address| function_at(address).is_some_and(|(_, function)| function.builtin.is_some());
        if !self.common.has_turn && targets.iter().any(|&(address, _)| is_builtin(address)) {
            (group.pc, self.common.awaits_turn) = (self.pc, true);
            return Ok(());
        }
        for (address, mask) in targets {
            self.mask = mask;
            let (index, function, entry) = match function_at(address) {
                Some((
                    index,
                    function @ &Function {
                        entry: Some(entry), ..
                    },
                )) => (index, function, entry),
                Some((
                    _,
                    Function {
                        builtin: Some(builtin),
                        ..
                    },
                )) => {
                    builtin.run(self, call)?;
                    continue;
                }
                _ => {
                    let what =
                        format!("calls {address:#x}, which is no function with these parameters");
                    return self.fail(
                        Kind::InvalidPointer,
                        "call through a bad pointer",
                        first(mask),
                        &what,
                    );
                }
            };
            // Every call takes at least the room of a return address.
            let start = (caller.end + 1).next_multiple_of(function.frame_align);
            let frame = Frame {
                function: index as u32,
                first_row: caller.first_row + module.functions[caller.function as usize].registers,
                start,
                end: start + function.frame_size,
                call: self.pc,
                caller_site: caller.located_site(module, self.pc),
            };
            let limit = self.launch.limits.stack;
            if u64::from(frame.end) > (limit + u64::from(self.launch.kernel.stack)).min(1 << 30) {
                let what = format!(
                    "makes call {} deep, past the stack limit of {limit} bytes",
                    group.callers.len() + 1
                );
                return self.fail(Kind::StackOverflow, "stack overflow", first(mask), &what);
            }
            self.warp.reserve(&frame, function);
            self.warp.pass(
                mask,
                (&caller, &call.arguments),
                (&frame, &function.parameters),
            );
            // Recursion can run for ever without a loop.
            let state = if self.common.executed < deadline {
                State::Ready
            } else {
                State::Yielded(self.site())
            };
            let callee = self.split(group, mask, entry);
            callee.callers.push(caller);
            (callee.frame, callee.state) = (frame, state);
        }
        Ok(())
    }

    pub(super) fn return_from(&mut self, group: &mut Group) -> Result<(), Stop> {
        let (module, callee, mask) = (&self.launch.kernel.module, self.frame, self.mask);
        let returned = self.split(group, mask, callee.call + 1);
        let caller = returned
            .callers
            .pop()
            .expect("a kernel exits instead of returning");
        returned.frame = caller;
        if let Action::Call(call) = &module.code[callee.call as usize].action {
            let results = &module.functions[callee.function as usize].results;
            self.warp
                .pass(mask, (&callee, results), (&caller, &call.results));
        }
        Ok(())
    }
}
