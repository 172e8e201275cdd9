//! A stranger's way in: install the tool, start a project, and use it, all outside the repository.
//!
//! Each test compiles the toolchain afresh, which takes minutes, so they run only on request:
//! `cargo test -p project-tests -- --ignored`. `.ci/run` does that.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

const VERSION: &str = "0.1.0";
const LIBRARIES: [&str; 5] = [
    "warpsmith",
    "warpsmith-build",
    "warpsmith-macros",
    "warpsmith-sim",
    "warpsmith-std",
];

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .canonicalize()
        .unwrap()
}

/// A folder for one user, whose path has a space in it.
struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(TempDir::with_prefix("a user ").unwrap())
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// Runs `words` in `folder` with nothing of this repository's build in the environment, and
    /// returns what it printed.
    fn run(&self, folder: impl AsRef<Path>, words: &[&str]) -> String {
        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .current_dir(self.0.path().join(folder));
        for name in ["CUDA_LIBRARY_PATH", "LD_LIBRARY_PATH", "CARGO_MANIFEST_DIR"] {
            command.env_remove(name);
        }
        let path = format!(
            "{}:{}",
            self.path("bin").display(),
            std::env::var("PATH").unwrap()
        );
        // Crates from the registry are compiled once for all these tests.
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("projects");
        let output = command
            .env("PATH", path)
            .env("CARGO_TARGET_DIR", target)
            .output()
            .unwrap();
        let printed =
            String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        assert!(output.status.success(), "{words:?} failed:\n{printed}");
        printed
    }

    fn install(&self, source: &[&str]) {
        self.run(
            "",
            &[&["cargo", "install", "--debug", "--root", "."], source].concat(),
        );
    }

    /// Starts a project, runs its three commands, and returns its manifest.
    fn start_project(&self) -> String {
        self.run("", &["cargo", "warpsmith", "new", "mine"]);
        assert!(
            self.run("mine", &["cargo", "test"])
                .contains("saxpy_gives_the_cpus_bits ... ok")
        );
        self.run("mine", &["cargo", "xtask", "build-ptx"]);
        let ptx = fs::read_to_string(self.path("mine/target/ptx/gpu.sm_75.ptx")).unwrap();
        assert!(ptx.contains(".entry saxpy"));
        assert!(
            self.run("mine", &["cargo", "xtask", "run"])
                .contains("[12.0, 24.0, 36.0]")
        );
        fs::read_to_string(self.path("mine/Cargo.toml")).unwrap()
    }
}

/// Cargo does not key a workspace's own crates by their folder, so projects take turns.
static TARGET_FOLDER: std::sync::Mutex<()> = std::sync::Mutex::new(());

#[test]
#[ignore = "takes minutes"]
fn from_a_git_url() {
    let _turn = TARGET_FOLDER.lock();
    let home = Home::new();
    for file in home
        .run(
            repository(),
            &["git", "ls-files", "-co", "--exclude-standard"],
        )
        .lines()
    {
        let (from, to) = (repository().join(file), home.path("origin").join(file));
        if from.exists() {
            fs::create_dir_all(to.parent().unwrap()).unwrap();
            fs::copy(from, to).unwrap();
        }
    }
    home.run("origin", &["git", "init", "--quiet"]);
    home.run("origin", &["git", "add", "."]);
    let author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
    home.run(
        "origin",
        &[&["git"], &author[..], &["commit", "--quiet", "-m", "All"]].concat(),
    );

    let url = format!("file://{}", home.path("origin").display()).replace(' ', "%20");
    home.install(&["--git", &url, "cargo-warpsmith"]);
    let manifest = home.start_project();
    assert!(
        manifest.contains(&format!("git = \"{url}\", rev = ")),
        "{manifest}"
    );

    // The steps of the project's own CI.
    home.run("mine", &["cargo", "fmt", "--all", "--check"]);
    home.run(
        "mine",
        &[
            "cargo",
            "clippy",
            "--workspace",
            "--all-targets",
            "--",
            "-Dwarnings",
        ],
    );
    home.run("mine", &["cargo", "xtask", "clippy", "--", "-Dwarnings"]);
}

#[test]
#[ignore = "takes minutes"]
fn from_packages() {
    let _turn = TARGET_FOLDER.lock();
    let home = Home::new();
    let packages = [&LIBRARIES[..], &["cargo-warpsmith"]].concat();
    let mut package = vec!["cargo", "package", "--no-verify", "--allow-dirty"];
    package.extend(packages.iter().flat_map(|name| ["--package", name]));
    home.run(repository(), &package);
    for name in packages {
        let made = format!(
            "{}/projects/package/{name}-{VERSION}.crate",
            env!("CARGO_TARGET_TMPDIR")
        );
        home.run("", &["tar", "-xzf", &made]);
    }

    let builder = home.path(&format!("warpsmith-build-{VERSION}"));
    let patch = format!("patch.crates-io.warpsmith-build.path={builder:?}");
    home.install(&[
        "--path",
        &format!("cargo-warpsmith-{VERSION}"),
        "--config",
        &patch,
    ]);
    let manifest = home.start_project();
    assert!(
        !manifest.contains(repository().to_str().unwrap()),
        "{manifest}"
    );
}

/// Follows "Adding kernels to a project" and "Shipping kernels in a library" in docs/building.md.
#[test]
#[ignore = "takes minutes"]
fn an_existing_program_uses_a_library_of_kernels() {
    let _turn = TARGET_FOLDER.lock();
    let home = Home::new();
    let write = |path: &str, text: &str| {
        fs::create_dir_all(home.path(path).parent().unwrap()).unwrap();
        fs::write(home.path(path), text).unwrap();
    };
    let [std, runtime, build] =
        ["std", "runtime", "build"].map(|it| repository().join("toolchain").join(it));
    let package = |name: &str, rest: &str| {
        let manifest =
            format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n{rest}");
        write(&format!("{name}/Cargo.toml"), &manifest);
    };
    write("rust-toolchain.toml", "[toolchain]\nchannel = '1.100.1'");

    package(
        "doubling",
        &format!("cuda_std = {{ package = 'warpsmith-std', path = {std:?} }}"),
    );
    write(
        "doubling/src/lib.rs",
        r#"pub const FOLDER: &str = env!("CARGO_MANIFEST_DIR");
        #[cuda_std::kernel] pub fn double(x: cuda_std::Each<u32>) { for (_, x) in x { *x *= 2 } }"#,
    );
    package(
        "library",
        &format!(
            "doubling = {{ path = '../doubling' }}\nwarpsmith = {{ path = {runtime:?} }}\n\
             [build-dependencies]\ndoubling = {{ path = '../doubling' }}\n\
             cuda_builder = {{ package = 'warpsmith-build', path = {build:?} }}"
        ),
    );
    write(
        "library/build.rs",
        "fn main() { cuda_builder::CudaBuilder::new(doubling::FOLDER).embed().unwrap() }",
    );
    write(
        "library/src/lib.rs",
        r#"pub fn double(values: &[u32]) -> warpsmith::Result<Vec<u32>> {
            let device = warpsmith::Device::open()?;
            let kernels = device.load(warpsmith::include_kernels!("doubling"))?;
            let mut buffer = device.upload(values)?;
            kernels.launch(warpsmith::Launch::over(values.len()), doubling::double(&mut buffer))?;
            buffer.to_vec()
        }"#,
    );
    package(
        "program",
        "library = { path = '../library' }\n[profile.dev.package.'*']\ndebug = false",
    );
    write(
        "program/src/main.rs",
        r#"fn main() { println!("{:?}", library::double(&[1, 21])) }"#,
    );
    write("program/.cargo/no-cuda/lib64/libcuda.so", "");
    write(
        "program/.cargo/config.toml",
        "[env]\nCUDA_LIBRARY_PATH = { value = '.cargo/no-cuda', relative = true }",
    );
    assert!(
        home.run("program", &["cargo", "run"])
            .contains("Ok([2, 42])")
    );
}
