//! The host program, run as a user runs it.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use npyz::{NpyFile, Order};
use tempfile::TempDir;

/// A file that `npy/make.py` saved.
macro_rules! saved {
    ($name:literal) => {
        include_bytes!(concat!("npy/", $name, ".npy"))
    };
}

const OLD: &[u8] = b"an earlier result";

/// What the program printed, as an error if it failed.
fn run(folder: &TempDir, arguments: &str, device: Option<&str>) -> Result<String, String> {
    // A bundle says where it has unpacked the program.
    let program = std::env::var_os("CARGO_BIN_EXE_cpu");
    let mut command = Command::new(program.unwrap_or(env!("CARGO_BIN_EXE_cpu").into()));
    command.args(arguments.split(' ')).current_dir(folder);
    let output = command
        .envs(device.map(|device| ("WARPSMITH_DEVICE", device)))
        .output()
        .unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(!printed.contains("panicked"), "{printed}");
    if output.status.success() {
        Ok(printed)
    } else {
        Err(printed)
    }
}

fn folder_with(a: &[u8], b: &[u8]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in [("A.npy", a), ("B.npy", b), ("C.npy", OLD)] {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

/// The output file, or the message of a failure that left the folder as it was.
fn multiply(a: &[u8], b: &[u8]) -> Result<Vec<u8>, String> {
    let folder = folder_with(a, b);
    let result = run(&folder, "run matmul A.npy B.npy -o C.npy", None);
    let c = fs::read(folder.path().join("C.npy")).unwrap();
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
    assert_eq!(c == OLD, result.is_err(), "{result:?}");
    result.map(|_| c)
}

/// The shape and the elements' bits. Every sum in these tests is exact.
fn contents(file: &[u8]) -> (Vec<u64>, Vec<u32>) {
    let file = NpyFile::new(file).unwrap();
    assert_eq!(file.order(), Order::C);
    let shape = file.shape().to_vec();
    (
        shape,
        file.into_vec()
            .unwrap()
            .into_iter()
            .map(f32::to_bits)
            .collect(),
    )
}

#[test]
fn every_order_gives_numpys_product() {
    for a in [saved!("a"), saved!("a_fortran")] {
        for b in [saved!("b"), saved!("b_big_endian_fortran")] {
            assert_eq!(contents(&multiply(a, b).unwrap()), contents(saved!("c")));
        }
    }
}

#[test]
fn a_product_of_no_terms_is_zero() {
    let c = multiply(saved!("no_columns"), saved!("no_rows")).unwrap();
    assert_eq!(contents(&c), (vec![3, 2], vec![0; 6]));
}

#[test]
fn bad_input_is_named_and_the_output_is_kept() {
    let a = saved!("a");
    let mut enormous = a.to_vec();
    let shape = b"(99999999999, 99999999999), }";
    let at = a.iter().position(|&byte| byte == b'(').unwrap();
    enormous[at..at + shape.len()].copy_from_slice(shape);
    let mut nested = a.to_vec();
    nested[10..70].fill(b'[');
    let cases: [(&[u8], &str); 9] = [
        (&nested, "nests more than 6 brackets"),
        (saved!("a_float64"), "'<f8', not float32"),
        (saved!("vector"), "two dimensions"),
        (saved!("b"), "A.npy (5 × 2) by B.npy (5 × 2)"),
        (
            &a[..a.len() - 1],
            "truncated: 3 × 5 elements take 60 bytes, and it has 59",
        ),
        (&a[..20], "truncated"),
        (&[], "empty"),
        (&enormous, "truncated: 99999999999 × 99999999999"),
        (b"1.0, 2.0, 3.0\n", "not a valid .npy file"),
    ];
    for (a, cause) in cases {
        let message = multiply(a, saved!("b")).unwrap_err();
        assert!(
            message.contains("A.npy") && message.contains(cause),
            "{message}"
        );
    }
}

#[test]
fn the_output_may_be_a_link_to_an_input_but_needs_a_folder() {
    let folder = folder_with(saved!("a"), saved!("b"));
    let message = run(&folder, "run matmul A.npy B.npy -o absent/C.npy", None).unwrap_err();
    assert!(message.contains("cannot write absent/C.npy"), "{message}");

    symlink("A.npy", folder.path().join("link.npy")).unwrap();
    run(&folder, "run matmul A.npy B.npy -o link.npy", None).unwrap();
    assert_eq!(
        contents(&fs::read(folder.path().join("A.npy")).unwrap()),
        contents(saved!("c"))
    );
}

#[test]
fn the_tour_runs_every_kernel() {
    let printed = run(&tempfile::tempdir().unwrap(), "run", None).unwrap();
    for name in cpu::ladder::Step::ALL
        .map(|step| step.name())
        .into_iter()
        .chain(["vector_add"])
    {
        assert!(printed.contains(name), "{printed}");
    }
}

#[test]
fn benchmarks_refuse_the_simulator_and_unknown_rows() {
    let folder = tempfile::tempdir().unwrap();
    let message = run(&folder, "bench --json rows.json", Some("sim")).unwrap_err();
    assert!(message.contains("need a GPU"), "{message}");
    let message = run(&folder, "bench launch,lunch", None).unwrap_err();
    assert!(message.contains("no row matches \"lunch\""), "{message}");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
#[ignore = "needs a GPU"]
fn benchmarks_write_their_rows_as_json() {
    let folder = tempfile::tempdir().unwrap();
    run(&folder, "bench launch --json rows.json", None).unwrap();
    let json = fs::read(folder.path().join("rows.json")).unwrap();
    let [.., row]: [serde_json::Value; 3] = serde_json::from_slice(&json).unwrap();
    assert_eq!([&row["name"], &row["peer"]], ["launch", "cuLaunchKernel"]);
    assert!(row["shape"][0].is_u64() && row["device"].is_string() && row["speedup"].is_f64());
}

#[test]
fn saved_rows_are_drawn_without_a_gpu() {
    let folder = tempfile::tempdir().unwrap();
    let row = |name: &str, speedup: f64| {
        serde_json::json!({
            "name": name, "shape": [8, 4], "device": "a <card>", "peer": "A&B\u{1}",
            "speedup": speedup, "rate": 20.0 * speedup, "peer_rate": 20.0, "unit": "GB/s",
        })
    };
    let draw = |rows: serde_json::Value, filter: &str| {
        fs::write(folder.path().join("rows.json"), rows.to_string()).unwrap();
        run(
            &folder,
            &format!("bench {filter} --from rows.json --svg plot.svg"),
            Some("sim"),
        )
    };
    let plot = || fs::read_to_string(folder.path().join("plot.svg")).unwrap();
    draw(
        [row("</text>", 0.5), row("fast", 4.0), row("other", 1.0)].into(),
        "text,fast",
    )
    .unwrap();
    let svg = plot();
    for part in [
        "a &lt;card&gt;",
        "&lt;/text&gt; 8x4",
        "A&amp;B\u{fffd}<",
        ">0.50×<",
        ">80.0<",
    ] {
        assert!(svg.contains(part), "no {part:?} in {svg}");
    }
    let widths = |class| {
        let bars = svg
            .lines()
            .filter(|line| line.contains(&format!("class=\"{class}\"")))
            .skip(1);
        Vec::from_iter(bars.map(|line| line.split('"').nth(7).unwrap()))
    };
    assert_eq!(
        [widths("ours"), widths("peer")],
        [["120.0", "240.0"], ["240.0", "60.0"]]
    );

    for (rows, cause) in [
        (serde_json::json!([]), "no row matches"),
        (serde_json::json!([{"name": "a"}]), "missing field"),
        ([row("a", -1.0)].into(), "not positive"),
    ] {
        let message = draw(rows, "a").unwrap_err();
        assert!(message.contains(cause), "{message}");
        assert_eq!(plot(), svg);
    }
}
