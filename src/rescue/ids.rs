//! The ids of entries. Each looks like its time, and is greater than the one before it even if the clock went back.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::record::VERSION;
use crate::error::Result;
use crate::git::repo::Repo;
use crate::sys::{files, paths, stored, write};
use crate::text::stamp;

/// An id is the time to the second, and then the number of such steps since.
const STEP_MICROS: i32 = 16;

#[derive(Serialize, Deserialize)]
struct Last {
    id: String,
}

/// Whether a name has the form `20300131-235959-0a1b`. Anything else in our folders is somebody's stray file.
pub fn is_id(name: &str) -> bool {
    name.split('-').map(str::len).eq([8, 6, 4])
        && name
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit() || byte == b'-')
}

pub fn at(time: Timestamp) -> String {
    format!(
        "{}-{:04x}",
        stamp(time),
        time.subsec_microsecond() / STEP_MICROS
    )
}

pub fn time_of(id: &str) -> Option<Timestamp> {
    let (second, steps) = id.rsplit_once('-')?;
    let second = Timestamp::strptime("%Y%m%d-%H%M%S %z", format!("{second} +0000")).ok()?;
    let micros = i64::from(u16::from_str_radix(steps, 16).ok()?) * i64::from(STEP_MICROS);
    second.checked_add(SignedDuration::from_micros(micros)).ok()
}

fn after(last: Option<&str>, now: Timestamp) -> String {
    let step = SignedDuration::from_micros(STEP_MICROS.into());
    let earliest = last
        .and_then(time_of)
        .and_then(|last| last.checked_add(step).ok());
    at(earliest.map_or(now, |earliest| earliest.max(now)))
}

pub fn next(repo: &Repo, now: Timestamp) -> Result<String> {
    let file = repo.own_path("last-id.json");
    let mut id = String::new();
    write::update_in_turn(&file, repo.sharing()?, |text| {
        let last = match stored::from_line_of_version::<Last>(text, VERSION, &file) {
            Ok(last) => Some(last.id),
            Err(_) => of_rescues(repo)?.pop(),
        };
        id = after(last.as_deref(), now);
        stored::to_line_of_version(&Last { id: id.clone() }, VERSION)
    })?;
    Ok(id)
}

/// Gives the ids of all rescues, finished or not, in their order.
pub fn of_rescues(repo: &Repo) -> Result<Vec<String>> {
    let entries = files::list(&repo.own_path("rescues"))?;
    let names = entries
        .iter()
        .map(|entry| String::from_utf8_lossy(paths::name(entry)).into_owned());
    Ok(names.filter(|name| is_id(name)).collect())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(200))]

        #[test]
        fn ids_rise_whatever_the_clock_does(readings in prop::collection::vec(0..3_000_000_i64, 2..20)) {
            let mut last: Option<String> = None;
            for micros in readings {
                let now = Timestamp::from_microsecond(1_700_000_000_000_000 + micros).unwrap();
                let id = after(last.as_deref(), now);
                prop_assert!(is_id(&id) && id >= at(now) && Some(&id) > last.as_ref());
                last = Some(id);
            }
        }
    }
}
