//! Notes: what Wikibase's JSON says and its RDF cannot.
//!
//! A note travels and is stored as a triple whose predicate is [one of wikimill's own](crate::Vocab::is_note). It is
//! neither counted nor exported as one. `formats/store.md` lists them.

/// How many of a statement's references can have notes.
pub const MAX_REFERENCES: usize = 256;

/// The orders of this many properties fit a number beside a reference's position.
pub const MAX_ORDERED: usize = 17;

/// The object of [`Vocab::SnakOrder`](crate::Vocab::SnakOrder): the order of the distinct `properties` in the reference
/// at `position`. The node cannot say it, because references that differ only in order share one.
pub fn snak_order(position: usize, properties: &[u32]) -> Option<u64> {
    let is_noted = position < MAX_REFERENCES && (2..=MAX_ORDERED).contains(&properties.len());
    let code = || {
        properties.iter().enumerate().rev().fold(0, |code, (at, property)| {
            let smaller = properties[at..].iter().filter(|later| *later < property).count();
            code * (properties.len() - at) as u64 + smaller as u64
        })
    };
    is_noted.then(|| of_reference(position, code()))
}

/// Puts the snaks of a reference, one member for each property, in the order that [`snak_order`] gave this code.
pub fn apply_snak_order<T>(mut code: u64, members: &mut [T], property: impl FnMut(&T) -> u32) {
    members.sort_unstable_by_key(property);
    for at in 0..members.len() {
        let choices = (members.len() - at) as u64;
        members[at..=at + (code % choices) as usize].rotate_right(1);
        code /= choices;
    }
}

/// The object of a note that says `what` of the reference at `position`.
pub fn of_reference(position: usize, what: u64) -> u64 {
    what * MAX_REFERENCES as u64 + position as u64
}

/// The inverse of [`of_reference`].
pub fn split(note: u64) -> (usize, u64) {
    ((note % MAX_REFERENCES as u64) as usize, note / MAX_REFERENCES as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_order_of_snaks_comes_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..500 {
            let mut properties = Vec::from_iter((0..rng.u32(2..=MAX_ORDERED as u32)).map(|number| 7 * number + 1));
            if round % 10 == 0 {
                properties.reverse()
            } else {
                rng.shuffle(&mut properties)
            }
            let (position, mut found) = (rng.usize(..MAX_REFERENCES), properties.clone());
            let note = snak_order(position, &properties).unwrap();
            rng.shuffle(&mut found);
            apply_snak_order(split(note).1, &mut found, |&property| property);
            assert_eq!((split(note).0, found, note >> 59), (position, properties, 0));
        }
    }
}
