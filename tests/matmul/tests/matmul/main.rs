//! `cpu::matmul`, through its public interface, on whichever device the machine has.

mod accuracy;
mod case;
mod fused;
mod graphs;
mod huge;
mod refusals;
mod shapes;
mod strides;

use cpu::matmul::{Kernel, Plan};
use warpsmith::{Device, Kernels};

fn open() -> cpu::Result<Kernels> {
    Ok(cpu::load(&Device::open()?)?)
}

/// On a GPU, all of the plans. On the simulator, which is slow, each kernel's with the fewest slices
/// and with the next fewest.
fn worth_running(kernels: &Kernels, mut plans: Vec<Plan>) -> Vec<Plan> {
    if kernels.device().is_simulator() {
        let all = plans.clone();
        let before =
            |plan: &Plan, other: &Plan| other.kernel == plan.kernel && other.slices < plan.slices;
        plans.retain(|plan| all.iter().filter(|other| before(plan, other)).count() < 2);
    }
    plans
}

fn is_split(plan: &Plan) -> bool {
    matches!(plan.kernel, Kernel::Split { .. })
}
