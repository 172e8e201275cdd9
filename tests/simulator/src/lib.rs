//! Launches the planted kernels, for the tests and for the `planted` example.

use simulator_kernels::{Addresses, LEN};
use warpsmith::{Image, Kernels, Launch, Result, include_kernels};

/// All the kernels of this package.
pub const IMAGE: Image = include_kernels!("simulator_kernels");

/// A kernel with one bug, and its mended twin.
pub struct Planted {
    /// The name of the one with the bug.
    pub name: &'static str,
    /// The text of the file that defines it.
    pub source: &'static str,
    launch: fn(&Kernels, Launch, Addresses, bool) -> Result<()>,
}

macro_rules! planted {
    ($($module:ident: $($name:ident $mended:ident),*;)*) => {
        &[$($(Planted {
            name: stringify!($name),
            source: include_str!(concat!("../kernels/src/", stringify!($module), ".rs")),
            launch: |kernels, launch, addresses, bug| {
                use simulator_kernels::$module::{$mended, $name};
                // SAFETY: this is the launch that they are written for. A bug can harm only the device's state.
                kernels.launch(launch, unsafe { if bug { $name(addresses) } else { $mended(addresses) } })
            },
        }),*),*]
    };
}

/// Every planted kernel.
pub const PLANTED: &[Planted] = planted! {
    addresses: read_past_end read_past_end_mended, write_before_start write_before_start_mended,
        wrong_row_length wrong_row_length_mended, unchecked_bin unchecked_bin_mended,
        shared_past_end shared_past_end_mended,
        shared_into_neighbour shared_into_neighbour_mended,
        dynamic_shared_too_small dynamic_shared_too_small_mended,
        local_past_end local_past_end_mended, heap_past_end heap_past_end_mended,
        misaligned_pair misaligned_pair_mended, misaligned_shared misaligned_shared_mended,
        freed_buffer freed_buffer_mended, freed_box freed_box_mended,
        host_pointer host_pointer_mended, null_pointer null_pointer_mended;
    unwritten: sum_into_fresh sum_into_fresh_mended, branch_on_fresh branch_on_fresh_mended,
        index_from_fresh index_from_fresh_mended, counter_not_zeroed counter_not_zeroed_mended,
        tile_partly_filled tile_partly_filled_mended, bins_not_zeroed bins_not_zeroed_mended,
        half_written_word half_written_word_mended;
    races: no_barrier_before_read no_barrier_before_read_mended,
        no_barrier_before_reuse no_barrier_before_reuse_mended,
        lanes_in_lockstep lanes_in_lockstep_mended,
        warp_barrier_for_block warp_barrier_for_block_mended,
        all_write_one_cell all_write_one_cell_mended,
        plain_read_of_counter plain_read_of_counter_mended,
        plain_increment plain_increment_mended, stencil_in_place stencil_in_place_mended,
        blocks_share_output blocks_share_output_mended,
        block_barrier_for_grid block_barrier_for_grid_mended,
        flag_without_release flag_without_release_mended,
        flag_without_acquire flag_without_acquire_mended,
        atomic_scope_too_narrow atomic_scope_too_narrow_mended,
        write_after_unlock write_after_unlock_mended;
    waits: barrier_in_branch barrier_in_branch_mended,
        barrier_in_uneven_loop barrier_in_uneven_loop_mended,
        shuffle_from_absent_lane shuffle_from_absent_lane_mended,
        lane_outside_mask lane_outside_mask_mended,
        vote_that_lanes_skip vote_that_lanes_skip_mended, flag_never_set flag_never_set_mended,
        lock_never_released lock_never_released_mended,
        loop_steps_over_its_end loop_steps_over_its_end_mended;
};

static HOST: [u32; LEN] = [0; LEN];

impl Planted {
    /// Runs the kernel with its bug, or its twin, and waits for it.
    pub fn run(&self, kernels: &Kernels, bug: bool) -> Result<()> {
        let (device, host) = (kernels.device(), (0..LEN as u32).collect::<Vec<_>>());
        let (input, output) = (device.upload(&host)?, device.zeroed::<u32>(LEN)?);
        // SAFETY: the host never reads it.
        let fresh = unsafe { device.uninitialized::<u32>(LEN)? };
        let freed = device.upload(&host)?.as_slice().address();
        let [a, b, c] = [&input, &output, &fresh].map(|buffer| buffer.as_slice().address());
        let launch = Launch::new(2, 64).shared_bytes(256);
        (self.launch)(kernels, launch, [a, b, c, freed, HOST.as_ptr() as u64], bug)?;
        device.synchronize()
    }
}
