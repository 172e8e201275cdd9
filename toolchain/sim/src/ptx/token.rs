//! PTX's words and numbers. Each parser skips the blanks and comments that follow its token.

use winnow::combinator::{alt, delimited, opt, preceded, repeat, terminated};
use winnow::error::{ContextError, ErrMode, StrContext};
use winnow::prelude::*;
use winnow::token::{any, none_of, one_of, take_till, take_until, take_while};

use super::Operand;

pub type Parsed<T> = ModalResult<T>;

/// A failure that names what should have come next.
pub fn expected<T>(what: &'static str) -> Parsed<T> {
    let mut error = ContextError::new();
    error.push(StrContext::Label(what));
    Err(ErrMode::Cut(error))
}

pub fn blank(input: &mut &str) -> Parsed<()> {
    loop {
        *input = input.trim_ascii_start();
        if input.starts_with("//") {
            take_till(0.., '\n').void().parse_next(input)?;
        } else if opt(("/*", take_until(0.., "*/"), "*/"))
            .parse_next(input)?
            .is_none()
        {
            return Ok(());
        }
    }
}

/// Consumes `symbol` if it comes next.
pub fn eat(input: &mut &str, symbol: char) -> bool {
    terminated(symbol, blank).parse_next(input).is_ok()
}

pub fn require(input: &mut &str, symbol: char, what: &'static str) -> Parsed<()> {
    if eat(input, symbol) {
        Ok(())
    } else {
        expected(what)
    }
}

fn is_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

/// An identifier with any dotted suffixes: `%tid.x`, `ld.shared::cta.b32`.
pub fn name<'a>(input: &mut &'a str) -> Parsed<&'a str> {
    let first = one_of(|c: char| c == '%' || is_word(c) && !c.is_ascii_digit());
    let rest = repeat::<_, _, (), _, _>(
        0..,
        alt((take_while(1.., |c| is_word(c) || c == '.'), "::")),
    );
    match opt(terminated((first, rest).take(), blank)).parse_next(input)? {
        Some(name) => Ok(name),
        None => expected("a name"),
    }
}

/// Consumes a directive such as `.align` if one comes next, and returns it without its dot.
pub fn directive<'a>(input: &mut &'a str) -> Option<&'a str> {
    opt(delimited('.', take_while(1.., is_word), blank))
        .parse_next(input)
        .ok()?
}

pub fn string(input: &mut &str) -> Parsed<String> {
    let character = alt((preceded('\\', any), none_of(['"', '\n'])));
    let text = delimited(
        '"',
        repeat::<_, _, (), _, _>(0.., character).take(),
        ('"', blank),
    );
    let Some(text) = opt(text).parse_next(input)? else {
        return expected("a string");
    };
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, used) = match *rest {
            [] => return Ok(String::from_utf8_lossy_owned(bytes)),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4)
            }
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[used..];
    }
}

pub fn starts_number(input: &str) -> bool {
    input.starts_with(|c: char| c.is_ascii_digit() || c == '-')
}

pub fn number(input: &mut &str) -> Parsed<Operand<'static>> {
    let negative = eat(input, '-');
    let digits = || take_while(1.., |c: char| c.is_ascii_digit());
    let exponent = (one_of(['e', 'E']), opt(one_of(['+', '-'])), digits());
    let decimal = (digits(), '.', opt(digits()), opt(exponent)).take();
    let double = decimal
        .verify_map(|text: &str| text.parse().ok())
        .map(Operand::Double);
    let value = alt((double, take_while(1.., is_word).verify_map(literal)));
    Ok(match opt(terminated(value, blank)).parse_next(input)? {
        None => return expected("a number"),
        Some(Operand::Integer(value)) if negative => Operand::Integer(value.wrapping_neg()),
        Some(Operand::Single(bits)) if negative => Operand::Single(bits ^ 1 << 31),
        Some(Operand::Double(value)) if negative => Operand::Double(-value),
        Some(value) => value,
    })
}

fn literal(text: &str) -> Option<Operand<'static>> {
    let text = text.trim_suffix('U');
    let integer = |digits, radix| u64::from_str_radix(digits, radix).ok();
    Some(match text.split_at_checked(2) {
        Some(("0f" | "0F", bits)) if bits.len() == 8 => Operand::Single(integer(bits, 16)? as u32),
        Some(("0d" | "0D", bits)) if bits.len() == 16 => {
            Operand::Double(f64::from_bits(integer(bits, 16)?))
        }
        Some(("0x" | "0X", digits)) => Operand::Integer(integer(digits, 16)?),
        Some(("0b" | "0B", digits)) => Operand::Integer(integer(digits, 2)?),
        _ => Operand::Integer(integer(text, if text.starts_with('0') { 8 } else { 10 })?),
    })
}

pub fn integer(input: &mut &str) -> Parsed<u64> {
    match number(input)? {
        Operand::Integer(value) => Ok(value),
        _ => expected("an integer"),
    }
}

/// One or more of `item`, with commas between them.
pub fn commas<'a, T>(
    input: &mut &'a str,
    mut item: impl FnMut(&mut &'a str) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    let mut items = vec![item(input)?];
    while eat(input, ',') {
        items.push(item(input)?);
    }
    Ok(items)
}

/// Any number of `item`, with commas between them, and then `close`.
pub fn list_until<'a, T>(
    input: &mut &'a str,
    close: char,
    item: impl FnMut(&mut &'a str) -> Parsed<T>,
) -> Parsed<Vec<T>> {
    if eat(input, close) {
        return Ok(Vec::new());
    }
    let items = commas(input, item)?;
    require(
        input,
        close,
        if close == ';' {
            "`,` or `;`"
        } else {
            "`,` or a closing bracket"
        },
    )?;
    Ok(items)
}

/// Skips everything up to and including `end`.
pub fn skip_past(input: &mut &str, end: char) -> Parsed<()> {
    take_till(0.., end).void().parse_next(input)?;
    require(input, end, "the end of the directive")
}
