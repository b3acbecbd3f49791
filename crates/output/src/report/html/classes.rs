//! The section on the classes that brought in the rows.

use std::io;

use super::Page;
use super::markup::{advice, count, share};
use crate::report::advice::without_class;

/// Deeper classes are indented no further; their path shows where they are.
const INDENTED_LEVELS: usize = 8;

impl Page<'_> {
    pub(super) fn classes(&mut self) -> io::Result<()> {
        let report = self.report;
        let lead = "Each class stands under the one that it is a subclass of (P279), on its shortest path. \
            An entity counts once, for its nearest class. A bar shows \
            <i class=\"key own\"></i>the class's own instances and \
            <i class=\"key below\"></i>those that came through its subclasses. If a class does not belong, add its \
            condition to the command. That leaves out its branch, except what also belongs another way. \
            To leave out two classes, do not add both conditions, which would keep what belongs through both. \
            Add one, run the command again, and take the other from the new report, where it covers both.";
        if report.class_shares.shown.is_empty() {
            return Ok(());
        }
        self.heading("classes", "Which classes brought in the rows", lead)?;
        writeln!(self.out, "<table>")?;
        for class_share in &report.class_shares.shown {
            let steps: Vec<String> = class_share.path.iter().map(|&class| report.entity(class)).collect();
            let (depth, class) = (steps.len() - 1, &steps[steps.len() - 1]);
            let (indent, mark) = (depth.min(INDENTED_LEVELS), if depth > 0 { "↳ " } else { "" });
            write!(
                self.out,
                r#"<tr><th style="padding-left:{indent}em">{mark}{class}{}<td>"#,
                share(class_share.total, class_share.direct, self.rows)
            )?;
            if class_share.direct > 0 {
                write!(self.out, "{}", report.entities(class_share.samples.iter().copied()))?;
            }
            if depth > 1 {
                write!(self.out, r#"<div class="path">Path: {}</div>"#, steps.join(" › "))?;
            }
            if let [_, .., class] = class_share.path[..] {
                let without = without_class(report.table, class);
                let option = advice(&format!("--where '{}'", without.condition));
                let merged = Vec::from_iter(without.merged.iter().map(|class| class.to_string())).join(" and ");
                let note = if merged.is_empty() {
                    String::new()
                } else {
                    format!(r#"<div class="path">This replaces your condition that leaves out {merged}.</div>"#)
                };
                write!(self.out, "<details><summary>Leave it out</summary>{option}{note}</details>")?;
            }
        }
        writeln!(self.out, "</table>")?;
        let (shown, all) = (report.class_shares.shown.len(), report.class_shares.contributing);
        if shown < all {
            self.say(&format!("These are the {shown} largest of {} classes.", count(all as u64)))
        } else {
            Ok(())
        }
    }
}
