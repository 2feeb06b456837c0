//! Strict durations. Git's own parser guesses (`30d` is the 30th of December), which a deleting tool cannot afford.

use std::fmt::{self, Display};
use std::str::FromStr;

use jiff::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duration {
    Seconds(u32),
    Never,
}

const UNITS: [(&str, &str, u32); 5] = [
    ("w", "week", 604_800),
    ("d", "day", 86_400),
    ("h", "hour", 3_600),
    ("m", "minute", 60),
    ("s", "second", 1),
];

impl Duration {
    pub const fn days(days: u32) -> Self {
        Self::Seconds(days * 86_400)
    }

    /// The moment at which this much time has passed since `start`.
    pub fn after(self, start: Timestamp) -> Option<Timestamp> {
        start.checked_add(self.to_std()?).ok()
    }

    /// Zero has always passed, even if `start` lies in the future.
    pub fn has_passed(self, start: Timestamp, now: Timestamp) -> bool {
        self == Self::Seconds(0) || self.after(start).is_some_and(|end| end <= now)
    }

    pub fn to_std(self) -> Option<std::time::Duration> {
        match self {
            Self::Seconds(seconds) => Some(std::time::Duration::from_secs(seconds.into())),
            Self::Never => None,
        }
    }
}

impl FromStr for Duration {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(
            text.find(|c: char| !c.is_ascii_digit())
                .unwrap_or(text.len()),
        );
        let spelled = unit
            .strip_prefix('.')
            .and_then(|unit| unit.strip_suffix(".ago"));
        let spelled = spelled.map(|word| word.strip_suffix('s').unwrap_or(word));
        let scale = UNITS
            .iter()
            .find(|(letter, word, _)| unit == *letter || spelled == Some(word));
        match (text, scale, number.parse::<u32>()) {
            ("never", ..) => Ok(Self::Never),
            ("0", ..) => Ok(Self::Seconds(0)),
            (_, Some((.., scale)), Ok(number)) => number
                .checked_mul(*scale)
                .map(Self::Seconds)
                .ok_or_else(|| "too long; write `never`".into()),
            _ => {
                Err("not a duration; write 20s, 90m, 36h, 30d, 2w, 2.weeks.ago, 0 or never".into())
            }
        }
    }
}

impl Display for Duration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::Seconds(seconds) = *self else {
            return f.write_str("never");
        };
        match UNITS[1..]
            .iter()
            .find(|(.., scale)| seconds > 0 && seconds % scale == 0)
        {
            Some((letter, _, scale)) => write!(f, "{}{letter}", seconds / scale),
            None => f.write_str("0"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_each_documented_form() {
        let forms = [
            ("20s", 20),
            ("90m", 5400),
            ("36h", 129_600),
            ("30d", 2_592_000),
            ("2w", 1_209_600),
            ("0", 0),
        ];
        for (text, seconds) in forms
            .into_iter()
            .chain([("2.weeks.ago", 1_209_600), ("1.day.ago", 86_400)])
        {
            let duration = Duration::Seconds(seconds);
            assert_eq!(
                (text.parse(), duration.to_string().parse()),
                (Ok(duration), Ok(duration)),
                "{text}"
            );
        }
        assert_eq!("never".parse(), Ok(Duration::Never));
    }

    #[test]
    fn refuses_everything_else() {
        for text in [
            "",
            "30",
            "d",
            "-1d",
            "+1d",
            "1.5h",
            "2.wekes.ago",
            "1 d",
            "1D",
            "now",
            "9999999w",
            "1dd",
            "é",
        ] {
            assert!(text.parse::<Duration>().is_err(), "{text}");
        }
    }
}
