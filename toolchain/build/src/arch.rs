//! GPU architectures.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A version of the PTX instruction set or of CUDA, as major and minor.
pub(crate) type Version = (u32, u32);

macro_rules! architectures {
    ($($(#[$attribute:meta])* $variant:ident $name:literal ptx $ptx:expr, cuda $cuda:expr;)*) => {
        /// A GPU architecture to compile for.
        ///
        /// Code for a plain architecture runs on it and on all later ones. An `f` suffix adds the
        /// instructions of one family and runs only there; an `a` suffix adds those of exactly one
        /// architecture.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub enum NvvmArch {
            $(#[doc = concat!("`", $name, "`.")] $(#[$attribute])* #[serde(rename = $name)] $variant,)*
        }

        impl NvvmArch {
            /// Every architecture, oldest first.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name that NVIDIA's tools use, such as `sm_90a`.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            /// The oldest PTX that the builder writes for this architecture.
            pub(crate) fn oldest_ptx(self) -> Version {
                match self { $(Self::$variant => $ptx),* }
            }

            /// The oldest CUDA toolkit that the builder uses for this architecture.
            pub(crate) fn oldest_cuda(self) -> Version {
                match self { $(Self::$variant => $cuda),* }
            }
        }
    };
}

architectures! {
    #[default]
    Compute75 "sm_75" ptx (7, 0), cuda (12, 0);
    Compute80 "sm_80" ptx (7, 0), cuda (12, 0);
    Compute86 "sm_86" ptx (7, 1), cuda (12, 0);
    Compute87 "sm_87" ptx (7, 4), cuda (12, 0);
    Compute89 "sm_89" ptx (7, 8), cuda (12, 0);
    Compute90 "sm_90" ptx (7, 8), cuda (12, 0);
    Compute90a "sm_90a" ptx (8, 0), cuda (12, 0);
    Compute100 "sm_100" ptx (8, 6), cuda (12, 8);
    Compute100f "sm_100f" ptx (8, 8), cuda (12, 9);
    Compute100a "sm_100a" ptx (8, 6), cuda (12, 8);
    Compute103 "sm_103" ptx (8, 8), cuda (12, 9);
    Compute103f "sm_103f" ptx (8, 8), cuda (12, 9);
    Compute103a "sm_103a" ptx (8, 8), cuda (12, 9);
    Compute110 "sm_110" ptx (9, 0), cuda (13, 0);
    Compute110f "sm_110f" ptx (9, 0), cuda (13, 0);
    Compute110a "sm_110a" ptx (9, 0), cuda (13, 0);
    Compute120 "sm_120" ptx (8, 7), cuda (12, 8);
    Compute120f "sm_120f" ptx (8, 8), cuda (12, 9);
    Compute120a "sm_120a" ptx (8, 7), cuda (12, 8);
    Compute121 "sm_121" ptx (8, 8), cuda (12, 9);
    Compute121f "sm_121f" ptx (8, 8), cuda (12, 9);
    Compute121a "sm_121a" ptx (8, 8), cuda (12, 9);
}

impl NvvmArch {
    /// The compute capability times ten, and the suffix.
    fn parts(self) -> (u32, &'static str) {
        let name = &self.name()["sm_".len()..];
        let (number, suffix) = name.split_at(name.find(['a', 'f']).unwrap_or(name.len()));
        (
            number.parse().expect("the table's names hold a number"),
            suffix,
        )
    }

    /// Whether code compiled for this architecture may use the instructions of `other`.
    fn includes(self, other: Self) -> bool {
        let ((number, suffix), (other_number, other_suffix)) = (self.parts(), other.parts());
        match other_suffix {
            "a" => self == other,
            "f" => !suffix.is_empty() && number / 10 == other_number / 10 && number >= other_number,
            _ => number >= other_number,
        }
    }

    /// The values of `target_feature` that kernels see, such as `compute_80`.
    pub(crate) fn target_features(self) -> impl Iterator<Item = String> {
        const OLDER: [&str; 8] = ["50", "52", "53", "60", "61", "62", "70", "72"];
        let included = Self::ALL.iter().filter(move |&&other| self.includes(other));
        let numbers = OLDER
            .into_iter()
            .chain(included.map(|arch| &arch.name()["sm_".len()..]));
        numbers.map(|number| format!("compute_{number}"))
    }
}

impl fmt::Display for NvvmArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A name that is not one of [`NvvmArch::ALL`].
#[derive(Debug, thiserror::Error)]
#[error("unknown architecture `{0}`: choose from {all}", all = all_names())]
pub struct UnknownArch(String);

fn all_names() -> String {
    let names: Vec<_> = NvvmArch::ALL.iter().map(|arch| arch.name()).collect();
    names.join(", ")
}

impl FromStr for NvvmArch {
    type Err = UnknownArch;

    /// Reads `sm_80` or `compute_80`.
    fn from_str(text: &str) -> Result<Self, UnknownArch> {
        let name = text.replacen("compute_", "sm_", 1);
        let found = Self::ALL.iter().find(|arch| arch.name() == name);
        found.copied().ok_or_else(|| UnknownArch(text.to_owned()))
    }
}

impl TryFrom<String> for NvvmArch {
    type Error = UnknownArch;

    fn try_from(text: String) -> Result<Self, UnknownArch> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::NvvmArch::*;

    #[test]
    fn features_imply_the_lower_ones_but_not_their_suffixes() {
        let features: Vec<_> = Compute103a.target_features().collect();
        for name in ["70", "80", "90", "100", "100f", "103", "103f", "103a"] {
            assert!(features.contains(&format!("compute_{name}")), "{name}");
        }
        for name in ["90a", "100a", "110", "120"] {
            assert!(!features.contains(&format!("compute_{name}")), "{name}");
        }
    }

    #[test]
    fn names_parse_in_both_spellings() {
        assert_eq!("sm_90a".parse().ok(), Some(Compute90a));
        assert_eq!("compute_120".parse().ok(), Some(Compute120));
        let error = "sm_70".parse::<super::NvvmArch>().unwrap_err().to_string();
        assert!(error.contains("`sm_70`") && error.contains("sm_75, sm_80"));
    }
}
