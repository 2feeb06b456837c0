//! What is wrong with some repositories and with this machine, and the repairs that discard nothing.
//!
//! The rules live in the layers below. This asks each of them, and puts the repairs in order.

pub mod audit;
pub mod borrowers;
mod checks;
pub mod cure;
pub mod finding;
pub mod mend;
pub mod overview;
pub mod relocation;
mod repairs;
pub mod scope;
