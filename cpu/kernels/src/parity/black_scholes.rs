use cuda_std::prelude::*;

/// The normal distribution function, by formula 26.2.17 of Abramowitz and Stegun.
fn normal(d: f32) -> f32 {
    let k = 1.0 / (1.0 + 0.2316419 * d.abs());
    let series =
        k * (0.31938154 + k * (-0.35656378 + k * (1.7814779 + k * (-1.821256 + k * 1.3302745))));
    let tail = 0.3989423 * (-0.5 * d * d).exp() * series;
    if d > 0.0 { 1.0 - tail } else { tail }
}

/// The prices of European call and put options.
#[kernel(fuse)]
pub fn black_scholes(
    rate: f32,
    volatility: f32,
    spots: &[f32],
    strikes: &[f32],
    years: &[f32],
    prices: Each<cuda_std::glam::Vec2>,
) {
    for (i, price) in prices {
        let (spot, strike, years) = (spots[i], strikes[i], years[i]);
        let spread = volatility * years.sqrt();
        let d1 = ((spot / strike).ln() + (rate + 0.5 * volatility * volatility) * years) / spread;
        let (n1, n2) = (normal(d1), normal(d1 - spread));
        let discounted = strike * (-rate * years).exp();
        price.x = spot * n1 - discounted * n2;
        price.y = discounted * (1.0 - n2) - spot * (1.0 - n1);
    }
}
