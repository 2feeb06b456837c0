//! Deleted files that are coming back, by name or by content.

mod by_content;
mod by_name;
mod found;
mod lookup;
mod search;

pub use by_content::{NewFile, NewFileContent};
pub use found::{Gap, Origin, Resemblance, Resurrection, Resurrections};
pub use lookup::{Lookup, build_in_full};
pub use search::Search;
