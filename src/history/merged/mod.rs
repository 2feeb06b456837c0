//! The offline proof that a branch's commits are in the base, by ancestry or by content.

mod cache;
mod probe;
mod search;
mod steps;
mod taken_back;

pub use cache::Prover;
pub use search::{Proof, prove};
pub use steps::Steps;
