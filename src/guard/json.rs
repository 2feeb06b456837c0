//! What serde does not tell about a JSON text.

/// The bytes outside strings.
fn structure(json: &[u8]) -> impl Iterator<Item = u8> {
    let (mut in_string, mut escaped) = (false, false);
    json.iter().copied().filter(move |byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = in_string,
            b'"' => in_string = !in_string,
            _ => return !in_string,
        }
        false
    })
}

pub fn depth(json: &[u8]) -> usize {
    let step = |(now, deepest): (usize, usize), byte| match byte {
        b'{' | b'[' => (now + 1, deepest.max(now + 1)),
        b'}' | b']' => (now.saturating_sub(1), deepest),
        _ => (now, deepest),
    };
    structure(json).fold((0, 0), step).1
}

/// Counts a key that an object has twice as two.
pub fn keys(json: &[u8]) -> usize {
    structure(json).filter(|byte| *byte == b':').count()
}
