//! Whether the disk has room for a conversion, judged from the size of its inputs.

use std::path::Path;

use bytesize::ByteSize;
use wikimill_model::InputFilter;

use crate::{Error, Event, Observer, Options, Result};

/// The log, the sorted runs and the store together need about a twentieth of the size of dump-ordered N-Triples.
const TEXT_PER_DISK_BYTE: u64 = 20;

/// A quarter of that is sorted runs, which go to `--temp-dir`.
const DISK_PER_SORTED_BYTE: u64 = 4;

/// A conversion that needs less finds out for itself within seconds.
const LEAST_REFUSED_BYTES: u64 = 1 << 30;

#[derive(Debug, PartialEq, Eq)]
enum Room {
    Enough,
    Doubtful,
    TooLittle,
}

fn room(needed: u64, free: u64, keeps_everything: bool) -> Room {
    if free >= needed {
        Room::Enough
    } else if keeps_everything && needed >= LEAST_REFUSED_BYTES && free < needed / 2 {
        Room::TooLittle
    } else {
        Room::Doubtful
    }
}

/// `text_bytes` is about the size of the inputs as N-Triples.
pub fn check_free_space(directory: &Path, text_bytes: u64, options: &Options, observe: Observer<'_>) -> Result<()> {
    let needed = text_bytes / TEXT_PER_DISK_BYTE;
    let apart = options.resources.temp_dir.as_deref().map(|temporary| (temporary, needed / DISK_PER_SORTED_BYTE));
    for (place, needed) in [(directory, needed)].into_iter().chain(apart) {
        // Not every file system says.
        let Ok(free) = fs4::available_space(place) else { continue };
        let room = room(needed, free, options.filter == InputFilter::default());
        let [needed, free] = [needed, free].map(ByteSize);
        match room {
            Room::Enough => {}
            Room::TooLittle if !options.ignore_free_space => {
                return Err(Error::NoSpace { place: place.to_owned(), needed, free });
            }
            _ => {
                observe(Event::Notice(&format!(
                    "warning: this may need {needed} in {}, which has {free} free; if it fills up, make room and run \
                     the command again",
                    place.display()
                )));
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_large_whole_conversion_that_cannot_fit_is_refused() {
        const GIB: u64 = 1 << 30;
        assert_eq!(room(150 * GIB, 150 * GIB, true), Room::Enough);
        assert_eq!(room(150 * GIB, 100 * GIB, true), Room::Doubtful);
        assert_eq!(room(150 * GIB, 50 * GIB, true), Room::TooLittle);
        assert_eq!(room(150 * GIB, 50 * GIB, false), Room::Doubtful);
        assert_eq!(room(GIB / 2, 0, true), Room::Doubtful);
    }

    #[test]
    fn a_temporary_directory_needs_room_too() {
        let (temporary, mut options) = (tempfile::tempdir().unwrap(), Options::default());
        options.resources.temp_dir = Some(temporary.path().to_owned());
        let outcome = check_free_space(&temporary.path().join("unknown"), u64::MAX, &options, &|_| true);
        assert!(matches!(outcome, Err(Error::NoSpace { place, .. }) if place == temporary.path()));
    }
}
