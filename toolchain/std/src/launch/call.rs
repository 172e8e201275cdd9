//! A kernel with its arguments, ready to launch.

use core::mem::MaybeUninit;
use core::sync::atomic::AtomicU32;
use core::{mem, ptr, slice};

use super::cover::Cover;
use super::list::List;
use super::{Misfit, Region};
use crate::abi::COVERED;

/// What the host knows of one kernel. `#[kernel]` makes a static of this type.
#[derive(Debug)]
pub struct Kernel {
    /// The name of the PTX entry.
    pub name: &'static str,
    /// A hash of the kernel's path, signature and parameter layouts. The builder records the one
    /// that the device saw, and a launch is sound only where the two agree.
    pub fingerprint: u64,
    /// The most threads that a block may have, where the kernel declares a launch bound.
    pub max_threads: Option<u32>,
    /// The blocks in each cluster, where the kernel declares their number.
    pub cluster: Option<u32>,
    /// For the runtime to find its loaded function without a search. Starts at 0.
    pub slot: AtomicU32,
}

impl Kernel {
    /// An entry of hand-written PTX, which has no fingerprint.
    pub const fn named(name: &'static str) -> Self {
        Self {
            name,
            fingerprint: 0,
            max_threads: None,
            cluster: None,
            slot: AtomicU32::new(0),
        }
    }
}

/// Memory that a launch reads or writes.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    /// Where the memory is.
    pub region: Region<'a>,
    /// Whether the kernel may write to it.
    pub writes: bool,
}

/// A kernel and its arguments. It borrows the buffers among them until it is launched.
#[must_use = "a kernel runs only when its call is launched"]
pub struct Call<'a> {
    kernel: &'static Kernel,
    /// Each parameter starts a new word, so that appending a number or a pointer is one store.
    words: List<MaybeUninit<u64>, 24>,
    /// Where each parameter would be if the words began at the address `origin`.
    parameters: List<*const u8, 16>,
    origin: usize,
    accesses: List<Access<'a>, 6>,
    cooperative: bool,
    /// Each output that is shared out, with the place of its flags among the words, in `u32`s.
    outputs: List<(Cover, u32), 4>,
}

impl<'a> Call<'a> {
    /// Starts a call with no arguments.
    ///
    /// # Safety
    ///
    /// Before the call is launched, it is given exactly the kernel's parameters, and running the
    /// kernel on them is sound.
    #[inline(always)]
    pub unsafe fn new(kernel: &'static Kernel) -> Self {
        Self {
            kernel,
            words: List::new(),
            parameters: List::new(),
            origin: 0,
            accesses: List::new(),
            cooperative: false,
            outputs: List::new(),
        }
    }

    /// Appends one PTX parameter. A zero-sized value appends nothing.
    ///
    /// # Safety
    ///
    /// The kernel's next parameter has this type.
    #[inline(always)]
    pub unsafe fn push<T: Copy>(&mut self, value: T) {
        if size_of::<T>() == 0 {
            return;
        }
        #[repr(C, align(8))]
        struct Padded<T>(T);
        let (value, count) = (Padded(value), size_of::<T>().div_ceil(size_of::<u64>()));
        let address = self.origin + self.words.len() * size_of::<u64>();
        self.parameters.push(ptr::without_provenance(address));
        // SAFETY: the padded value fills at least so many words, and any bytes make such a word.
        self.words
            .extend(unsafe { slice::from_raw_parts((&raw const value).cast(), count) });
    }

    /// Appends a pointer and a length, as a slice is passed.
    ///
    /// # Safety
    ///
    /// The kernel's next parameter is passed as a slice, and it writes to it only if `writes`.
    #[inline(always)]
    pub unsafe fn push_slice(&mut self, region: Region<'a>, writes: bool) {
        // SAFETY: the caller's promise.
        unsafe {
            self.push(region.address);
            self.push(region.len);
        }
        self.touch(region, writes);
    }

    /// Records that the kernel uses `region`, so that the runtime orders other work around it.
    #[inline(always)]
    pub fn touch(&mut self, region: Region<'a>, writes: bool) {
        self.accesses.push(Access { region, writes });
    }

    /// Records that the kernel needs all its blocks to run at once.
    #[inline]
    pub fn make_cooperative(&mut self) {
        self.cooperative = true;
    }

    /// Whether the kernel needs all its blocks to run at once.
    #[inline]
    pub fn is_cooperative(&self) -> bool {
        self.cooperative
    }

    /// Records that the kernel shares out an output, whose flags are `back` `u32`s from the end of the
    /// words so far.
    #[inline(always)]
    pub(super) fn share_out(&mut self, cover: Cover, back: u32) {
        self.outputs
            .push((cover, 2 * self.words.len() as u32 - back));
    }

    /// Gives the call up, and panics over one of its arguments.
    #[inline(always)]
    #[track_caller]
    pub fn refuse(mut self, misfit: Misfit) -> ! {
        // A drop would need the call's address. Every call would then be built aside and copied, at
        // twice the cost.
        self.words.clear();
        self.parameters.clear();
        self.accesses.clear();
        self.outputs.clear();
        let kernel = self.kernel.name;
        mem::forget(self);
        panic!("`{kernel}` was given {misfit}")
    }

    /// Lets the kernel skip its loops over outputs, if this grid and block have a thread for each
    /// element.
    ///
    /// # Safety
    ///
    /// The call is launched in no other shape.
    #[inline]
    pub unsafe fn fit(&mut self, grid: [u32; 3], block: [u32; 3]) {
        if self
            .outputs
            .iter()
            .all(|(cover, _)| cover.is_met(grid, block))
        {
            for &(_, at) in self.outputs.iter() {
                // SAFETY: the output's flags were written there.
                unsafe { *self.words.as_mut_ptr().cast::<u32>().add(at as usize) |= COVERED };
            }
        }
    }

    /// The kernel to run.
    #[inline]
    pub fn kernel(&self) -> &'static Kernel {
        self.kernel
    }

    /// The address of each PTX parameter's bytes, in order, as `cuLaunchKernel` takes them.
    #[inline]
    pub fn parameters(&mut self) -> &[*const u8] {
        let words = self.words.as_ptr().cast::<u8>();
        let origin = mem::replace(&mut self.origin, words.addr());
        for parameter in self.parameters.iter_mut() {
            *parameter = words.wrapping_add(parameter.addr() - origin);
        }
        &self.parameters
    }

    /// The memory that the kernel uses.
    #[inline]
    pub fn accesses(&self) -> &[Access<'a>] {
        &self.accesses
    }
}
