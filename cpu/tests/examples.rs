//! The examples of the host model, each of which checks its own result.

macro_rules! examples {
    ($($name:ident: $path:literal,)*) => {$(
        #[path = $path]
        mod $name;

        #[test]
        fn $name() -> anyhow::Result<()> {
            $name::main()
        }
    )*};
}

examples! {
    devices: "../examples/devices.rs",
    graph: "../examples/graph.rs",
    lending: "../examples/lending.rs",
    occupancy: "../examples/occupancy.rs",
    overlap: "../examples/overlap.rs",
    unified: "../examples/unified.rs",
}
