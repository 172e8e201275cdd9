//! Runs the back end in a child process, since LLVM's fatal errors end the process that meets them.
//!
//! The builder is a library, so the only program sure to contain the back end is the one that is
//! running: a build script, a test or a command. It is started again with a job in its environment,
//! and a constructor does that job in place of `main`.

use std::process::Command;
use std::{env, fs, process, thread};

use super::{Entries, Job, Result};
use crate::error::{At, CudaBuilderError, run};

const JOB_FILE: &str = "WARPSMITH_BACKEND_JOB";

/// LLVM recurses deeply on long chains of instructions.
const STACK_BYTES: usize = 256 << 20;

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = serve_if_asked;

extern "C" fn serve_if_asked() {
    let Some(path) = env::var_os(JOB_FILE) else {
        return;
    };
    let serve = move || -> std::io::Result<()> {
        let job: Job = serde_json::from_slice(&fs::read(&path)?)?;
        Ok(serde_json::to_writer(std::io::stdout().lock(), &job.run())?)
    };
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(serve);
    match worker.map(thread::JoinHandle::join) {
        Ok(Ok(Ok(()))) => process::exit(0),
        Err(error) | Ok(Ok(Err(error))) => eprintln!("{error}"),
        Ok(Err(_panic_already_printed)) => {}
    }
    process::exit(1)
}

impl Job {
    /// Does this job in a new process.
    pub(crate) fn run_in_child(&self) -> crate::error::Result<Entries> {
        let path = self.ptx.with_extension("job");
        fs::write(&path, serde_json::to_vec(self).at(&path)?).at(&path)?;
        // Unlike the program's path, this names it even after a rebuild has replaced the file.
        let output = run(Command::new("/proc/self/exe").env(JOB_FILE, &path))?;
        let crashed = |_| {
            let said = String::from_utf8_lossy(&output.stderr).replace("LLVM ERROR: ", "");
            Err(format!(
                "error: the code generator cannot compile this crate ({})\n  = note: {}\n  \
                 = help: valid Rust should never stop it, so please report the kernel that does",
                output.status,
                said.trim_end(),
            ))
        };
        let outcome: Result<Entries> =
            serde_json::from_slice(&output.stdout).unwrap_or_else(crashed);
        outcome.map_err(|message| CudaBuilderError::Codegen {
            arch: self.arch,
            message,
        })
    }
}
