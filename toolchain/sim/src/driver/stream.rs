//! Streams, events and host callbacks.

use std::ffi::c_void;
use std::time::Instant;

use super::context::current;
use super::{Code, Handles, Outcome, put};

pub const HIGHEST_PRIORITY: i32 = -5;
const DISABLE_TIMING: u32 = 2;

/// Each stream's flags and priority.
static STREAMS: Handles<(u32, i32)> = Handles::new();
/// Each event's flags, and when it was recorded.
static EVENTS: Handles<(u32, Option<Instant>)> = Handles::new();

/// The flags and priority of a stream. The handles 0 to 2 name the default streams.
pub fn stream(handle: usize) -> Outcome<(u32, i32)> {
    if handle <= 2 {
        current().map(|_| (0, 0))
    } else {
        STREAMS.with(handle, |stream| *stream)
    }
}

fn create(flags: u32, priority: i32) -> Outcome<usize> {
    current().map(|_| STREAMS.add((flags, priority.clamp(HIGHEST_PRIORITY, 0))))
}

fn time(event: usize) -> Outcome<Instant> {
    EVENTS
        .with(event, |&mut (flags, time)| {
            time.filter(|_| flags & DISABLE_TIMING == 0)
        })?
        .ok_or(Code::InvalidHandle.into())
}

exports! {
    fn cuStreamCreate(handle: *mut usize, flags: u32) { put(handle, create(flags, 0)?)? }
    fn cuStreamCreateWithPriority(handle: *mut usize, flags: u32, priority: i32) { put(handle, create(flags, priority)?)? }
    fn cuStreamDestroy_v2(handle: usize) { STREAMS.remove(handle)?; }
    fn cuStreamGetFlags(handle: usize, flags: *mut u32) { put(flags, stream(handle)?.0)? }
    fn cuStreamGetPriority(handle: usize, priority: *mut i32) { put(priority, stream(handle)?.1)? }
    fn cuStreamSynchronize | cuStreamQuery(handle: usize) { stream(handle)?; }
    fn cuStreamWaitEvent(handle: usize, event: usize, _flags: u32) { stream(handle).and(EVENTS.with(event, |_| ()))? }
    fn cuLaunchHostFunc(handle: usize, function: Option<unsafe extern "C" fn(*mut c_void)>, data: *mut c_void) {
        stream(handle)?;
        function.ok_or(Code::InvalidValue)?(data)
    }
    fn cuStreamAddCallback(
        handle: usize, function: Option<unsafe extern "C" fn(usize, u32, *mut c_void)>, data: *mut c_void, _flags: u32,
    ) {
        stream(handle)?;
        function.ok_or(Code::InvalidValue)?(handle, 0, data)
    }
    fn cuEventCreate(event: *mut usize, flags: u32) { put(event, current().map(|_| EVENTS.add((flags, None)))?)? }
    fn cuEventDestroy_v2(event: usize) { EVENTS.remove(event)?; }
    fn cuEventRecord(event: usize, handle: usize) {
        stream(handle)?;
        EVENTS.with(event, |event| event.1 = Some(Instant::now()))?
    }
    fn cuEventQuery | cuEventSynchronize(event: usize) { EVENTS.with(event, |_| ())? }
    fn cuEventElapsedTime | cuEventElapsedTime_v2(milliseconds: *mut f32, start: usize, end: usize) {
        let (start, end) = (time(start)?, time(end)?);
        put(milliseconds, 1e3 * ((end - start).as_secs_f32() - (start - end).as_secs_f32()))?
    }
}
