//! `status`: what is here, and what is wrong.

mod alarm;
mod json;
mod report;
mod survey;
mod table;

pub use alarm::raise_alarm;
pub use survey::status;
