use interface_kernels::generics::*;
use warpsmith::{Launch, Result};

use crate::{assert_code, open};

#[test]
fn instances_differ_by_type_and_by_constant() -> Result<()> {
    let (device, kernels) = open()?;
    let (bytes, mut byte_sums) = (
        device.upload(&[[1, 2, 3], [4, 5, 6]])?,
        device.filled(10, 2)?,
    );
    kernels.launch(Launch::over(2), sums_u8_3(&bytes, &mut byte_sums))?;
    assert_eq!(byte_sums.to_vec()?, [16, 25]);

    let (floats, mut float_sums) = (device.upload(&[[0.5, 0.25]])?, device.zeroed(1)?);
    kernels.launch(Launch::over(1), sums_f64_2(&floats, &mut float_sums))?;
    assert_eq!(float_sums.to_vec()?, [0.75]);

    let mut values = device.upload(&[0, 10])?;
    kernels.launch(Launch::over(2), offset_down(&mut values))?;
    kernels.launch(Launch::over(2), offset_none(&mut values))?;
    assert_eq!(values.to_vec()?, [-3, 7]);
    Ok(())
}

#[test]
fn each_instance_has_its_own_shared_memory_and_launch_bound() -> Result<()> {
    assert_code(75, "offset_down", &[".maxntid 32"], &[]);
    assert_code(75, "offset_none", &[".maxntid 64"], &[]);
    let (device, kernels) = open()?;
    let mut values = device.upload(&Vec::from_iter(0..64))?;
    kernels.launch(Launch::over(64), reverse_32(&mut values))?;
    kernels.launch(Launch::over(64), reverse_64(&mut values))?;
    assert_eq!(values.to_vec()?, Vec::from_iter((32..64).chain(0..32)));
    assert!(
        kernels
            .launch(Launch::new(1, 64), reverse_32(&mut values))
            .is_err()
    );
    Ok(())
}

#[test]
fn a_signature_may_use_associated_types() -> Result<()> {
    let (device, kernels) = open()?;
    let (rest, mut results) = (device.upload(&[1, 2])?, device.zeroed(2)?);
    kernels.launch(Launch::over(2), step_double((-4, 0), &rest, &mut results))?;
    assert_eq!(results.to_vec()?, [[-8, 2], [-8, 4]]);
    Ok(())
}
