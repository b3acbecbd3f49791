//! Whether some values agree.

/// None, one or several distinct things.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Seen<T> {
    #[default]
    None,
    One(T),
    Several,
}

impl<T: PartialEq> Seen<T> {
    pub fn with(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, seen) | (seen, Self::None) => seen,
            (a, b) if a == b => a,
            _ => Self::Several,
        }
    }

    pub fn only(self) -> Option<T> {
        if let Self::One(only) = self { Some(only) } else { None }
    }
}

impl<T: PartialEq> FromIterator<T> for Seen<T> {
    fn from_iter<I: IntoIterator<Item = T>>(things: I) -> Self {
        things.into_iter().map(Self::One).fold(Self::None, Self::with)
    }
}
