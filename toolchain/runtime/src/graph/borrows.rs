//! The buffers that are lent to a replay.

use cuda_std::launch::{Access, Memory};

use crate::{Buffer, HostBuffer, Plain, Slice, SliceMut};

/// What [`Graph::replay`](crate::Graph::replay) takes: a borrow of a buffer or a slice, or a tuple
/// or `Vec` of these, in any order.
pub trait Borrows<'a>: Sealed<'a> {}

impl<'a, B: Sealed<'a>> Borrows<'a> for B {}

/// Out of other crates' reach, since a replay trusts what it is given.
pub trait Sealed<'a> {
    /// Appends what is borrowed.
    fn add_to(self, lent: &mut Vec<Access<'a>>);
}

macro_rules! borrows {
    (writes: $writes:literal, $($borrow:ty),*) => {$(
        impl<'a, T: Plain> Sealed<'a> for $borrow {
            fn add_to(self, lent: &mut Vec<Access<'a>>) {
                lent.push(Access { region: self.region(), writes: $writes });
            }
        }
    )*};
}

borrows! { writes: false, &'a Buffer<T>, &'a HostBuffer<T>, Slice<'a, T>, &'a SliceMut<'_, T> }
borrows! { writes: true, &'a mut Buffer<T>, &'a mut HostBuffer<T>, SliceMut<'a, T>, &'a mut SliceMut<'_, T> }

impl<'a, B: Sealed<'a>> Sealed<'a> for Vec<B> {
    fn add_to(self, lent: &mut Vec<Access<'a>>) {
        self.into_iter().for_each(|borrow| borrow.add_to(lent));
    }
}

macro_rules! tuples {
    () => {
        impl<'a> Sealed<'a> for () {
            fn add_to(self, _: &mut Vec<Access<'a>>) {}
        }
    };
    ($first:ident $($rest:ident)*) => {
        #[allow(non_snake_case)]
        impl<'a, $first: Sealed<'a>, $($rest: Sealed<'a>),*> Sealed<'a> for ($first, $($rest,)*) {
            fn add_to(self, lent: &mut Vec<Access<'a>>) {
                let ($first, $($rest,)*) = self;
                $first.add_to(lent);
                $($rest.add_to(lent);)*
            }
        }

        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L);
