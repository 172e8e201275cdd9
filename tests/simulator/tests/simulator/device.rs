//! The simulator as a device: its architecture, its limits, and how its faults arrive.

use simulator_kernels::right::recurse;
use warpsmith::cust::error::CudaError;
use warpsmith::cust::prelude::*;
use warpsmith::sim::Kind;
use warpsmith::testing::{in_child, simulated};
use warpsmith::{Error, Launch};

use crate::kernels;
use crate::raw::{Driver, Failure, HEADER};

const RACY: &str = ".entry racy(.param .u64 data) {
    .reg .b64 p;
    ld.param.u64 p, [data];
    st.global.u32 [p], 1;
}";

fn on_simulator_with(name: &str, value: &str, test: impl FnOnce()) -> Option<String> {
    in_child(
        &[("WARPSMITH_DEVICE", "sim".as_ref()), (name, value.as_ref())],
        test,
    )
}

#[test]
fn a_plain_cust_program_gets_a_failing_code_and_the_report_on_standard_error() {
    let printed = on_simulator_with("WARPSMITH_SIM_CHECKS", "on", || {
        let _context = warpsmith::cust::quick_init().unwrap();
        let module = Module::from_ptx(format!("{HEADER}{RACY}"), &[]).unwrap();
        let (stream, data) = (
            Stream::new(StreamFlags::DEFAULT, None).unwrap(),
            [0u32].as_dbuf().unwrap(),
        );
        // SAFETY: the kernel writes one word, and its race harms nothing on the simulator.
        let run = |threads: u32| unsafe {
            launch!(module.racy<<<1, threads, 0, stream>>>(data.as_device_ptr()))
        };
        assert_eq!(run(2), Err(CudaError::LaunchFailed));
        assert_eq!(run(1), Ok(()), "a fault must not outlast its launch");
    });
    if let Some(printed) = printed {
        assert!(
            printed.contains("error: data race on global memory in kernel `racy`\n    --> <ptx>:7"),
            "{printed}"
        );
    }
}

#[test]
fn another_architecture_has_its_own_limits() {
    on_simulator_with("WARPSMITH_SIM_ARCH", "sm_75", || {
        use warpsmith::cust::device::DeviceAttribute::{
            ComputeCapabilityMajor, MaxSharedMemoryPerMultiprocessor,
        };
        let Err(Failure(218, Some(report))) = Driver::SIMULATOR.load(HEADER) else {
            panic!("sm_90 PTX loads")
        };
        assert!(
            report
                .to_string()
                .contains("PTX for `sm_90` cannot run on sm_75"),
            "{report}"
        );
        let attribute = |which| Device::get_device(0).unwrap().get_attribute(which).unwrap();
        assert_eq!(
            [ComputeCapabilityMajor, MaxSharedMemoryPerMultiprocessor].map(attribute),
            [7, 64 << 10]
        );
    });
}

#[test]
fn a_malformed_setting_is_named() {
    on_simulator_with("WARPSMITH_SIM_BUDGET", "lots", || {
        let module = Driver::SIMULATOR.load(&format!("{HEADER}{RACY}")).unwrap();
        let report = module.run("racy", [1, 1], &mut [0]).unwrap_err().1.unwrap();
        assert_eq!(
            report.to_string(),
            "WARPSMITH_SIM_BUDGET is `lots`, but must be a whole number"
        );
    });
}

#[test]
fn recursion_is_held_to_the_stack_limit() {
    simulated(|| {
        let kernels = kernels();
        let mut result = kernels.device().zeroed::<u32>(1).unwrap();
        let deep = kernels.launch(Launch::over(1), recurse(1 << 20, &mut result));
        assert!(
            matches!(&deep, Err(Error::Fault(report)) if report.kind() == Kind::StackOverflow),
            "{deep:?}"
        );
        kernels
            .launch(Launch::over(1), recurse(20, &mut result))
            .unwrap();
        assert_eq!(result.to_vec().unwrap(), [20]);
    });
}

#[test]
fn a_deadlock_counts_the_resident_blocks_of_clusters() {
    const SPIN: &str = ".entry spin(.param .u64 flag) .reqnctapercluster 2 {
        .reg .b64 p;
        .reg .b32 value;
        .reg .pred is_clear;
        ld.param.u64 p, [flag];
    again:
        ld.volatile.global.u32 value, [p];
        setp.eq.u32 is_clear, value, 0;
        @is_clear bra again;
    }";
    let module = Driver::SIMULATOR.load(&format!("{HEADER}{SPIN}")).unwrap();
    let report = module.run("spin", [6, 1], &mut [0]).unwrap_err().1.unwrap();
    assert_eq!(report.kind(), Kind::Deadlock, "{report}");
    assert!(
        report
            .to_string()
            .contains("note: 6 of the grid's blocks are resident"),
        "{report}"
    );
}
