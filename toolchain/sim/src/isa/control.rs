//! Branches, calls and the ends of threads.

use crate::Kind;
use crate::machine::{Step, first};
use crate::memory::FUNCTION_WINDOW;
use crate::program::{Action, Call, Decoded, Decoder, Slot, Symbol};
use crate::ptx::{Operand, Ty};

fn name<'a>(d: &mut Decoder<'_, 'a>) -> Decoded<&'a str> {
    match d.operand()? {
        Operand::Name(name, 0) => Ok(name),
        _ => Err("it needs a label".into()),
    }
}

/// `bra`, `brx.idx`, `ret`, `exit`, `trap`, `brkpt` and `nanosleep`.
pub fn control(d: &mut Decoder) -> Decoded {
    d.ignore(&["uni"]);
    let action = match d.opcode {
        "bra" => Action::Branch(name(d).and_then(|label| d.body.label(label))?),
        "brx" => {
            d.choose(&[("idx", ())])?;
            Action::Switch {
                index: d.data(Ty::B32)?,
                targets: name(d).and_then(|list| d.body.targets(list))?,
            }
        }
        "ret" if !d.body.function().is_kernel => Action::Return,
        "ret" | "exit" => Action::Exit,
        "nanosleep" => {
            let ty = d.ty()?;
            d.src(ty)?;
            d.run(|cx| {
                cx.poll(cx.mask, false);
                Ok(Step::Next)
            });
            return Ok(());
        }
        _ => {
            d.run(|cx| cx.fail(Kind::Trap, "trap", first(cx.mask), "traps here"));
            return Ok(());
        }
    };
    d.emit(action);
    Ok(())
}

/// Consumes a list of `.param` variables, if one comes next.
fn slots(d: &mut Decoder) -> Decoded<Vec<Slot>> {
    if !matches!(d.remaining(), [Operand::List(_), ..]) {
        return Ok(Vec::new());
    }
    let list = d.list()?;
    let slot = |operand: &'_ _| match operand {
        &Operand::Name(name, 0) if let Some(Symbol::Frame(slot)) = d.body.lookup(name) => Ok(slot),
        _ => Err("its arguments and results must be `.param` variables".into()),
    };
    list.iter().map(slot).collect()
}

pub fn call(d: &mut Decoder) -> Decoded {
    d.ignore(&["uni"]);
    let (results, callee) = (slots(d)?, name(d)?);
    let arguments = slots(d)?;
    let target = if let Some(Symbol::Function(index)) = d.body.lookup(callee) {
        let function = &d.body.loader.module.functions[index];
        if function.entry.is_none() && function.builtin.is_none() {
            return Err(format!("nothing defines the function `{callee}`"));
        }
        if function.is_kernel || function.parameters.len() != arguments.len() {
            return Err(format!("`{callee}` is a kernel, or takes other arguments"));
        }
        d.body.function().callees.push(index);
        d.constant(FUNCTION_WINDOW + 16 * index as u64)
    } else {
        let pointer = d.register(callee, Ty::B64)?;
        name(d)?;
        d.body.function().calls_indirectly = true;
        pointer.into()
    };
    d.emit(Action::Call(Box::new(Call {
        target,
        arguments,
        results,
    })));
    Ok(())
}
