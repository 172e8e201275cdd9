//! Parameters of every size and alignment, and kernels with awkward names.

use language_kernels::parameters::{self as kernels, Align16, Align64, Three};

use crate::results;

#[test]
fn parameters_of_every_shape_arrive_intact() {
    let (three, wide) = (Three(1, 2, 3), [u128::MAX, 1 << 100, 3, 1 << 64]);
    let (align16, align64) = (Align16(0xabcd), Align64([9, 8, 7, 6, 5, 4, 3, 2, u64::MAX]));
    let expected = (
        (200, three, true, wide),
        (-2, align16, 'é', align64),
        (-1 << 70, Some(0.25)),
    );
    let blank = (
        (0, Three(0, 0, 0), false, [0; 4]),
        (0, Align16(0), ' ', Align64([0; 9])),
        (0, None),
    );
    let seen = results(2, blank, |out| {
        kernels::echo(
            200,
            (),
            three,
            true,
            wide,
            -2,
            align16,
            'é',
            align64,
            -1 << 70,
            Some(0.25),
            out,
        )
    });
    assert_eq!(seen, [expected; 2]);
}

#[test]
fn an_over_aligned_parameter_has_an_aligned_address() {
    let seen = results(2, 1, |out| kernels::misalignment(1, Align64([0; 9]), out));
    assert_eq!(seen, [0, 0]);
}

#[test]
fn parameters_may_exceed_four_kibibytes() {
    let table = std::array::from_fn(|i| 7 * i as u32 + 1);
    assert_eq!(results(1500, 0, |out| kernels::large(table, out)), table);
}

#[test]
fn each_thread_changes_its_own_copy_of_a_parameter() {
    let seen = results(64, [9; 8], |out| kernels::overwrite([1; 8], out));
    for (i, seen) in seen.into_iter().enumerate() {
        assert_eq!(seen, std::array::from_fn(|at| u32::from(at != i % 8)));
    }
}

#[test]
fn kernels_may_share_a_body_and_be_named_like_keywords() {
    assert_eq!(results(1, 0, |out| kernels::add(out)), [1]);
    assert_eq!(results(1, 0, |out| kernels::ret(out)), [1]);
    assert_eq!(results(1, 0, |out| kernels::call(out)), [1]);
    assert_eq!(results(1, 0, |out| kernels::generic(out)), [1]);
    assert_eq!(results(1, 0, |out| kernels::memset(out)), [1]);
    assert_eq!(results(1, 0, |out| kernels::r#loop(out)), [1]);
}
