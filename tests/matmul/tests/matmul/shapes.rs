//! Layouts, edges, factors and batches.

use std::collections::BTreeSet;

use cpu::Result;
use cpu::data::Float;
use cpu::matmul::{Element, Kernel, Matmul, Matrix, Plan};
use half::{bf16, f16};
use warpsmith::{Architecture, Device, Kernels};

use crate::case::{Case, Storage};
use crate::{is_split, open};

const TRANSPOSITIONS: [[bool; 2]; 4] = [[false, false], [false, true], [true, false], [true, true]];

fn is_hopper(plan: &Plan) -> bool {
    matches!(plan.kernel, Kernel::Hopper { .. })
}

fn is_ampere(plan: &Plan) -> bool {
    matches!(plan.kernel, Kernel::Ampere { .. })
}

/// Whether the device runs the code for sm_90a, as the simulator does.
fn has_warpgroups(kernels: &Kernels) -> bool {
    kernels.contains("split_128")
}

fn transpositions<T: Element + Float>(
    storage: fn(bool) -> Storage,
    tuned: fn(&Plan) -> bool,
) -> Result<()> {
    let kernels = open()?;
    for ([a, b], n) in TRANSPOSITIONS.into_iter().zip([72, 75, 80, 72]) {
        let case = Case::new([1, 131, n, 77], [a, b, false].map(storage));
        let plans = case.check_all::<T>(&kernels)?;
        assert_eq!(plans.iter().any(tuned), has_warpgroups(&kernels));
    }
    Ok(())
}

#[test]
fn aligned_bf16_in_each_transposition() -> Result<()> {
    transpositions::<bf16>(Storage::aligned, is_hopper)
}

#[test]
fn unaligned_f16_in_each_transposition() -> Result<()> {
    transpositions::<f16>(Storage::crooked, is_hopper)
}

/// Each such line is copied in the longest runs that suit it, through more steps than there are stages.
#[test]
fn even_bf16_in_each_transposition() -> Result<()> {
    let kernels = open()?;
    let shapes = [
        (2, [2, 70, 34, 262]),
        (4, [1, 28, 76, 268]),
        (6, [1, 72, 40, 200]),
    ];
    for ((offset, shape), [a, b]) in shapes
        .into_iter()
        .flat_map(|it| TRANSPOSITIONS.map(|each| (it, each)))
    {
        let storage = [a, b, false].map(|transposed| Storage {
            transposed,
            offset,
            ..Storage::default()
        });
        let case = Case::new(shape, storage).scaled(2.0, a.into());
        let plans = case.check::<bf16>(&kernels, |product| product, is_ampere)?;
        assert_eq!(plans.is_empty(), !kernels.contains("ampere_bf16_64"));
    }
    Ok(())
}

#[test]
fn aligned_f32_in_each_transposition() -> Result<()> {
    transpositions::<f32>(Storage::aligned, is_split)
}

#[test]
fn unaligned_f32_in_each_transposition() -> Result<()> {
    transpositions::<f32>(Storage::crooked, is_split)?;
    let ragged = |transposed| Storage {
        transposed,
        ..Storage::default()
    };
    transpositions::<f32>(ragged, is_split)
}

#[test]
fn an_operand_may_start_where_the_result_ends() -> Result<()> {
    let (kernels, [m, n, k]) = (open()?, [259, 5, 66]);
    let device = kernels.device();
    let (mut both, b) = (
        device.filled(1f32, m * (n + k))?,
        device.filled(1f32, k * n)?,
    );
    let (mut c, a) = both.as_mut_slice().split_at(m * n);
    let (a, b) = (Matrix::new(&a, [m, k]), Matrix::new(&b, [k, n]));
    let plans = Matmul::new(&kernels, a, b, Matrix::new(&mut c, [m, n]))?.plans();
    for plan in crate::worth_running(&kernels, plans) {
        c.fill(f32::NAN)?;
        Matmul::new(&kernels, a, b, Matrix::new(&mut c, [m, n]))?.run_by(plan)?;
        assert_eq!(c.as_slice().to_vec()?, vec![k as f32; m * n], "{plan:?}");
    }
    Ok(())
}

#[test]
fn the_code_for_older_architectures() -> Result<()> {
    let device = Device::open()?;
    for (major, minor) in [(7, 5), (8, 0)] {
        let newest = Architecture { major, minor }.min(device.properties().architecture);
        let kernels = device.load(cpu::IMAGE.up_to(newest))?;
        let storages = [Storage::aligned, Storage::crooked].into_iter().cycle();
        for (storage, [a, b]) in storages.zip(TRANSPOSITIONS) {
            // The longer sums have more steps than there are stages.
            let k = if a { 77 } else { 261 };
            let case = Case::new([1, 131, 75, k], [a, b, false].map(storage)).scaled(2.0, a.into());
            let plans = case.check_all::<bf16>(&kernels)?;
            assert_eq!(plans.iter().any(is_ampere), newest.major == 8);
        }
        let case = Case::new([3, 8, 12, 16], [Storage::default(); 3]);
        case.check_all::<f16>(&kernels)?;
        case.check_all::<f32>(&kernels)?;
    }
    Ok(())
}

#[test]
fn tf32_is_offered_only_when_asked_for() -> Result<()> {
    let kernels = open()?;
    for (storage, [a, b]) in [Storage::aligned, Storage::crooked]
        .iter()
        .cycle()
        .zip(TRANSPOSITIONS)
    {
        let case = Case::new([2, 70, 41, 67], [a, !b, false].map(storage)).scaled(2.0, -1.0);
        assert_eq!(
            case.check::<f32>(&kernels, |product| product, is_hopper)?,
            []
        );
        let plans = case.check::<f32>(&kernels, |product| product.tf32(), is_hopper)?;
        assert_eq!(!plans.is_empty(), has_warpgroups(&kernels));
    }
    Ok(())
}

/// Checks each case for each type.
fn check_for_all_types(cases: &[Case]) -> Result<()> {
    let kernels = open()?;
    for case in cases {
        case.check_all::<f32>(&kernels)?;
        case.check_all::<bf16>(&kernels)?;
        case.check_all::<f64>(&kernels)?;
    }
    Ok(())
}

#[test]
fn factors_batches_and_a_transposed_result() -> Result<()> {
    let shared = Storage {
        shared: true,
        ..Storage::aligned(false)
    };
    let crooked = Storage {
        shared: true,
        ..Storage::crooked(true)
    };
    check_for_all_types(&[
        Case::new(
            [2, 20, 37, 70],
            [shared, Storage::aligned(true), Storage::aligned(true)],
        )
        .scaled(-2.0, 0.0),
        Case::new(
            [3, 33, 18, 66],
            [Storage::crooked(false), crooked, Storage::crooked(false)],
        )
        .scaled(0.5, 3.0),
    ])
}

#[test]
fn vectors_and_strides_with_no_adjacent_elements() -> Result<()> {
    let (dense, spaced) = (
        Storage::default(),
        Storage {
            gap: 2,
            ..Storage::default()
        },
    );
    check_for_all_types(&[
        Case::new([1, 1, 70, 65], [dense; 3]),
        Case::new([1, 70, 1, 65], [spaced, dense, spaced]),
        Case::new([2, 19, 23, 1], [dense; 3]),
        Case::new([1, 1, 1, 1], [dense; 3]),
        Case::new([1, 9, 11, 50], [spaced; 3]).scaled(1.0, 1.0),
    ])
}

#[test]
fn with_nothing_to_multiply_c_is_only_scaled() -> Result<()> {
    let case = |shape| Case::new(shape, [Storage::default(); 3]);
    check_for_all_types(&[
        case([1, 5, 7, 0]).scaled(1.0, 2.0),
        case([1, 5, 7, 0]),
        case([2, 5, 7, 64]).scaled(0.0, -1.0),
        case([1, 0, 7, 3]),
        case([0, 5, 7, 3]),
    ])
}

#[test]
fn an_empty_result_may_have_huge_sides() -> Result<()> {
    let kernels = open()?;
    let device = kernels.device();
    let (empty, mut c) = (device.zeroed::<f32>(0)?, device.zeroed(0)?);
    for [batch, m, n] in [[1, usize::MAX, 0], [1 << 40, 1 << 40, 0]] {
        let [a, b] = [[m, 0], [0, n]].map(|sides| Matrix::new(&empty, sides));
        cpu::matmul(&kernels, a, b, Matrix::batch(&mut c, [batch, m, n]))?;
    }
    Ok(())
}

#[test]
fn batches_of_tiny_products() -> Result<()> {
    let case = |shape| Case::new(shape, [Storage::default(); 3]);
    let (kernels, tiny) = (open()?, |plan: &Plan| {
        matches!(plan.kernel, Kernel::Tiny | Kernel::TinyDense)
    });
    for case in [
        case([70, 8, 8, 8]),
        case([5, 16, 12, 20]).scaled(2.0, -1.0),
        case([41, 3, 5, 7]),
    ] {
        let plans = case.check::<f32>(&kernels, |product| product, tiny)?;
        assert_eq!(plans.len() > 1, case.shape[1] % 4 == 0);
        case.check::<f16>(&kernels, |product| product, tiny)?;
    }
    Ok(())
}

/// With more jobs than blocks, rings wrap round in mid-tile and results wait in the outbox. The
/// last tile is the only one that may be sliced.
#[test]
fn blocks_take_several_tiles() -> Result<()> {
    let kernels = open()?;
    let batch = 2 * kernels.device().properties().multiprocessors + 1;
    let few_slices = |plan: &Plan| plan.slices <= 2;
    let case = Case::new(
        [batch, 5, 72, 65],
        [false, true, false].map(Storage::aligned),
    );
    case.check::<bf16>(
        &kernels,
        |product| product,
        |plan| few_slices(plan) && is_hopper(plan),
    )?;
    case.check::<f32>(
        &kernels,
        |product| product,
        |plan| few_slices(plan) && is_split(plan),
    )?;
    let in_pairs = |plan: &Plan| {
        few_slices(plan)
            && matches!(
                plan.kernel,
                Kernel::Hopper {
                    rows: 64,
                    cluster: [2, 1],
                    ..
                }
            )
    };
    let case = Case::new([batch.div_ceil(2), 66, 8, 65], [Storage::aligned(false); 3]);
    let plans = case.check::<bf16>(&kernels, |product| product, in_pairs)?;
    assert_eq!(!plans.is_empty(), has_warpgroups(&kernels));
    Ok(())
}

/// Some clusters stick out of C, with blocks that only load for the others.
#[test]
fn clusters_of_every_shape() -> Result<()> {
    let (kernels, mut clusters) = (open()?, BTreeSet::new());
    let is_large = |plan: &Plan| match plan.kernel {
        Kernel::Hopper {
            cluster: [down, across],
            ..
        } => down * across > 2,
        _ => false,
    };
    for (shape, [a, b]) in [[1, 584, 8, 72], [1, 8, 584, 72], [1, 200, 200, 72]]
        .into_iter()
        .zip(TRANSPOSITIONS)
    {
        let case = Case::new(shape, [a, b, false].map(Storage::aligned));
        for plan in case.check::<bf16>(&kernels, |product| product, is_large)? {
            if let Kernel::Hopper { cluster, .. } = plan.kernel {
                clusters.insert(cluster);
            }
        }
    }
    let all = BTreeSet::from([[1, 3], [1, 4], [2, 2], [3, 1], [4, 1]]);
    assert_eq!(clusters == all, has_warpgroups(&kernels));
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn drawn_cases() -> Result<()> {
    let (kernels, mut random) = (open()?, fastrand::Rng::with_seed(1));
    for _ in 0..24 {
        let mut side = |most: f64| most.powf(random.f64().sqrt()) as usize;
        let shape = [side(3.0), side(700.0), side(700.0), side(600.0)];
        let storage = [(); 3]
            .map(|()| [Storage::aligned, Storage::crooked][random.usize(..2)](random.bool()));
        let case = Case::new(shape, storage).scaled(-2.0, random.u8(..2).into());
        case.check_all::<f16>(&kernels)?;
        case.check::<f32>(&kernels, |product| product.tf32(), |_| true)?;
    }
    Ok(())
}
