//! Numbers, times and verbs as people read them.

use jiff::Timestamp;
use jiff::tz::TimeZone;

/// Whether a report tells of a real run or of a dry one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tense {
    Did,
    Would,
}

impl Tense {
    pub fn pick<T>(self, did: T, would: T) -> T {
        match self {
            Self::Did => did,
            Self::Would => would,
        }
    }
}

/// Gives "1 file" or "2 files".
pub fn count(number: usize, noun: &str) -> String {
    if number == 1 {
        return format!("1 {noun}");
    }
    match noun {
        "repository" | "entry" => format!("{number} {}ies", &noun[..noun.len() - 1]),
        "process" | "branch" | "merged branch" => format!("{number} {noun}es"),
        _ => format!("{number} {noun}s"),
    }
}

/// Gives "a", "a and b" or "a, b and c".
pub fn listed(parts: &[String]) -> String {
    match parts {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => parts.concat(),
    }
}

pub fn size(bytes: u64) -> String {
    bytesize::ByteSize(bytes).display().iec().to_string()
}

/// Gives a size for a narrow column: "1.2G" or "345M".
pub fn short_size(bytes: u64) -> String {
    let size = bytesize::ByteSize(bytes).display().iec_short();
    match size.to_string() {
        text if text.len() <= 4 => text,
        _ => format!("{size:.0}"),
    }
}

/// Gives the day in UTC, so that output reads the same on every host.
pub fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

/// Gives a moment as the clock on the wall showed it, with the day if that is not today.
pub fn local_time(time: Timestamp, now: Timestamp, zone: &TimeZone) -> String {
    let (time, now) = (zone.to_datetime(time), zone.to_datetime(now));
    time.strftime(if time.date() == now.date() {
        "%H:%M"
    } else {
        "%b %-d %H:%M"
    })
    .to_string()
}

/// Gives a moment in a form that sorts and is safe in a file name.
pub fn stamp(time: Timestamp) -> String {
    time.strftime("%Y%m%d-%H%M%S").to_string()
}

/// Gives the time since `then` in its largest unit: "45s", "3h" or "12d".
pub fn age(then: Timestamp, now: Timestamp) -> String {
    let seconds = (now.as_second() - then.as_second()).max(0);
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3600 => format!("{}m", seconds / 60),
        3600..86400 => format!("{}h", seconds / 3600),
        _ => format!("{}d", seconds / 86400),
    }
}

/// Turns a folder's name into one that is valid in a branch's. Letters, digits and the bytes in `keep` stay.
pub fn name_for_branch(folder: &[u8], keep: &[u8]) -> String {
    let mut name = String::new();
    for byte in folder {
        let stays = byte.is_ascii_alphanumeric() || keep.contains(byte);
        name.push(if stays { char::from(*byte) } else { '-' });
    }
    name
}

/// Gives `text` on one line, and cuts it short if it has more than `longest` characters.
pub fn brief(text: &str, longest: usize) -> String {
    let mut line = String::new();
    for word in text.split_whitespace().take(longest + 1) {
        if !line.is_empty() {
            line.push(' ');
        }
        line.extend(word.chars().take(longest + 1));
    }
    if line.chars().count() <= longest {
        return line;
    }
    line.chars()
        .take(longest.saturating_sub(1))
        .chain(['…'])
        .collect()
}
