//! Numbers as people read them.

use jiff::Timestamp;

/// "1 file", "2 files".
pub fn count(n: usize, noun: &str) -> String {
    match noun {
        _ if n == 1 => format!("1 {noun}"),
        "repository" => format!("{n} repositories"),
        "process" | "branch" => format!("{n} {noun}es"),
        _ => format!("{n} {noun}s"),
    }
}

pub fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string()
}

/// The UTC day, so that output reads the same on every host.
pub fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

/// A sortable, file-name-safe form of a moment.
pub fn stamp(time: Timestamp) -> String {
    time.strftime("%Y%m%d-%H%M%S").to_string()
}

/// The time since `then` in its largest unit: "45s", "3h", "12d".
pub fn age(then: Timestamp, now: Timestamp) -> String {
    match (now.as_second() - then.as_second()).max(0) {
        s @ ..60 => format!("{s}s"),
        s @ ..3600 => format!("{}m", s / 60),
        s @ ..86400 => format!("{}h", s / 3600),
        s => format!("{}d", s / 86400),
    }
}
