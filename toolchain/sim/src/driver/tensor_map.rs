//! Tensor maps.

use std::slice::from_raw_parts;

use super::{Code, put};
use crate::tensor_map::TensorMap;

exports! {
    fn cuTensorMapEncodeTiled(
        map: *mut TensorMap, data_type: u32, rank: u32, address: u64, extents: *const u64,
        strides: *const u64, box_extents: *const u32, element_strides: *const u32, interleave: u32,
        swizzle: u32, _l2_promotion: u32, fill: u32,
    ) {
        let rank = rank as usize;
        let lacks_array = extents.is_null() || box_extents.is_null() || element_strides.is_null();
        if !(1..=5).contains(&rank) || lacks_array || rank > 1 && strides.is_null() {
            return Err(Code::InvalidValue.into());
        }
        if interleave != 0 || fill != 0 || from_raw_parts(element_strides, rank).iter().any(|&it| it != 1) {
            let why = "the simulator lacks tensor maps with interleaving, element strides or NaN fill";
            return Err(Code::NotSupported.because(why));
        }
        let strides = if rank > 1 { from_raw_parts(strides, rank - 1) } else { &[] };
        let layout = (from_raw_parts(extents, rank), strides);
        let encoded = TensorMap::new((data_type, address), layout, (from_raw_parts(box_extents, rank), swizzle));
        put(map, encoded.map_err(|why| Code::InvalidValue.because(format!("bad tensor map: {why}")))?)?
    }
}
