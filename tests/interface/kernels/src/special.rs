use cuda_std::prelude::*;
use cuda_std::{FloatExt, intrinsics};

/// Each of [`FloatExt`]'s functions.
#[kernel(instances(functions_f32 = <f32>, functions_f64 = <f64>))]
pub fn functions<T: FloatExt + Into<f64>>(x: T, results: Each<[f64; 26]>) {
    for (_, result) in results {
        let ((sin, cos), (fraction, exponent)) = (x.sincospi(), x.frexp());
        let floats = [
            x.cospi(),
            x.sinpi(),
            sin,
            cos,
            x.error_function(),
            x.complementary_error_function(),
            x.inv_complementary_error_function(),
            x.scaled_complementary_error_function(),
            fraction,
            x.ldexp(3),
            x.scale_by_n(-2),
            x.j0(),
            x.j1(),
            x.jn(2),
            x.y0(),
            x.y1(),
            x.yn(2),
            x.gamma(),
            x.log_gamma(),
            x.log1p(),
            x.norm_cdf(),
            x.inv_norm_cdf(),
            x.rcbrt(),
            x.ldexp(3).saturate(),
        ];
        result[..24].copy_from_slice(&floats.map(T::into));
        result[24..].copy_from_slice(&[exponent.into(), x.unbiased_exp().into()]);
    }
}

#[kernel]
pub fn libdevice(x: f32, n: i32, results: Each<([i32; 4], [f32; 3])>) {
    for (_, result) in results {
        let mut whole = 0.0;
        // SAFETY: the pointer is to a local variable.
        *result = unsafe {
            let integers = [
                intrinsics::brev(n),
                intrinsics::byte_perm(n, 0, 0x0123),
                intrinsics::mulhi(n, n),
                intrinsics::float2int_ru(x),
            ];
            let fraction = intrinsics::modff(x, &raw mut whole);
            (integers, [fraction, whole, intrinsics::fadd_ru(x, 1e-20)])
        };
    }
}
