//! Values as people and scripts read them. Nothing here touches the system.

mod paths;
mod words;

pub use paths::{Quoted, ReportPath, cite, for_json, quote, show, show_bytes};
pub use words::{
    Tense, age, brief, count, day, listed, local_time, name_for_branch, short_size, size, stamp,
};
