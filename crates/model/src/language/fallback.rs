//! The languages that MediaWiki tries when a text is missing in the wanted one.

use std::collections::HashMap;
use std::sync::LazyLock;

/// Each line has some languages, a colon, and what they fall back to. MediaWiki does not follow a chain further.
static CHAINS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("fallbacks.txt").lines().filter_map(|line| line.split_once(": "));
    lines.flat_map(|(tags, chain)| tags.split(' ').map(move |tag| (tag, chain))).collect()
});

/// The languages in which Wikibase looks for a term, in order: `tag`, its fallbacks, `mul` and `en`. Each comes once.
///
/// `tag` is in lower case. A variant that MediaWiki has no chain for, such as `fr-ca`, falls back to its language.
pub fn fallbacks(tag: &str) -> Vec<&str> {
    let language = tag.split('-').next().filter(|_| !CHAINS.contains_key(tag)).unwrap_or(tag);
    let listed = CHAINS.get(language).into_iter().flat_map(|chain| chain.split(' '));
    let mut chain = Vec::with_capacity(4);
    for next in [tag, language].into_iter().chain(listed).chain(["mul", "en"]) {
        if !chain.contains(&next) {
            chain.push(next);
        }
    }
    chain
}

/// Every language that has a fallback or is one. Some come twice.
pub fn with_fallbacks() -> impl Iterator<Item = &'static str> {
    CHAINS.iter().flat_map(|(&tag, chain)| chain.split(' ').chain([tag])).chain(["mul"])
}

#[cfg(test)]
mod tests {
    use super::fallbacks;

    #[test]
    fn chains_end_in_mul_and_english() {
        for chain in [
            "de-at de mul en",
            "en mul",
            "en-gb en mul",
            "mul en",
            "nb no nn mul en",
            "pt-br pt mul en",
            "fr-ca fr mul en",
            "zh-tw zh-hant zh-hk zh zh-hans mul en",
            "xyz mul en",
        ] {
            assert_eq!(fallbacks(chain.split(' ').next().unwrap()).join(" "), chain);
        }
    }
}
