//! Recognises the simplified entities of wikibase-sdk, wikibase-dump-filter and the REST API.
//!
//! They have lost the datatypes of their values, and often ranks and units, so they are refused rather than guessed at.

use super::tape::Json;

/// The reason with which such an entity is rejected. It means that the whole file has the wrong format, so a conversion
/// stops.
pub const SIMPLIFIED: &str = "an entity in simplified JSON";

/// Whether all of the entity's labels, descriptions, statements or sitelinks have a simplified form.
#[cold]
pub(super) fn is_simplified(entity: Json) -> bool {
    let [labels, descriptions, lemmas, sitelinks, claims, statements] =
        entity.pick(["labels", "descriptions", "lemmas", "sitelinks", "claims", "statements"]);
    let are_plain = |members: Json| members.is_object() && all_of(members.values(), |member| member.text().is_some());
    let lack_snaks = |groups: Json| all_of(groups.values().flat_map(Json::values), |one| !one.get("mainsnak").exists());
    [labels, descriptions, lemmas, sitelinks].into_iter().any(are_plain) || lack_snaks(claims) || lack_snaks(statements)
}

/// Whether the entity has a key such as `P31`, `label` or `enwiki` in place of the object that should hold it.
#[inline]
pub(super) fn is_flattened(entity: Json) -> bool {
    entity.members().any(|(key, _)| {
        let holder = match key.as_bytes() {
            [b'P', b'0'..=b'9', ..] => "claims",
            b"label" => "labels",
            b"description" => "descriptions",
            [.., b'w', b'i', b'k', b'i'] => "sitelinks",
            _ => return false,
        };
        !entity.get(holder).exists()
    })
}

/// Like `all`, but false if there are none.
fn all_of<'a>(mut values: impl Iterator<Item = Json<'a>>, test: impl Fn(Json<'a>) -> bool) -> bool {
    values.next().is_some_and(&test) && values.all(test)
}
