//! The same operations in plain Rust, to check results against.

/// The softmax of one row.
pub fn softmax(row: &[f64]) -> Vec<f64> {
    let max = row.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let sum: f64 = row.iter().map(|x| (x - max).exp()).sum();
    row.iter().map(|x| (x - max).exp() / sum).collect()
}

/// The layer norm of one row.
pub fn layer_norm(row: &[f64], weight: &[f64], bias: &[f64], epsilon: f64) -> Vec<f64> {
    let mean = row.iter().sum::<f64>() / row.len() as f64;
    let variance = row.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / row.len() as f64;
    let scale = (variance + epsilon).sqrt().recip();
    let result = |i: usize| (row[i] - mean) * scale * weight[i] + bias[i];
    (0..row.len()).map(result).collect()
}

/// How often each byte occurs.
pub fn histogram(bytes: &[u8]) -> Vec<u64> {
    let mut counts = vec![0; 256];
    bytes
        .iter()
        .for_each(|&byte| counts[usize::from(byte)] += 1);
    counts
}

/// The elements as `f64`.
pub fn widen<T: Copy + Into<f64>>(elements: &[T]) -> Vec<f64> {
    elements.iter().map(|&element| element.into()).collect()
}
