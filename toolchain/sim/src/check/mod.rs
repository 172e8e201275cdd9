//! The checks that need state: what happens before what, who touched each byte, and which values
//! came from memory that nothing wrote.

pub mod order;
pub mod poison;
pub mod shadow;
pub mod view;
