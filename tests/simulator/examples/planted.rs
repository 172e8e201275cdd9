//! Runs one kernel with its planted bug, to see its report or to give it to another checker.
//! With no argument, lists their names.

use simulator_tests::{IMAGE, PLANTED};

fn main() -> anyhow::Result<()> {
    let Some(name) = std::env::args().nth(1) else {
        PLANTED
            .iter()
            .for_each(|planted| println!("{}", planted.name));
        return Ok(());
    };
    let planted = PLANTED.iter().find(|planted| planted.name == name);
    let planted = planted.ok_or_else(|| anyhow::anyhow!("no kernel is named `{name}`"))?;
    Ok(planted.run(&warpsmith::Device::open()?.load(IMAGE)?, true)?)
}
