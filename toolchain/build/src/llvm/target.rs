//! The optimiser and the NVPTX code generator.

use std::ffi::{CStr, c_char};
use std::ptr;

use super::{Buffer, Module, Opaque, TargetMachine, Value, c_string, message};

const TRIPLE: &CStr = c"nvptx64-nvidia-cuda";

bind! {
    fn initialize_info() = LLVMInitializeNVPTXTargetInfo;
    fn initialize_target() = LLVMInitializeNVPTXTarget;
    fn initialize_mc() = LLVMInitializeNVPTXTargetMC;
    fn initialize_printer() = LLVMInitializeNVPTXAsmPrinter;
    fn parse_options(count: u32, options: *const *const c_char, overview: *const c_char) = LLVMParseCommandLineOptions;
    fn target_named(name: *const c_char) -> Opaque = LLVMGetTargetFromName;
    fn create_machine(target: Opaque, triple: *const c_char, cpu: *const c_char, features: *const c_char, level: u32, relocation: u32, model: u32) -> TargetMachine = LLVMCreateTargetMachine;
    fn set_triple(module: Module, triple: *const c_char) = LLVMSetTarget;
    fn set_layout(module: Module, layout: Opaque) = LLVMSetModuleDataLayout;
    fn pass_options() -> Opaque = LLVMCreatePassBuilderOptions;
    fn vectorize_loops(options: Opaque, yes: bool) = LLVMPassBuilderOptionsSetLoopVectorization;
    fn run_passes(module: Module, passes: *const c_char, machine: Option<TargetMachine>, options: Opaque) -> Option<Opaque> = LLVMRunPasses;
    fn run_function_passes(function: Value, passes: *const c_char, machine: TargetMachine, options: Opaque) -> Option<Opaque> = LLVMRunPassesOnFunction;
    fn error_message(error: Opaque) -> *const c_char = LLVMGetErrorMessage;
}

impl Buffer {
    bind! {
        fn start(self) -> *const u8 = LLVMGetBufferStart;
        fn len(self) -> usize = LLVMGetBufferSize;
    }

    pub(super) fn bytes(self) -> &'static [u8] {
        // SAFETY: the buffer has these bytes, and is never freed.
        unsafe { std::slice::from_raw_parts(self.start(), self.len()) }
    }
}

/// The builder writes its own pipelines, so one that LLVM refuses is a bug.
fn expect_no(error: Option<Opaque>) {
    if let Some(error) = error {
        panic!("{}", message(error_message(error)));
    }
}

/// Sets LLVM's command-line options, once in a process. It passes over unknown ones in silence.
pub fn set_options(options: &[&CStr]) {
    let program = [c"warpsmith"];
    let words: Vec<_> = program.iter().chain(options).map(|o| o.as_ptr()).collect();
    parse_options(words.len() as u32, words.as_ptr(), c"".as_ptr());
}

impl Module {
    /// Runs a pipeline that knows the costs and rules of `machine`, or of no machine in particular.
    pub fn run_for(self, machine: Option<TargetMachine>, passes: &str) {
        let options = pass_options();
        vectorize_loops(options, false);
        expect_no(run_passes(
            self,
            c_string(passes).as_ptr(),
            machine,
            options,
        ));
    }
}

impl TargetMachine {
    bind! {
        fn layout(self) -> Opaque = LLVMCreateTargetDataLayout;
        fn raw_emit(self, module: Module, kind: u32, error: *mut *const c_char, out: *mut Option<Buffer>) -> bool = LLVMTargetMachineEmitToMemoryBuffer;
    }

    /// The code generator for `cpu`, such as `sm_80`, with `features`, such as `+ptx78`.
    pub fn new(cpu: &str, features: &str) -> Self {
        const AGGRESSIVE: u32 = 3;
        initialize_info();
        initialize_target();
        initialize_mc();
        initialize_printer();
        let target = target_named(c"nvptx64".as_ptr());
        let (cpu, features) = (c_string(cpu), c_string(features));
        let (cpu, features) = (cpu.as_ptr(), features.as_ptr());
        create_machine(target, TRIPLE.as_ptr(), cpu, features, AGGRESSIVE, 0, 0)
    }

    /// Gives `module` this machine's triple and data layout.
    pub fn adopt(self, module: Module) {
        set_triple(module, TRIPLE.as_ptr());
        set_layout(module, self.layout());
    }

    /// Runs a pipeline written as for `opt -passes`.
    pub fn run(self, module: Module, passes: &str) {
        module.run_for(Some(self), passes);
    }

    /// Runs a pipeline of function passes on one function.
    pub fn run_on(self, function: Value, passes: &str) {
        let passes = c_string(passes);
        expect_no(run_function_passes(
            function,
            passes.as_ptr(),
            self,
            pass_options(),
        ));
    }

    /// Generates PTX.
    pub fn emit(self, module: Module) -> String {
        let (mut error, mut out) = (ptr::null(), None);
        self.raw_emit(module, 0, &raw mut error, &raw mut out);
        let buffer = out.unwrap_or_else(|| panic!("{}", message(error)));
        String::from_utf8_lossy(buffer.bytes()).into_owned()
    }
}
