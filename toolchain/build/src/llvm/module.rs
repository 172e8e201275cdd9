//! Modules: reading, linking and listing them.

use std::ffi::c_char;

use super::{Buffer, Context, Linkage, Module, Type, Value, c_string, context, list, message};

impl Module {
    bind! {
        pub fn duplicate(self) -> Module = LLVMCloneModule;
        fn create(name: *const c_char, context: Context) -> Module = LLVMModuleCreateWithNameInContext;
        fn read_lazily(context: Context, buffer: Buffer, out: *mut Option<Module>) -> bool = LLVMGetBitcodeModuleInContext2;
        fn buffer(data: *const u8, len: usize, name: *const c_char, terminated: bool) -> Buffer = LLVMCreateMemoryBufferWithMemoryRange;
        fn raw_link(self, other: Module) -> bool = LLVMLinkModules2;
        fn string(context: Context, text: *const u8, len: usize, unterminated: bool) -> Value = LLVMConstStringInContext2;
        fn raw_parse(context: Context, buffer: Buffer, out: *mut Option<Module>, error: *mut *const c_char) -> bool = LLVMParseIRInContext2;
        fn write_bitcode(self) -> Buffer = LLVMWriteBitcodeToMemoryBuffer;
        fn print(self) -> *const c_char = LLVMPrintModuleToString;
        fn first_function(self) -> Option<Value> = LLVMGetFirstFunction;
        fn first_variable(self) -> Option<Value> = LLVMGetFirstGlobal;
        fn named_function(self, name: *const u8, len: usize) -> Option<Value> = LLVMGetNamedFunctionWithLength;
        fn named_variable(self, name: *const u8, len: usize) -> Option<Value> = LLVMGetNamedGlobalWithLength;
        fn raw_add_function(self, name: *const c_char, ty: Type) -> Value = LLVMAddFunction;
        fn raw_add_variable(self, ty: Type, name: *const c_char, space: u32) -> Value = LLVMAddGlobalInAddressSpace;
    }

    pub fn empty() -> Self {
        Self::create(c"kernels".as_ptr(), context())
    }

    /// Reads bitcode, leaving each function's body until the linker asks for it.
    pub fn read(bitcode: &'static [u8]) -> Option<Self> {
        let buffer = Self::buffer(bitcode.as_ptr(), bitcode.len(), c"".as_ptr(), false);
        let mut module = None;
        Self::read_lazily(context(), buffer, &raw mut module);
        module
    }

    /// Reads the text form of a module that the builder itself wrote.
    pub fn parse(text: &str) -> Self {
        let terminated = c_string(text).into_bytes_with_nul().leak();
        let buffer = Self::buffer(terminated.as_ptr(), text.len(), c"".as_ptr(), true);
        let (mut module, mut error) = (None, std::ptr::null());
        Self::raw_parse(context(), buffer, &raw mut module, &raw mut error);
        module.unwrap_or_else(|| panic!("{}", message(error)))
    }

    /// Moves `other` into this module. A conflict goes to [`on_error`](super::on_error).
    pub fn link(self, other: Module) {
        assert!(!self.raw_link(other), "LLVM could not link two modules");
    }

    pub fn to_text(self) -> String {
        message(self.print())
    }

    pub fn to_bitcode(self) -> &'static [u8] {
        self.write_bitcode().bytes()
    }

    pub fn functions(self) -> Vec<Value> {
        list(self.first_function(), Value::next_function)
    }

    /// The functions that have bodies.
    pub fn definitions(self) -> impl Iterator<Item = Value> {
        self.functions()
            .into_iter()
            .filter(|it| !it.is_declaration())
    }

    pub fn variables(self) -> Vec<Value> {
        list(self.first_variable(), Value::next_variable)
    }

    /// Functions and variables.
    pub fn globals(self) -> Vec<Value> {
        [self.functions(), self.variables()].concat()
    }

    /// Every instruction of every function.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        self.functions().into_iter().flat_map(Value::instructions)
    }

    pub fn function(self, name: &str) -> Option<Value> {
        self.named_function(name.as_ptr(), name.len())
    }

    pub fn variable(self, name: &str) -> Option<Value> {
        self.named_variable(name.as_ptr(), name.len())
    }

    /// The calls to the function `name`, if the module has one.
    pub fn calls_to(self, name: &str) -> Vec<Value> {
        self.function(name).map_or_default(Value::calls)
    }

    /// The function `name`, declared with type `ty` if it is new.
    pub fn declare(self, name: &str, ty: Type) -> Value {
        self.function(name)
            .unwrap_or_else(|| self.add_function(name, ty))
    }

    /// A new function. If `name` is taken, it gets a suffix.
    pub fn add_function(self, name: &str, ty: Type) -> Value {
        self.raw_add_function(c_string(name).as_ptr(), ty)
    }

    /// A private constant that holds `text`.
    pub fn add_text(self, text: &str) -> Value {
        let bytes = Self::string(context(), text.as_ptr(), text.len(), true);
        let variable = self.add_variable("__warpsmith_text", bytes.ty(), 0);
        variable.set_initializer(bytes);
        variable.set_constant(true);
        variable.set_linkage(Linkage::PRIVATE);
        variable
    }

    pub fn add_variable(self, name: &str, ty: Type, address_space: u32) -> Value {
        self.raw_add_variable(ty, c_string(name).as_ptr(), address_space)
    }
}
