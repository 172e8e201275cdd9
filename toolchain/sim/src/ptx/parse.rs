//! The grammar of a module.

use winnow::error::StrContext;

use super::token::*;
use super::{
    Error, Function, Initial, Instruction, Module, Operand, Position, Statement, Ty, Variable,
};

/// How deeply brackets may nest, which bounds the parser's recursion.
const MAX_DEPTH: u32 = 16;
const SPACES: [&str; 6] = ["reg", "param", "local", "shared", "global", "const"];

pub fn parse(mut text: &str) -> Result<Module<'_>, Error> {
    module(&mut text).map_err(|error| {
        let context = error.into_inner().ok();
        let what = match context.as_ref().and_then(|error| error.context().next()) {
            Some(StrContext::Label(what)) => what,
            _ => "PTX",
        };
        let found = match text.split_whitespace().next() {
            Some(word) => format!(
                "`{}`",
                word.chars().take(40).collect::<String>().escape_debug()
            ),
            None => "the end of the text".into(),
        };
        here(text).error(format!("expected {what}, found {found}"))
    })
}

fn here(input: &str) -> Position {
    Position(input.len())
}

/// Consumes the next directive if it is one of `names`.
fn directive_in<'a>(input: &mut &'a str, names: &[&str]) -> Option<&'a str> {
    let mut rest = *input;
    let found = directive(&mut rest).filter(|found| names.contains(found))?;
    *input = rest;
    Some(found)
}

fn module<'a>(input: &mut &'a str) -> Parsed<Module<'a>> {
    let mut module = Module::default();
    blank(input)?;
    module.version_at = here(input);
    let (Some(_), Ok(Operand::Double(version))) =
        (directive_in(input, &["version"]), number(input))
    else {
        return expected("`.version` and its number");
    };
    module.version = (version as u32, (version.fract() * 10.0).round() as u32);
    module.target_at = here(input);
    if directive_in(input, &["target"]).is_none() {
        return expected("`.target`");
    }
    module.target = commas(input, name)?[0];
    if directive_in(input, &["address_size"]).is_none() || integer(input)? != 64 {
        return expected("`.address_size 64`");
    }
    while !input.is_empty() {
        item(input, &mut module)?;
    }
    Ok(module)
}

fn item<'a>(input: &mut &'a str, module: &mut Module<'a>) -> Parsed<()> {
    directive_in(input, &["visible", "extern", "weak", "common"]);
    if let Some(space) = directive_in(input, &["global", "const", "shared"]) {
        module.variables.extend(declarations(input, space)?);
        return Ok(());
    }
    match directive_in(
        input,
        &["entry", "func", "file", "section", "pragma", "alias"],
    ) {
        Some("file") => {
            let (number, mut path) = (integer(input)?, string(input)?);
            if input.starts_with('"') {
                path = std::path::Path::new(&path)
                    .join(string(input)?)
                    .display()
                    .to_string();
            }
            while eat(input, ',') {
                integer(input)?;
            }
            module.files.push((number as u32, path));
        }
        Some("section") => skip_past(input, '}')?,
        Some("pragma") => skip_past(input, ';')?,
        Some("alias") => match list_until(input, ';', name)?[..] {
            [alias, function] => module.aliases.push((alias, function)),
            _ => return expected("two names after `.alias`"),
        },
        Some(kind) => module.functions.push(function(input, kind == "entry")?),
        None => return expected("a function or a variable"),
    }
    Ok(())
}

fn function<'a>(input: &mut &'a str, is_kernel: bool) -> Parsed<Function<'a>> {
    let at = here(input);
    let results = if is_kernel {
        Vec::new()
    } else {
        parameters(input)?
    };
    let (name, parameters) = (name(input)?, parameters(input)?);
    let mut directives = Vec::new();
    while let Some(directive) = directive(input) {
        if directive == "pragma" {
            skip_past(input, ';')?;
        }
        directives.push((
            directive,
            if starts_number(input) {
                commas(input, integer)?
            } else {
                Vec::new()
            },
        ));
    }
    let body = if eat(input, ';') {
        None
    } else {
        Some(body(input)?)
    };
    Ok(Function {
        at,
        name,
        is_kernel,
        results,
        parameters,
        directives,
        body,
    })
}

fn parameters<'a>(input: &mut &'a str) -> Parsed<Vec<Variable<'a>>> {
    if !eat(input, '(') {
        return Ok(Vec::new());
    }
    list_until(input, ')', |input| {
        let Some(space) = directive_in(input, &["param"]) else {
            return expected("`.param`");
        };
        let head = variable_head(input, space)?;
        variable(input, &head)
    })
}

fn declarations<'a>(input: &mut &'a str, space: &'a str) -> Parsed<Vec<Variable<'a>>> {
    let head = variable_head(input, space)?;
    list_until(input, ';', |input| variable(input, &head))
}

/// The part of a declaration that its variables share.
fn variable_head<'a>(input: &mut &'a str, space: &'a str) -> Parsed<Variable<'a>> {
    let (at, mut ty, mut align, mut lanes, mut is_pointer) = (here(input), None, 1, 1, false);
    loop {
        let before = *input;
        match directive(input) {
            None => break,
            // After `.ptr`, the space and the alignment are those of what it points at.
            Some("ptr") => is_pointer = true,
            Some(space) if is_pointer && SPACES.contains(&space) => {}
            Some("align") => match integer(input)? {
                _ if is_pointer => {}
                bytes if bytes.is_power_of_two() && bytes <= 1 << 20 => align = bytes,
                _ => return expected("an alignment that is a power of two"),
            },
            Some("attribute") => skip_past(input, ')')?,
            Some("v2") => lanes = 2,
            Some("v4") => lanes = 4,
            Some(word) if ty.is_none() && Ty::named(word).is_some() => ty = Ty::named(word),
            Some(_) => {
                *input = before;
                return expected("a type");
            }
        }
    }
    let Some(ty) = ty else {
        return expected("a type");
    };
    let size = u64::from(ty.bytes()) * lanes;
    let (align, size) = (align.max(size), Some(size));
    Ok(Variable {
        at,
        space,
        name: "",
        ty,
        align,
        size,
        range: None,
        initializer: Vec::new(),
    })
}

fn variable<'a>(input: &mut &'a str, head: &Variable<'a>) -> Parsed<Variable<'a>> {
    let mut variable = Variable {
        name: name(input)?,
        ..head.clone()
    };
    if eat(input, '<') {
        variable.range = Some(integer(input)?);
        require(input, '>', "`>`")?;
    }
    while eat(input, '[') {
        let count = if starts_number(input) {
            Some(integer(input)?)
        } else {
            None
        };
        variable.size = variable
            .size
            .zip(count)
            .map(|(size, count)| size.saturating_mul(count));
        require(input, ']', "`]`")?;
    }
    if eat(input, '=') {
        initializer(input, &mut variable.initializer, 0)?;
        variable
            .size
            .get_or_insert(variable.initializer.len() as u64 * u64::from(head.ty.bytes()));
    }
    Ok(variable)
}

fn initializer<'a>(input: &mut &'a str, into: &mut Vec<Initial<'a>>, depth: u32) -> Parsed<()> {
    if depth < MAX_DEPTH && eat(input, '{') {
        return list_until(input, '}', |input| initializer(input, into, depth + 1)).map(drop);
    }
    let (mut value, mut mask) = (initial_value(input)?, None);
    if let Operand::Integer(bits) = value
        && eat(input, '(')
    {
        (value, mask) = (initial_value(input)?, Some(bits));
        require(input, ')', "`)`")?;
    }
    into.push(Initial { value, mask });
    Ok(())
}

fn initial_value<'a>(input: &mut &'a str) -> Parsed<Operand<'a>> {
    if starts_number(input) {
        return number(input);
    }
    let mut symbol = name(input)?;
    // Global and constant addresses are generic already.
    if symbol == "generic" && eat(input, '(') {
        symbol = name(input)?;
        require(input, ')', "`)`")?;
    }
    Ok(Operand::Name(symbol, offset(input)?))
}

fn offset(input: &mut &str) -> Parsed<i64> {
    let mut sum = 0i64;
    while eat(input, '+') || input.starts_with('-') {
        sum = sum.wrapping_add(integer(input)? as i64);
    }
    Ok(sum)
}

fn body<'a>(input: &mut &'a str) -> Parsed<Vec<Statement<'a>>> {
    require(input, '{', "`{` or `;`")?;
    let (mut statements, mut depth) = (vec![Statement::Open], 1);
    while depth > 0 {
        if depth < 16 * MAX_DEPTH && eat(input, '{') {
            depth += 1;
            statements.push(Statement::Open);
        } else if eat(input, '}') {
            depth -= 1;
            statements.push(Statement::Close);
        } else {
            statements.extend(statement(input)?);
        }
    }
    Ok(statements)
}

fn statement<'a>(input: &mut &'a str) -> Parsed<Option<Statement<'a>>> {
    if let Some(space) = directive_in(input, &SPACES) {
        return Ok(Some(Statement::Declare(declarations(input, space)?)));
    }
    match directive_in(input, &["loc", "pragma"]) {
        Some("loc") => return loc(input).map(Some),
        Some(_) => return skip_past(input, ';').map(|()| None),
        None if eat(input, ';') => return Ok(None),
        None => {}
    }
    let at = here(input);
    let guard = if eat(input, '@') {
        Some(operand(input, MAX_DEPTH)?)
    } else {
        None
    };
    let word = name(input).or_else(|_| expected("an instruction or `}`"))?;
    if guard.is_some() || !eat(input, ':') {
        let operands = list_until(input, ';', |input| operand(input, 0))?;
        return Ok(Some(Statement::Instruction(Instruction {
            at,
            guard,
            name: word,
            operands,
        })));
    }
    Ok(
        match directive_in(input, &["branchtargets", "callprototype", "calltargets"]) {
            Some("branchtargets") => Some(Statement::Targets(word, list_until(input, ';', name)?)),
            Some(_) => skip_past(input, ';').map(|()| None)?,
            None => Some(Statement::Label(at, word)),
        },
    )
}

fn loc<'a>(input: &mut &'a str) -> Parsed<Statement<'a>> {
    let place = [
        integer(input)? as u32,
        integer(input)? as u32,
        integer(input)? as u32,
    ];
    while eat(input, ',') {
        if name(input)? == "function_name" {
            operand(input, MAX_DEPTH)?;
        }
        while starts_number(input) {
            integer(input)?;
        }
    }
    Ok(Statement::Loc(place))
}

fn operand<'a>(input: &mut &'a str, depth: u32) -> Parsed<Operand<'a>> {
    for (open, close) in [('[', ']'), ('{', '}'), ('(', ')')] {
        if depth < MAX_DEPTH && input.starts_with(open) && eat(input, open) {
            let items = list_until(input, close, |input| operand(input, depth + 1))?;
            return Ok(if open == '[' {
                Operand::Address(items)
            } else {
                Operand::List(items)
            });
        }
    }
    if starts_number(input) {
        return Ok(match number(input)? {
            Operand::Integer(value) => Operand::Integer(value.wrapping_add_signed(offset(input)?)),
            float => float,
        });
    }
    if eat(input, '!') {
        return name(input).map(Operand::Not);
    }
    let first = name(input).or_else(|_| expected("an operand"))?;
    Ok(if eat(input, '|') {
        Operand::Pair(first, name(input)?)
    } else {
        Operand::Name(first, offset(input)?)
    })
}
