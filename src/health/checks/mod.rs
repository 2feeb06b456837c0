//! Each file asks one part of what we know, and words its answers as findings. None of them writes anything.

pub mod borrowers;
mod candidate;
pub mod checkouts;
pub mod links;
pub mod machine;
mod registrations;
pub mod remotes;
