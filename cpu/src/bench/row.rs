//! A row's figures, in the table and in JSON.

use std::fmt;

use serde::Serialize;
use warpsmith::timing::Timing;

/// What one run does, from which its rate follows.
#[derive(Clone, Copy)]
pub enum Work {
    /// Bytes read and written.
    Bytes(usize),
    /// Floating-point operations.
    Operations(f64),
    /// One call, whose cost is the host's time rather than the device's.
    Call,
    /// The start of a program.
    Start,
}

impl Work {
    fn rate(self, seconds: f64) -> (f64, &'static str) {
        match self {
            Self::Bytes(bytes) => (bytes as f64 / seconds / 1e9, "GB/s"),
            Self::Operations(operations) => (operations / seconds / 1e12, "TFLOP/s"),
            Self::Call => (1e-3 / seconds, "calls/ms"),
            Self::Start => (1.0 / seconds, "starts/s"),
        }
    }

    /// The rate, with its unit.
    pub fn describe(self, seconds: f64) -> String {
        let (rate, unit) = self.rate(seconds);
        format!("{rate:.1} {unit}")
    }
}

/// The result of a race against the best peer.
pub struct Outcome {
    pub work: Work,
    pub ours: Timing,
    pub peer: Timing,
    pub peer_name: String,
    /// Our relative error against f64 and the peer's, where results are rounded.
    pub errors: Option<[f64; 2]>,
}

#[derive(Serialize)]
pub struct Row {
    name: String,
    shape: Vec<usize>,
    device: String,
    peer: String,
    /// The peer's time over ours.
    speedup: f64,
    seconds: f64,
    peer_seconds: f64,
    spread: f64,
    peer_spread: f64,
    rate: f64,
    peer_rate: f64,
    unit: &'static str,
    /// Our rate over that of a large copy, where the work is moving bytes.
    share_of_copy: Option<f64>,
    error: Option<f64>,
    peer_error: Option<f64>,
    #[serde(skip)]
    timings: [Timing; 2],
}

impl Row {
    pub fn new(
        name: String,
        shape: Vec<usize>,
        device: &str,
        copy_rate: f64,
        outcome: Outcome,
    ) -> Self {
        let Outcome {
            work,
            ours,
            peer,
            peer_name,
            errors,
        } = outcome;
        let (rate, unit) = work.rate(ours.median);
        Self {
            name,
            shape,
            device: device.into(),
            peer: peer_name,
            speedup: peer.median / ours.median,
            seconds: ours.median,
            peer_seconds: peer.median,
            spread: ours.spread,
            peer_spread: peer.spread,
            rate,
            peer_rate: work.rate(peer.median).0,
            unit,
            share_of_copy: match work {
                Work::Bytes(bytes) => Some(bytes as f64 / ours.median / copy_rate),
                _ => None,
            },
            error: errors.map(|[ours, _]| ours),
            peer_error: errors.map(|[_, peer]| peer),
            timings: [ours, peer],
        }
    }

    pub fn heading() -> String {
        line([
            "speed-up",
            "time",
            "peer's time",
            "rate",
            "peer's",
            "",
            "of copy",
            "error",
            "peer's",
            "peer",
        ])
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let error = |error: Option<f64>| error.map_or_default(|error| format!("{error:.1e}"));
        f.write_str(&line([
            &format!("{:.3}", self.speedup),
            &self.timings[0].to_string(),
            &self.timings[1].to_string(),
            &format!("{:.1}", self.rate),
            &format!("{:.1}", self.peer_rate),
            self.unit,
            &self
                .share_of_copy
                .map_or_default(|share| format!("{:.0}%", 100.0 * share)),
            &error(self.error),
            &error(self.peer_error),
            &self.peer,
        ]))
    }
}

fn line(
    [
        speedup,
        time,
        peer_time,
        rate,
        peer_rate,
        unit,
        share,
        error,
        peer_error,
        peer,
    ]: [&str; 10],
) -> String {
    format!(
        "{speedup:>10} {time:>17} {peer_time:>17} {rate:>7} {peer_rate:>7} {unit:<8} \
         {share:>7} {error:>7} {peer_error:>6}  {peer}"
    )
}
