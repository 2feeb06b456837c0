//! The four commands. They share only what is declared beside them here, and never import each other.

pub mod alternates;
pub mod fresh;
pub mod guard;
pub mod prune;

pub mod context;
pub mod rescue_list;
pub mod verb;
