//! Timing device work fairly.
//!
//! A card's clock moves with its load and heat, so only times taken in turn can be compared.
//! [`Timer::measure`] warms its contestants up, then runs them in rotation, each from a cold L2
//! cache and between two device events.
//!
//! ```no_run
//! # fn main() -> warpsmith::Result<()> {
//! use warpsmith::{Device, timing::Timer};
//!
//! let device = Device::open()?;
//! let source = device.filled(1u8, 1 << 28)?;
//! let (mut a, mut b) = (device.zeroed::<u8>(1 << 28)?, device.zeroed::<u8>(1 << 28)?);
//! let times = Timer::new(&device)?.measure(2, |contestant| match contestant {
//!     0 => a.copy_from(&source),
//!     _ => b.as_mut_slice().zero(),
//! })?;
//! println!("a copy takes {}, and zeroing {}", times[0], times[1]);
//! # Ok(())
//! # }
//! ```

use std::fmt;
use std::time::{Duration, Instant};

use crate::{Buffer, Device, Error, Event, Result};

const MIN_ROUNDS: usize = 7;
const MAX_ROUNDS: usize = 200;

/// The times of one contestant.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Timing {
    /// The median, in seconds.
    pub median: f64,
    /// The distance between the quartiles, as a share of the median.
    pub spread: f64,
    /// How many times were taken.
    pub samples: usize,
}

impl Timing {
    /// Sums up some times, in seconds. Panics if there are none.
    pub fn of(mut seconds: Vec<f64>) -> Self {
        seconds.sort_by(f64::total_cmp);
        let quartile = |which: usize| seconds[(seconds.len() - 1) * which / 4];
        let median = quartile(2);
        Self {
            median,
            spread: (quartile(3) - quartile(1)) / median,
            samples: seconds.len(),
        }
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (time, unit) = match self.median {
            ..1e-3 => (self.median * 1e6, "µs"),
            _ => (self.median * 1e3, "ms"),
        };
        f.pad(&format!("{time:.2} {unit} ±{:.1}%", self.spread * 50.0))
    }
}

/// Times work that is queued on one device's stream.
#[derive(Debug)]
pub struct Timer {
    device: Device,
    /// Zeroed before each run. That empties the cache, and keeps the device busy while the host
    /// queues the run.
    flush: Buffer<u8>,
    budget: Duration,
}

impl Timer {
    /// Makes a timer that spends about 0.2 s on a measurement. The simulator is refused.
    pub fn new(device: &Device) -> Result<Self> {
        if device.is_simulator() {
            return Err(Error::SimulatedTiming);
        }
        Ok(Self {
            device: device.clone(),
            flush: device.zeroed(4 * device.properties().l2_cache)?,
            budget: Duration::from_millis(200),
        })
    }

    /// Sets roughly how long a measurement lasts. Slow work takes longer, since every contestant
    /// runs at least seven times.
    #[must_use]
    pub fn budget(self, budget: Duration) -> Self {
        Self { budget, ..self }
    }

    /// The device's time for the work that `run(i)` queues, for each `i` below `contestants`.
    pub fn measure<E: From<Error>>(
        &mut self,
        contestants: usize,
        mut run: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<Vec<Timing>, E> {
        let stream = self.device.stream();
        let queue = |contestant| {
            self.flush.as_mut_slice().zero()?;
            let start = stream.record()?;
            run(contestant)?;
            Ok((start, stream.record()?))
        };
        let seconds = |(start, end): (Event, Event)| Ok(end.since(&start)?.as_secs_f64());
        rotate(&self.device, self.budget, contestants, queue, seconds)
    }

    /// The host's time for one call of `run(i)`, for work so short that queuing it is the cost.
    pub fn measure_on_host<E: From<Error>>(
        &mut self,
        contestants: usize,
        mut run: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<Vec<Timing>, E> {
        /// Few enough launches that the driver's queue does not fill up and make the host wait.
        const CALLS: u32 = 100;
        let time = |contestant| {
            self.device.stream().synchronize()?;
            let start = Instant::now();
            (0..CALLS).try_for_each(|_| run(contestant))?;
            Ok(start.elapsed().as_secs_f64() / f64::from(CALLS))
        };
        rotate(&self.device, self.budget, contestants, time, Ok)
    }
}

/// Warms up, then takes samples in rounds, each of which starts with another contestant.
fn rotate<S, E: From<Error>>(
    device: &Device,
    budget: Duration,
    contestants: usize,
    mut sample: impl FnMut(usize) -> Result<S, E>,
    seconds: impl Fn(S) -> Result<f64>,
) -> Result<Vec<Timing>, E> {
    let mut warm_up = || {
        let start = Instant::now();
        (0..contestants).try_for_each(|contestant| sample(contestant).map(drop))?;
        device.stream().synchronize()?;
        Ok::<_, E>(start.elapsed())
    };
    // The first round also loads code, so it says little about the length of the others.
    warm_up()?;
    let start = Instant::now();
    let mut round = warm_up()?;
    while start.elapsed() < budget / 8 {
        round = warm_up()?;
    }

    let rounds = (budget.div_duration_f64(round) as usize).clamp(MIN_ROUNDS, MAX_ROUNDS);
    let mut samples = Vec::from_fn(contestants, |_| Vec::new());
    for round in 0..rounds {
        for turn in 0..contestants {
            let contestant = (round + turn) % contestants;
            samples[contestant].push(sample(contestant)?);
        }
    }
    let timing = |samples: Vec<S>| {
        Ok(Timing::of(
            samples.into_iter().map(&seconds).collect::<Result<_>>()?,
        ))
    };
    samples.into_iter().map(timing).collect()
}
