//! The five commands. They share only what is declared beside them here, and never import each other.

pub mod alternates;
pub mod fresh;
pub mod guard;
pub mod prune;
pub mod upkeep;

pub mod context;
pub mod locate;
pub mod rescue_list;
pub mod undo;
pub mod verb;
