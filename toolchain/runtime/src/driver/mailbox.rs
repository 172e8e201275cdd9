//! The loader's side of [`cuda_std::mailbox`].

use std::ffi::CStr;
use std::ptr::{self, NonNull};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use cuda_std::mailbox::{MAILBOX_SYMBOL, Mailbox, STACK_SYMBOL};
use cust::sys::{self, CUdeviceptr, CUlimit, CUmodule};
use parking_lot::Mutex;

use super::{Driver, Status, driver, functions as cu};
use crate::{Error, Panic};

/// The inboxes of all loaded modules, and full ones whose context a panic has poisoned.
static INBOXES: Mutex<Vec<Arc<Inbox>>> = Mutex::new(Vec::new());

/// Pages are mapped whole, so a mailbox has one to itself.
#[repr(C, align(4096))]
struct Page(Mailbox);

/// One module's mailbox.
///
/// The memory is ours and only registered with the driver, so that it can still be read after
/// someone destroys the context.
pub(crate) struct Inbox {
    page: NonNull<Page>,
    context: usize,
    module: usize,
    /// The module's global that points to the page.
    pointer: CUdeviceptr,
    reported: AtomicBool,
    /// Held from the start of a simulated launch until its report is taken.
    launching: Mutex<()>,
}

// SAFETY: the host reads the page only through volatile copies, and writes it under `launching`.
unsafe impl Send for Inbox {}
// SAFETY: as for `Send`.
unsafe impl Sync for Inbox {}

/// Gives a module what it asks of its loader. On failure the module is unloaded.
///
/// # Safety
///
/// The module was just loaded in the current context.
pub(crate) unsafe fn prepare(module: CUmodule) -> Result<Option<Arc<Inbox>>, Status> {
    // SAFETY: the caller's promise.
    unsafe {
        let inbox = raise_stack_limit(module).and_then(|()| Inbox::open(module));
        inbox.inspect_err(|_| _ = cu::cuModuleUnload(module))
    }
}

/// Unloads a module, and frees its mailbox unless that holds a report.
///
/// # Safety
///
/// The module is not used again.
pub(super) unsafe fn unload(module: CUmodule) -> Status {
    // Looked up first, since another thread may be given the same handle as soon as it is free.
    let inbox = find(|inbox| inbox.module == module.addr());
    if inbox.is_some() {
        // SAFETY: takes no pointers. A kernel in flight may yet write its report.
        _ = unsafe { cu::cuCtxSynchronize() };
    }
    // SAFETY: the caller's promise.
    let status = unsafe { cu::cuModuleUnload(module) };
    if let Some(inbox) = inbox.filter(|inbox| inbox.read().is_none()) {
        INBOXES.lock().retain(|other| !Arc::ptr_eq(other, &inbox));
    }
    status
}

/// The panic that poisoned the current context of a GPU, if one did.
pub(crate) fn poisoned_by() -> Option<Panic> {
    let context = current_context();
    find(|inbox| inbox.context == context && inbox.read().is_some())?.take()
}

/// Prints the panics that no error has carried.
#[cold]
pub(super) fn print_unreported() {
    let inboxes = INBOXES.lock().clone();
    for inbox in inboxes {
        if let Some(_idle) = inbox.launching.try_lock()
            && !inbox.reported.load(Relaxed)
            && let Some(panic) = inbox.take()
        {
            eprintln!("{panic}");
        }
    }
}

fn find(wanted: impl Fn(&Inbox) -> bool) -> Option<Arc<Inbox>> {
    INBOXES.lock().iter().find(|inbox| wanted(inbox)).cloned()
}

fn simulated() -> bool {
    driver().is_ok_and(Driver::is_simulator)
}

fn current_context() -> usize {
    let mut context = ptr::null_mut();
    // SAFETY: writes only `context`, which stays null on failure.
    _ = unsafe { cu::cuCtxGetCurrent(&mut context) };
    context.addr()
}

/// The address of the module's global `name`, if it has one of the size of `T`.
unsafe fn global<T>(module: CUmodule, name: &CStr) -> Result<Option<CUdeviceptr>, Status> {
    let (mut address, mut bytes) = (0, 0);
    // SAFETY: the caller passes a loaded module.
    match unsafe { cu::cuModuleGetGlobal_v2(&mut address, &mut bytes, module, name.as_ptr()) } {
        Status::NOT_FOUND => Ok(None),
        status => status
            .ok()
            .map(|()| (bytes == size_of::<T>()).then_some(address)),
    }
}

unsafe fn raise_stack_limit(module: CUmodule) -> Result<(), Status> {
    static RAISING: Mutex<()> = Mutex::new(());
    let (mut wanted, mut limit) = (0u32, 0);
    // SAFETY: the caller passes a loaded module, and the global has the size of `wanted`.
    unsafe {
        let Some(address) = global::<u32>(module, STACK_SYMBOL)? else {
            return Ok(());
        };
        cu::cuMemcpyDtoH_v2((&raw mut wanted).cast(), address, size_of::<u32>()).ok()?;
        let _alone = RAISING.lock();
        cu::cuCtxGetLimit(&mut limit, CUlimit::CU_LIMIT_STACK_SIZE).ok()?;
        if limit < wanted as usize {
            cu::cuCtxSetLimit(CUlimit::CU_LIMIT_STACK_SIZE, wanted as usize).ok()?;
        }
    }
    Ok(())
}

impl Inbox {
    unsafe fn open(module: CUmodule) -> Result<Option<Arc<Self>>, Status> {
        // SAFETY: the caller passes a loaded module.
        let Some(pointer) = (unsafe { global::<u64>(module, MAILBOX_SYMBOL) })? else {
            return Ok(None);
        };
        // SAFETY: a mailbox holds only integers.
        let page = unsafe { Box::<Page>::new_zeroed().assume_init() };
        let inbox = Arc::new(Self {
            page: NonNull::from(Box::leak(page)),
            context: current_context(),
            module: module.addr(),
            pointer,
            reported: AtomicBool::new(false),
            launching: Mutex::new(()),
        });
        let flags = sys::CU_MEMHOSTREGISTER_DEVICEMAP;
        // SAFETY: the page is unregistered before it is freed.
        unsafe { cu::cuMemHostRegister_v2(inbox.page.as_ptr().cast(), size_of::<Page>(), flags) }
            .ok()?;
        inbox.announce()?;

        // A handle that is given out again, or a poisoned context that works again, shows that
        // the old context was destroyed with its modules in it.
        let is_gone = |old: &Inbox| {
            let revived = !simulated() && old.context == inbox.context && old.read().is_some();
            old.module == inbox.module || revived
        };
        let mut inboxes = INBOXES.lock();
        inboxes.retain(|old| !is_gone(old));
        inboxes.push(inbox.clone());
        Ok(Some(inbox))
    }

    /// Stores the page's device address in the module.
    fn announce(&self) -> Result<(), Status> {
        let mut address: CUdeviceptr = 0;
        // SAFETY: the page is registered, and the module's global has the size of `address`.
        unsafe {
            cu::cuMemHostGetDevicePointer_v2(&mut address, self.page.as_ptr().cast(), 0).ok()?;
            cu::cuMemcpyHtoD_v2(self.pointer, (&raw const address).cast(), size_of::<u64>())
                .ok()?;
            cu::cuStreamSynchronize(ptr::null_mut()).ok()
        }
    }

    fn read(&self) -> Option<Mailbox> {
        let mailbox = self.page.as_ptr().cast::<Mailbox>();
        // SAFETY: the page lives as long as `self`, and the device is done with it once it is full.
        unsafe {
            ((&raw const (*mailbox).full).read_volatile() == 1).then(|| mailbox.read_volatile())
        }
    }

    /// Takes the report. The simulator carries on after a panic, so there the mailbox is emptied.
    fn take(&self) -> Option<Panic> {
        let panic = Panic::from(&self.read()?);
        if simulated() {
            self.empty();
        } else {
            self.reported.store(true, Relaxed);
        }
        Some(panic)
    }

    fn empty(&self) {
        // SAFETY: the simulated launch that wrote to the page is over.
        unsafe { self.page.write_bytes(0, 1) };
        _ = self.announce();
    }

    /// Runs a simulated launch, and takes its report before another can overwrite it.
    pub(crate) fn watch(&self, launch: impl FnOnce() -> Result<(), Error>) -> Result<(), Error> {
        let _alone = self.launching.lock();
        launch().map_err(|error| {
            let panic = self.read().map(|mailbox| Box::new(Panic::from(&mailbox)));
            // Another fault may have stopped a thread halfway through its report.
            self.empty();
            panic.map_or(error, Error::Panic)
        })
    }
}

impl Drop for Inbox {
    fn drop(&mut self) {
        // SAFETY: the module is unloaded, so nothing writes to the page. Without a current context
        // the driver keeps the page registered, and then it cannot be reused.
        unsafe {
            if cu::cuMemHostUnregister(self.page.as_ptr().cast()) != Status::INVALID_CONTEXT {
                drop(Box::from_raw(self.page.as_ptr()));
            }
        }
    }
}
