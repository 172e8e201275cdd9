//! The handle from which everything else is made.

use std::fmt;

use bytemuck::Zeroable;

use crate::context::{Context, call};
use crate::driver::Status;
use crate::memory::Kind;
use crate::{Buffer, Image, Kernels, Plain, Properties, Result, Stream};

/// A GPU or the simulator, with the stream on which its buffers and kernels queue their work.
///
/// Clones share the stream, and may be used from any thread.
#[derive(Clone)]
pub struct Device {
    stream: Stream,
}

impl Device {
    /// Opens the first device, with a new stream.
    pub fn open() -> Result<Self> {
        Self::open_nth(0)
    }

    /// Opens the device with this number, with a new stream.
    pub fn open_nth(ordinal: u32) -> Result<Self> {
        Ok(Stream::new(Context::get(ordinal)?)?.device())
    }

    /// How many devices there are.
    pub fn count() -> Result<u32> {
        Context::count()
    }

    /// What each device is, in the order of their numbers. None of them is opened.
    pub fn list() -> Result<Vec<Properties>> {
        (0..Self::count()?).map(Properties::of).collect()
    }

    pub(crate) fn with_stream(stream: Stream) -> Self {
        Self { stream }
    }

    /// What the device is and what it allows.
    pub fn properties(&self) -> &Properties {
        &self.context().properties
    }

    /// Whether this is the simulator.
    pub fn is_simulator(&self) -> bool {
        self.context().simulated
    }

    /// How many bytes of device memory are free.
    pub(crate) fn free_memory(&self) -> Result<usize> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: writes only the two numbers.
        unsafe { call!(self.context(), cuMemGetInfo_v2(&mut free, &mut total)) }?;
        Ok(free)
    }

    /// Copies `data` into a new buffer.
    pub fn upload<T: Plain>(&self, data: &[T]) -> Result<Buffer<T>> {
        // SAFETY: every element is written next.
        let mut buffer = unsafe { self.uninitialized(data.len()) }?;
        buffer.write(data)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` zeros.
    pub fn zeroed<T: Plain + Zeroable>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: every element is written next.
        let mut buffer = unsafe { self.uninitialized(len) }?;
        buffer.as_mut_slice().zero()?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` copies of `value`.
    pub fn filled<T: Plain>(&self, value: T, len: usize) -> Result<Buffer<T>> {
        // SAFETY: every element is written next.
        let mut buffer = unsafe { self.uninitialized(len) }?;
        buffer.fill(value)?;
        Ok(buffer)
    }

    /// Makes a buffer without writing to it.
    ///
    /// # Safety
    ///
    /// No element is read, on either side, before it is written.
    pub unsafe fn uninitialized<T: Plain>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: the caller's promise.
        unsafe { Buffer::uninitialized(&self.stream, Kind::Device, len) }
    }

    /// Loads the best of the image's architectures for this device.
    pub fn load(&self, image: Image) -> Result<Kernels> {
        Kernels::load(self, image)
    }

    /// Loads PTX text. A call of one of its entries is put together by hand:
    ///
    /// ```
    /// use cuda_std::launch::{Call, Kernel, Memory};
    /// use warpsmith::{Device, Launch};
    ///
    /// const PTX: &str = ".version 7.0 .target sm_75 .address_size 64
    ///     .visible .entry answer(.param .u64 output) {
    ///         .reg .u64 %at;
    ///         ld.param.u64 %at, [output];
    ///         st.u32 [%at], 42;
    ///         ret;
    ///     }";
    /// static ANSWER: Kernel = Kernel::named("answer");
    ///
    /// let device = Device::open()?;
    /// let mut output = device.zeroed::<u32>(1)?;
    /// // SAFETY: the entry takes one pointer, and writes one word there.
    /// unsafe {
    ///     let (mut call, region) = (Call::new(&ANSWER), (&mut output).region());
    ///     call.push(region.address);
    ///     call.touch(region, true);
    ///     device.load_ptx(PTX)?.launch(Launch::new(1, 1), call)?;
    /// }
    /// assert_eq!(output.to_vec()?, [42]);
    /// # Ok::<(), warpsmith::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// Nothing checks the entries' parameters. Each call launched through the result must match
    /// the entry of its name.
    pub unsafe fn load_ptx(&self, ptx: &str) -> Result<Kernels> {
        Kernels::load_ptx(self, ptx)
    }

    /// The stream of this handle.
    pub fn stream(&self) -> &Stream {
        &self.stream
    }

    /// Makes another stream, whose work may overlap this one's.
    pub fn new_stream(&self) -> Result<Stream> {
        Stream::new(self.context())
    }

    /// Waits for all work on the device, on every stream.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: takes no pointers.
        unsafe { call!(self.context(), cuCtxSynchronize()) }
    }

    /// Makes the device current on this thread, for plain `cust` and other CUDA libraries, and
    /// returns its primary context.
    pub fn bind(&self) -> Result<&cust::context::Context> {
        self.context().bind()?;
        Ok(&self.context().cust)
    }

    /// Makes the device current, runs the raw driver call `name`, and turns its code into a result.
    pub fn call(&self, name: &'static str, call: impl FnOnce() -> u32) -> Result<()> {
        self.context().call(name, || Status(call()))
    }

    #[inline]
    pub(crate) fn context(&self) -> &'static Context {
        self.stream.context()
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Device({}, {})",
            self.properties().ordinal,
            self.properties().name
        )
    }
}
