#[test]
fn saxpy_gives_the_cpus_bits() -> warpsmith::Result<()> {
    let x: Vec<f32> = (0..1000).map(|i| i as f32 / 7.0).collect();
    let y = vec![0.1; x.len()];
    let expected: Vec<f32> = x.iter().zip(&y).map(|(x, y)| y + 2.5 * x).collect();

    assert_eq!(cpu::saxpy(&cpu::load()?, 2.5, &x, &y)?, expected);
    Ok(())
}
