use super::matmul::operand;
use super::{Cases, Rig, cublas};
use anyhow::Result;
use cpu::check::Product;
use cpu::data;
use cpu::matmul::{Element, Matmul, Matrix};
use half::{bf16, f16};
use std::time::Duration;
use warpsmith::Buffer;
use warpsmith::timing::Timer;

pub fn rows(cases: &mut Cases) {
    cases.add("sweep", &[], |rig| {
        sweep(rig)?;
        anyhow::bail!("done")
    });
}

fn pool<T: cublas::Element>(rig: &Rig) -> Result<Buffer<T>> {
    let mut pool = rig.device.filled(T::NAN, 160 << 20)?;
    let part = rig.device.upload(&data::normal::<T>(1, 10 << 20))?;
    for i in 0..16 {
        pool.slice_mut(i * (10 << 20)..(i + 1) * (10 << 20))
            .copy_from(&part)?;
    }
    Ok(pool)
}

static NOW: std::sync::Mutex<Option<(std::time::Instant, String)>> = std::sync::Mutex::new(None);
unsafe extern "C" {
    #[link_name = "_exit"]
    fn libc_exit(code: i32) -> !;
}
// type batch m n k layout budget_ms plans ratio peers knobs...
fn sweep(rig: &Rig) -> Result<()> {
    let pools = (pool::<f32>(rig)?, pool::<bf16>(rig)?, pool::<f16>(rig)?);
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(Duration::from_millis(100));
            let now = NOW.lock().unwrap();
            if let Some((t, s)) = &*now
                && t.elapsed().as_secs_f64() > 1.5
            {
                println!("HANG {s}");
                unsafe { libc_exit(77) }
            }
        }
    });
    let mut timer = Some(Timer::new(&rig.device)?);
    for line in std::io::stdin().lines() {
        let line = line?;
        let w = Vec::from_iter(line.split_whitespace());
        let u = |i: usize| w[i].parse::<usize>().unwrap();
        let p = Product {
            batch: u(1),
            m: u(2),
            n: u(3),
            k: u(4),
            a_transposed: w[5].starts_with('t'),
            b_transposed: w[5].ends_with('t'),
        };
        timer = Some(timer.unwrap().budget(Duration::from_millis(u(6) as u64)));
        let t = timer.as_mut().unwrap();
        match w[0] {
            "f32" => one(rig, t, &pools.0, p, &w, |m| m),
            "tf32" => one(rig, t, &pools.0, p, &w, |m| m.tf32()),
            "bf16" => one(rig, t, &pools.1, p, &w, |m| m),
            _ => one(rig, t, &pools.2, p, &w, |m| m),
        }?;
    }
    Ok(())
}

fn one<T: Element + cublas::Element>(
    rig: &Rig,
    timer: &mut Timer,
    pool: &Buffer<T>,
    p: Product,
    w: &[&str],
    prep: fn(Matmul<T>) -> Matmul<T>,
) -> Result<()> {
    let [la, lb, lc] = p.lengths();
    let new = |len| unsafe { rig.device.uninitialized::<T>(len) };
    let (mut a, mut b, mut c, mut pc) = (new(la)?, new(lb)?, new(lc)?, new(lc)?);
    a.copy_from(pool.slice(..la))?;
    b.copy_from(pool.slice(pool.len() - lb..))?;
    let (ma, mb) = (
        operand(&a, [p.batch, p.m, p.k], p.a_transposed),
        operand(&b, [p.batch, p.k, p.n], p.b_transposed),
    );
    macro_rules! mm {
        () => {
            prep(Matmul::new(
                &rig.kernels,
                ma,
                mb,
                Matrix::batch(&mut c, [p.batch, p.m, p.n]),
            )?)
        };
    }
    let (most, ratio, npeers): (usize, f64, usize) = (w[7].parse()?, w[8].parse()?, w[9].parse()?);
    let m = mm!();
    let skip = std::env::var("SKIP").unwrap_or_default();
    let name = |plan: &cpu::matmul::Plan| {
        format!("{:?}", plan.kernel).replace(|c: char| !c.is_alphanumeric(), "")
    };
    let mut all = m.plans();
    all.retain(|p| !skip.split_whitespace().any(|s| s == name(p)));
    let (best, _) = (0.0, ratio);
    drop(m);
    let mut runs = vec![];
    for (i, &plan) in all.iter().enumerate() {
        let same = all[..i].iter().filter(|o| o.kernel == plan.kernel).count();
        if runs.len() < most && same < 3 {
            runs.push((plan, 0.0, ""));
        }
    }
    for knob in &w[10..] {
        runs.push((all[0], best, knob));
    }
    let set = |_: &str| ();
    for run in &runs {
        *NOW.lock().unwrap() = Some((
            std::time::Instant::now(),
            format!("{} {} {:?}", name(&run.0), run.0.slices, &w[..6]),
        ));
        mm!().run_by(run.0)?;
        rig.device.synchronize()?;
    }
    *NOW.lock().unwrap() = None;
    let mut peers = rig.cublas()?.products(p, &a, &b, &mut pc)?;
    peers.truncate(npeers);
    let copy_len = (la + lb + lc) / 2;
    let mut copy = if p.batch > 1 {
        Some(new(copy_len)?)
    } else {
        None
    };
    let times = timer.measure(
        runs.len() + peers.len() + copy.iter().count(),
        |i| -> Result<()> {
            if i < runs.len() {
                set(runs[i].2);
                Ok(mm!().run_by(runs[i].0)?)
            } else if i < runs.len() + peers.len() {
                peers[i - runs.len()].run()
            } else {
                Ok(copy.as_mut().unwrap().copy_from(pool.slice(..copy_len))?)
            }
        },
    )?;
    let peer = times[runs.len()..][..peers.len()]
        .iter()
        .map(|t| t.median)
        .fold(f64::MAX, f64::min)
        * 1e6;
    drop(peers);
    let tail = lc.saturating_sub(4096);
    let want = pc.slice(tail..).to_vec()?;
    if copy.is_some() {
        println!("copy {:.2}", times.last().unwrap().median * 1e6);
    }
    for (i, (plan, cost, knob)) in runs.iter().enumerate() {
        c.slice_mut(tail..).write(&vec![T::NAN; lc - tail])?;
        set(knob);
        mm!().run_by(*plan)?;
        let (mut e, mut n) = (0.0, 0.0);
        for (x, y) in c.slice(tail..).to_vec()?.into_iter().zip(&want) {
            let (x, y): (f64, f64) = (x.into(), (*y).into());
            e += (x - y) * (x - y);
            n += y * y;
        }
        let t = times[i].median * 1e6;
        println!(
            "R {} | {} {} {knob} | {t:.2} {cost:.2} {peer:.2} {:.3} {:.0e}",
            w[..6].join(" "),
            format!("{:?}", plan.kernel)
                .replace(|c: char| !c.is_alphanumeric() && c != ',', "")
                .replace("rows", "")
                .replace("columns", ""),
            plan.slices,
            peer / t,
            (e / n).sqrt()
        );
    }
    set("");
    Ok(())
}
