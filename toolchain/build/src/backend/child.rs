//! Runs the back end in a child process, since LLVM's fatal errors end the process that meets them.
//!
//! The builder is a library, so the only program sure to contain the back end is the one that is
//! running: a build script, a test or a command. It is started again with libLLVM's path in its
//! environment, and a constructor then serves one job in place of `main`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, io, process, thread};

use super::{Job, Outcome, Result, Sources, fatal};
use crate::error::{At, CudaBuilderError};
use crate::llvm;

const LLVM_PATH: &str = "WARPSMITH_BACKEND_LLVM";

/// Unlike the program's path, this names it even after a rebuild has replaced the file.
const THIS_PROGRAM: &str = "/proc/self/exe";

/// LLVM recurses deeply on long chains of instructions.
const STACK_BYTES: usize = 256 << 20;

#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = serve_if_asked;

extern "C" fn serve_if_asked() {
    let Some(path) = env::var_os(LLVM_PATH).map(PathBuf::from) else {
        return;
    };
    let worker = thread::Builder::new().stack_size(STACK_BYTES);
    let serve = move || serve(&path).map_err(io::Error::other);
    match worker.spawn(serve).map(thread::JoinHandle::join) {
        Ok(Ok(Ok(()))) => process::exit(0),
        Err(error) | Ok(Ok(Err(error))) => eprintln!("{error}"),
        Ok(Err(_panic_already_printed)) => {}
    }
    process::exit(1)
}

fn serve(llvm: &Path) -> std::result::Result<(), Box<dyn Error + Send + Sync>> {
    llvm::open(llvm)?;
    let job: Job = serde_json::from_reader(io::stdin().lock())?;
    Ok(serde_json::to_writer(io::stdout().lock(), &job.run())?)
}

/// A back end that waits for its job. Started early, it loads LLVM while rustc is at work.
pub(crate) struct Backend(Option<Child>);

impl Backend {
    pub(crate) fn start(llvm: &Path) -> crate::error::Result<Self> {
        let mut command = Command::new(THIS_PROGRAM);
        command.env(LLVM_PATH, llvm).stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        Ok(Self(Some(command.spawn().at(THIS_PROGRAM)?)))
    }

    pub(crate) fn run(mut self, job: &Job) -> crate::error::Result<(Outcome, Sources)> {
        let mut child = self.0.take().expect("only `run` and `drop` take it");
        // If this fails the child has died, and its output says why.
        let _ = serde_json::to_writer(
            io::BufWriter::new(child.stdin.take().expect("it is piped")),
            job,
        );
        let output = child.wait_with_output().at(THIS_PROGRAM)?;
        let crashed = |_| {
            let said = String::from_utf8_lossy(&output.stderr);
            Err(fatal::stopped(&format!(" ({})", output.status), &said))
        };
        let outcome: Result<(Outcome, Sources)> =
            serde_json::from_slice(&output.stdout).unwrap_or_else(crashed);
        outcome.map_err(|message| CudaBuilderError::Codegen {
            arch: job.settings.arch,
            message,
        })
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        if let Some(mut unused) = self.0.take() {
            let _ = unused.kill().and_then(|()| unused.wait());
        }
    }
}
