//! Pointers into the device's own kinds of memory.

use language_kernels::memory::{first_bytes, local_static};

use crate::results;

#[test]
fn the_first_byte_of_an_address_space_is_not_null() {
    let seen = results(1, [[9; 3]; 3], |out| first_bytes(true, 3, out));
    assert_eq!(seen, [[[7, 0, 0]; 3]]);
}

#[test]
fn null_stays_null_beside_a_pointer_into_an_address_space() {
    let seen = results(1, [[9; 3]; 3], |out| first_bytes(false, 3, out));
    assert_eq!(seen, [[[0, 1, 1]; 3]]);
}

#[test]
fn each_thread_of_each_launch_has_its_own_local_static() {
    for _launch in 0..2 {
        for (i, seen) in results(128, [0; 4], |out| local_static(out))
            .into_iter()
            .enumerate()
        {
            let mut expected = [10, 20, 30, 240];
            expected[i % 4] += 2;
            assert_eq!(seen, expected, "thread {i}");
        }
    }
}
