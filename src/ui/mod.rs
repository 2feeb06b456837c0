//! All terminal access: output, colour, tables, questions and progress.

mod ask;
mod output;
mod progress;
mod screen;
mod table;

pub use ask::{Answer, Question};
pub use output::{Style, Tone, Ui};
pub use progress::Activity;
pub use screen::{cut_to_width, pad_to_width, shorten_among, shorten_name, width_of};
