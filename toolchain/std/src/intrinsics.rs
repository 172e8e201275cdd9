//! The functions of NVIDIA's libdevice, named without `__nv_`.
//!
//! [NVIDIA's guide](https://docs.nvidia.com/cuda/libdevice-users-guide/) describes each one. As there,
//! unsigned integers are passed as signed ones. [`GpuFloat`](crate::GpuFloat) and
//! [`FloatExt`](crate::FloatExt) offer the common ones safely.

macro_rules! functions {
    ($($parameters:tt -> $ret:ty { $($name:ident)* })*) => {
        $($(functions!(@one $name $parameters -> $ret);)*)*
    };
    (@one $name:ident($($arg:ident: $ty:ty),*) -> $ret:ty) => {
        #[doc = concat!("`__nv_", stringify!($name), "`.")]
        ///
        /// # Safety
        ///
        /// Any pointer is valid for what the function reads or writes through it.
        #[inline(always)]
        #[allow(clippy::unused_unit)]
        pub unsafe fn $name($($arg: $ty),*) -> $ret {
            on_device!(uses($($arg),*) {
                unsafe extern "C" {
                    #[link_name = concat!("__nv_", stringify!($name))]
                    fn function($($arg: $ty),*) -> $ret;
                }
                // SAFETY: the caller's promise.
                unsafe { function($($arg),*) }
            })
        }
    };
}

functions! {
    (x: *mut i8) -> f32 { nanf }
    (x: *mut i8) -> f64 { nan }
    (x: f32) -> f32 {
        acosf acoshf asinf asinhf atanf atanhf cbrtf ceilf cosf coshf cospif cyl_bessel_i0f
        cyl_bessel_i1f erfcf erfcinvf erfcxf erff erfinvf exp10f exp2f expf expm1f fabsf fast_cosf
        fast_exp10f fast_expf fast_log10f fast_log2f fast_logf fast_sinf fast_tanf fast_tanhf floorf
        frcp_rd frcp_rn frcp_ru frcp_rz frsqrt_rn fsqrt_rd fsqrt_rn fsqrt_ru fsqrt_rz j0f j1f
        lgammaf log10f log1pf log2f logbf logf nearbyintf normcdff normcdfinvf rcbrtf rintf roundf
        rsqrtf saturatef sinf sinhf sinpif sqrtf tanf tanhf tgammaf truncf y0f y1f
    }
    (x: f32) -> i16 { float2half_rn }
    (x: f32) -> i32 {
        finitef float2int_rd float2int_rn float2int_ru float2int_rz float2uint_rd float2uint_rn
        float2uint_ru float2uint_rz float_as_int float_as_uint ilogbf isinff isnanf signbitf
    }
    (x: f32) -> i64 {
        float2ll_rd float2ll_rn float2ll_ru float2ll_rz float2ull_rd float2ull_rn float2ull_ru
        float2ull_rz llrintf llroundf
    }
    (x: f64) -> f32 { double2float_rd double2float_rn double2float_ru double2float_rz }
    (x: f64) -> f64 {
        acos acosh asin asinh atan atanh cbrt ceil cos cosh cospi cyl_bessel_i0 cyl_bessel_i1
        drcp_rd drcp_rn drcp_ru drcp_rz dsqrt_rd dsqrt_rn dsqrt_ru dsqrt_rz erf erfc erfcinv erfcx
        erfinv exp exp10 exp2 expm1 fabs floor j0 j1 lgamma log log10 log1p log2 logb nearbyint
        normcdf normcdfinv rcbrt rcp64h rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc
        y0 y1
    }
    (x: f64) -> i32 {
        double2hiint double2int_rd double2int_rn double2int_ru double2int_rz double2loint
        double2uint_rd double2uint_rn double2uint_ru double2uint_rz ilogb isfinited isinfd isnand
        signbitd
    }
    (x: f64) -> i64 {
        double2ll_rd double2ll_rn double2ll_ru double2ll_rz double2ull_rd double2ull_rn
        double2ull_ru double2ull_rz double_as_longlong llrint llround
    }
    (x: i16) -> f32 { half2float }
    (x: i32) -> f32 {
        int2float_rd int2float_rn int2float_ru int2float_rz int_as_float uint2float_rd uint2float_rn
        uint2float_ru uint2float_rz uint_as_float
    }
    (x: i32) -> f64 { int2double_rn uint2double_rn }
    (x: i32) -> i32 { abs brev clz ffs popc }
    (x: i64) -> f32 {
        ll2float_rd ll2float_rn ll2float_ru ll2float_rz ull2float_rd ull2float_rn ull2float_ru
        ull2float_rz
    }
    (x: i64) -> f64 {
        ll2double_rd ll2double_rn ll2double_ru ll2double_rz longlong_as_double ull2double_rd
        ull2double_rn ull2double_ru ull2double_rz
    }
    (x: i64) -> i32 { clzll ffsll popcll }
    (x: i64) -> i64 { brevll llabs }
    (x: f32, y: *mut f32) -> f32 { modff }
    (x: f32, y: *mut i32) -> f32 { frexpf }
    (x: f32, y: f32) -> f32 {
        atan2f copysignf fadd_rd fadd_rn fadd_ru fadd_rz fast_fdividef fast_powf fdimf fdiv_rd
        fdiv_rn fdiv_ru fdiv_rz fmaxf fminf fmodf fmul_rd fmul_rn fmul_ru fmul_rz fsub_rd fsub_rn
        fsub_ru fsub_rz hypotf nextafterf powf remainderf rhypotf
    }
    (x: f32, y: i32) -> f32 { ldexpf powif scalbnf }
    (x: f64, y: *mut f64) -> f64 { modf }
    (x: f64, y: *mut i32) -> f64 { frexp }
    (x: f64, y: f64) -> f64 {
        atan2 copysign dadd_rd dadd_rn dadd_ru dadd_rz ddiv_rd ddiv_rn ddiv_ru ddiv_rz dmul_rd
        dmul_rn dmul_ru dmul_rz dsub_rd dsub_rn dsub_ru dsub_rz fdim fmax fmin fmod hypot nextafter
        pow remainder rhypot
    }
    (x: f64, y: i32) -> f64 { ldexp powi scalbn }
    (x: i32, y: *mut f32) -> f32 { normf rnormf }
    (x: i32, y: *mut f64) -> f64 { norm rnorm }
    (x: i32, y: f32) -> f32 { jnf ynf }
    (x: i32, y: f64) -> f64 { jn yn }
    (x: i32, y: i32) -> f64 { hiloint2double }
    (x: i32, y: i32) -> i32 { hadd max min mul24 mulhi rhadd uhadd umax umin umul24 umulhi urhadd }
    (x: i64, y: i64) -> i64 { llmax llmin mul64hi ullmax ullmin umul64hi }
    (x: f32, y: *mut f32, z: *mut f32) -> () { fast_sincosf sincosf sincospif }
    (x: f32, y: f32, z: *mut i32) -> f32 { remquof }
    (x: f32, y: f32, z: f32) -> f32 {
        fmaf fmaf_ieee_rd fmaf_ieee_rn fmaf_ieee_ru fmaf_ieee_rz fmaf_rd fmaf_rn fmaf_ru fmaf_rz
        norm3df rnorm3df
    }
    (x: f64, y: *mut f64, z: *mut f64) -> () { sincos sincospi }
    (x: f64, y: f64, z: *mut i32) -> f64 { remquo }
    (x: f64, y: f64, z: f64) -> f64 { fma fma_rd fma_rn fma_ru fma_rz norm3d rnorm3d }
    (x: i32, y: i32, z: i32) -> i32 { byte_perm sad usad }
    (x: f32, y: f32, z: f32, w: f32) -> f32 { norm4df rnorm4df }
    (x: f64, y: f64, z: f64, w: f64) -> f64 { norm4d rnorm4d }
}
