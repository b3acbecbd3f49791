//! A client's property is any path of the column language. Those of Wikidata's own service are translated.

use wikimill_model::EntityId;

/// `P17/P297` is `P17.P297`, `Lde` is `label@de`, `Sdewiki` is `dewiki.title` and `P569@year` is `P569.year`.
///
/// In the column language, `/` leads to a qualifier. Wikidata's service spells that `_`, and so it is here.
pub fn path_of(property: &str) -> String {
    let (steps, part) = property.trim().split_once('@').unwrap_or((property.trim(), ""));
    let part = match part {
        "" => "",
        "year" => ".year",
        "lat" => ".lat",
        "lng" => ".lon",
        _ => return property.to_owned(),
    };
    let steps = steps.split('/').map(step_of).collect::<Option<Vec<_>>>();
    steps.map_or_else(|| property.to_owned(), |steps| steps.join(".") + part)
}

fn step_of(step: &str) -> Option<String> {
    let is_property = |text: &str| text.starts_with('P') && EntityId::parse(text.as_bytes()).is_some();
    let (letter, rest) = step.split_at_checked(1)?;
    let is_code = !rest.is_empty() && rest.bytes().all(|byte| byte.is_ascii_lowercase() || b"-_".contains(&byte));
    let is_language = is_code && rest.split('-').next()?.len() <= 3;
    match letter {
        "q" if step == "qid" => Some("id::text".to_owned()),
        "P" if step.split('_').all(is_property) => Some(step.replace('_', "/")),
        "L" if is_language => Some(format!("label@{rest}")),
        "D" if is_language => Some(format!("description@{rest}")),
        "A" if is_language => Some(format!("aliases@{rest}")),
        "S" if is_code && rest.contains("wik") => Some(format!("{rest}.title")),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_paths_of_wikidatas_service_are_translated() {
        let translated = [("P17/P297", "P17.P297"), ("P19/Lde", "P19.label@de"), ("P39_P580@year", "P39/P580.year")];
        let kept = ["P569", "P17.label", "label@de", "Label", "P39[value=Q11696]/P580", "count(^P57)", ""];
        for (typed, path) in translated.into_iter().chain([("Sdewiki", "dewiki.title")]).chain(kept.map(|it| (it, it)))
        {
            assert_eq!(super::path_of(typed), path);
        }
    }
}
