//! Every form of every arithmetic instruction that the simulator has.

/// One form to a line: its name, then the types of its result and its operands. `{a,b}` lists
/// alternatives, `T` stands for the name's last type and `R` for the one before. In a name, `;`
/// joins instructions that share the operands and the carry flag. `n` is a small count.
const FORMS: &str = "
{add,sub,div,rem,min,max,mul.lo,mul.hi}.{s,u}{16,32,64} T T T
{add,sub}.sat.s32 T T T
{add,min,max}.{s,u}16x2 T T T
{min,max}.relu.{s32,s16x2} T T T
{mad.lo,mad.hi,sad}.{s,u}{16,32,64} T T T T
mad{,24}.hi.sat.s32 T T T T
mul.wide.{s,u}16 b32 T T
mul.wide.{s,u}32 b64 T T
mad.wide.{s,u}16 b32 T T b32
mad.wide.{s,u}32 b64 T T b64
mul24.{lo,hi}.{s,u}32 T T T
mad24.{lo,hi}.{s,u}32 T T T T
{abs,neg}.s{16,32,64} T T
{add.cc.u32;addc,sub.cc.u32;subc,add.cc.u32;addc.cc.u32;addc,sub.cc.u32;subc.cc.u32;subc}.u32 T T T
{add.cc.u64;addc,sub.cc.u64;subc}.u64 T T T
mad.{lo,hi}.cc.u32;madc.{lo,hi}.u32 T T T T
mad.lo.cc.u64;madc.hi.u64 T T T T
{dp4a,dp2a.lo,dp2a.hi}.{s,u}32.{s,u}32 b32 b32 b32 b32
{and,or,xor}.{pred,b16,b32,b64} T T T
not.{pred,b16,b32,b64} T T
cnot.b{16,32,64} T T
lop3.b32 T T T T {0x96,0xe8,0xca,0x1}
{shl.b,shr.b,shr.u,shr.s}{16,32,64} T T n
shf.{l,r}.{wrap,clamp}.b32 T T T n
{popc,clz}.b{32,64} b32 T
brev.b{32,64} T T
bfind{,.shiftamt}.{s,u}{32,64} b32 T
fns.b32 T T {0,7,31} {0,1,3,-1,-2}
bfe.{s,u}{32,64} T T n n
bfi.b{32,64} T T T n n
bmsk.{wrap,clamp}.b32 T n n
szext.{wrap,clamp}.{s,u}32 T T n
prmt.b32{,.f4e,.b4e,.rc8,.ecl,.ecr,.rc16} b32 b32 b32 b32
setp.{eq,ne,lt,le,gt,ge}.{s,u}{16,32,64} pred T T
setp.{lo,ls,hi,hs}.u32 pred T T
setp.{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}.{f16,bf16,f32,ftz.f32,f64} pred T T
setp.lt.{and,or,xor}.{s32,f32} pred T T pred
set.{lt,neu}.{u32,f32}.{f32,f64} R T T
set.{lt,neu}.{f16.f16,u32.f16x2,f16x2.f16x2,bf16x2.bf16x2} R T T
selp.{b16,b32,b64,f32,f64} T T T pred
slct.{b32.s32,b64.f32,ftz.b32.f32} R R R T
{add,sub,mul}{,.rn,.rz,.rm,.rp}{.f32,.ftz.f32,.sat.f32,.f64} T T T
{fma,mad}.{rn,rz,rm,rp}{.f32,.ftz.f32,.sat.f32,.f64} T T T T
div.{rn,rz,rm,rp}.{f32,ftz.f32,f64} T T T
{sqrt,rcp}.{rn,rz,rm,rp}.{f32,ftz.f32,f64} T T
{add,sub,mul}.rn.{f16,ftz.f16,sat.f16,bf16}{,x2} T T T
fma.rn.{f16,ftz.f16,sat.f16,relu.f16,bf16,relu.bf16}{,x2} T T T T
{min,max}{,.NaN}{,.xorsign.abs}.{f32,f16,f16x2,bf16,bf16x2} T T T
{min,max}.{ftz.f32,ftz.f16,f64} T T T
{abs,neg}.{f32,ftz.f32,f64,f16,ftz.f16,f16x2,bf16,bf16x2} T T
copysign.f{32,64} T T T
testp.{finite,infinite,number,notanumber,normal,subnormal}.f{32,64} pred T
cvt.{s,u}{8,16,32,64}.{s,u}{8,16,32,64} R T
cvt.sat.{s8.s32,u8.s32,u8.u16,s16.u32,u16.s64,s32.u32,u32.s32,s32.s64,u32.u64,s64.u64,u64.s64} R T
cvt.{rn,rz,rm,rp}.{f16,bf16,f32,f64}.{s,u}{16,32,64} R T
cvt.rn.{f16,f32,f64}.{s,u}8 R T
cvt.{rni,rzi,rmi,rpi}.{s,u}{16,32,64}.{f16,bf16,f32,f64} R T
cvt.rzi.{s,u}8.{f16,f32,f64} R T
cvt.{rmi,rpi}.ftz.s32.f32 R T
cvt.{rni,rzi,rmi,rpi}.{f16.f16,bf16.bf16,f32.f32,ftz.f32.f32,f64.f64} R T
cvt.{rn,rz,rm,rp}.{f16.f32,bf16.f32,f16.f64,bf16.f64,f32.f64,ftz.f32.f64} R T
cvt.{f32.f16,f32.bf16,ftz.f32.bf16,f64.f16,f64.bf16,f64.f32,ftz.f64.f32,rn.f16.bf16,rn.bf16.f16} R T
cvt.{sat.f32.f32,ftz.f32.f32,sat.f64.f64,rn.sat.f16.f32,rn.ftz.f16.f32} R T
cvt.{rn,rz}{.relu,.satfinite}.{f16,bf16}.f32 R T
cvt.{rn,rz}{,.relu,.satfinite}.{f16x2,bf16x2}.f32 R T T
cvt.{rna,rna.satfinite,rn,rz,rn.relu}.tf32.f32 R T
cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f32 R T T
cvt.rn.satfinite.{e4m3x2,e5m2x2}.f16x2 R T
cvt.rn.f16x2.{e4m3x2,e5m2x2} R T
atom.{global,shared}.{add.u32,add.u64,add.f32,add.f64,inc.u32,dec.u32,exch.b32,exch.b64} T T T
atom.{global,shared}.{{min,max}.{s,u},{and,or,xor}.b}{32,64} T T T
atom.{global,shared}.add.noftz.{f16,bf16}{,x2} T T T
atom.{global,shared}.cas.b{16,32,64} T T T T
shfl.sync.{up,down,bfly,idx}.b32 T T n {0,31,0x1800,0x181f,0x1007} -1
vote.sync.{all,any,uni}.pred T T -1
vote.sync.ballot.b32 T pred -1
match.{any,all}.sync.b{32,64} b32 T -1
redux.sync.{{add,min,max}.{s,u}32,{and,or,xor}.b32} T T -1
{sin,cos,lg2,ex2,tanh,rsqrt,sqrt,rcp}.approx.f32 T T
{rsqrt.approx,rcp.approx.ftz,rsqrt.approx.ftz}.f64 T T
{ex2.approx.f16,tanh.approx.f16,ex2.approx.ftz.bf16,tanh.approx.bf16} T T
div.{approx,full}.f32 T T T
";

pub struct Form {
    /// The line, with its alternatives chosen.
    pub label: String,
    name: String,
    pub result: String,
    /// Types, or literals.
    pub operands: Vec<String>,
}

fn expand(pattern: &str) -> Vec<String> {
    let Some(close) = pattern.find('}') else {
        return vec![pattern.into()];
    };
    let open = pattern[..close].rfind('{').unwrap();
    let with = |choice| {
        expand(&format!(
            "{}{choice}{}",
            &pattern[..open],
            &pattern[close + 1..]
        ))
    };
    pattern[open + 1..close].split(',').flat_map(with).collect()
}

pub fn all() -> Vec<Form> {
    let labels: std::collections::BTreeSet<String> =
        FORMS.trim().lines().flat_map(expand).collect();
    let form = |label: String| {
        let (name, types) = label.split_once(' ').unwrap();
        let from_end = |count| name.rsplit('.').nth(count).unwrap();
        let mut types = types.split(' ').map(|word| {
            match word {
                "T" => from_end(0),
                "R" => from_end(1),
                word => word,
            }
            .to_string()
        });
        Form {
            name: name.into(),
            result: types.next().unwrap(),
            operands: types.collect(),
            label: label.clone(),
        }
    };
    labels.into_iter().map(form).collect()
}

/// The width of the register that holds a type, or `None` for a literal.
pub fn width(ty: &str) -> Option<u32> {
    Some(match ty {
        _ if !ty.starts_with(char::is_alphabetic) => return None,
        "pred" => 1,
        "e4m3x2" | "e5m2x2" => 16,
        _ if ty.ends_with("64") => 64,
        _ if ty.ends_with("16") || ty.ends_with('8') => 16,
        _ => 32,
    })
}

impl Form {
    pub fn is_approximate(&self) -> bool {
        self.name.contains(".approx") || self.name.contains(".full")
    }

    /// A kernel in which each thread reads four words, and replaces the first with the result. An
    /// atomic's result is what it leaves in memory.
    pub fn kernel(&self, entry: &str) -> String {
        let declare = |name: &str, bits| {
            if bits == 1 {
                format!(".reg .pred {name};\n")
            } else {
                format!(".reg .b{bits} {name};\n")
            }
        };
        let bits = width(&self.result).unwrap();
        let mut body = declare("d", bits);
        let mut operands = self.operands.clone();
        for (at, operand) in operands.iter_mut().enumerate() {
            let Some(bits) = width(operand) else { continue };
            *operand = format!("x{at}");
            body += &declare(operand, bits);
            body += &match bits {
                1 => format!(
                    "ld.global.b32 i, [p+{}]; setp.ne.b32 x{at}, i, 0;\n",
                    8 * at
                ),
                _ => format!("ld.global.b{bits} x{at}, [p+{}];\n", 8 * at),
            };
        }
        if let Some(space) = ["global", "shared"]
            .into_iter()
            .find(|space| self.name.contains(space))
        {
            let (name, rest) = (&self.name, operands[1..].join(", "));
            body += match space {
                "global" => "mov.b64 q, p;\n",
                _ => {
                    ".shared .b64 s[256]; mov.u32 i, %tid.x; mov.b64 q, s; mad.wide.u32 q, i, 8, q;\n"
                }
            };
            body += &format!(
                "st.{space}.b{bits} [q], x0; {name} d, [q], {rest}; ld.{space}.b{bits} d, [q];\n"
            );
        } else {
            body.extend(
                self.name
                    .split(';')
                    .map(|name| format!("{name} d, {};\n", operands.join(", "))),
            );
        }
        body += &match bits {
            1 => "selp.b64 q, 1, 0, d;".into(),
            64 => "mov.b64 q, d;".into(),
            _ => format!("cvt.u64.u{bits} q, d;"),
        };
        format!(
            ".visible .entry {entry}(.param .u64 data) {{\n.reg .b32 i, j; .reg .b64 p, q;\n\
             ld.param.u64 p, [data]; mov.u32 i, %ctaid.x; mov.u32 j, %tid.x; mad.lo.u32 i, i, 256, j;\n\
             mad.wide.u32 p, i, 32, p;\n{body}\nst.global.b64 [p], q;\nret;\n}}\n"
        )
    }
}
