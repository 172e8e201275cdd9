//! PyTorch as a peer, in a Python process that times itself as our timer does.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;
use warpsmith::timing::Timing;

const ENDED: &str = "the PyTorch peer has ended: these rows need a `python3` that has `torch`";

pub struct Torch {
    child: Child,
    replies: Lines<BufReader<ChildStdout>>,
    _script: NamedTempFile,
}

impl Torch {
    pub fn start() -> Result<Self> {
        let mut script = NamedTempFile::with_suffix(".py")?;
        script.write_all(include_bytes!("torch_peer.py"))?;
        // `-P` keeps the other files of the temporary folder from being imported.
        let mut child = Command::new("python3")
            .arg("-P")
            .arg(script.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .context("cannot run `python3`, which these rows need on the PATH")?;
        Ok(Self {
            replies: BufReader::new(child.stdout.take().context(ENDED)?).lines(),
            child,
            _script: script,
        })
    }

    /// The name and the time of the faster of eager and compiled PyTorch.
    pub fn time(
        &mut self,
        operation: &str,
        element: &str,
        [rows, columns]: [usize; 2],
    ) -> Result<(String, Timing)> {
        let requests = self.child.stdin.as_mut().context(ENDED)?;
        writeln!(requests, "{operation} {element} {rows} {columns}").context(ENDED)?;
        let reply = self.replies.next().context(ENDED)??;
        let samples: BTreeMap<String, Vec<f64>> = serde_json::from_str(&reply)?;
        let timings = samples
            .into_iter()
            .map(|(name, seconds)| (name, Timing::of(seconds)));
        timings
            .min_by(|a, b| a.1.median.total_cmp(&b.1.median))
            .context(ENDED)
    }
}

impl Drop for Torch {
    /// Waiting closes the script's input, at which it ends.
    fn drop(&mut self) {
        _ = self.child.wait();
    }
}
