//! Whether two stores can be compared.

use wikimill_model::InputFilter;

use crate::{Error, Layers, Manifest, Result};

/// Refuses stores that hold different parts of Wikidata, whose diff would be full of false deletions and creations.
pub fn check_comparable(old: &Layers, new: &Layers) -> Result<()> {
    fn list<T: ToString>(members: impl IntoIterator<Item = T>) -> String {
        let members: Vec<_> = members.into_iter().map(|member| member.to_string()).collect();
        if members.is_empty() { "none".into() } else { members.join(", ") }
    }
    type Describe = fn(&Manifest) -> String;
    let traits: [(&str, Describe); 6] = [
        ("their entities", |store| {
            if store.is_subset { format!("the subset {}", list(store.selections())) } else { "a whole dump".into() }
        }),
        ("kinds", |store| list(store.kinds().iter().map(|kind| kind.name()))),
        ("languages", |store| store.filter.languages.as_ref().map_or("all".into(), list)),
        ("completeness", |store| {
            let cuts = store.inputs.iter().filter(|input| input.partial);
            let cuts = list(cuts.map(|input| input.cut_entity.map_or("an unknown entity".into(), |id| id.to_string())));
            if store.is_partial() { format!("cut short at {cuts}") } else { "complete".into() }
        }),
        ("what their syntax cannot hold", |store| {
            list(store.inputs.iter().take(1).flat_map(|input| &input.lacks).filter(|what| store.lacks(what)))
        }),
        ("the properties and sites kept", |store| {
            let InputFilter { claims_of, statements_of, hosts, .. } = &store.filter;
            format!("{claims_of:?}, {statements_of:?}, {hosts:?}")
        }),
    ];
    // `extract` filters its temporary store to what the tables read, so that filter cannot cause false changes in them.
    let manifests = [old, new].map(|store| match store.manifest().clone() {
        manifest if manifest.filter.every_entity => Manifest {
            filter: InputFilter { languages: manifest.input_languages(), ..InputFilter::default() },
            ..manifest
        },
        manifest => manifest,
    });
    for (name, describe) in traits {
        let [before, after] = manifests.each_ref().map(describe);
        if before != after {
            let [old, new] = [old, new].map(|store| store.path().display());
            return Err(Error::Incomparable(format!("{name} ({old}: {before}; {new}: {after})")));
        }
    }
    Ok(())
}
